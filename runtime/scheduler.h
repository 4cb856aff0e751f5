/* Repeats one workload, such as mining, on every device of an executor.
 *
 * Each stream of each device has a feeder thread, whose steps are the executor's background tasks: it steps
 * the workload while it holds a compute slot, and then sleeps until the stream has finished. Results wait in
 * a bounded queue for the checkers, which verify them on the CPU. A device that fails is taken out, and the
 * others go on.
 *
 * Callers hold no compute slot. Only stop and free must not overlap other calls. */
#pragma once

#include "runtime/executor.h"

typedef struct zk_scheduler zk_scheduler;

/* What the settings point to outlives the scheduler. */
typedef struct {
    const zk_workload *workload;
    void *shared; /* the loaded workload */
    zk_executor *executor;

    zk_request request; /* --streams and --batch */
    double watchdog;    /* the longest that a step may take; 0 is the default for a GPU, and no limit for
                         * the CPU */

    /* Optional, and read only during the start: one for each device, which fills in what `request` leaves
     * zero. A device that has no room for it goes without. */
    const zk_request *suggestions;

    /* Both are optional, come from the scheduler's threads, perhaps at once, and should return soon. */
    void (*on_result)(void *context, size_t device, const void *result); /* verified */
    void (*on_end)(void *context); /* once, when every device is done or has failed */
    void *context;
} zk_scheduler_settings;

typedef enum { ZK_DEVICE_WORKING, ZK_DEVICE_DONE, ZK_DEVICE_FAILED } zk_device_state;

/* One device's counts since the start. */
typedef struct {
    zk_device_state state;
    uint64_t operations;
    double counted_at;   /* the zk_now() at which the last of them finished, or the scheduler started */
    double busy_seconds; /* for which operations were queued or running, up to counted_at */
    uint64_t found, verified, wrong;
    uint64_t dropped;   /* results lost to a full queue, or to a stop */
    const char *fault;  /* why it failed, else NULL; lasts as long as the scheduler */
    bool never_started; /* it failed only in that the work could not be set up on it */
    bool suggestion_declined;
} zk_device_stats;

/* Plans, allocates and starts. A device that cannot start counts as failed, and the reason is logged.
 * Fails:  with that reason if no device can start; ZK_E_SETTING if the request is past its limits. */
zk_status zk_scheduler_start(zk_scheduler **out, const zk_scheduler_settings *settings, zk_error *err);

/* Never waits for a device. */
zk_device_stats zk_scheduler_stats(zk_scheduler *scheduler, size_t device);

/* Makes idle feeders step again. A workload with `set_waker` does so itself. */
void zk_scheduler_wake(zk_scheduler *scheduler);

/* While a device is held, what it has queued finishes and it takes no further step. */
void zk_scheduler_hold(zk_scheduler *scheduler, size_t device, bool held);

/* Takes the device out, unless it has already failed. */
void zk_scheduler_take_out(zk_scheduler *scheduler, size_t device, const zk_error *reason);

/* Takes out any device but the CPU that has kept a feeder in one step for `seconds`. The watchdog cannot see
 * that: it times the work once it is queued, and a hung card's driver blocks when its queue is full. */
void zk_scheduler_patrol(zk_scheduler *scheduler, double seconds);

/* Waits until no held device has anything queued, and every result has been checked. False if `seconds`
 * pass first. */
bool zk_scheduler_wait_quiet(zk_scheduler *scheduler, double seconds);

/* Waits until every device is done or has failed, and every result has been checked. False if `seconds`
 * pass first; they may be 0 or INFINITY. */
bool zk_scheduler_wait_end(zk_scheduler *scheduler, double seconds);

/* Ends all threads in about a tenth of a second, unless a driver holds one inside a step. Results that are
 * still unchecked count as dropped, and no callback comes after it. The counts can still be read. */
void zk_scheduler_stop(zk_scheduler *scheduler);

/* Stops, waits up to `seconds` for queued work, and frees everything. NULL is allowed.
 * False means that a device is still at work, or hung: nothing has been freed, and nor may the workload or
 * the devices be. Call again, or leave them to the end of the process. */
bool zk_scheduler_free(zk_scheduler *scheduler, double seconds);
