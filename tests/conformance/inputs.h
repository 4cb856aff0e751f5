/* Scalars and points that tend to break arithmetic. */
#pragma once

#include "tests/conformance/reference.h"

typedef enum {
    ZK_SCALARS_UNIFORM,
    ZK_SCALARS_ZERO,
    ZK_SCALARS_ONE,
    ZK_SCALARS_MINUS_ONE,
    ZK_SCALARS_HALVES, /* (r - 1) / 2 and (r + 1) / 2, between which the sign changes */
    ZK_SCALARS_BITS,
    ZK_SCALARS_SMALL,         /* of up to 64 bits */
    ZK_SCALARS_POWERS_OF_TWO, /* and their negations */
    ZK_SCALARS_RUNS_OF_ONES,  /* which carry through every signed digit */
    ZK_SCALARS_CUBE_ROOTS,    /* small multiples of them: an endomorphism leaves an empty half */
    ZK_SCALARS_STORED_HIGH,   /* Montgomery forms just below r, which leave lazy sums the least room */
    ZK_SCALARS_MIXED,         /* all of the above */
    ZK_SCALARS_EQUAL,
    ZK_SCALARS_SPARSE,  /* nearly all zero */
    ZK_SCALARS_WITNESS, /* mostly bits and bytes, with a few wide ones */
    ZK_SCALAR_PATTERNS
} zk_scalar_pattern;

typedef enum {
    ZK_POINTS_DISTINCT,
    ZK_POINTS_EQUAL,
    ZK_POINTS_OPPOSITE, /* in adjacent pairs */
    ZK_POINTS_INFINITY,
    ZK_POINTS_FEW,    /* drawn from three points, their opposites and infinity */
    ZK_POINTS_MIXED,  /* distinct, with repeats, opposites and infinity among them */
    ZK_POINTS_GAPPED, /* distinct, but a third are at infinity, as in a Groth16 key */
    ZK_POINT_PATTERNS
} zk_point_pattern;

const char *zk_scalar_pattern_name(zk_scalar_pattern pattern);
const char *zk_point_pattern_name(zk_point_pattern pattern);

void zk_fill_scalars(zk_scalar *scalars, uint64_t count, zk_scalar_pattern pattern);

/* Gives points[i] = zk_ref_point_of(group, logs[i]). */
void zk_fill_points(zk_group_id group, zk_ref_point *points, zk_scalar *logs, uint64_t count,
                    zk_point_pattern pattern);

/* Where element `index` of 2^log_n is stored. */
uint64_t zk_position_of(uint64_t index, unsigned log_n, zk_order order);
