/* Hands the store's jobs to this server's workers, and stores what comes back.
 *
 * The loop only changes the dispatcher's picture of its workers and leases, in memory. One thread brings the
 * store into line with that picture, trying again for as long as the store fails, and others verify proofs.
 * Calls belong to the loop's thread, unless they say otherwise. */
#pragma once

#include "core/sys/threads.h"
#include "pool/link.h"
#include "pool/server/store/store.h"

#define ZK_HEARTBEATS_PER_LEASE 4

typedef struct zk_dispatcher zk_dispatcher;
typedef struct zk_worker zk_worker;

typedef struct {
    /* These two outlive the dispatcher. */
    zk_store *store;
    zk_threads *threads;

    double lease_seconds; /* the store's, and its presence_seconds */
    bool is_shared;       /* other servers may add jobs, and have idle workers */

    /* Called from the dispatcher's thread. The id is NULL for any number of jobs. */
    void (*job_ended)(void *context, const char *job_id);
    void *context;
} zk_dispatcher_settings;

typedef struct {
    unsigned devices, leases;
    uint64_t proofs, bad_proofs;
} zk_dispatcher_totals;

zk_status zk_dispatcher_new(zk_dispatcher **out, struct event_base *base,
                            const zk_dispatcher_settings *settings, zk_error *err);

/* These four are safe from any thread, and never wait for the store. */
void zk_dispatcher_job_added(zk_dispatcher *dispatcher);
void zk_dispatcher_job_cancelled(zk_dispatcher *dispatcher, const char *job_id);
zk_dispatcher_totals zk_dispatcher_get_totals(zk_dispatcher *dispatcher);

/* What keeps it from handing out jobs, if the store is failing; and otherwise ZK_OK. */
zk_error zk_dispatcher_get_fault(zk_dispatcher *dispatcher);

/* Gives no more leases, and from now on holds it against nobody when a worker leaves. */
void zk_dispatcher_wind_down(zk_dispatcher *dispatcher);

/* Verifies and stores the results that have arrived, if the store allows.
 * Needs:  every worker has left, and the caller holds no compute slot. NULL is allowed. */
void zk_dispatcher_free(zk_dispatcher *dispatcher);

typedef struct {
    const char *name, *agent;
    const char *host, *peer;   /* its address, without and with the port */
    const char *owner, *token; /* as in zk_worker_origin */
} zk_worker_login;

/* For a connection that has shown the token. The dispatcher sends on the link until the worker leaves. */
zk_status zk_worker_join(zk_worker **out, zk_dispatcher *dispatcher, zk_link *link,
                         const zk_worker_login *login, zk_error *err);

/* Takes one of the worker's four requests, and answers it now or later. Fails: ZK_E_NOMEM. */
zk_status zk_worker_hear(zk_worker *worker, const zk_message *message, zk_error *err);

/* Gives it no more jobs. Gives whether those that it had are all settled and answered. */
bool zk_worker_dismiss(zk_worker *worker);

/* Its results are still stored. Its other jobs are kept for it for a lease's length if it has an identity,
 * and otherwise queued again at once. NULL is allowed. */
void zk_worker_leave(zk_worker *worker);
