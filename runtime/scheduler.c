#include "runtime/scheduler.h"

#include <math.h>
#include <stdlib.h>

#include "core/sys/clock.h"
#include "runtime/crew.h"
#include "runtime/plan.h"

#define THREADS_PER_CHECKER 4
/* On a mining CPU, a check spends far longer queueing for slots than computing. Several overlap that. */
#define LEAST_CHECKERS 4

/* The host's crew included. */
static size_t crew_count(const zk_scheduler *scheduler)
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
    zk_scheduler *scheduler = calloc(1, sizeof *scheduler + (count + 1) * sizeof(zk_crew));
    if (!scheduler) return NULL;
    scheduler->settings = *settings;
    scheduler->host = *zk_executor_host(settings->executor);
    scheduler->devices_left = scheduler->device_count = count;
    sem_init(&scheduler->results_waiting, 0, 0);
    for (size_t i = 0; i < count; i++)
        zk_crew_init(&scheduler->crews[i], scheduler, zk_executor_device(settings->executor, i));
    zk_crew_init(zk_host_crew(scheduler), scheduler, scheduler->host.cpu);
    return scheduler;
}

/* Comes before the devices, whose plans may take all the memory that is left. */
static zk_status equip_host(zk_scheduler *scheduler, zk_error *err)
{
    unsigned threads = zk_threads_count(scheduler->host.threads);
    uint64_t checkers = zk_clamp(threads / THREADS_PER_CHECKER, LEAST_CHECKERS, ZK_MAX_CHECKERS);
    zk_status status = zk_crew_equip_for_host(zk_host_crew(scheduler), err);
    while (scheduler->checker_count < checkers && status == ZK_OK)
        status = zk_checker_equip(&scheduler->checkers[scheduler->checker_count++], scheduler, err);
    return status;
}

/* Leaves a crew that cannot be equipped with no feeders, and with the reason as its fault. */
static zk_status equip_devices(zk_scheduler *scheduler, zk_error *err)
{
    zk_crew *crews = scheduler->crews, *end = zk_host_crew(scheduler);
    bool any = false;
    for (zk_crew *crew = crews; crew < end; crew++) {
        if (zk_crew_equip(crew, &crew->fault) == ZK_OK)
            any = true;
        else
            zk_crew_unequip(crew);
    }
    if (!any)
        return zk_fail(err, crews->fault.status, "%s: %s", zk_device_describe(crews->device)->id,
                       crews->fault.message);
    for (zk_crew *crew = crews; crew < end; crew++) {
        zk_error reason = crew->fault;
        crew->stats.never_started = crew->feeder_count == 0 && reason.status != ZK_E_DEVICE;
        if (crew->feeder_count == 0) zk_crew_fail(crew, &reason);
    }
    return ZK_OK;
}

static void wake_crews(void *context)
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
    zk_crew *crews = scheduler->crews, *end = crews + crew_count(scheduler);
    for (zk_crew *crew = crews; crew < end; crew++) {
        crew->feeders_left = crew->feeder_count;
        crew->stats.counted_at = zk_now();
    }
    set_waker(scheduler, &(zk_waker){wake_crews, scheduler});
    zk_status status = ZK_OK;
    for (unsigned i = 0; i < scheduler->checker_count && status == ZK_OK; i++)
        status = zk_checker_start(&scheduler->checkers[i], err);
    for (zk_crew *crew = crews; crew < end; crew++)
        for (unsigned i = 0; i < crew->feeder_count && status == ZK_OK; i++)
            status = zk_feeder_start(&crew->feeders[i], err);
    return status;
}

zk_status zk_scheduler_start(zk_scheduler **out, const zk_scheduler_settings *settings, zk_error *err)
{
    *out = NULL;
    zk_status status = check_settings(settings, err);
    if (status != ZK_OK) return status;
    zk_scheduler *scheduler = scheduler_new(settings);
    if (!scheduler) return zk_fail(err, ZK_E_NOMEM, "the system has no memory left for a scheduler");

    status = equip_host(scheduler, err);
    if (status == ZK_OK) status = equip_devices(scheduler, err);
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
    zk_crew *crew = &scheduler->crews[device];
    pthread_mutex_lock(&crew->lock);
    zk_device_stats stats = crew->stats;
    pthread_mutex_unlock(&crew->lock);
    return stats;
}

void zk_scheduler_wake(zk_scheduler *scheduler)
{
    for (zk_crew *crew = scheduler->crews; crew < scheduler->crews + crew_count(scheduler); crew++) {
        pthread_mutex_lock(&crew->lock);
        crew->wakes++;
        pthread_cond_broadcast(&crew->stirred);
        pthread_mutex_unlock(&crew->lock);
    }
}

