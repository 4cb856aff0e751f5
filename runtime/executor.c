/* A task's life, and the devices' health. */
#include "runtime/executor_state.h"

#include <math.h>
#include <stdlib.h>

#include "core/sys/clock.h"
#include "core/sys/log.h"

#define DRAIN_SECONDS 2.0
#define DEFAULT_DEPTH 2 /* one task crosses the bus while another computes */

/* Resident data makes way for this many tasks in flight, but not for more. */
#define DEPTH_WORTH_EVICTING_FOR 2

zk_status zk_executor_new(zk_executor **out, const zk_host *host, zk_device *const *devices, size_t count,
                          double watchdog, zk_error *err)
{
    *out = NULL;
    size_t places = count + 1;
    for (size_t i = 0; i < count; i++) places -= devices[i] == host->cpu;
    if (places > ZK_MAX_DEVICES)
        return zk_fail(err, ZK_E_MISUSE, "%zu devices, expected at most %d", places, ZK_MAX_DEVICES);
    zk_executor *self = *out = calloc(1, sizeof *self + places * sizeof *self->devices);
    if (!self) return zk_fail(err, ZK_E_NOMEM, "the system has no memory left to keep track of the devices");
    *self = (zk_executor){*host, count, places, .lock = PTHREAD_MUTEX_INITIALIZER};
    TAILQ_INIT(&self->waiting);
    if (watchdog == 0) watchdog = ZK_DEFAULT_WATCHDOG_SECONDS;
    for (size_t i = 0; i < places; i++) {
        zk_device_record *it = &self->devices[i];
        it->device = i < count ? devices[i] : host->cpu;
        TAILQ_INIT(&it->residents);
        zk_tester_init(&it->tester, it->device, watchdog);
        pthread_mutex_init(&it->queueing, NULL);
        for (zk_workspace *space = it->spaces; space < it->spaces + ZK_MAX_DEPTH; space++) {
            zk_workspace_init(space, it->device, host->threads, &it->reclaimable, watchdog);
            space->queueing = &it->queueing;
        }
    }
    return ZK_OK;
}

/* A device that has reported a fault runs nothing more, so only a timeout means that it is still at work. */
static bool is_idle_by(zk_stream *stream, double deadline)
{
    return !stream || zk_stream_wait(stream, deadline - zk_now(), NULL) != ZK_E_TIMEOUT;
}

bool zk_executor_drain(zk_executor *executor)
{
    const double deadline = zk_now() + DRAIN_SECONDS;
    for (zk_device_record *it = executor->devices; it < executor->devices + executor->places; it++) {
        if (!is_idle_by(it->tester.probe.stream, deadline)) return false;
        for (const zk_workspace *space = it->spaces; space < it->spaces + ZK_MAX_DEPTH; space++)
            if (!is_idle_by(space->stream, deadline) || !is_idle_by(space->side_stream, deadline))
                return false;
    }
    return true;
}

bool zk_executor_free(zk_executor *executor)
{
    if (!executor) return true;
    if (!zk_executor_drain(executor)) return false;
    for (size_t i = 0; i < executor->places; i++) {
        executor->devices[i].reclaimable.has_hung = false;
        while (zk_free_idle_memory(executor, i, true)) continue;
        zk_tester_destroy(&executor->devices[i].tester);
    }
    pthread_mutex_destroy(&executor->lock);
    free(executor);
    return true;
}

const zk_host *zk_executor_host(const zk_executor *executor)
{
    return &executor->host;
}

size_t zk_executor_count(const zk_executor *executor)
{
    return executor->count;
}

zk_device *zk_executor_device(const zk_executor *executor, size_t device)
{
    return executor->devices[device].device;
}

/* Health */

static void place_and_unlock(zk_executor *executor)
{
    zk_place_tickets(executor);
    pthread_mutex_unlock(&executor->lock);
}

void zk_executor_take_out(zk_executor *executor, size_t device, const zk_error *reason)
{
    zk_device_record *it = &executor->devices[device];
    pthread_mutex_lock(&executor->lock);
    const bool is_first = it->fault.status == ZK_OK;
    if (is_first) it->fault = *reason;
    if (reason->status == ZK_E_TIMEOUT && it->device != executor->host.cpu) it->reclaimable.has_hung = true;
    place_and_unlock(executor);
    if (is_first)
        zk_log(ZK_LOG_ERROR, "%s is taken out: %s", zk_device_describe(it->device)->id, reason->message);
}

