/* A zk_curve, for pairing_curve.c. Define ZK_C as for pairing.tmpl.h, ZK_C_NAME as its name, and ZK_C_ID as
 * its part of the names in catalog.h. No include guard, on purpose. */
#include <string.h>

#include "core/algebra/names.tmpl.h"
#include "core/algebra/pairing_curve.h"

#define PAIRS_AT_ONCE 64 /* of each kind, which share one final exponentiation */

_Static_assert(sizeof(G2(_prepared)) <= sizeof(zk_any_prepared), "zk_any_prepared must hold every curve's");

static const zk_curve CURVE(_curve);

static bool G1(_any_on_curve)(const void *point)
{
    return zk_count_reduced(&CURVE(_curve), point, 2) == 2 &&
           G1(_affine_on_curve)(*(const G1(_affine) *)point);
}

static bool G2(_any_on_curve)(const void *point)
{
    return zk_count_reduced(&CURVE(_curve), point, 4) == 4 &&
           G2(_affine_on_curve)(*(const G2(_affine) *)point);
}

static bool G1(_any_in_subgroup)(const void *point)
{
    return G1(_in_subgroup)(*(const G1(_affine) *)point);
}

static bool G2(_any_in_subgroup)(const void *point)
{
    return G2(_in_subgroup)(*(const G2(_affine) *)point);
}

/* A prover's products are secret. */
static void CURVE(_add_to_any)(zk_any_point *sum, zk_group_id group, void *jacobian, size_t bytes)
{
    zk_any_point addend = {0};
    memcpy(&addend, jacobian, bytes);
    zk_group_of(group)->add(sum, &addend);
    explicit_bzero(&addend, bytes);
    explicit_bzero(jacobian, bytes);
}

static void G1(_any_mul_many)(zk_any_point *sum, const void *points, const zk_scalar *factors, size_t count)
{
    G1_T product = G1(_mul_many)(points, factors, count);
    CURVE(_add_to_any)(sum, CURVE(_curve).g1, &product, sizeof product);
}

static void G2(_any_mul_many)(zk_any_point *sum, const void *points, const zk_scalar *factors, size_t count)
{
    G2_T product = G2(_mul_many)(points, factors, count);
    CURVE(_add_to_any)(sum, CURVE(_curve).g2, &product, sizeof product);
}

static void G1(_any_add_window)(zk_any_point *sum, const void *packed, const zk_scalar *integers,
                                uint64_t count, unsigned first, unsigned width)
{
    const G1(_affine) *points = packed;
    G1_T buckets[1 << (ZK_MAX_WINDOW_BITS - 1)];
    size_t bucket_count = (size_t)1 << (width - 1);
    memset(buckets, 0, bucket_count * sizeof *buckets);
    for (uint64_t i = 0; i < count; i++) {
        const int digit = booth_digit(integers + i, first, width);
        if (digit == 0) continue;
        G1_T *bucket = &buckets[(digit > 0 ? digit : -digit) - 1];
        *bucket = G1(_add_affine)(*bucket, digit > 0 ? points[i] : G1(_affine_neg)(points[i]));
    }

    G1_T running = G1(_infinity)(), total = running;
    while (bucket_count-- > 0) {
        running = G1(_add)(running, buckets[bucket_count]);
        total = G1(_add)(total, running);
    }
    CURVE(_add_to_any)(sum, CURVE(_curve).g1, &total, sizeof total);
}

static bool G2(_any_prepare)(zk_any_prepared *out, const zk_any_g2 *point)
{
    G2(_affine) affine;
    memcpy(&affine, point, sizeof affine);
    return G2(_prepare)((G2(_prepared) *)out, affine);
}

static bool CURVE(_any_pairing)(zk_any_gt *out, const zk_any_pair *pairs, size_t count,
                                const zk_any_fresh_pair *fresh, size_t fresh_count)
{
    FQ12_T product = FQ12(_one)(), factor;
    for (size_t first = 0; first < zk_max(count, fresh_count); first += PAIRS_AT_ONCE) {
        CURVE(_pair) own[PAIRS_AT_ONCE];
        CURVE(_fresh_pair) own_fresh[PAIRS_AT_ONCE];
        size_t taken = 0, fresh_taken = 0;
        for (; taken < PAIRS_AT_ONCE && first + taken < count; taken++) {
            memcpy(&own[taken].g1, &pairs[first + taken].g1, sizeof own->g1);
            own[taken].g2 = (const G2(_prepared) *)pairs[first + taken].g2;
        }
        for (; fresh_taken < PAIRS_AT_ONCE && first + fresh_taken < fresh_count; fresh_taken++) {
            memcpy(&own_fresh[fresh_taken].g1, &fresh[first + fresh_taken].g1, sizeof own_fresh->g1);
            memcpy(&own_fresh[fresh_taken].g2, fresh[first + fresh_taken].g2, sizeof own_fresh->g2);
        }
        if (!CURVE(_pairing_with_fresh)(&factor, own, taken, own_fresh, fresh_taken)) return false;
        product = first ? FQ12(_mul)(product, factor) : factor;
    }
    *out = (zk_any_gt){0};
    memcpy(out, &product, sizeof product);
    return true;
}

static const zk_curve CURVE(_curve) = {
    .id = ZK_CAT(ZK_CURVE_, ZK_C_ID),
    .name = ZK_C_NAME,
    .fq = &FQ(_modulus),
    .fr = ZK_CAT(ZK_CAT(ZK_FIELD_, ZK_C_ID), _FR),
    .g1 = ZK_CAT(ZK_CAT(ZK_GROUP_, ZK_C_ID), _G1),
    .g2 = ZK_CAT(ZK_CAT(ZK_GROUP_, ZK_C_ID), _G2),
    .g1_ops = {&G1(_b), G1(_any_on_curve), G1(_any_in_subgroup), G1(_any_mul_many)},
    .g2_ops = {&G2(_b), G2(_any_on_curve), G2(_any_in_subgroup), G2(_any_mul_many)},
    .add_window = G1(_any_add_window),
    .prepare = G2(_any_prepare),
    .pairing = CURVE(_any_pairing),
};

#undef PAIRS_AT_ONCE
#undef ZK_C_ID
#undef ZK_C_NAME
#include "core/algebra/names_end.tmpl.h"