void zk_scheduler_hold(zk_scheduler *scheduler, size_t device, bool held)
{
    zk_crew *crew = &scheduler->crews[device];
    pthread_mutex_lock(&crew->lock);
    crew->held = held;
    pthread_cond_broadcast(&crew->stirred);
    zk_crew_settle_and_unlock(crew);
}

void zk_scheduler_take_out(zk_scheduler *scheduler, size_t device, const zk_error *reason)
{
    zk_crew_fail(&scheduler->crews[device], reason);
}

void zk_scheduler_patrol(zk_scheduler *scheduler, double seconds)
{
    for (zk_crew *crew = scheduler->crews; crew < zk_host_crew(scheduler); crew++) {
        for (unsigned i = 0; i < crew->feeder_count && !zk_device_describe(crew->device)->is_host; i++) {
            const double since = crew->feeders[i].stepping_since;
            if (since == 0 || zk_now() - since < seconds) continue;
            zk_error reason;
            zk_error_set(&reason, ZK_E_TIMEOUT,
                         "its driver has taken no work for %g s, so it seems to have hung; check its power "
                         "and riser",
                         seconds);
            zk_crew_fail(crew, &reason);
        }
    }
}

static bool wait_for_each_device(zk_scheduler *scheduler, bool (*is_ready)(const zk_crew *), double seconds)
{
    double deadline = zk_now() + seconds;
    bool ready = true;
    for (zk_crew *crew = scheduler->crews; crew < zk_host_crew(scheduler) && ready; crew++) {
        pthread_mutex_lock(&crew->lock);
        while (!is_ready(crew) && zk_cond_wait_until(&crew->settled, &crew->lock, deadline)) continue;
        ready = is_ready(crew);
        pthread_mutex_unlock(&crew->lock);
    }
    return ready;
}

static bool is_quiet(const zk_crew *crew)
{
    return (!crew->held || crew->active == 0) && crew->unchecked == 0;
}

static bool has_ended(const zk_crew *crew)
{
    return crew->ended;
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
    zk_crew *crews = scheduler->crews, *end = crews + crew_count(scheduler);
    for (zk_crew *crew = crews; crew < end; crew++) {
        pthread_mutex_lock(&crew->lock);
        crew->stopping = true;
        pthread_cond_broadcast(&crew->stirred);
        pthread_mutex_unlock(&crew->lock);
    }
    for (unsigned i = 0; i < scheduler->checker_count; i++) sem_post(&scheduler->results_waiting);

    for (zk_crew *crew = crews; crew < end; crew++)
        for (unsigned i = 0; i < crew->feeder_count; i++)
            join(crew->feeders[i].thread, &crew->feeders[i].started);
    for (unsigned i = 0; i < scheduler->checker_count; i++)
        join(scheduler->checkers[i].thread, &scheduler->checkers[i].started);
    for (zk_crew *crew = crews; crew < end; crew++) {
        pthread_mutex_lock(&crew->lock);
        crew->stats.dropped += crew->result_count;
        pthread_mutex_unlock(&crew->lock);
    }
    set_waker(scheduler, NULL);
}

/* A device that has reported a fault runs nothing more, so only a timeout means that it is still at work. */
static bool wait_for_streams(zk_scheduler *scheduler, double seconds)
{
    double deadline = zk_now() + seconds;
    for (zk_crew *crew = scheduler->crews; crew < scheduler->crews + crew_count(scheduler); crew++)
        for (zk_feeder *feeder = crew->feeders; feeder < crew->feeders + crew->feeder_count; feeder++)
            if (feeder->stream && zk_stream_wait(feeder->stream, deadline - zk_now(), NULL) == ZK_E_TIMEOUT)
                return false;
    return true;
}

bool zk_scheduler_free(zk_scheduler *scheduler, double seconds)
{
    if (!scheduler) return true;
    zk_scheduler_stop(scheduler);
    if (!wait_for_streams(scheduler, seconds)) return false;
    for (size_t i = 0; i < crew_count(scheduler); i++) {
        zk_crew_unequip(&scheduler->crews[i]);
        zk_crew_destroy(&scheduler->crews[i]);
    }
    for (unsigned i = 0; i < scheduler->checker_count; i++) zk_checker_unequip(&scheduler->checkers[i]);
    sem_destroy(&scheduler->results_waiting);
    free(scheduler);
    return true;
}
