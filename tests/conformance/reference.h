/* The seam's scalar fields and groups on OpenSSL's BIGNUM. It shares no code or constant with core/: the
 * moduli are derived here from the curves' parameters. Values are in the seam's format. For one thread only.
 */
#pragma once

#include "core/ops.h"

/* Needed once, before all else. Tests that Check forks afterwards inherit the tables that it makes. */
void zk_ref_start(void);

/* Chooses the field that scalars are in. Points must be of a group whose scalar field it is. */
void zk_ref_use(zk_field_id field);

zk_field_id zk_ref_field(void);
unsigned zk_ref_scalar_bits(void);

/* Scalars */

zk_scalar zk_ref_scalar(uint64_t value);
zk_scalar zk_ref_from_bytes(const uint8_t *little_endian, size_t count);
zk_scalar zk_ref_random(void);
zk_scalar zk_ref_add(zk_scalar a, zk_scalar b);
zk_scalar zk_ref_sub(zk_scalar a, zk_scalar b);
zk_scalar zk_ref_negate(zk_scalar a);
zk_scalar zk_ref_mul(zk_scalar a, zk_scalar b);
zk_scalar zk_ref_invert(zk_scalar a);
zk_scalar zk_ref_pow(zk_scalar a, uint64_t exponent);

/* Out of Montgomery form. */
zk_scalar zk_ref_integer(zk_scalar a);

/* g^((r - 1) / order), for an order that divides r - 1. g is 22 in BLS12-377, as in snarkVM, 5 in BN254,
 * as in snarkjs, and 7 in BLS12-381, as in gnark. */
zk_scalar zk_ref_root(uint64_t order);

/* Element `index` of ZK_OP_HASH. */
zk_scalar zk_ref_hash(const uint8_t seed[ZK_SEED_BYTES], uint32_t index);

/* In place, in natural order: values[k] = sum over j of values[j] * root^(jk). */
void zk_ref_transform(zk_scalar *values, uint64_t n, zk_scalar root);

/* Points of a group's curve, which need not have order r */

/* The seam's bytes, and then zeros. */
typedef struct {
    uint64_t word[24];
} zk_ref_point;

size_t zk_ref_point_bytes(zk_group_id group);

/* Writes points as a buffer holds them. */
void zk_ref_pack(zk_group_id group, void *out, const zk_ref_point *points, uint64_t count);

zk_ref_point zk_ref_point_add(zk_group_id group, zk_ref_point a, zk_ref_point b);
zk_ref_point zk_ref_point_negate(zk_group_id group, zk_ref_point a);

/* The scalar acts as an integer below r. */
zk_ref_point zk_ref_point_mul(zk_group_id group, zk_ref_point a, zk_scalar scalar);

/* log * G, for a fixed G of order r: far faster than by zk_ref_point_mul. */
zk_ref_point zk_ref_point_of(zk_group_id group, zk_scalar log);

/* Distinct random points with points[i] = logs[i] * G: far faster again. */
void zk_ref_random_points(zk_group_id group, zk_ref_point *points, zk_scalar *logs, uint64_t count);

/* Of BLS12-377's curve: any of the three points of order 2, the two of order 3 and the six of order 6 that
 * they add up to. */
zk_ref_point zk_ref_small_order_point(void);

/* Of the same curve: all the points that give infinity when taken four times. */
#define ZK_REF_FOUR_TORSION 16
void zk_ref_four_torsion(zk_ref_point points[ZK_REF_FOUR_TORSION]);
