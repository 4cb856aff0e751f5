#include "runtime/scheduler.h"

#include <math.h>
#include <stdlib.h>

#include "core/sys/clock.h"
#include "runtime/feeder_group.h"
#include "runtime/plan.h"

#define THREADS_PER_CHECKER 4
/* On a mining CPU, a check spends far longer queueing for slots than computing. Several overlap that. */
#define LEAST_CHECKERS 4

/* The host's group included. */
static size_t group_count(const zk_scheduler *scheduler)
{
    return scheduler->device_count + 1;
}

/* Starting */

static zk_status check_settings(const zk_scheduler_settings *settings, zk_error *err)
{
    if (zk_executor_count(settings->executor) == 0)
        return zk_fail(err, ZK_E_MISUSE, "a scheduler needs at least one device");
    return zk_request_check(settings->request, err);
}

static zk_scheduler *scheduler_new(const zk_scheduler_settings *settings)
{
    const size_t count = zk_executor_count(settings->executor);
    zk_scheduler *scheduler = calloc(1, sizeof *scheduler + (count + 1) * sizeof(zk_feeder_group));
    if (!scheduler) return NULL;
    scheduler->settings = *settings;
    scheduler->host = *zk_executor_host(settings->executor);
    scheduler->devices_left = scheduler->device_count = count;
    sem_init(&scheduler->results_waiting, 0, 0);
    for (size_t i = 0; i < count; i++)
        zk_feeder_group_init(&scheduler->groups[i], scheduler, zk_executor_device(settings->executor, i));
    zk_feeder_group_init(zk_host_feeders(scheduler), scheduler, scheduler->host.cpu);
    return scheduler;
}

/* Comes before the devices, whose plans may take all the memory that is left. */
static zk_status prepare_host(zk_scheduler *scheduler, zk_error *err)
{
    unsigned threads = zk_threads_count(scheduler->host.threads);
    uint64_t checkers = zk_clamp(threads / THREADS_PER_CHECKER, LEAST_CHECKERS, ZK_MAX_CHECKERS);
    zk_status status = zk_feeder_group_prepare_for_host(zk_host_feeders(scheduler), err);
    while (scheduler->checker_count < checkers && status == ZK_OK)
        status = zk_checker_prepare(&scheduler->checkers[scheduler->checker_count++], scheduler, err);
    return status;
}

/* Leaves a group that cannot be prepared with no feeders, and with the reason as its fault. */
static zk_status prepare_devices(zk_scheduler *scheduler, zk_error *err)
{
    zk_feeder_group *groups = scheduler->groups, *end = zk_host_feeders(scheduler);
    bool any = false;
    for (zk_feeder_group *group = groups; group < end; group++) {
        if (zk_feeder_group_prepare(group, &group->fault) == ZK_OK)
            any = true;
        else
            zk_feeder_group_release(group);
    }
    if (!any)
        return zk_fail(err, groups->fault.status, "%s: %s", zk_device_describe(groups->device)->id,
                       groups->fault.message);
    for (zk_feeder_group *group = groups; group < end; group++) {
        zk_error reason = group->fault;
        group->stats.never_started = group->feeder_count == 0 && reason.status != ZK_E_DEVICE;
        if (group->feeder_count == 0) zk_feeder_group_fail(group, &reason);
    }
    return ZK_OK;
}

static void wake_groups(void *context)
{
    zk_scheduler_wake(context);
}

static void set_waker(const zk_scheduler *scheduler, const zk_waker *waker)
{
    const zk_scheduler_settings *settings = &scheduler->settings;
    if (settings->workload->set_waker) settings->workload->set_waker(settings->shared, waker);
}

static zk_status start_threads(zk_scheduler *scheduler, zk_error *err)
{
    zk_feeder_group *groups = scheduler->groups, *end = groups + group_count(scheduler);
    for (zk_feeder_group *group = groups; group < end; group++) {
        group->feeders_left = group->feeder_count;
        group->stats.counted_at = zk_now();
    }
    set_waker(scheduler, &(zk_waker){wake_groups, scheduler});
    zk_status status = ZK_OK;
    for (unsigned i = 0; i < scheduler->checker_count && status == ZK_OK; i++)
        status = zk_checker_start(&scheduler->checkers[i], err);
    for (zk_feeder_group *group = groups; group < end; group++)
        for (unsigned i = 0; i < group->feeder_count && status == ZK_OK; i++)
            status = zk_feeder_start(&group->feeders[i], err);
    return status;
}

zk_status zk_scheduler_start(zk_scheduler **out, const zk_scheduler_settings *settings, zk_error *err)
{
    *out = NULL;
    zk_status status = check_settings(settings, err);
    if (status != ZK_OK) return status;
    zk_scheduler *scheduler = scheduler_new(settings);
    if (!scheduler) return zk_fail(err, ZK_E_NOMEM, "the system has no memory left for a scheduler");

    status = prepare_host(scheduler, err);
    if (status == ZK_OK) status = prepare_devices(scheduler, err);
    if (status == ZK_OK) status = start_threads(scheduler, err);
    if (status == ZK_OK)
        *out = scheduler;
    else
        zk_scheduler_free(scheduler, INFINITY);
    return status;
}

/* Running */

zk_device_stats zk_scheduler_stats(zk_scheduler *scheduler, size_t device)
{
    zk_feeder_group *group = &scheduler->groups[device];
    pthread_mutex_lock(&group->lock);
    zk_device_stats stats = group->stats;
    pthread_mutex_unlock(&group->lock);
    return stats;
}

