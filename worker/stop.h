/* SIGINT and SIGTERM: the first asks the program to stop, and a second ends it at once. */
#pragma once

#include "core/sys/error.h"

/* Installs the handlers. Until then, either signal ends the program. */
void zk_stop_install(void);

/* For a worker, whose supervisor does the insisting: either signal only asks, and SIGHUP is ignored. */
void zk_stop_install_for_worker(void);

/* From now on SIGHUP asks for a reload. The second says whether it has since the last call. */
void zk_reload_install(void);
bool zk_reload_requested(void);

/* For work that is of no use unfinished: either signal ends the program at once, and never with status 0.
 * That holds for the first process of a container too, which signals without a handler do not reach. */
void zk_stop_install_abrupt(void);

/* Safe from any thread. */
bool zk_stop_requested(void);

/* The same, as the callback that long calls take. */
bool zk_stop_callback(void *unused);

/* From now on, a process that outlasts a stop request by so long logs the cause and ends, with status 0.
 * Call it once. Fails: ZK_E_SYSTEM. */
zk_status zk_stop_within(double seconds, const char *cause, zk_error *err);

/* Work that may be slow to notice a stop, or never look for one, and that can be dropped at any point. */
typedef struct {
    zk_status (*run)(void *context, zk_error *err);
    void (*last_words)(void *context); /* may be called while `run` is still at work */
    void *context;
} zk_stoppable;

/* Runs the task on a thread and gives its status. If it outlasts a stop request by half a second, this calls
 * last_words and ends the process, with status 0. */
zk_status zk_run_until_stopped(const zk_stoppable *task, zk_error *err);
