/* One device's memory for one key, and the stages that take a proof through it. With two streams:
 *
 *     stream 0    witness up -> a = Aw, b = Bw -> c = ab -> a, b, c to the coset -> sum ab - c against H
 *     stream 1            \---> sum the witness against A, B2 and C
 *
 * The key is read as it is needed, a staging buffer at a time, into room for one piece or for all of it. So
 * the first proof is also what makes a key resident. */
#pragma once

#include "proofs/groth16/layout.h"

typedef struct zk_groth16_station zk_groth16_station;

/* Takes what the plan counted, but for the streams. */
zk_status zk_groth16_station_new(zk_groth16_station **out, zk_groth16_queue *queue, zk_device *device,
                                 const zk_plan *plan, zk_error *err);

/* Needs the streams to be idle, or the device to have failed. NULL is allowed. */
void zk_groth16_station_free(zk_groth16_station *station);

/* Needs every stream to have finished the last job. */
void zk_groth16_station_begin(zk_groth16_station *station, zk_groth16_job *job);

/* For a device that has failed, once no step is under way: wipes what the host can still reach. */
void zk_groth16_station_abandon(zk_groth16_station *station);

/* One step of one stream. It gives the job its outcome when that is known, and gives ZK_STEP_DONE once the
 * stream has finished with the job and wiped its part. ZK_STEP_FAILED is the device's fault. */
zk_step_outcome zk_groth16_station_step(zk_groth16_station *station, const zk_step *step, zk_error *err);
