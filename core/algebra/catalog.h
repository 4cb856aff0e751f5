/* The fields and groups that backends compute in, for code that picks one at run time. */
#pragma once

#include "core/algebra/modulus.h"

typedef enum { ZK_FIELD_BLS377_FR, ZK_FIELD_BN254_FR, ZK_FIELD_BLS381_FR, ZK_FIELD_IDS } zk_field_id;
typedef enum {
    ZK_GROUP_BLS377_G1,
    ZK_GROUP_BN254_G1,
    ZK_GROUP_BN254_G2,
    ZK_GROUP_BLS381_G1,
    ZK_GROUP_BLS381_G2,
    ZK_GROUP_IDS
} zk_group_id;

#define ZK_MAX_COORDINATE_WORDS 12
#define ZK_MAX_POINT_BYTES (2 * sizeof(uint64_t) * ZK_MAX_COORDINATE_WORDS) /* affine */

/* Room for a Jacobian point of any group. All zero bytes is infinity. */
typedef struct {
    uint64_t word[3 * ZK_MAX_COORDINATE_WORDS];
} zk_any_point;

/* Splits a scalar k into k1 + k2 * lambda with both halves near sqrt(r), where multiplying a point by
 * lambda only multiplies its x by beta (Gallant, Lambert and Vanstone):
 *     k2 = sum over i of floor(k * rounder[i] / 2^256) * weight[i] mod r */
typedef struct {
    zk_scalar lambda, weight[2];            /* Montgomery form */
    zk_scalar rounder[2];                   /* integers */
    unsigned half_bits;                     /* |k1| and |k2| are below 2^half_bits */
    uint64_t beta[ZK_MAX_COORDINATE_WORDS]; /* a coordinate */
} zk_endomorphism;

typedef struct {
    const char *name;
    zk_field_id scalar_field;
    const zk_modulus *base_field; /* a coordinate is one of its elements, or two */
    size_t point_bytes;           /* affine */
    const void *generator;
    const zk_endomorphism *endomorphism;
    bool (*is_on_curve)(const void *point); /* affine and reduced; true for infinity */
    void (*twice)(zk_any_point *sum);
    void (*add)(zk_any_point *sum, const zk_any_point *addend);
    void (*add_affine)(zk_any_point *sum, const void *addend);
    void (*to_affine)(void *out, const zk_any_point *point);
} zk_group;

const zk_modulus *zk_field_of(zk_field_id id);
const zk_group *zk_group_of(zk_group_id id);

/* A point in parts is so many packed points, of which number i has a weight of 2^(i * ZK_SUM_PART_BITS). */
#define ZK_SUM_PARTS 16
#define ZK_SUM_PART_BITS 16

/* Adds such a point to the sum. */
void zk_add_parts(zk_any_point *sum, const zk_group *group, const void *parts);
