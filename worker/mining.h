/* Mines for one pool: joins the client to the miner and its scheduler. */
#pragma once

#include "worker/rig.h"
#include "worker/status_line.h"

typedef struct {
    zk_endpoint pool;
    const char *user, *password;
    double seconds; /* INFINITY to go on until a stop is requested */
} zk_mining_order;

/* Turns the rig's loop until the time is up or a stop is requested. Logs a status line every --print-time
 * seconds, and a last one.
 * Needs:  a call from within zk_rig_with_puzzles.
 * Gives:  the final figures in *progress, but for the devices' faults.
 * Fails:  if mining cannot start, or once every device has failed. */
zk_status zk_mine(zk_progress *progress, zk_rig *rig, const zk_mining_order *order, zk_error *err);
