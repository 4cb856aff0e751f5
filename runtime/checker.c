/* Each device's queue of results, and the threads that verify them. Checkers serve the devices in turn, so
 * one that floods its queue loses only its own results. They take the newest result first, and a full queue
 * drops its oldest: in order of arrival, a standing backlog would make every share late. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/sys/log.h"
#include "runtime/feeder_group.h"

static size_t result_bytes(const zk_scheduler *scheduler)
{
    return scheduler->settings.workload->result_bytes;
}

static void *newest_result(const zk_feeder_group *group)
{
    size_t position = group->first_result + group->result_count - 1;
    return group->results + position % ZK_RESULT_QUEUE_LENGTH * result_bytes(group->scheduler);
}

/* Trouble that repeats is logged ever more rarely. */
static bool is_worth_logging(uint64_t count)
{
    return count > 0 && (count & (count - 1)) == 0;
}

void zk_checker_submit(void *sink, const void *result)
{
    zk_feeder_group *group = sink;
    uint64_t dropped = 0;
    pthread_mutex_lock(&group->lock);
    group->stats.found++;
    if (group->result_count == ZK_RESULT_QUEUE_LENGTH) {
        dropped = ++group->stats.dropped;
        group->first_result++;
    } else {
        group->result_count++;
        group->unchecked++;
    }
    memcpy(newest_result(group), result, result_bytes(group->scheduler));
    pthread_mutex_unlock(&group->lock);

    if (dropped == 0) sem_post(&group->scheduler->results_waiting);
    if (is_worth_logging(dropped))
        zk_log(ZK_LOG_WARNING,
               "%s finds results faster than the CPU can check them: %" PRIu64 " dropped so far",
               zk_device_describe(group->device)->id, dropped);
}

static bool take_result(void *out, zk_feeder_group *group)
{
    pthread_mutex_lock(&group->lock);
    bool found = group->result_count > 0;
    if (found) {
        memcpy(out, newest_result(group), result_bytes(group->scheduler));
        group->result_count--;
    }
    pthread_mutex_unlock(&group->lock);
    return found;
}

static void count_verdict(zk_feeder_group *group, bool valid)
{
    pthread_mutex_lock(&group->lock);
    uint64_t count = valid ? ++group->stats.verified : ++group->stats.wrong;
    pthread_mutex_unlock(&group->lock);
    if (!valid && is_worth_logging(count))
        zk_log(ZK_LOG_WARNING,
               "%s gave a wrong result, which was thrown away (%" PRIu64
               " so far): check its clocks and cooling",
               zk_device_describe(group->device)->id, count);
}

static void check_result(const zk_checker *checker, size_t device)
{
    zk_scheduler *scheduler = checker->scheduler;
    const zk_scheduler_settings *settings = &scheduler->settings;
    zk_feeder_group *group = &scheduler->groups[device];
    bool valid = false;
    zk_error err;
    zk_threads_enter(scheduler->host.threads);
    zk_status status = settings->workload->verify(&valid, checker->state, checker->result, &err);
    zk_threads_leave(scheduler->host.threads);

    if (status == ZK_OK) {
        count_verdict(group, valid);
        if (valid && settings->on_result) settings->on_result(settings->context, device, checker->result);
    } else {
        zk_error_context(&err, "checking a result");
        zk_feeder_group_fail(zk_host_feeders(scheduler), &err);
    }
    pthread_mutex_lock(&group->lock);
    group->unchecked--;
    zk_feeder_group_settle_and_unlock(group);
}

static void *check_results(void *argument)
{
    const zk_checker *checker = argument;
    zk_scheduler *scheduler = checker->scheduler;
    size_t device = 0;
    for (;;) {
        if (sem_wait(&scheduler->results_waiting) != 0) continue; /* interrupted by a stop and continue */
        if (atomic_load(&scheduler->stopping)) return NULL;
        do device = (device + 1) % scheduler->device_count;
        while (!take_result(checker->result, &scheduler->groups[device]));
        check_result(checker, device);
    }
}

zk_status zk_checker_prepare(zk_checker *checker, zk_scheduler *scheduler, zk_error *err)
{
    const zk_scheduler_settings *settings = &scheduler->settings;
    *checker = (zk_checker){.scheduler = scheduler, .result = malloc(result_bytes(scheduler))};
    if (!checker->result) return zk_fail(err, ZK_E_NOMEM, "the system has no memory left for a result");
    if (settings->workload->checker_new)
        return settings->workload->checker_new(&checker->state, settings->shared, err);
    checker->state = settings->shared;
    return ZK_OK;
}

zk_status zk_checker_start(zk_checker *checker, zk_error *err)
{
    zk_status status = zk_thread_start(&checker->thread, "check", check_results, checker, err);
    checker->started = status == ZK_OK;
    return status;
}

void zk_checker_release(zk_checker *checker)
{
    const zk_workload *workload = checker->scheduler->settings.workload;
    if (workload->checker_free && checker->state) workload->checker_free(checker->state);
    free(checker->result);
}
