/* The steps that take one column through the commit stage, in a workspace. Each waits for its result, so a
 * device is kept busy by having two columns under way. They are called without a compute slot.
 *
 * The workspace's pinned buffer holds one column. Values go in through it, and the coefficients and each part
 * come out through it in turn. */
#pragma once

#include "core/algebra/bn254.h"
#include "runtime/workspace.h"

typedef struct {
    unsigned log_n, log_extension;
} zk_halo2_shape;

typedef struct {
    zk_halo2_shape shape;
    const zk_bases *g_lagrange;
    zk_workspace *space; /* reserved for the needs below */
} zk_halo2_column;

zk_bases_shape zk_halo2_bases_shape(zk_halo2_shape shape);
zk_workspace_needs zk_halo2_column_needs(const zk_device *device, zk_halo2_shape shape);

/* The n elements in the pinned buffer. */
zk_scalar *zk_halo2_column_elements(const zk_halo2_column *column);

/* Commits to the values there and, if asked to, turns them into the coefficients that the next two need. */
zk_status zk_halo2_column_commit(zk_bn254_g1_affine *out, const zk_halo2_column *column, bool interpolate,
                                 zk_error *err);

/* These leave n elements there, in natural order. */
zk_status zk_halo2_column_coefficients(const zk_halo2_column *column, zk_error *err);
zk_status zk_halo2_column_part(const zk_halo2_column *column, uint64_t part, zk_error *err);
