/* Keeps the store's list of workers true: one call when a worker changes, and one for hundreds that stay. */
#include <stdlib.h>
#include <string.h>

#include "core/sys/clock.h"
#include "core/sys/log.h"
#include "pool/server/dispatch/roster.h"

#define MOST_TOUCHED_AT_ONCE 512

static unsigned devices_of(const zk_offer *offer)
{
    return offer ? offer->devices : 0;
}

static void update_offer(zk_worker *worker)
{
    if (worker->link && !worker->next_offer) return;
    zk_offer *offer = worker->link ? worker->next_offer : NULL;
    worker->dispatcher->totals.devices += devices_of(offer) - devices_of(worker->offer);
    zk_offer_free(worker->offer);
    worker->offer = offer;
    if (offer) worker->next_offer = NULL;
}

/* Its old leases are announced before any new one, so that it knows which of its jobs to keep. */
static bool resume(zk_worker *worker)
{
    zk_error err;
    zk_resumption found;
    zk_dispatcher *dispatcher = worker->dispatcher;
    const zk_worker_origin origin = worker->origin;
    zk_status status = zk_store_resume(&found, zk_roster_release(dispatcher), &origin, &err);
    if (found.failed > 0) dispatcher->settings.job_ended(dispatcher->settings.context, NULL);
    if (!zk_roster_resume(dispatcher, status, "look for a worker's leases", &err)) return false;
    if (found.count > 0)
        zk_log(ZK_LOG_INFO, "%s is back, and keeps its %zu job%s",
               zk_rig_label_of(worker->name, origin.rig).text, found.count, found.count == 1 ? "" : "s");
    for (size_t i = 0; i < found.count; i++) {
        zk_lease *lease = zk_lease_begin(worker, &found.leases[i]);
        if (lease && worker->link) zk_lease_announce(lease, NULL);
        if (lease && !worker->link) zk_lease_lose(lease);
    }
    free(found.leases);
    if (found.bench_seconds > 0) zk_worker_tell_bench(worker, found.bench_seconds, "it was benched earlier");
    worker->has_earned = true;
    return worker->has_resumed = true;
}

/* A worker with no devices is not listed, or the store would keep jobs waiting for its opinion. */
static bool report(zk_worker *worker)
{
    zk_error err;
    zk_dispatcher *dispatcher = worker->dispatcher;
    const zk_offer *offer = worker->offer;
    if (offer && !worker->has_resumed && !resume(worker)) return false;
    if (devices_of(offer) == 0) {
        if (!worker->is_listed) return true;
        zk_status status = zk_store_leave(zk_roster_release(dispatcher), worker->session, &err);
        worker->is_listed = !zk_roster_resume(dispatcher, status, "record that a worker left", &err);
        return !worker->is_listed;
    }
    const zk_worker_report news = {
        .origin = worker->origin,
        .name = worker->name,
        .memory = offer->memory,
        .details = offer->details,
        .keys = (const void *)offer->keys,
        .key_count = offer->key_count,
        .generators = (const void *)offer->generators,
        .generator_count = offer->generator_count,
        .programs = (const char *const *)offer->programs,
        .program_count = offer->program_count,
        .formats = (const char *const *)offer->formats,
        .format_count = offer->format_count,
        .systems = offer->systems,
    };
    worker->is_listed = true;
    dispatcher->wants_match = true;
    zk_status status = zk_store_announce(zk_roster_release(dispatcher), &news, &err);
    return zk_roster_resume(dispatcher, status, "record a worker", &err);
}

/* The store can lay a death only on the leases whose loss it has heard of. */
static bool awaits_predecessor(const zk_worker *worker)
{
    if (!worker->link || worker->has_resumed) return false;
    const zk_worker_origin origin = worker->origin;
    for (const zk_lease *it = TAILQ_FIRST(&worker->dispatcher->decided); it; it = TAILQ_NEXT(it, in_line)) {
        if (it->worker->link || it->claim) continue;
        const zk_worker_origin earlier = it->worker->origin;
        if (earlier.slot == origin.slot && strcmp(earlier.rig, origin.rig) == 0) return true;
    }
    return false;
}

bool zk_roster_report_workers(zk_dispatcher *dispatcher)
{
    for (unsigned i = 0; i < ZK_MOST_AT_A_TURN && !TAILQ_EMPTY(&dispatcher->changed); i++) {
        zk_worker *worker = TAILQ_FIRST(&dispatcher->changed);
        TAILQ_REMOVE(&dispatcher->changed, worker, of_changed);
        if (awaits_predecessor(worker)) {
            TAILQ_INSERT_TAIL(&dispatcher->changed, worker, of_changed);
            continue;
        }
        worker->is_changed = false;
        update_offer(worker);
        /* One that has left is not kept for a store that is failing, which forgets it anyway. */
        bool is_reported = report(worker);
        if (!is_reported && worker->link) zk_worker_mark_changed(worker);
        zk_worker_free_if_finished(worker);
        if (!is_reported) return false;
    }
    dispatcher->is_woken |= !TAILQ_EMPTY(&dispatcher->changed);
    return true;
}

static bool touch(zk_dispatcher *dispatcher, zk_worker *const *workers, size_t count)
{
    const char *sessions[MOST_TOUCHED_AT_ONCE];
    bool is_known[MOST_TOUCHED_AT_ONCE];
    for (size_t i = 0; i < count; i++) sessions[i] = workers[i]->session;
    zk_error err;
    zk_status status = zk_store_touch(is_known, zk_roster_release(dispatcher), sessions, count, &err);
    if (!zk_roster_resume(dispatcher, status, "record that workers are present", &err)) return false;
    for (size_t i = 0; i < count; i++)
        if (!is_known[i]) zk_worker_mark_changed(workers[i]);
    return true;
}

bool zk_roster_touch_workers(zk_dispatcher *dispatcher)
{
    double now = zk_now();
    if (now < dispatcher->next_touch) return true;
    for (zk_worker *worker = TAILQ_FIRST(&dispatcher->workers); worker;) {
        zk_worker *batch[MOST_TOUCHED_AT_ONCE];
        size_t count = 0;
        for (; worker && count < MOST_TOUCHED_AT_ONCE; worker = TAILQ_NEXT(worker, of_all))
            if (worker->link && worker->is_listed) batch[count++] = worker;
        if (count > 0 && !touch(dispatcher, batch, count)) return false;
    }
    dispatcher->next_touch = now + dispatcher->settings.lease_seconds / 3;
    return true;
}
