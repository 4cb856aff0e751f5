/* The tables of twiddle factors that a stream keeps for its transforms, as a stack that grows down from the
 * end of its scratch. They are made and read on that stream alone, so they need no events.
 *
 * When an operation needs the room of any, or the stack is full, all are forgotten. Otherwise stale ones at
 * the end could keep those in use within the reach of other work for ever. */
#pragma once

#include "cuda/launch.h"

/* All zero is empty. */
typedef struct {
    struct {
        zk_op transform;
        uint64_t offset; /* in the scratch */
    } kept[ZK_MAX_KEPT_TWIDDLES];
    unsigned count;
} zk_gpu_twiddles;

/* Comes before any operation that may write to the first so many bytes of the scratch. */
void zk_gpu_twiddles_yield(zk_gpu_twiddles *twiddles, uint64_t bytes);

/* Sets the launcher's `twiddles` and `has_twiddles` for a transform that is about to be launched. Its tables
 * take `bytes`, and it uses the scratch up to `floor`; both are multiples of 256. */
void zk_gpu_twiddles_place(zk_gpu_twiddles *twiddles, zk_launcher *launcher, const zk_op *op, uint64_t bytes,
                           uint64_t floor);
