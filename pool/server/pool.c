#include "pool/server/pool.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "core/sys/log.h"
#include "pool/server/dispatch/bookkeeper.h"
#include "pool/server/dispatch/dispatcher.h"
#include "pool/server/dispatch/sweeper.h"
#include "pool/server/store/tokens.h"

#define OWN_DESCRIPTORS 128 /* for the store, the loops, and the clients that are being turned away */

struct zk_pool {
    zk_credentials credentials; /* borrowed strings */
    zk_store *store;
    zk_sweeper *sweeper;
    zk_bookkeeper *bookkeeper;
    zk_dispatcher *dispatcher;

    /* The parts call each other from their own threads, so these two are set and cleared under the lock. */
    pthread_mutex_t lock;
    zk_http *http;
    zk_server *server;
};

zk_pool_settings zk_pool_defaults(void)
{
    return (zk_pool_settings){
        .stratum = zk_server_defaults(), .store = zk_store_defaults(), .http = zk_http_defaults()};
}

/* Between the parts */

static void on_job_added(void *context)
{
    zk_pool *pool = context;
    zk_dispatcher_job_added(pool->dispatcher);
}

static void on_job_cancelled(void *context, const char *job_id)
{
    zk_pool *pool = context;
    zk_dispatcher_job_cancelled(pool->dispatcher, job_id);
}

static void on_job_ended(void *context, const char *job_id)
{
    zk_pool *pool = context;
    pthread_mutex_lock(&pool->lock);
    if (pool->http) zk_http_job_ended(pool->http, job_id);
    pthread_mutex_unlock(&pool->lock);
}

static zk_error dispatch_fault(void *context)
{
    zk_pool *pool = context;
    return zk_dispatcher_get_fault(pool->dispatcher);
}

static zk_http_stratum_totals stratum_totals(void *context)
{
    zk_pool *pool = context;
    pthread_mutex_lock(&pool->lock);
    zk_server_totals totals = pool->server ? zk_server_get_totals(pool->server) : (zk_server_totals){0};
    pthread_mutex_unlock(&pool->lock);
    return (zk_http_stratum_totals){.connections = totals.workers,
                                    .shares_accepted = totals.accepted,
                                    .shares_stale = totals.stale,
                                    .shares_rejected = totals.duplicate + totals.weak + totals.invalid};
}

static void set_servers(zk_pool *pool, zk_http *http, zk_server *server)
{
    pthread_mutex_lock(&pool->lock);
    pool->http = http;
    pool->server = server;
    pthread_mutex_unlock(&pool->lock);
}

/* Starting */

/* Gives the limit that is then in force. */
static uint64_t raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return UINT64_MAX;
    const struct rlimit raised = {limit.rlim_max, limit.rlim_max};
    return setrlimit(RLIMIT_NOFILE, &raised) == 0 ? limit.rlim_max : limit.rlim_cur;
}

/* Workers must never take the descriptors that the HTTP port and the store need. */
static void fit_clients(zk_pool_settings *settings, uint64_t limit)
{
    uint64_t left = limit - (settings->store.data ? zk_http_descriptors(&settings->http) : 0);
    uint64_t most = zk_max(left - zk_min(OWN_DESCRIPTORS, left * 3 / 4), 1);
    if (settings->stratum.max_clients <= most) return;
    settings->stratum.max_clients = (unsigned)most;
    zk_log(ZK_LOG_INFO, "the limit of %zu open files leaves room for %u workers; for more, raise ulimit -n",
           (size_t)limit, settings->stratum.max_clients);
}

/* The commands that the pool prints at its start may no longer work as they are. */
static zk_status warn_of_tokens(const zk_pool *pool, zk_error *err)
{
    static const char *const builtins[] = {ZK_CLIENT_TOKEN_NAME, ZK_WORKER_TOKEN_NAME};
    int64_t revision = 0;
    for (size_t i = 0; i < ZK_COUNT_OF(builtins); i++) {
        zk_store_outcome outcome;
        zk_stored_token token;
        const zk_status status =
            zk_store_find_token(&outcome, &token, &revision, pool->store, NULL, builtins[i], err);
        if (status != ZK_OK) return status;
        if (outcome == ZK_STORE_MISSING && pool->credentials.client_token)
            zk_log(ZK_LOG_WARNING, "the built-in %s has been revoked: use one from zkrig token add",
                   builtins[i]);
    }
    if (revision > 0 && !pool->credentials.client_token)
        zk_log(ZK_LOG_INFO, "rigs and clients need a token from zkrig token add, given with -p or --token");
    return ZK_OK;
}

