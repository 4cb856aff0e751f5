/* A rig's side of a pool's puzzle. Nothing is loaded or allocated until the first puzzle comes, and then on a
 * thread of its own. All calls belong to the rig's loop. */
#pragma once

#include "worker/jobs/bays.h"
#include "worker/rig.h"
#include "worker/status_line.h"

typedef struct zk_mining zk_mining;

/* Keeps the mining figures of *progress up to date, and its reason for idling while there is a puzzle. */
zk_status zk_mining_new(zk_mining **out, zk_rig *rig, zk_bays *bays, zk_progress *progress, zk_error *err);

/* Says where shares go. Needed before the loop runs. */
void zk_mining_serve(zk_mining *mining, zk_client *client);

void zk_mining_set_target(zk_mining *mining, uint64_t target);
void zk_mining_set_job(zk_mining *mining, const zk_aleo_challenge *challenge, const zk_aleo_address *address);
void zk_mining_pause(zk_mining *mining);

/* For between turns of the loop.
 * Fails:  once every device has failed, or if mining cannot start and the pool has no proof jobs. */
zk_status zk_mining_check(zk_mining *mining, zk_error *err);

/* Stops the devices, which ends the rates. No share is submitted after it. */
void zk_mining_stop(zk_mining *mining);

/* NULL is allowed. False if a device, or the loading of the setup, is still at work after `seconds`, so that
 * the bays and the rig are still in use. */
bool zk_mining_free(zk_mining *mining, double seconds);
