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

static bool should_keep_waiting(zk_crew *crew)
{
    pthread_mutex_lock(&crew->lock);
    bool leave = must_leave(crew);
    pthread_mutex_unlock(&crew->lock);
    return !leave;
}

/* Gives ZK_STEP_MORE when the stream has finished, and ZK_STEP_DONE if the feeder must leave first. */
static zk_step_outcome await_stream(const zk_feeder *feeder, double queued_at, zk_error *err)
{
    zk_crew *crew = feeder->crew;
    double deadline = queued_at + crew->watchdog;
    for (;;) {
        double left = deadline - zk_now();
        zk_status status = zk_event_wait(feeder->step_end, fmin(left, PATIENCE_SECONDS), err);
        if (status != ZK_E_TIMEOUT) return status == ZK_OK ? ZK_STEP_MORE : ZK_STEP_FAILED;
        if (!should_keep_waiting(crew)) return ZK_STEP_DONE;
        if (left <= PATIENCE_SECONDS) break;
    }
    zk_error_set(
        err, ZK_E_TIMEOUT,
        "a step has not finished in %g s, so the device seems to have hung; if it is only slow, raise "
        "--watchdog or lower --batch",
        crew->watchdog);
    return ZK_STEP_FAILED;
}

/* Steps, and waits for what was queued. */
static zk_step_outcome take_turn(zk_feeder *feeder, zk_step *step, zk_error *err)
{
    zk_crew *crew = feeder->crew;
    zk_threads *threads = crew->scheduler->settings.host.threads;
    double began = zk_now();
    step->operations = 0;
    step->wake_at = INFINITY;

    zk_threads_enter(threads);
    feeder->stepping_since = zk_now();
    zk_step_outcome outcome = crew->step(crew->attachment, step, err);
    if (outcome == ZK_STEP_MORE && zk_event_record(feeder->step_end, feeder->stream, err) != ZK_OK)
        outcome = ZK_STEP_FAILED;
    double queued_at = zk_now();
    feeder->stepping_since = 0;
    zk_threads_leave(threads);
    if (outcome != ZK_STEP_MORE) return outcome;

    if (step->operations > 0) begin_counting(crew, began);
    outcome = await_stream(feeder, queued_at, err);
    step->last_seconds = zk_now() - queued_at;
    return outcome;
}

static void *feed(void *argument)
{
    zk_feeder *feeder = argument;
    zk_crew *crew = feeder->crew;
    zk_step step = {
        .stream_index = feeder->index, .stream = feeder->stream, .emit = zk_checker_submit, .sink = crew};
    zk_step_outcome outcome = ZK_STEP_MORE;
    uint64_t wakes_seen = 0;
    while ((outcome == ZK_STEP_MORE || outcome == ZK_STEP_IDLE) &&
           begin_turn(crew, &wakes_seen, outcome == ZK_STEP_IDLE ? step.wake_at : 0)) {
        zk_error err;
        outcome = take_turn(feeder, &step, &err);
        if (outcome == ZK_STEP_FAILED) zk_crew_fail(crew, &err);
        end_turn(crew, outcome == ZK_STEP_MORE ? step.operations : 0);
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