void zk_executor_report_wrong(zk_executor *executor, size_t device, const zk_error *reason)
{
    pthread_mutex_lock(&executor->lock);
    executor->devices[device].wrong_results++;
    pthread_mutex_unlock(&executor->lock);
    zk_executor_take_out(executor, device, reason);
}

zk_device_status zk_executor_status(zk_executor *executor, size_t device)
{
    const zk_device_record *it = &executor->devices[device];
    zk_error fault;
    if (zk_device_check_health(it->device, &fault) != ZK_OK) zk_executor_take_out(executor, device, &fault);
    pthread_mutex_lock(&executor->lock);
    const zk_device_status status = {it->fault.status == ZK_OK ? NULL : it->fault.message, it->is_resting,
                                     it->in_flight, it->wrong_results};
    pthread_mutex_unlock(&executor->lock);
    return status;
}

void zk_executor_rest(zk_executor *executor, size_t device, bool is_resting)
{
    pthread_mutex_lock(&executor->lock);
    executor->devices[device].is_resting = is_resting;
    place_and_unlock(executor);
}

/* Waiting */

static zk_estimate estimate_on(const zk_executor *executor, const zk_task *task, size_t device)
{
    const bool is_offered = device < executor->count || task->may_use_cpu;
    if (task->only_on ? task->only_on != executor->devices[device].device : !is_offered)
        return (zk_estimate){.seconds = INFINITY};
    return task->estimate ? task->estimate(task, device) : (zk_estimate){1, DEFAULT_DEPTH};
}

/* Gives the ticket's state, which is still ZK_TICKET_WAITING only if the task was cancelled. */
static zk_ticket_state wait_for_turn(zk_executor *executor, zk_ticket *ticket)
{
    const zk_canceller canceller = ticket->task->canceller;
    bool is_cancelled = zk_is_cancelled(canceller);
    if (is_cancelled) return ZK_TICKET_WAITING;
    pthread_mutex_lock(&executor->lock);
    if (ticket->number == 0) ticket->number = ++executor->arrivals;
    zk_enqueue_ticket(executor, ticket);
    zk_place_tickets(executor);
    while (ticket->state == ZK_TICKET_GATHERED || (ticket->state == ZK_TICKET_WAITING && !is_cancelled)) {
        const double deadline = canceller.is_cancelled ? zk_now() + ZK_POLL_SECONDS : (double)INFINITY;
        if (zk_cond_wait_until(&ticket->changed, &executor->lock, deadline)) continue;
        pthread_mutex_unlock(&executor->lock);
        is_cancelled |= zk_is_cancelled(canceller);
        pthread_mutex_lock(&executor->lock);
    }
    const zk_ticket_state state = ticket->state;
    if (state == ZK_TICKET_WAITING) {
        TAILQ_REMOVE(&executor->waiting, ticket, link);
        zk_place_tickets(executor);
    }
    pthread_mutex_unlock(&executor->lock);
    return state;
}

static zk_status explain_stranding(zk_executor *executor, const zk_ticket *ticket, zk_error *err)
{
    for (size_t i = 0; i < executor->places; i++) {
        const char *fault = zk_executor_status(executor, i).fault;
        if (fault && !isinf(ticket->estimates[i].seconds))
            return zk_fail(err, ZK_E_DEVICE, "no working device is left for this: %s", fault);
    }
    return zk_fail(err, ZK_E_MISUSE, "none of the devices can take this work");
}

/* Running */

/* The others of the batch have been done, or must wait again. Needs the lock. */
static void dissolve_batch(zk_executor *executor, zk_task *task, bool is_done)
{
    while (task->next_in_batch) {
        zk_task *other = task->next_in_batch;
        task->next_in_batch = other->next_in_batch;
        other->next_in_batch = NULL;
        if (is_done)
            other->ticket->state = ZK_TICKET_DONE;
        else
            zk_enqueue_ticket(executor, other->ticket);
        pthread_cond_signal(&other->ticket->changed);
    }
}

/* What a task does after a try. */
typedef enum { IT_ENDS, IT_TRIES_AGAIN, IT_WAITS_AGAIN, IT_HAS_NO_ROOM } sequel;

