/* One stream of one device, with the memory to take one column at a time through the commit stage. Each call
 * waits for its result, so a device is kept busy by having two lanes, each with a thread of its own.
 *
 * A lane has one column's worth of host memory, its window. Values go in through it, and the coefficients
 * and each part come out through it in turn. */
#pragma once

#include "core/algebra/bn254.h"
#include "runtime/workload.h"

typedef struct {
    unsigned log_n, log_extension;
} zk_halo2_shape;

typedef struct {
    zk_device *device;
    zk_halo2_shape shape;
    const zk_bases *g_lagrange;
    zk_threads *threads;
    double patience; /* the seconds that one call may wait */

    zk_stream *stream;
    zk_buffer *window, *mailbox; /* on the host */
    zk_buffer *column;           /* the values, then the coefficients */
    zk_buffer *sums;
    zk_buffer *work; /* for a part; the CPU has none, and computes in the window */
} zk_halo2_lane;

zk_bases_shape zk_halo2_bases_shape(zk_halo2_shape shape);

/* What one lane allocates. */
zk_plan zk_halo2_lane_plan(const zk_device *device, zk_halo2_shape shape);

/* Needs the first five fields set and the rest zero. Call zk_halo2_lane_close even if it fails. */
zk_status zk_halo2_lane_open(zk_halo2_lane *lane, zk_error *err);
void zk_halo2_lane_close(zk_halo2_lane *lane);

/* The rest are called without a compute slot. */

/* Fills its device's bases from as many points. */
zk_status zk_halo2_lane_prepare(zk_halo2_lane *lane, zk_bases *bases, const zk_bn254_g1_affine *points,
                                zk_error *err);

zk_scalar *zk_halo2_lane_window(const zk_halo2_lane *lane);

/* Commits to the values in the window and, if asked to, turns them into the coefficients that the next two
 * need. */
zk_status zk_halo2_lane_commit(zk_bn254_g1_affine *out, zk_halo2_lane *lane, bool interpolate, zk_error *err);

/* These leave n elements in natural order in the window. */
zk_status zk_halo2_lane_coefficients(zk_halo2_lane *lane, zk_error *err);
zk_status zk_halo2_lane_part(zk_halo2_lane *lane, uint64_t part, zk_error *err);
