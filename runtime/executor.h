/* The one way to give a device work. Proofs, library calls and mining's steps are all tasks.
 *
 * A task waits in one queue until the device that would finish it first has a workspace free, and then runs
 * on its caller's own thread. A card has several in flight, so that copies and short final kernels overlap
 * with other tasks' arithmetic. The executor also keeps the one record of each device's health, and the
 * data that stays on it (residents.h). One rule covers every failure:
 *
 *     ZK_E_NOMEM      idle memory is freed, or fewer tasks go at once; then the other devices are tried
 *     ZK_E_DEVICE,
 *     ZK_E_TIMEOUT    the device is taken out for good, and a repeatable task goes to another
 *
 * A device is named by its index in the list that the executor was given. If the CPU is not in that list, it
 * has the next index. Everything is safe from any thread that holds no compute slot. */
#pragma once

#include <sys/queue.h>

#include "runtime/tester.h"
#include "runtime/workspace.h"

#define ZK_MAX_DEVICES 65           /* the CPU included */
#define ZK_MAX_DEPTH ZK_MAX_STREAMS /* tasks in flight on one device */

typedef struct zk_executor zk_executor;

/* The devices outlive it. A GPU may keep a task waiting for `watchdog` seconds at a time; 0 is the default.
 */
zk_status zk_executor_new(zk_executor **out, const zk_host *host, zk_device *const *devices, size_t count,
                          double watchdog, zk_error *err);

/* Whether every workspace is idle, which takes up to two seconds to tell. Needs no task to be under way, so
 * false means that a device has hung. */
bool zk_executor_drain(zk_executor *executor);

/* Drains and frees. After false, nothing has been freed, and nor may the devices be: call again, or leave
 * them to the end of the process, which should be by _exit. NULL is allowed. */
bool zk_executor_free(zk_executor *executor);

const zk_host *zk_executor_host(const zk_executor *executor);
size_t zk_executor_count(const zk_executor *executor);
zk_device *zk_executor_device(const zk_executor *executor, size_t device);

/* Tasks */

typedef struct {
    double seconds; /* of the device's time, roughly; INFINITY if it cannot take the task */
    unsigned depth; /* the task starts only while fewer than this are in flight there */
} zk_estimate;

typedef struct zk_task zk_task;

/* The caller sets what it needs of the members before `device`, and zeroes the rest. */
struct zk_task {
    /* Leaves the workspace's streams idle, unless the device fails. After ZK_E_NOMEM it must be able to run
     * again. */
    zk_status (*run)(zk_task *task, zk_workspace *space, zk_error *err);
    /* Optional: the host's part of a batch that has run, for which the device is not held. */
    void (*finish)(zk_task *task);
    /* Optional, and asked whenever the task joins the queue. By default all devices are alike, at depth 2. */
    zk_estimate (*estimate)(const zk_task *task, size_t device);
    void *context;

    const zk_device *only_on; /* if set; it may be a CPU that is not in the list */
    zk_op_set ops;            /* a GPU first passes their known-answer tests */
    const void *batch_key;    /* if set, tasks that share it can be run as one */
    bool is_repeatable;       /* after a device has failed in `run` */
    bool is_background; /* it brings its own streams, and starts only on a device that has no other kind */
    zk_canceller canceller; /* ends its wait in the queue; from then on it is the workspace's watchdog's */
    /* Optional, and the last resort after ZK_E_NOMEM: gives whether `run` will now ask for less. */
    bool (*shrink)(zk_task *task);
    bool may_use_cpu; /* where its estimate says so, though the CPU is not in the list */

    _Atomic size_t device;  /* where it runs, or ran */
    zk_task *next_in_batch; /* for `run` and `finish` */
    bool cannot_fit;        /* set by `run` with ZK_E_NOMEM, if freeing the device's memory would not help */

    struct zk_ticket *ticket; /* the executor's own */
};

/* Runs the task, or waits while another's batch does.
 * Fails:  as `run` does; ZK_E_DEVICE or ZK_E_NOMEM once no device is left to try; ZK_E_CANCELLED. */
zk_status zk_executor_run(zk_executor *executor, zk_task *task, zk_error *err);

/* For `run`: how many tasks could join its batch now. Nothing ever waits for more. */
size_t zk_executor_count_batchable(zk_executor *executor, const zk_task *task);

/* For `run`: takes up to `most` of those, oldest first, and links them after the task. If `run` then
 * succeeds, so do they; if not, they wait again. */
void zk_executor_gather(zk_executor *executor, zk_task *task, size_t most);

/* For a `run` that has all its memory, and goes on to call a user's code, which may itself wait for tasks.
 * From now on it keeps its workspace, but does not count as in flight. It may no longer give ZK_E_NOMEM. */
void zk_executor_step_aside(zk_executor *executor, zk_task *task);

/* Health */

typedef struct {
    const char *fault; /* why it was taken out, or NULL; lasts as long as the executor */
    bool is_resting;
    unsigned in_flight;     /* background tasks aside */
    uint64_t wrong_results; /* that were reported */
} zk_device_status;

zk_device_status zk_executor_status(zk_executor *executor, size_t device);

/* Logs the reason, unless the device is out already. Tasks that it has begun go on. With ZK_E_TIMEOUT as the
 * reason, its memory is left alone. */
void zk_executor_take_out(zk_executor *executor, size_t device, const zk_error *reason);

/* The same, for a result that the CPU has shown to be wrong. */
void zk_executor_report_wrong(zk_executor *executor, size_t device, const zk_error *reason);

/* A paused ("resting") device finishes what it has begun, and starts nothing. */
void zk_executor_rest(zk_executor *executor, size_t device, bool is_resting);

/* Memory */

/* What a task could have of the device's budgets, once all that the executor keeps there was freed. */
zk_footprint zk_executor_room(const zk_executor *executor, size_t device);

/* Frees idle workspaces, or if there are none one piece of expendable data, on any device. False if there was
 * nothing to free. */
bool zk_executor_shed(zk_executor *executor);
