/* The tally as JSON, in the shape of xmrig's API, which rig dashboards read. docs/monitoring.md has it. */
#pragma once

#include "pool/server/http/json_writer.h"
#include "worker/status/tally.h"

typedef struct {
    bool has_threads;   /* a rate for each device in hashrate.threads, as version 1 has */
    bool is_restricted; /* the API cannot change anything */
} zk_summary_form;

/* The name is as in zk_put_open. */
void zk_put_summary(zk_json_writer *json, const char *name, const zk_tally *tally, zk_summary_form form);

void zk_put_backends(zk_json_writer *json, const zk_tally *tally);
