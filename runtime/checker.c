/* Each device's queue of results, and the threads that verify them. Checkers serve the devices in turn, so
 * one that floods its queue loses only its own results. They take the newest result first, and a full queue
 * drops its oldest: in order of arrival, a standing backlog would make every share late. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/sys/log.h"
#include "runtime/crew.h"

static size_t result_bytes(const zk_scheduler *scheduler)
{
    return scheduler->settings.workload->result_bytes;
}

static void *newest_result(const zk_crew *crew)
{
    size_t position = crew->first_result + crew->result_count - 1;
    return crew->results + position % ZK_RESULT_QUEUE_LENGTH * result_bytes(crew->scheduler);
}

/* Trouble that repeats is logged ever more rarely. */
static bool is_worth_logging(uint64_t count)
{
    return count > 0 && (count & (count - 1)) == 0;
}

void zk_checker_submit(void *sink, const void *result)
{
    zk_crew *crew = sink;
    uint64_t dropped = 0;
    pthread_mutex_lock(&crew->lock);
    crew->stats.found++;
    if (crew->result_count == ZK_RESULT_QUEUE_LENGTH) {
        dropped = ++crew->stats.dropped;
        crew->first_result++;
    } else {
        crew->result_count++;
        crew->unchecked++;
    }
    memcpy(newest_result(crew), result, result_bytes(crew->scheduler));
    pthread_mutex_unlock(&crew->lock);

    if (dropped == 0) sem_post(&crew->scheduler->results_waiting);
    if (is_worth_logging(dropped))
        zk_log(ZK_LOG_WARNING,
               "%s finds results faster than the CPU can check them: %" PRIu64 " dropped so far",
               zk_device_describe(crew->device)->id, dropped);
}

static bool take_result(void *out, zk_crew *crew)
{
    pthread_mutex_lock(&crew->lock);
    bool found = crew->result_count > 0;
    if (found) {
        memcpy(out, newest_result(crew), result_bytes(crew->scheduler));
        crew->result_count--;
    }
    pthread_mutex_unlock(&crew->lock);
    return found;
}

static void count_verdict(zk_crew *crew, bool valid)
{
    pthread_mutex_lock(&crew->lock);
    uint64_t count = valid ? ++crew->stats.verified : ++crew->stats.wrong;
    pthread_mutex_unlock(&crew->lock);
    if (!valid && is_worth_logging(count))
        zk_log(ZK_LOG_WARNING,
               "%s gave a wrong result, which was thrown away (%" PRIu64
               " so far): check its clocks and cooling",
               zk_device_describe(crew->device)->id, count);
}

static void check_result(const zk_checker *checker, size_t device)
{
    zk_scheduler *scheduler = checker->scheduler;
    const zk_scheduler_settings *settings = &scheduler->settings;
    zk_crew *crew = &scheduler->crews[device];
    bool valid = false;
    zk_error err;
    zk_threads_enter(scheduler->host.threads);
    zk_status status = settings->workload->verify(&valid, checker->state, checker->result, &err);
    zk_threads_leave(scheduler->host.threads);

    if (status == ZK_OK) {
        count_verdict(crew, valid);
        if (valid && settings->on_result) settings->on_result(settings->context, device, checker->result);
    } else {
        zk_error_context(&err, "checking a result");
        zk_crew_fail(zk_host_crew(scheduler), &err);
    }
    pthread_mutex_lock(&crew->lock);
    crew->unchecked--;
    zk_crew_settle_and_unlock(crew);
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
        while (!take_result(checker->result, &scheduler->crews[device]));
        check_result(checker, device);
    }
}

zk_status zk_checker_equip(zk_checker *checker, zk_scheduler *scheduler, zk_error *err)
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

void zk_checker_unequip(zk_checker *checker)
{
    const zk_workload *workload = checker->scheduler->settings.workload;
    if (workload->checker_free && checker->state) workload->checker_free(checker->state);
    free(checker->result);
}
