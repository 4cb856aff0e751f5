#include "pool/server/dispatch/roster.h"

#include <stdlib.h>
#include <string.h>

#include "core/sys/clock.h"
#include "core/sys/log.h"

void zk_roster_wake(zk_dispatcher *dispatcher, bool to_match)
{
    dispatcher->is_woken = true;
    dispatcher->wants_match |= to_match;
    pthread_cond_signal(&dispatcher->service.changed);
}

zk_store *zk_roster_release(zk_dispatcher *dispatcher)
{
    pthread_mutex_unlock(&dispatcher->service.lock);
    return dispatcher->settings.store;
}

bool zk_roster_resume(zk_dispatcher *dispatcher, zk_status status, const char *action, const zk_error *err)
{
    bool is_done = zk_outage_note(&dispatcher->outage, status, action, err);
    pthread_mutex_lock(&dispatcher->service.lock);
    if (!is_done) {
        dispatcher->steady_since = zk_now();
        dispatcher->fault = *err;
    }
    return is_done;
}

/* Workers */

void zk_worker_mark_changed(zk_worker *worker)
{
    if (!worker->is_changed) TAILQ_INSERT_TAIL(&worker->dispatcher->changed, worker, of_changed);
    worker->is_changed = true;
    zk_roster_wake(worker->dispatcher, false);
}

void zk_worker_free_if_finished(zk_worker *worker)
{
    if (worker->link || worker->is_changed || !TAILQ_EMPTY(&worker->leases)) return;
    TAILQ_REMOVE(&worker->dispatcher->workers, worker, of_all);
    zk_offer_free(worker->offer);
    zk_offer_free(worker->next_offer);
    free(worker);
}

/* Leases */

zk_lease *zk_lease_begin(zk_worker *worker, zk_stored_lease *stored)
{
    zk_lease *lease = malloc(sizeof *lease);
    if (!lease) {
        zk_stored_lease_destroy(stored);
        return NULL;
    }
    *lease = (zk_lease){*stored, worker, .given_at = zk_now(), .heard_at = zk_now()};
    TAILQ_INSERT_TAIL(&worker->dispatcher->leases, lease, of_all);
    TAILQ_INSERT_TAIL(&worker->leases, lease, of_worker);
    lease->share = zk_offer_share(worker->offer, stored->needs, zk_lease_uses_program(stored));
    worker->load += lease->share;
    worker->lease_count++;
    worker->held++;
    worker->dispatcher->totals.leases++;
    return lease;
}

static void move_on(zk_lease *lease, zk_lease_stage stage)
{
    zk_worker *worker = lease->worker;
    if (lease->stage == ZK_LEASE_HELD) worker->load = --worker->held > 0 ? worker->load - lease->share : 0;
    lease->stage = stage;
}

void zk_lease_deliver(zk_lease *lease, zk_proof_claim *claim)
{
    zk_dispatcher *dispatcher = lease->worker->dispatcher;
    move_on(lease, ZK_LEASE_DELIVERED);
    lease->claim = claim;
    TAILQ_INSERT_TAIL(&dispatcher->delivered, lease, in_line);
    if (!dispatcher->has_results) zk_wakeup_signal(dispatcher->flush);
    dispatcher->has_results = true;
}

void zk_lease_decide(zk_lease *lease, zk_lease_ending ending, const char *reason)
{
    zk_dispatcher *dispatcher = lease->worker->dispatcher;
    zk_roster_wake(dispatcher, lease->stage == ZK_LEASE_HELD);
    move_on(lease, ZK_LEASE_DECIDED);
    lease->ending = ending;
    char printable[ZK_STORE_REASON_SIZE];
    if (reason) lease->reason = strdup(zk_escape(printable, sizeof printable, reason, strlen(reason)));
    TAILQ_INSERT_TAIL(&dispatcher->decided, lease, in_line);
}

/* When it is the pool that leaves, a lease that can be resumed is left standing, and any other is freed. */
void zk_lease_lose(zk_lease *lease)
{
    const bool is_pool_leaving = lease->worker->dispatcher->is_winding_down;
    lease->is_void = is_pool_leaving && zk_worker_can_resume(lease->worker);
    zk_lease_decide(lease, is_pool_leaving ? ZK_LEASE_RELEASED : ZK_LEASE_LOST,
                    "the worker's connection ended");
}

void zk_lease_void(zk_lease *lease, const char *reason)
{
    zk_log(ZK_LOG_DEBUG, "job %s: taken from %s: %s", lease->stored.job, lease->worker->rig, reason);
    zk_worker_send(lease->worker, zk_write_cancel(lease->stored.id, reason));
    lease->is_void = true;
    zk_lease_decide(lease, ZK_LEASE_RELEASED, NULL);
}

void zk_lease_free(zk_lease *lease)
{
    zk_worker *worker = lease->worker;
    TAILQ_REMOVE(&worker->dispatcher->decided, lease, in_line);
    TAILQ_REMOVE(&worker->dispatcher->leases, lease, of_all);
    TAILQ_REMOVE(&worker->leases, lease, of_worker);
    worker->dispatcher->totals.leases--;
    if (worker->lease_count-- == ZK_JOBS_MAX_LEASES) zk_roster_wake(worker->dispatcher, true);
    zk_stored_lease_destroy(&lease->stored);
    if (lease->claim) zk_proof_claim_destroy(lease->claim);
    free(lease->claim);
    free(lease->reason);
    free(lease);
    zk_worker_free_if_finished(worker);
}
