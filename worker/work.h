/* Works for one pool: joins the client to the rig's proof jobs and to its mining, whichever the pool has. */
#pragma once

#include "worker/jobs/desk.h"

typedef struct {
    zk_client_settings links;
    zk_desk_settings jobs;
    double seconds; /* INFINITY to go on until a stop is requested */

    /* If set, the work goes on past its time for as long as this is true. */
    const atomic_bool *is_awaited;
} zk_work_order;

/* Turns the rig's loop until the time is up or a stop is requested. Logs the status every --print-time
 * seconds, and once more at the end.
 * Needs:  the rig has its loop.
 * Gives:  the final figures in *progress, but for the devices' faults.
 * Fails:  if the pool's work cannot start, or once every device has failed. */
zk_status zk_work(zk_progress *progress, zk_rig *rig, const zk_work_order *order, zk_error *err);
