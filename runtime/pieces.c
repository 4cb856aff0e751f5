#include "runtime/pieces.h"

#include <math.h>

#define DEPTH 2
#define MOST_THREADS (ZK_MAX_DEVICES * DEPTH)

/* Threads */

typedef struct {
    zk_numbered_fn *run;
    void *context;
    uint64_t count;
    _Atomic uint64_t next;
    atomic_bool failed;
    zk_error failure; /* written by whoever sets `failed` */
} loop;

static void run_from(loop *it, uint64_t number)
{
    for (; number < it->count && !it->failed; number = it->next++) {
        zk_error err;
        const zk_status status = it->run(it->context, number, &err);
        if (status != ZK_OK && !atomic_exchange(&it->failed, true))
            zk_error_set(&it->failure, status, "%s", err.message);
    }
}

static void *help(void *argument)
{
    loop *it = argument;
    run_from(it, it->next++);
    return NULL;
}

zk_status zk_run_concurrently(uint64_t count, unsigned threads, zk_numbered_fn *run, void *context,
                              zk_error *err)
{
    /* If the system refuses the helpers their threads, the caller does their share too. */
    loop it = {run, context, count, .next = 1};
    pthread_t helpers[MOST_THREADS];
    size_t started = 0;
    while (started + 1 < zk_min(count, zk_min(threads, MOST_THREADS)) &&
           zk_thread_start(&helpers[started], "zk-task", help, &it, NULL) == ZK_OK)
        started++;
    run_from(&it, 0);
    while (started > 0) pthread_join(helpers[--started], NULL);
    return it.failed ? zk_fail(err, it.failure.status, "%s", it.failure.message) : ZK_OK;
}

/* The idle workspaces of other devices may be what holds the host's budget. */
static zk_status run_or_shed(zk_executor *executor, zk_task *task, zk_error *err)
{
    const zk_status status = zk_executor_run(executor, task, err);
    return status == ZK_E_NOMEM && zk_executor_shed(executor) ? zk_executor_run(executor, task, err) : status;
}

/* Pieces */

typedef struct {
    zk_executor *executor;
    const zk_pieces *work;
    uint64_t number;
} piece;

static bool knows_every_link(const zk_executor *executor)
{
    for (size_t i = 0; i < zk_executor_count(executor); i++) {
        const zk_device_info *info = zk_device_describe(zk_executor_device(executor, i));
        if (!info->is_host && info->bus_bandwidth == 0) return false;
    }
    return true;
}

static double seconds_on(const piece *it, size_t device)
{
    if (it->work->suits && !it->work->suits(it->work->context, it->number, device)) return INFINITY;
    if (!knows_every_link(it->executor)) return 1;
    return zk_cost_seconds(it->work->cost, zk_executor_device(it->executor, device),
                           zk_executor_host(it->executor)->threads);
}

/* A CPU that is not in the list stands in neither for cards that have failed nor for those that are only
 * busy, whose copies need its threads. */
static bool beats_the_cards(const piece *it, double seconds)
{
    double best = INFINITY;
    for (size_t i = 0; i < zk_executor_count(it->executor); i++)
        if (!zk_executor_status(it->executor, i).fault) best = fmin(best, seconds_on(it, i));
    return seconds < best && !isinf(best);
}

static zk_estimate estimate(const zk_task *task, size_t device)
{
    const piece *it = task->context;
    const double seconds = seconds_on(it, device);
    const bool is_offered = device < zk_executor_count(it->executor) || beats_the_cards(it, seconds);
    return (zk_estimate){is_offered ? seconds : (double)INFINITY, DEPTH};
}

static zk_status run_task(zk_task *task, zk_workspace *space, zk_error *err)
{
    const piece *it = task->context;
    return it->work->run(it->work->context, it->number, task->device, space, err);
}

static zk_status run_piece(void *context, uint64_t number, zk_error *err)
{
    piece it = *(const piece *)context;
    it.number = number;
    zk_task task = {run_task,
                    .estimate = estimate,
                    &it,
                    .ops = it.work->ops,
                    .is_repeatable = it.work->repeatable,
                    .may_use_cpu = it.work->may_use_cpu};
    return run_or_shed(it.executor, &task, err);
}

zk_status zk_pieces_run(zk_executor *executor, const zk_pieces *work, zk_error *err)
{
    return zk_run_concurrently(work->pieces, zk_pieces_width(executor), run_piece,
                               &(piece){executor, .work = work}, err);
}

unsigned zk_pieces_width(zk_executor *executor)
{
    unsigned width = 0;
    for (size_t i = 0; i < zk_executor_count(executor); i++)
        if (!zk_executor_status(executor, i).fault)
            width += zk_device_describe(zk_executor_device(executor, i))->is_host ? 1 : DEPTH;
    return width ? width : 1;
}

/* A task for each device */

typedef struct {
    zk_executor *executor;
    const zk_task *task;
    zk_error outcomes[ZK_MAX_DEVICES];
} broadcast;

static zk_status run_on_one(void *context, uint64_t device, zk_error *err)
{
    (void)err;
    broadcast *it = context;
    zk_task task = *it->task;
    task.only_on = zk_executor_device(it->executor, device);
    it->outcomes[device].status = run_or_shed(it->executor, &task, &it->outcomes[device]);
    return ZK_OK;
}

zk_status zk_run_on_each(zk_status outcomes[ZK_MAX_DEVICES], zk_executor *executor, const zk_task *task,
                         zk_error *err)
{
    broadcast it = {executor, .task = task};
    const size_t count = zk_executor_count(executor);
    zk_run_concurrently(count, (unsigned)count, run_on_one, &it, NULL);
    const zk_error *best = it.outcomes;
    for (size_t i = 0; i < count; i++) {
        outcomes[i] = it.outcomes[i].status;
        if (outcomes[i] == ZK_OK || best->status == ZK_E_MISUSE) best = &it.outcomes[i];
    }
    return best->status == ZK_OK ? ZK_OK : zk_fail(err, best->status, "%s", best->message);
}
