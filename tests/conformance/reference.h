/* BLS12-377's scalar field and G1 on OpenSSL. It shares no code or constant with core/: everything is
 * derived here from the curve's parameter. Values are in the seam's format. For one thread only. */
#pragma once

#include "core/ops.h"

void zk_ref_start(void);
void zk_ref_stop(void);

/* Scalars */

zk_scalar zk_ref_scalar(uint64_t value);
zk_scalar zk_ref_random(void);
zk_scalar zk_ref_add(zk_scalar a, zk_scalar b);
zk_scalar zk_ref_sub(zk_scalar a, zk_scalar b);
zk_scalar zk_ref_negate(zk_scalar a);
zk_scalar zk_ref_mul(zk_scalar a, zk_scalar b);
zk_scalar zk_ref_invert(zk_scalar a);
zk_scalar zk_ref_pow(zk_scalar a, uint64_t exponent);

/* 22^((r - 1) / order), for an order that divides r - 1. */
zk_scalar zk_ref_root(uint64_t order);

/* Element `index` of ZK_OP_HASH. */
zk_scalar zk_ref_hash(const uint8_t seed[ZK_SEED_BYTES], uint32_t index);

/* In place, in natural order: values[k] = sum over j of values[j] * root^(jk). */
void zk_ref_transform(zk_scalar *values, uint64_t n, zk_scalar root);

/* Points of the curve, which need not have order r */

typedef struct {
    uint64_t x[6], y[6];
} zk_ref_point;

zk_ref_point zk_ref_point_add(zk_ref_point a, zk_ref_point b);
zk_ref_point zk_ref_point_negate(zk_ref_point a);

/* The scalar acts as an integer below r. */
zk_ref_point zk_ref_point_mul(zk_ref_point a, zk_scalar scalar);

/* log * G, for a fixed G of order r. */
zk_ref_point zk_ref_point_of(zk_scalar log);

/* Distinct random points with points[i] = logs[i] * G, far faster than by zk_ref_point_of. */
void zk_ref_random_points(zk_ref_point *points, zk_scalar *logs, uint64_t count);

/* Any of the three points of order 2, the two of order 3 and the six of order 6 that they add up to. */
zk_ref_point zk_ref_small_order_point(void);
