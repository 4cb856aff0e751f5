#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/sys/clock.h"
#include "core/sys/log.h"
#include "pool/server/dispatch/roster.h"

#define SWEEP_SECONDS 1.0
#define REVIEW_SHARE 0.05 /* of the thread's time, at most, for finding out why jobs wait */
#define LONGEST_REVIEW_SECONDS 10.0

/* The dispatcher's own thread */

static bool sweep(zk_dispatcher *dispatcher)
{
    double now = zk_now();
    /* After a stall, leases and workers that are only overdue must not be taken for lost. */
    if (now < dispatcher->next_sweep || now >= fmin(dispatcher->next_renewal, dispatcher->next_touch))
        return true;
    zk_error err;
    zk_sweep_totals swept = {0};
    const bool is_steady = now >= dispatcher->steady_since + dispatcher->settings.lease_seconds;
    zk_status status = zk_store_sweep(&swept, zk_roster_release(dispatcher), is_steady, &err);
    if (status == ZK_OK && swept.failed > 0)
        dispatcher->settings.job_ended(dispatcher->settings.context, NULL);
    if (!zk_roster_resume(dispatcher, status, "look for expired leases", &err)) return false;
    dispatcher->next_sweep = now + fmin(SWEEP_SECONDS, dispatcher->settings.lease_seconds / 2);
    if (swept.requeued + swept.failed > 0) {
        dispatcher->next_renewal = now;
        zk_roster_wake(dispatcher, true);
    }
    return true;
}

static bool review_waits(zk_dispatcher *dispatcher)
{
    const double began = zk_now();
    if (began < dispatcher->next_review) return true;
    zk_error err;
    zk_status status = zk_store_review_waits(zk_roster_release(dispatcher), &err);
    if (!zk_roster_resume(dispatcher, status, "find out why jobs wait", &err)) return false;
    dispatcher->next_review =
        began + fmin(fmax(SWEEP_SECONDS, (zk_now() - began) / REVIEW_SHARE), LONGEST_REVIEW_SECONDS);
    return true;
}

/* The store hears who is present before it hears of an ending, as that bears on whether to try again.
 * Waits are reviewed before matching, or a job that fails at once each time would always look leased. */
static bool take_turn(zk_dispatcher *dispatcher)
{
    static bool (*const chores[])(zk_dispatcher *) = {zk_roster_report_workers, zk_roster_touch_workers,
                                                      zk_roster_settle_leases,  zk_roster_renew_leases,
                                                      zk_roster_tell_news,      review_waits,
                                                      zk_roster_match,          sweep};
    bool is_done = true;
    for (size_t i = 0; i < ZK_COUNT_OF(chores); i++) is_done = chores[i](dispatcher) && is_done;
    return is_done;
}

static void *run(void *argument)
{
    zk_dispatcher *dispatcher = argument;
    zk_service *service = &dispatcher->service;
    pthread_mutex_lock(&service->lock);
    while (!service->is_closing) {
        dispatcher->is_woken = false;
        const bool is_done = take_turn(dispatcher);
        if (is_done) dispatcher->fault = (zk_error){0};
        if (!is_done)
            zk_service_rest(service, ZK_OUTAGE_RETRY_SECONDS);
        else if (!dispatcher->is_woken && !service->is_closing)
            zk_cond_wait_until(&service->changed, &service->lock,
                               fmin(fmin(dispatcher->next_match, dispatcher->next_sweep),
                                    fmin(dispatcher->next_renewal, dispatcher->next_touch)));
    }
    pthread_mutex_unlock(&service->lock);
    return NULL;
}

/* The outside */

/* It follows a turn of the loop, so the results that arrived together are verified together. */
static void on_flush(void *context)
{
    zk_dispatcher *dispatcher = context;
    pthread_mutex_lock(&dispatcher->service.lock);
    while (!TAILQ_EMPTY(&dispatcher->addressed)) zk_worker_flush(TAILQ_FIRST(&dispatcher->addressed));
    if (dispatcher->has_results) {
        zk_roster_prompt_verifier(dispatcher);
        zk_roster_wake(dispatcher, true);
    }
    dispatcher->has_results = false;
    pthread_mutex_unlock(&dispatcher->service.lock);
}

