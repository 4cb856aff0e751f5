/* A rig's side of a pool's puzzle. Nothing is loaded or allocated until the first puzzle comes, and then on a
 * thread of its own. All calls belong to the rig's loop. */
#pragma once

#include "worker/jobs/generators.h"
#include "worker/jobs/provers.h"
#include "worker/rig.h"
#include "worker/status/report.h"

typedef struct zk_mining zk_mining;

/* Keeps the mining figures of *report up to date, and its reason for idling while there is a puzzle. */
zk_status zk_mining_new(zk_mining **out, zk_rig *rig, zk_provers *provers, zk_generators *generators,
                        zk_report *report, zk_error *err);

/* Says where shares go. Needed before the loop runs. */
void zk_mining_serve(zk_mining *mining, zk_client *client);

/* The proxy, set or not, of the pool that is now worked for. A download of the setup that takes another way
 * starts again. */
void zk_mining_set_proxy(zk_mining *mining, const zk_proxy *proxy);

void zk_mining_set_target(zk_mining *mining, uint64_t target);
void zk_mining_set_job(zk_mining *mining, const zk_aleo_challenge *challenge, const zk_aleo_address *address);
void zk_mining_pause(zk_mining *mining);

/* For between turns of the loop. Takes out a device that hangs, makes a wrong share or finds none.
 * Fails:  if mining cannot start and the pool has no proof jobs. */
zk_status zk_mining_check(zk_mining *mining, zk_error *err);

/* Why a sound device does not mine, such as for want of memory; or NULL. */
const char *zk_mining_excuse(const zk_mining *mining, size_t device);

/* Stops the devices, which ends the rates. No share is submitted after it. */
void zk_mining_stop(zk_mining *mining);

/* NULL is allowed. False if a device, or the loading of the setup, is still at work after `seconds`, so that
 * the provers, the generators and the rig are still in use. */
bool zk_mining_free(zk_mining *mining, double seconds);
