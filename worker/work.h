/* Works for the pools: joins the client to the rig's proof jobs and to its mining, whichever a pool has. */
#pragma once

#include "worker/jobs/leases.h"

typedef struct {
    zk_client_settings links;
    zk_rig_leases_settings jobs;
    double seconds; /* INFINITY to go on until a stop is requested */

    /* Both are optional. The work goes on past its time for as long as the first is true. */
    const atomic_bool *is_awaited, *is_paused;

    void (*on_report)(void *context, const zk_report *report, bool is_last);
    void *context;
} zk_work_order;

/* Turns the rig's loop until the time is up or a stop is requested, and reports after each turn.
 * Needs:  the rig has its loop.
 * Fails:  if the pool's work cannot start, or once every device has failed. */
zk_status zk_work(zk_rig *rig, const zk_work_order *order, zk_error *err);
