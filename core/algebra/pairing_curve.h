/* The curves with a pairing, for code that picks one at run time. A packed point is affine, as in core/ops.h,
 * and aligned to 8 bytes. All runs in variable time, allocates nothing and is safe from any thread. */
#pragma once

#include "core/algebra/catalog.h"

typedef enum { ZK_CURVE_BN254, ZK_CURVE_BLS381, ZK_CURVE_IDS } zk_curve_id;

/* Room for a packed point of any curve, with zeros after it. All zero bytes is infinity. */
typedef struct {
    uint64_t word[2 * ZK_MAX_WORDS];
} zk_any_g1;
typedef struct {
    uint64_t word[4 * ZK_MAX_WORDS];
} zk_any_g2;

/* Likewise for a pairing's value: twelve elements of Fq, in the order of fq12.tmpl.h. */
typedef struct {
    uint64_t word[12 * ZK_MAX_WORDS];
} zk_any_gt;

/* Room for a point of G2 as the lines of its Miller loop. */
typedef struct {
    uint64_t word[1 + 72 * 4 * ZK_MAX_WORDS];
} zk_any_prepared;

/* Either point of a pair may be infinity. A fresh one's second is used once, and so not worth preparing. */
typedef struct {
    zk_any_g1 g1;
    const zk_any_prepared *g2;
} zk_any_pair;
typedef struct {
    zk_any_g1 g1;
    const zk_any_g2 *g2;
} zk_any_fresh_pair;

/* What G1 and G2 each have besides their zk_group. Points are packed. */
typedef struct {
    const void *b; /* of y^2 = x^3 + b: a coordinate, in Montgomery form */

    /* Takes any bytes: a coordinate of q or more is on no curve. Infinity is on every one. */
    bool (*on_curve)(const void *point);

    /* Whether a point of the curve has order r or is infinity. */
    bool (*in_subgroup)(const void *point);

    /* Adds factors[i] * points[i] to the sum, for a few points of the subgroup and factors in Montgomery
     * form. A factor a + b * lambda, with G1's endomorphism, costs only as many doublings as a and b have
     * bits. */
    void (*mul_many)(zk_any_point *sum, const void *points, const zk_scalar *factors, size_t count);
} zk_curve_ops;

#define ZK_MAX_WINDOW_BITS 9

typedef struct {
    zk_curve_id id;
    const char *name;
    const zk_modulus *fq;
    zk_field_id fr;
    zk_group_id g1, g2;
    zk_curve_ops g1_ops, g2_ops;

    /* One window of Pippenger's method in G1: adds points[i] times the signed digit that integers[i] has at
     * bit `first`, for every i. The width is 2 to ZK_MAX_WINDOW_BITS. Digits carry into the next window. */
    void (*add_window)(zk_any_point *sum, const void *points, const zk_scalar *integers, uint64_t count,
                       unsigned first, unsigned width);

    /* Needs a point of the twist. Gives false, and nothing of use, if it is outside G2. */
    bool (*prepare)(zk_any_prepared *out, const zk_any_g2 *point);

    /* The product of the pairings of any number of pairs of both kinds. A fresh point may be any of the
     * twist: if one is outside G2, which costs nothing to find out, this gives false instead. */
    bool (*pairing)(zk_any_gt *out, const zk_any_pair *pairs, size_t count, const zk_any_fresh_pair *fresh,
                    size_t fresh_count);
} zk_curve;

const zk_curve *zk_curve_of(zk_curve_id id);

static inline const zk_modulus *zk_scalar_field_of(zk_curve_id id)
{
    return zk_field_of(zk_curve_of(id)->fr);
}

/* Whether the curve's pairing gives true, and a product of 1. */
bool zk_pairing_is_one(const zk_curve *curve, const zk_any_pair *pairs, size_t count,
                       const zk_any_fresh_pair *fresh, size_t fresh_count);

/* Of an element of Fq, and of packed points. */
static inline size_t zk_fq_bytes(const zk_curve *curve)
{
    return curve->fq->words * sizeof(uint64_t);
}

static inline size_t zk_g1_bytes(const zk_curve *curve)
{
    return 2 * zk_fq_bytes(curve);
}

static inline size_t zk_g2_bytes(const zk_curve *curve)
{
    return 4 * zk_fq_bytes(curve);
}

/* How many elements of Fq, of `count` that lie end to end, come before the first that is q or more. */
size_t zk_count_reduced(const zk_curve *curve, const void *elements, size_t count);

bool zk_g1_is_infinity(const zk_any_g1 *point);
bool zk_g2_is_infinity(const zk_any_g2 *point);

/* Number `index` of an array of packed points. */
zk_any_g1 zk_g1_at(const zk_curve *curve, const void *points, uint64_t index);

/* From Jacobian coordinates, with one inversion. */
zk_any_g1 zk_g1_to_affine(const zk_curve *curve, const zk_any_point *point);
zk_any_g2 zk_g2_to_affine(const zk_curve *curve, const zk_any_point *point);

zk_any_g1 zk_g1_neg(const zk_curve *curve, zk_any_g1 point);
