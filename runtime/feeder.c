/* The thread that keeps one stream full. */
#include <math.h>
#include <stdio.h>

#include "core/sys/clock.h"
#include "runtime/feeder_group.h"

/* How soon a feeder whose step runs long notices a stop, or another stream's failure. */
#define PATIENCE_SECONDS 0.125

/* Needs the lock. */
static bool must_leave(const zk_feeder_group *group)
{
    return group->stopping || group->stats.state == ZK_DEVICE_FAILED;
}

/* Sleeps while the device is held, and until wake_at unless a wake comes after those in *wakes_seen.
 * Gives false if the feeder must leave instead. */
static bool begin_turn(zk_feeder_group *group, uint64_t *wakes_seen, double wake_at)
{
    pthread_mutex_lock(&group->lock);
    while (!must_leave(group) && (group->held || (group->wakes == *wakes_seen && zk_now() < wake_at)))
        zk_cond_wait_until(&group->woken, &group->lock, group->held ? INFINITY : wake_at);
    bool begins = !must_leave(group);
    group->active += begins;
    *wakes_seen = group->wakes;
    pthread_mutex_unlock(&group->lock);
    return begins;
}

static void begin_counting(zk_feeder_group *group, double turn_began)
{
    pthread_mutex_lock(&group->lock);
    if (group->counted++ == 0) group->busy_since = fmax(turn_began, group->stats.counted_at);
    pthread_mutex_unlock(&group->lock);
}

static void end_turn(zk_feeder_group *group, uint64_t operations_finished)
{
    pthread_mutex_lock(&group->lock);
    if (operations_finished > 0) {
        group->stats.operations += operations_finished;
        group->stats.counted_at = zk_now();
        group->stats.busy_seconds += group->stats.counted_at - group->busy_since;
        group->busy_since = group->stats.counted_at;
        group->counted--;
    }
    group->active--;
    zk_feeder_group_settle_and_unlock(group);
}

static bool is_leaving(void *context)
{
    zk_feeder_group *group = context;
    pthread_mutex_lock(&group->lock);
    const bool leaves = must_leave(group);
    pthread_mutex_unlock(&group->lock);
    return leaves;
}

/* Fails:  ZK_E_CANCELLED if the feeder must leave before the stream has finished. */
static zk_status await_stream(const zk_feeder *feeder, double queued_at, zk_error *err)
{
    zk_feeder_group *group = feeder->group;
    const double deadline = queued_at + group->watchdog;
    for (;;) {
        const double left = deadline - zk_now();
        const zk_status status = zk_event_wait(feeder->step_end, fmin(left, PATIENCE_SECONDS), err);
        if (status != ZK_E_TIMEOUT) return status;
        if (is_leaving(group)) return zk_fail(err, ZK_E_CANCELLED, "stopped");
        if (left <= PATIENCE_SECONDS)
            return zk_fail(err, ZK_E_TIMEOUT, "a step has not finished in %g s", group->watchdog);
    }
}

typedef struct {
    zk_feeder *feeder;
    zk_step step;
    zk_step_outcome outcome;
} turn;

/* Steps, and waits for what was queued. */
static zk_status take_turn(zk_task *task, zk_workspace *unused, zk_error *err)
{
    (void)unused;
    turn *it = task->context;
    zk_feeder *feeder = it->feeder;
    zk_feeder_group *group = feeder->group;
    const double began = zk_now();
    it->step.operations = 0;
    it->step.wake_at = INFINITY;

    zk_threads_enter(group->scheduler->host.threads);
    feeder->stepping_since = zk_now();
    it->outcome = group->step(group->attachment, &it->step, err);
    zk_status status = it->outcome == ZK_STEP_FAILED ? err->status : ZK_OK;
    if (it->outcome == ZK_STEP_MORE) status = zk_event_record(feeder->step_end, feeder->stream, err);
    const double queued_at = zk_now();
    feeder->stepping_since = 0;
    zk_threads_leave(group->scheduler->host.threads);
    if (status != ZK_OK || it->outcome != ZK_STEP_MORE) return status;

    if (it->step.operations > 0) begin_counting(group, began);
    status = await_stream(feeder, queued_at, err);
    it->step.last_seconds = zk_now() - queued_at;
    return status;
}

static void *feed(void *argument)
{
    zk_feeder *feeder = argument;
    zk_feeder_group *group = feeder->group;
    turn it = {.feeder = feeder, .outcome = ZK_STEP_MORE};
    it.step = (zk_step){
        .stream_index = feeder->index, .stream = feeder->stream, .emit = zk_checker_submit, .sink = group};
    uint64_t wakes_seen = 0;
    while ((it.outcome == ZK_STEP_MORE || it.outcome == ZK_STEP_IDLE) &&
           begin_turn(group, &wakes_seen, it.outcome == ZK_STEP_IDLE ? it.step.wake_at : 0)) {
        zk_task task = {.run = take_turn,
                        .context = &it,
                        .only_on = group->device,
                        .is_background = true,
                        .canceller = {is_leaving, group}};
        zk_error err;
        const zk_status status = zk_executor_run(group->scheduler->settings.executor, &task, &err);
        if (status != ZK_OK) it.outcome = ZK_STEP_FAILED;
        if (status != ZK_OK && !is_leaving(group)) zk_feeder_group_fail(group, &err);
        end_turn(group, it.outcome == ZK_STEP_MORE ? it.step.operations : 0);
    }

    pthread_mutex_lock(&group->lock);
    if (--group->feeders_left == 0 && !must_leave(group)) group->stats.state = ZK_DEVICE_DONE;
    zk_feeder_group_settle_and_unlock(group);
    return NULL;
}

zk_status zk_feeder_start(zk_feeder *feeder, zk_error *err)
{
    char name[32];
    snprintf(name, sizeof name, "feed-%s", zk_device_describe(feeder->group->device)->id);
    zk_status status = zk_thread_start(&feeder->thread, name, feed, feeder, err);
    feeder->started = status == ZK_OK;
    return status;
}