zk_status zk_dispatcher_new(zk_dispatcher **out, struct event_base *base,
                            const zk_dispatcher_settings *settings, zk_error *err)
{
    zk_dispatcher *dispatcher = *out = calloc(1, sizeof *dispatcher);
    if (!dispatcher) return zk_fail(err, ZK_E_NOMEM, "no memory for the dispatcher");
    dispatcher->settings = *settings;
    dispatcher->queued_since = INFINITY;
    dispatcher->steady_since = zk_now();
    zk_service_init(&dispatcher->service);
    zk_cond_init(&dispatcher->has_deliveries);
    TAILQ_INIT(&dispatcher->workers);
    TAILQ_INIT(&dispatcher->changed);
    TAILQ_INIT(&dispatcher->addressed);
    TAILQ_INIT(&dispatcher->leases);
    TAILQ_INIT(&dispatcher->delivered);
    TAILQ_INIT(&dispatcher->decided);
    TAILQ_INIT(&dispatcher->postponed);

    zk_status status = zk_wakeup_new(&dispatcher->flush, base, on_flush, dispatcher, err);
    if (status == ZK_OK)
        status = zk_service_start(&dispatcher->service, "zk-dispatcher", run, dispatcher, err);
    for (unsigned i = 0; status == ZK_OK && i < zk_threads_count(settings->threads); i++)
        status =
            zk_service_start(&dispatcher->service, "zk-verifier", zk_roster_run_verifier, dispatcher, err);
    if (status != ZK_OK) {
        zk_dispatcher_free(dispatcher);
        *out = NULL;
    }
    return status;
}

void zk_dispatcher_job_added(zk_dispatcher *dispatcher)
{
    pthread_mutex_lock(&dispatcher->service.lock);
    zk_roster_wake(dispatcher, true);
    pthread_mutex_unlock(&dispatcher->service.lock);
}

void zk_dispatcher_job_cancelled(zk_dispatcher *dispatcher, const char *job_id)
{
    pthread_mutex_lock(&dispatcher->service.lock);
    for (zk_lease *lease = TAILQ_FIRST(&dispatcher->leases); lease; lease = TAILQ_NEXT(lease, of_all))
        if (lease->stage == ZK_LEASE_HELD && strcmp(lease->stored.job, job_id) == 0)
            zk_lease_void(lease, "the job was cancelled");
    pthread_mutex_unlock(&dispatcher->service.lock);
}

zk_dispatcher_totals zk_dispatcher_get_totals(zk_dispatcher *dispatcher)
{
    pthread_mutex_lock(&dispatcher->service.lock);
    zk_dispatcher_totals totals = dispatcher->totals;
    pthread_mutex_unlock(&dispatcher->service.lock);
    return totals;
}

zk_error zk_dispatcher_get_fault(zk_dispatcher *dispatcher)
{
    pthread_mutex_lock(&dispatcher->service.lock);
    const zk_error fault = dispatcher->fault;
    pthread_mutex_unlock(&dispatcher->service.lock);
    return fault;
}

void zk_dispatcher_wind_down(zk_dispatcher *dispatcher)
{
    pthread_mutex_lock(&dispatcher->service.lock);
    dispatcher->is_winding_down = true;
    pthread_mutex_unlock(&dispatcher->service.lock);
}

/* Needs the lock, and the threads to have ended. What the store will not take expires there by itself. */
static void clear_roster(zk_dispatcher *dispatcher)
{
    bool works = true;
    TAILQ_CONCAT(&dispatcher->decided, &dispatcher->postponed, in_line);
    while (works && !TAILQ_EMPTY(&dispatcher->decided)) works = zk_roster_settle_leases(dispatcher);
    while (works && !TAILQ_EMPTY(&dispatcher->changed)) works = zk_roster_report_workers(dispatcher);
    if (dispatcher->totals.leases > 0)
        zk_log(ZK_LOG_WARNING,
               "the store is still failing, so %u jobs will be tried again when their leases expire",
               dispatcher->totals.leases);

    for (zk_lease *lease; (lease = TAILQ_FIRST(&dispatcher->delivered));) {
        TAILQ_REMOVE(&dispatcher->delivered, lease, in_line);
        zk_lease_decide(lease, ZK_LEASE_RELEASED, NULL);
    }
    TAILQ_CONCAT(&dispatcher->decided, &dispatcher->postponed, in_line);
    while (!TAILQ_EMPTY(&dispatcher->decided)) zk_lease_free(TAILQ_FIRST(&dispatcher->decided));
    for (zk_worker *worker; (worker = TAILQ_FIRST(&dispatcher->changed));) {
        TAILQ_REMOVE(&dispatcher->changed, worker, of_changed);
        worker->is_changed = false;
        zk_worker_free_if_finished(worker);
    }
}

void zk_dispatcher_free(zk_dispatcher *dispatcher)
{
    if (!dispatcher) return;
    zk_service *service = &dispatcher->service;
    pthread_mutex_lock(&service->lock);
    service->is_closing = true;
    pthread_cond_broadcast(&dispatcher->has_deliveries);
    pthread_mutex_unlock(&service->lock);
    zk_service_stop(service);

    pthread_mutex_lock(&service->lock);
    clear_roster(dispatcher);
    pthread_mutex_unlock(&service->lock);
    zk_wakeup_free(dispatcher->flush);
    pthread_cond_destroy(&dispatcher->has_deliveries);
    zk_service_destroy(service);
    free(dispatcher);
}
