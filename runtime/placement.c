/* Which waiting task goes to which device, and when. */
#include <math.h>

#include "runtime/executor_state.h"

/* A fault may also have been seen by the backend, in work that did not come through here. */
static bool device_works(zk_device_record *device)
{
    return device->fault.status == ZK_OK && zk_device_check_health(device->device, NULL) == ZK_OK;
}

/* One that comes back keeps its turn. */
void zk_enqueue_ticket(zk_executor *executor, zk_ticket *ticket)
{
    zk_ticket *earlier = TAILQ_LAST(&executor->waiting, zk_tickets);
    while (earlier && earlier->number > ticket->number) earlier = TAILQ_PREV(earlier, zk_tickets, link);
    if (earlier)
        TAILQ_INSERT_AFTER(&executor->waiting, earlier, ticket, link);
    else
        TAILQ_INSERT_HEAD(&executor->waiting, ticket, link);
    ticket->state = ZK_TICKET_WAITING;
}

static void call_ticket(zk_executor *executor, zk_ticket *ticket, zk_ticket_state state)
{
    TAILQ_REMOVE(&executor->waiting, ticket, link);
    ticket->state = state;
    pthread_cond_signal(&ticket->changed);
}

/* One that has memory, if any is free. NULL if none is. */
static zk_workspace *free_space(zk_device_record *device)
{
    zk_workspace *empty = NULL;
    for (unsigned i = 0; i < ZK_MAX_DEPTH; i++) {
        if (device->taken >> i & 1) continue;
        if (device->spaces[i].stream) return &device->spaces[i];
        if (!empty) empty = &device->spaces[i];
    }
    return empty;
}

static bool try_to_start(zk_executor *executor, zk_ticket *ticket, size_t index)
{
    zk_device_record *device = &executor->devices[index];
    if (ticket->task->is_background) {
        if (device->in_flight > 0) return false;
    } else {
        const unsigned fits = ticket->depths_that_fit[index];
        if (device->is_exclusive || device->in_flight >= ticket->estimates[index].depth ||
            (fits > 0 && device->in_flight >= fits))
            return false;
        ticket->space = free_space(device);
        if (!ticket->space) return false;
        device->taken |= 1U << (ticket->space - device->spaces);
        device->in_flight++;
        device->is_exclusive = fits == 1;
        device->backlog += ticket->seconds = ticket->estimates[index].seconds;
    }
    ticket->task->device = index;
    call_ticket(executor, ticket, ZK_TICKET_PLACED);
    return true;
}

static void stop_counting(zk_device_record *device, const zk_ticket *ticket)
{
    device->is_exclusive = false;
    device->backlog = --device->in_flight > 0 ? device->backlog - ticket->seconds : 0;
}

void zk_unplace_ticket(zk_executor *executor, zk_ticket *ticket)
{
    if (!ticket->space) return;
    zk_device_record *device = &executor->devices[ticket->task->device];
    device->taken &= ~(1U << (ticket->space - device->spaces));
    if (!ticket->has_stepped_aside) stop_counting(device, ticket);
    ticket->has_stepped_aside = false;
    ticket->space = NULL;
}

void zk_executor_step_aside(zk_executor *executor, zk_task *task)
{
    pthread_mutex_lock(&executor->lock);
    stop_counting(&executor->devices[task->device], task->ticket);
    task->ticket->has_stepped_aside = true;
    zk_place_tickets(executor);
    pthread_mutex_unlock(&executor->lock);
}

/* What the tasks ahead in the queue will take of a device. */
typedef struct {
    bool works, is_awaited;
    double seconds;
} outlook;

/* List scheduling: the task goes where it would end first, and waits if that device is full. Later tasks then
 * cannot overtake it there. */
static void place(zk_executor *executor, zk_ticket *ticket, outlook *ahead)
{
    /* A CPU that was taken out as a worker, say for slow mining, must still stand in and judge false proofs.
     */
    const bool is_for_the_cpu = ticket->task->only_on == executor->host.cpu && !ticket->task->is_background;
    bool has_a_device = false;
    size_t best = 0;
    double soonest = INFINITY;
    for (size_t i = 0; i < executor->places; i++) {
        if (!(ahead[i].works || is_for_the_cpu) || isinf(ticket->estimates[i].seconds)) continue;
        has_a_device = true;
        const double ends = executor->devices[i].backlog + ahead[i].seconds + ticket->estimates[i].seconds;
        if (!executor->devices[i].is_resting && ends < soonest) soonest = ends, best = i;
    }
    if (!has_a_device) call_ticket(executor, ticket, ZK_TICKET_STRANDED);
    if (isinf(soonest) || (!ahead[best].is_awaited && try_to_start(executor, ticket, best))) return;
    ahead[best].is_awaited = true;
    ahead[best].seconds += ticket->estimates[best].seconds;
}

void zk_place_tickets(zk_executor *executor)
{
    outlook ahead[ZK_MAX_DEVICES] = {0};
    for (size_t i = 0; i < executor->places; i++) ahead[i].works = device_works(&executor->devices[i]);
    for (int background = 0; background < 2; background++)
        for (zk_ticket *ticket = TAILQ_FIRST(&executor->waiting), *next; ticket; ticket = next) {
            next = TAILQ_NEXT(ticket, link);
            if (ticket->task->is_background == background) place(executor, ticket, ahead);
        }
}

/* Batches */

static bool can_join(const zk_ticket *ticket, const zk_task *task)
{
    return ticket->task->batch_key == task->batch_key && !isinf(ticket->estimates[task->device].seconds);
}

size_t zk_executor_count_batchable(zk_executor *executor, const zk_task *task)
{
    size_t count = 0;
    pthread_mutex_lock(&executor->lock);
    for (zk_ticket *it = TAILQ_FIRST(&executor->waiting); it && task->batch_key; it = TAILQ_NEXT(it, link))
        count += can_join(it, task);
    pthread_mutex_unlock(&executor->lock);
    return count;
}

void zk_executor_gather(zk_executor *executor, zk_task *task, size_t most)
{
    zk_task *last = task;
    pthread_mutex_lock(&executor->lock);
    for (zk_ticket *it = TAILQ_FIRST(&executor->waiting), *next; it && most > 0 && task->batch_key;
         it = next) {
        next = TAILQ_NEXT(it, link);
        if (!can_join(it, task)) continue;
        TAILQ_REMOVE(&executor->waiting, it, link);
        it->state = ZK_TICKET_GATHERED;
        it->task->device = task->device;
        last = last->next_in_batch = it->task;
        task->ticket->seconds += it->estimates[task->device].seconds;
        executor->devices[task->device].backlog += it->estimates[task->device].seconds;
        most--;
    }
    zk_place_tickets(executor);
    pthread_mutex_unlock(&executor->lock);
}
