/* One request of the HTTP API, repeated until the pool answers it. */
#pragma once

#include "core/sys/json.h"
#include "pool/client/api.h"

#define ZK_API_POLL_SECONDS 20 /* that a request may ask the pool to wait */

typedef struct {
    const char *method, *path;
    const zk_source *body; /* or NULL */
    bool is_json;
    const char *idempotency_key; /* or NULL */
    bool waits_for_quota;        /* over_quota will pass, as the client's jobs end */
    bool is_last_act;            /* try once and briefly, even if cancelled */
} zk_api_request;

typedef struct {
    json_object *root; /* the caller's, to release; NULL after a failure */
    char refusal[32];  /* the code of the pool's, if that was the failure */
} zk_api_reply;

/* Fails as api.h says. */
zk_status zk_api_call(zk_api_reply *out, zk_api *api, const zk_api_request *request, zk_error *err);

bool zk_api_is_cancelled(const zk_api *api);

/* A member's text, or "" if it is not a string. */
const char *zk_api_text(json_object *object, const char *name);