void zk_scheduler_wake(zk_scheduler *scheduler)
{
    for (zk_feeder_group *group = scheduler->groups; group < scheduler->groups + group_count(scheduler);
         group++) {
        pthread_mutex_lock(&group->lock);
        group->wakes++;
        pthread_cond_broadcast(&group->woken);
        pthread_mutex_unlock(&group->lock);
    }
}

void zk_scheduler_hold(zk_scheduler *scheduler, size_t device, bool held)
{
    zk_feeder_group *group = &scheduler->groups[device];
    pthread_mutex_lock(&group->lock);
    group->held = held;
    pthread_cond_broadcast(&group->woken);
    zk_feeder_group_settle_and_unlock(group);
}

void zk_scheduler_take_out(zk_scheduler *scheduler, size_t device, const zk_error *reason)
{
    zk_feeder_group_fail(&scheduler->groups[device], reason);
}

void zk_scheduler_patrol(zk_scheduler *scheduler, double seconds)
{
    for (zk_feeder_group *group = scheduler->groups; group < zk_host_feeders(scheduler); group++) {
        for (unsigned i = 0; i < group->feeder_count && !zk_device_describe(group->device)->is_host; i++) {
            const double since = group->feeders[i].stepping_since;
            if (since == 0 || zk_now() - since < seconds) continue;
            zk_error reason;
            zk_error_set(&reason, ZK_E_TIMEOUT,
                         "its driver has taken no work for %g s, so it seems to have hung; check its power "
                         "and riser",
                         seconds);
            zk_feeder_group_fail(group, &reason);
        }
    }
}

static bool wait_for_each_device(zk_scheduler *scheduler, bool (*is_ready)(const zk_feeder_group *),
                                 double seconds)
{
    double deadline = zk_now() + seconds;
    bool ready = true;
    for (zk_feeder_group *group = scheduler->groups; group < zk_host_feeders(scheduler) && ready; group++) {
        pthread_mutex_lock(&group->lock);
        while (!is_ready(group) && zk_cond_wait_until(&group->settled, &group->lock, deadline)) continue;
        ready = is_ready(group);
        pthread_mutex_unlock(&group->lock);
    }
    return ready;
}

static bool is_quiet(const zk_feeder_group *group)
{
    return (!group->held || group->active == 0) && group->unchecked == 0;
}

static bool has_ended(const zk_feeder_group *group)
{
    return group->ended;
}

bool zk_scheduler_wait_quiet(zk_scheduler *scheduler, double seconds)
{
    return wait_for_each_device(scheduler, is_quiet, seconds);
}

bool zk_scheduler_wait_end(zk_scheduler *scheduler, double seconds)
{
    return wait_for_each_device(scheduler, has_ended, seconds);
}

/* Stopping */

static void join(pthread_t thread, bool *started)
{
    if (*started) pthread_join(thread, NULL);
    *started = false;
}

void zk_scheduler_stop(zk_scheduler *scheduler)
{
    if (atomic_exchange(&scheduler->stopping, true)) return;
    zk_feeder_group *groups = scheduler->groups, *end = groups + group_count(scheduler);
    for (zk_feeder_group *group = groups; group < end; group++) {
        pthread_mutex_lock(&group->lock);
        group->stopping = true;
        pthread_cond_broadcast(&group->woken);
        pthread_mutex_unlock(&group->lock);
    }
    for (unsigned i = 0; i < scheduler->checker_count; i++) sem_post(&scheduler->results_waiting);

    for (zk_feeder_group *group = groups; group < end; group++)
        for (unsigned i = 0; i < group->feeder_count; i++)
            join(group->feeders[i].thread, &group->feeders[i].started);
    for (unsigned i = 0; i < scheduler->checker_count; i++)
        join(scheduler->checkers[i].thread, &scheduler->checkers[i].started);
    for (zk_feeder_group *group = groups; group < end; group++) {
        pthread_mutex_lock(&group->lock);
        group->stats.dropped += group->result_count;
        pthread_mutex_unlock(&group->lock);
    }
    set_waker(scheduler, NULL);
}

/* A device that has reported a fault runs nothing more, so only a timeout means that it is still at work. */
static bool wait_for_streams(zk_scheduler *scheduler, double seconds)
{
    double deadline = zk_now() + seconds;
    for (zk_feeder_group *group = scheduler->groups; group < scheduler->groups + group_count(scheduler);
         group++)
        for (zk_feeder *feeder = group->feeders; feeder < group->feeders + group->feeder_count; feeder++)
            if (feeder->stream && zk_stream_wait(feeder->stream, deadline - zk_now(), NULL) == ZK_E_TIMEOUT)
                return false;
    return true;
}

bool zk_scheduler_free(zk_scheduler *scheduler, double seconds)
{
    if (!scheduler) return true;
    zk_scheduler_stop(scheduler);
    if (!wait_for_streams(scheduler, seconds)) return false;
    for (size_t i = 0; i < group_count(scheduler); i++) {
        zk_feeder_group_release(&scheduler->groups[i]);
        zk_feeder_group_destroy(&scheduler->groups[i]);
    }
    for (unsigned i = 0; i < scheduler->checker_count; i++) zk_checker_release(&scheduler->checkers[i]);
    sem_destroy(&scheduler->results_waiting);
    free(scheduler);
    return true;
}
