/* One worker, as a child process. Its log and its reports come back over a socket, so that the supervisor is
 * the only writer of the terminal and the log file. It dies with the supervisor. */
#pragma once

#include "worker/settings/settings.h"
#include "worker/status/report.h"

struct event_base;
typedef struct zk_worker_process zk_worker_process;

typedef struct {
    const zk_settings *settings;
    const zk_roster *roster; /* or NULL for the devices of the settings */
    bool is_paused;
    void (*on_report)(void *context, const zk_report *report);
    void *context;
} zk_worker_launch;

/* Forks, and so needs a process with one thread that has never opened the driver, and no call from within the
 * loop. The child has its own copies of all that the launch points to. */
zk_status zk_worker_start(zk_worker_process **out, struct event_base *loop, const zk_worker_launch *launch,
                          zk_error *err);

void zk_worker_pause(zk_worker_process *worker, bool is_paused);

/* Asks it to finish what is in flight and end. One that does not is killed. */
void zk_worker_drain(zk_worker_process *worker);

typedef enum {
    ZK_WORKER_RUNS,
    ZK_WORKER_STOPPED, /* as asked, by us or by a signal */
    ZK_WORKER_GAVE_UP, /* the error is its own */
    ZK_WORKER_DIED,    /* it crashed, or was killed for hanging; the error says which */
} zk_worker_fate;

/* To be called about ten times a second. It kills a worker that has fallen silent. */
zk_worker_fate zk_worker_check(zk_worker_process *worker, zk_error *err);

/* Kills one that still runs. NULL is allowed. */
void zk_worker_free(zk_worker_process *worker);
