/* The worker's HTTP API (docs/monitoring.md). It runs on the caller's loop and starts no thread. */
#pragma once

#include "worker/status/tally.h"

struct event_base;
typedef struct zk_status_api zk_status_api;

typedef enum { ZK_API_PAUSE, ZK_API_RESUME, ZK_API_STOP } zk_api_order;

/* What it points to outlives the API. */
typedef struct {
    zk_endpoint listen;
    const zk_tally *tally;
    const zk_settings *const *settings; /* read at each request, for the token and the restriction */
    void (*obey)(void *context, zk_api_order order);
    void *context;
} zk_status_api_settings;

/* Logs where it listens. Fails:  ZK_E_SETTING or ZK_E_SYSTEM if it cannot; ZK_E_NOMEM. */
zk_status zk_status_api_new(zk_status_api **out, struct event_base *loop,
                            const zk_status_api_settings *settings, zk_error *err);

/* NULL is allowed. */
void zk_status_api_free(zk_status_api *api);
