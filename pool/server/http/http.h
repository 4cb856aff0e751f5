/* The pool's HTTP port: the API of docs/openapi.yaml, the workers' downloads, the metrics and the page.
 *
 * Each connection has a thread, so a slow disk, database or client holds up nobody else. */
#pragma once

#include "net/url.h"
#include "pool/server/credentials.h"

#define ZK_DEFAULT_HTTP_PORT 8080
#define ZK_MAX_PRIORITY 1000000 /* of a job; the least is its negative */

#define ZK_POOL_MAX_GENERATOR_BYTES ((uint64_t)1 << 30)

struct zk_store;
typedef struct zk_http zk_http;

/* What this server's stratum port has seen since it started. */
typedef struct {
    unsigned connections; /* logged in now, miners included */
    uint64_t shares_accepted, shares_stale, shares_rejected;
} zk_http_stratum_totals;

/* All are optional. They are called from the connections' threads, several at once. */
typedef struct {
    void (*job_added)(void *context);
    void (*job_cancelled)(void *context, const char *job_id);
    zk_error (*dispatch_fault)(void *context); /* ZK_OK unless no job can be handed out */
    zk_http_stratum_totals (*stratum_totals)(void *context);
    void *context;
} zk_http_hooks;

typedef struct {
    /* These two outlive the server. */
    struct zk_store *store;
    const zk_credentials *credentials;

    zk_endpoint listen;
    zk_http_hooks hooks;
    uint64_t max_witness_bytes; /* for an input too */
    unsigned max_connections;   /* lowered to what the limit on open files allows */
    double stall_seconds;       /* a client that sends or reads nothing for so long is dropped */
} zk_http_settings;

/* Everything but the store, the credentials and the hooks. It listens on loopback. */
zk_http_settings zk_http_defaults(void);

/* The most descriptors that it will hold, which is at most half the process's limit. */
unsigned zk_http_descriptors(const zk_http_settings *settings);

/* Binds, and serves from then on.
 * Fails:  ZK_E_SETTING; ZK_E_SYSTEM if the address cannot be bound; ZK_E_NOMEM. */
zk_status zk_http_new(zk_http **out, const zk_http_settings *settings, zk_error *err);

/* The numeric address that it listens on, with the port that it got. */
zk_endpoint zk_http_endpoint(const zk_http *http);

/* For the connections that follow. Needs a server that has TLS. Fails: ZK_E_SETTING; ZK_E_NOMEM. */
zk_status zk_http_set_certificate(zk_http *http, const char *certificate, const char *key, zk_error *err);

/* Wakes the clients that wait for this job, or with NULL for any. Safe from any thread, and never waits for
 * long. Without it they find out by asking the store again. */
void zk_http_job_ended(zk_http *http, const char *job_id);

/* Hangs up on everyone, and waits for the calls to the store and the hooks that have begun.
 * NULL is allowed. */
void zk_http_free(zk_http *http);
