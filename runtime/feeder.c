/* The thread that keeps one stream full. */
#include <math.h>
#include <stdio.h>

#include "core/sys/clock.h"
#include "runtime/crew.h"

/* How soon a feeder whose step runs long notices a stop, or another stream's failure. */
#define PATIENCE_SECONDS 0.125

/* Needs the lock. */
static bool must_leave(const zk_crew *crew)
{
    return crew->stopping || crew->stats.state == ZK_DEVICE_FAILED;
}

/* Sleeps while the device is held, and until wake_at unless a wake comes after those in *wakes_seen.
 * Gives false if the feeder must leave instead. */
static bool begin_turn(zk_crew *crew, uint64_t *wakes_seen, double wake_at)
{
    pthread_mutex_lock(&crew->lock);
    while (!must_leave(crew) && (crew->held || (crew->wakes == *wakes_seen && zk_now() < wake_at)))
        zk_cond_wait_until(&crew->stirred, &crew->lock, crew->held ? INFINITY : wake_at);
    bool begins = !must_leave(crew);
    crew->active += begins;
    *wakes_seen = crew->wakes;
    pthread_mutex_unlock(&crew->lock);
    return begins;
}

static void begin_counting(zk_crew *crew, double turn_began)
{
    pthread_mutex_lock(&crew->lock);
    if (crew->counted++ == 0) crew->busy_since = fmax(turn_began, crew->stats.counted_at);
    pthread_mutex_unlock(&crew->lock);
}

static void end_turn(zk_crew *crew, uint64_t operations_finished)
{
    pthread_mutex_lock(&crew->lock);
    if (operations_finished > 0) {
        crew->stats.operations += operations_finished;
        crew->stats.counted_at = zk_now();
        crew->stats.busy_seconds += crew->stats.counted_at - crew->busy_since;
        crew->busy_since = crew->stats.counted_at;
        crew->counted--;
    }
    crew->active--;
    zk_crew_settle_and_unlock(crew);
}

static bool is_leaving(void *context)
{
    zk_crew *crew = context;
    pthread_mutex_lock(&crew->lock);
    const bool leaves = must_leave(crew);
    pthread_mutex_unlock(&crew->lock);
    return leaves;
}

/* Fails:  ZK_E_CANCELLED if the feeder must leave before the stream has finished. */
static zk_status await_stream(const zk_feeder *feeder, double queued_at, zk_error *err)
{
    zk_crew *crew = feeder->crew;
    const double deadline = queued_at + crew->watchdog;
    for (;;) {
        const double left = deadline - zk_now();
        const zk_status status = zk_event_wait(feeder->step_end, fmin(left, PATIENCE_SECONDS), err);
        if (status != ZK_E_TIMEOUT) return status;
        if (is_leaving(crew)) return zk_fail(err, ZK_E_CANCELLED, "stopped");
        if (left <= PATIENCE_SECONDS)
            return zk_fail(err, ZK_E_TIMEOUT, "a step has not finished in %g s", crew->watchdog);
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
    zk_crew *crew = feeder->crew;
    const double began = zk_now();
    it->step.operations = 0;
    it->step.wake_at = INFINITY;

    zk_threads_enter(crew->scheduler->host.threads);
    feeder->stepping_since = zk_now();
    it->outcome = crew->step(crew->attachment, &it->step, err);
    zk_status status = it->outcome == ZK_STEP_FAILED ? err->status : ZK_OK;
    if (it->outcome == ZK_STEP_MORE) status = zk_event_record(feeder->step_end, feeder->stream, err);
    const double queued_at = zk_now();
    feeder->stepping_since = 0;
    zk_threads_leave(crew->scheduler->host.threads);
    if (status != ZK_OK || it->outcome != ZK_STEP_MORE) return status;

    if (it->step.operations > 0) begin_counting(crew, began);
    status = await_stream(feeder, queued_at, err);
    it->step.last_seconds = zk_now() - queued_at;
    return status;
}

static void *feed(void *argument)
{
    zk_feeder *feeder = argument;
    zk_crew *crew = feeder->crew;
    turn it = {.feeder = feeder, .outcome = ZK_STEP_MORE};
    it.step = (zk_step){
        .stream_index = feeder->index, .stream = feeder->stream, .emit = zk_checker_submit, .sink = crew};
    uint64_t wakes_seen = 0;
    while ((it.outcome == ZK_STEP_MORE || it.outcome == ZK_STEP_IDLE) &&
           begin_turn(crew, &wakes_seen, it.outcome == ZK_STEP_IDLE ? it.step.wake_at : 0)) {
        zk_task task = {.run = take_turn,
                        .context = &it,
                        .only_on = crew->device,
                        .is_background = true,
                        .canceller = {is_leaving, crew}};
        zk_error err;
        const zk_status status = zk_executor_run(crew->scheduler->settings.executor, &task, &err);
        if (status != ZK_OK) it.outcome = ZK_STEP_FAILED;
        if (status != ZK_OK && !is_leaving(crew)) zk_crew_fail(crew, &err);
        end_turn(crew, it.outcome == ZK_STEP_MORE ? it.step.operations : 0);
    }

    pthread_mutex_lock(&crew->lock);
    if (--crew->feeders_left == 0 && !must_leave(crew)) crew->stats.state = ZK_DEVICE_DONE;
    zk_crew_settle_and_unlock(crew);
    return NULL;
}

zk_status zk_feeder_start(zk_feeder *feeder, zk_error *err)
{
    char name[32];
    snprintf(name, sizeof name, "feed-%s", zk_device_describe(feeder->crew->device)->id);
    zk_status status = zk_thread_start(&feeder->thread, name, feed, feeder, err);
    feeder->started = status == ZK_OK;
    return status;
}
