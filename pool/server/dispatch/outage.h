/* Keeps a store that fails several times a second to a line or two of the log. */
#pragma once

#include "core/sys/error.h"

#define ZK_OUTAGE_RETRY_SECONDS 0.25

/* Starts as all zero, and belongs to one thread. */
typedef struct {
    bool is_on;
    double failed_at, next_line;
} zk_outage;

/* `action` completes "cannot ...". Gives true for ZK_OK. */
bool zk_outage_note(zk_outage *outage, zk_status status, const char *action, const zk_error *err);