static zk_status start_jobs(zk_pool *pool, struct event_base *base, zk_pool_settings *settings, zk_error *err)
{
    const char *url = settings->store.url;
    settings->store.presence_seconds = settings->store.lease_seconds;
    zk_status status = zk_duration_check(settings->store.lease_seconds, "the length of a lease", err);
    if (status == ZK_OK) status = zk_store_open(&pool->store, &settings->store, err);
    if (status == ZK_OK) status = zk_store_price_circuits(pool->store, err);
    if (status == ZK_OK) status = warn_of_tokens(pool, err);
    if (status != ZK_OK) return status;
    zk_log(ZK_LOG_INFO, "the store is %s", zk_store_description(pool->store));

    const zk_dispatcher_settings dispatch = {.store = pool->store,
                                             .threads = settings->stratum.threads,
                                             .lease_seconds = settings->store.lease_seconds,
                                             .is_shared = url && strstr(url, "://"),
                                             .job_ended = on_job_ended,
                                             .context = pool};
    status = zk_sweeper_new(&pool->sweeper, pool->store, err);
    if (status == ZK_OK && settings->stratum.setup)
        status = zk_bookkeeper_new(&pool->bookkeeper, base, pool->store, err);
    if (status == ZK_OK) status = zk_dispatcher_new(&pool->dispatcher, base, &dispatch, err);
    if (status != ZK_OK) return status;

    zk_http *http = NULL;
    settings->http.store = pool->store;
    settings->http.credentials = &pool->credentials;
    settings->http.hooks = (zk_http_hooks){.job_added = on_job_added,
                                           .job_cancelled = on_job_cancelled,
                                           .dispatch_fault = dispatch_fault,
                                           .stratum_totals = stratum_totals,
                                           .context = pool};
    status = zk_http_new(&http, &settings->http, err);
    if (status != ZK_OK) return status;
    set_servers(pool, http, NULL);
    settings->stratum.jobs =
        (zk_server_jobs){.store = pool->store,
                         .dispatcher = pool->dispatcher,
                         .bookkeeper = pool->bookkeeper,
                         .http_port = zk_http_endpoint(http).port,
                         .heartbeat_seconds = settings->store.lease_seconds / ZK_HEARTBEATS_PER_LEASE};
    return ZK_OK;
}

static zk_status start(zk_pool *pool, struct event_base *base, zk_pool_settings settings, zk_error *err)
{
    fit_clients(&settings, raise_descriptor_limit());
    settings.stratum.credentials = &pool->credentials;
    settings.stratum.jobs = (zk_server_jobs){0};
    zk_server *server = NULL;
    zk_status status = settings.store.data ? start_jobs(pool, base, &settings, err) : ZK_OK;
    if (status == ZK_OK) status = zk_server_new(&server, base, &settings.stratum, err);
    set_servers(pool, pool->http, server);
    return status;
}

zk_status zk_pool_new(zk_pool **out, struct event_base *base, const zk_pool_settings *settings, zk_error *err)
{
    zk_pool *pool = *out = calloc(1, sizeof *pool);
    if (!pool) return zk_fail(err, ZK_E_NOMEM, "no memory for the pool");
    pthread_mutex_init(&pool->lock, NULL);
    if (settings->credentials) pool->credentials = *settings->credentials;
    zk_status status = start(pool, base, *settings, err);
    if (status != ZK_OK) {
        zk_pool_free(pool);
        *out = NULL;
    }
    return status;
}

zk_endpoint zk_pool_stratum_endpoint(const zk_pool *pool)
{
    return zk_server_endpoint(pool->server);
}

zk_endpoint zk_pool_http_endpoint(const zk_pool *pool)
{
    if (!pool->http) return (zk_endpoint){0};
    zk_endpoint endpoint = zk_http_endpoint(pool->http);
    endpoint.is_tls = pool->credentials.certificate != NULL;
    return endpoint;
}

zk_status zk_pool_set_certificate(zk_pool *pool, const char *certificate, const char *key, zk_error *err)
{
    const zk_status status = pool->http ? zk_http_set_certificate(pool->http, certificate, key, err) : ZK_OK;
    return status == ZK_OK ? zk_server_set_certificate(pool->server, certificate, key, err) : status;
}

zk_pool_totals zk_pool_get_totals(const zk_pool *pool)
{
    zk_dispatcher_totals jobs =
        pool->dispatcher ? zk_dispatcher_get_totals(pool->dispatcher) : (zk_dispatcher_totals){0};
    return (zk_pool_totals){.stratum = zk_server_get_totals(pool->server),
                            .devices = jobs.devices,
                            .leases = jobs.leases,
                            .proofs = jobs.proofs,
                            .bad_proofs = jobs.bad_proofs};
}

void zk_pool_free(zk_pool *pool)
{
    if (!pool) return;
    zk_http *http = pool->http;
    zk_server *server = pool->server;
    set_servers(pool, NULL, NULL);
    if (pool->dispatcher) zk_dispatcher_wind_down(pool->dispatcher);
    zk_server_free(server);
    zk_http_free(http);
    zk_dispatcher_free(pool->dispatcher);
    zk_bookkeeper_free(pool->bookkeeper);
    zk_sweeper_free(pool->sweeper);
    zk_store_close(pool->store);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}