/* A device is given up only by a task that has had it to itself, since others may take what is freed. */
static sequel make_room(zk_executor *executor, zk_task *task, bool is_first_try)
{
    zk_device_record *device = &executor->devices[task->device];
    pthread_mutex_lock(&executor->lock);
    dissolve_batch(executor, task, false);
    const unsigned others = device->in_flight - 1;
    place_and_unlock(executor);
    if (task->cannot_fit) return IT_HAS_NO_ROOM;
    if (device->reclaimable.has_hung || zk_is_cancelled(task->canceller)) return IT_WAITS_AGAIN;

    zk_workspace_empty(task->ticket->space);
    if (is_first_try || zk_free_idle_memory(executor, task->device, others < DEPTH_WORTH_EVICTING_FOR))
        return IT_TRIES_AGAIN;
    uint8_t *depth = &task->ticket->depths_that_fit[task->device];
    if (*depth == 1) return task->shrink && task->shrink(task) ? IT_TRIES_AGAIN : IT_HAS_NO_ROOM;
    *depth = (uint8_t)zk_clamp(others, 1, *depth ? *depth - 1 : ZK_MAX_DEPTH);
    return IT_WAITS_AGAIN;
}

static zk_status run_on_device(sequel *next, zk_executor *executor, zk_task *task, zk_error *err)
{
    zk_device_record *device = &executor->devices[task->device];
    zk_workspace *space = task->ticket->space;
    if (space) {
        space->watchdog.canceller = task->canceller;
        space->watchdog.asked_at = zk_now();
        space->watchdog.is_cancelled = false;
    }
    zk_status status = ZK_OK;
    bool has_begun = false;
    *next = IT_TRIES_AGAIN;
    for (bool is_first_try = true; *next == IT_TRIES_AGAIN; is_first_try = false) {
        task->cannot_fit = false;
        status = device->reclaimable.has_hung ? zk_fail(err, ZK_E_TIMEOUT, "other work has not finished")
                                              : zk_tester_require(&device->tester, task->ops, err);
        has_begun = status == ZK_OK;
        if (has_begun) status = task->run(task, space, err);
        *next = status == ZK_E_NOMEM && space ? make_room(executor, task, is_first_try) : IT_ENDS;
    }
    if (status != ZK_E_DEVICE && status != ZK_E_TIMEOUT) return status;

    if (status == ZK_E_TIMEOUT)
        zk_error_set(
            err, status,
            "%s: it seems to have hung (%s); check its power and riser or, if it is only slow, raise "
            "--watchdog or ZKRIG_WATCHDOG",
            zk_device_describe(device->device)->id, err->message);
    err->status = status;
    zk_executor_take_out(executor, task->device, err);
    if (task->is_repeatable || !has_begun) *next = IT_WAITS_AGAIN;
    return err->status = ZK_E_DEVICE;
}

static void leave_device(zk_executor *executor, zk_task *task, bool has_succeeded)
{
    pthread_mutex_lock(&executor->lock);
    zk_unplace_ticket(executor, task->ticket);
    if (!has_succeeded) dissolve_batch(executor, task, false);
    place_and_unlock(executor);
    if (!has_succeeded) return;
    if (task->finish) task->finish(task);
    pthread_mutex_lock(&executor->lock);
    dissolve_batch(executor, task, true);
    pthread_mutex_unlock(&executor->lock);
}

static zk_status run_somewhere(zk_executor *executor, zk_task *task, zk_error *err)
{
    bool had_no_room[ZK_MAX_DEVICES] = {0};
    zk_error refusal = {0};
    for (;;) {
        for (size_t i = 0; i < executor->places; i++)
            task->ticket->estimates[i] =
                had_no_room[i] ? (zk_estimate){.seconds = INFINITY} : estimate_on(executor, task, i);
        const zk_ticket_state state = wait_for_turn(executor, task->ticket);
        if (state == ZK_TICKET_DONE) return ZK_OK;
        if (state == ZK_TICKET_WAITING) return zk_fail(err, ZK_E_CANCELLED, "the work was cancelled");
        if (state == ZK_TICKET_STRANDED)
            return refusal.status == ZK_OK ? explain_stranding(executor, task->ticket, err)
                                           : zk_fail(err, ZK_E_NOMEM, "%s", refusal.message);
        sequel next;
        const zk_status status = run_on_device(&next, executor, task, err);
        leave_device(executor, task, status == ZK_OK);
        if (next == IT_ENDS) return status;
        if (next == IT_HAS_NO_ROOM) {
            had_no_room[task->device] = true;
            zk_error_set(&refusal, status, "%s", err->message);
        }
    }
}

zk_status zk_executor_run(zk_executor *executor, zk_task *task, zk_error *err)
{
    zk_ticket ticket = {.task = task};
    zk_cond_init(&ticket.changed);
    task->ticket = &ticket;
    zk_error reason;
    const zk_status status = run_somewhere(executor, task, &reason);
    task->ticket = NULL;
    pthread_cond_destroy(&ticket.changed);
    return status == ZK_OK ? ZK_OK : zk_fail(err, status, "%s", reason.message);
}
