/* A device's part of a batch of proofs: from the witnesses to their sums against the key.
 *
 *     stream         witnesses up -> a = Aw, b = Bw -> c = ab -> a, b, c to the coset -> sum ab - c against H
 *     side stream              \---> sum the witnesses against A, B2 and C
 *
 * Every operation takes the whole batch. With a resident key and one piece, the host queues all of this at
 * once and waits once. */
#pragma once

#include "proofs/groth16/device_key.h"
#include "proofs/groth16/wtns.h"
#include "proofs/proving.h"

/* Starts as all zero but for the witness, which has one value for each wire and is not an unheld stream. */
typedef struct {
    const zk_wtns *witness;
    zk_any_point sums[ZK_GROTH16_POINTS]; /* secrets, which the owner wipes */
    zk_error unread;                      /* if the witness could not be read, which harms no other job */
} zk_groth16_job;

typedef struct {
    const zk_groth16_key *file;
    zk_groth16_layout layout; /* over the workspace's memory */
    zk_workspace *space;      /* reserved for the layout */
    zk_groth16_device_key *key;
    const zk_groth16_device_key *table; /* or NULL */
    zk_groth16_job *jobs[ZK_MAX_PROOF_BATCH];

    _Atomic double *progress;         /* from 0 to 1, for a long proof */
    void (*meanwhile)(void *context); /* the host's own work, for while the device does the last of its */
    void *context;
} zk_groth16_batch;

/* For the stream of sum 0 or 1. */
zk_groth16_loader zk_groth16_loader_of(const zk_groth16_batch *batch, unsigned sum);

/* Leaves the streams idle and nothing of a witness in the workspace, unless the device fails. A job that is
 * alone heeds the workspace's canceller. The caller holds a compute slot.
 * Fails:  as the key's readers do; as the device does; ZK_E_CANCELLED. */
zk_status zk_groth16_sum_batch(const zk_groth16_batch *batch, zk_error *err);
