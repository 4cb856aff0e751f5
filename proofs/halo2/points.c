#include "proofs/halo2/points.h"

#include "core/algebra/bn254_pairing.h"
#include "core/ranges.h"

#define WINDOW_BITS 4

static const char not_reduced[] = "has a coordinate that is not below the modulus",
                  off_curve[] = "is not on the curve", at_infinity[] = "is zero, or the point at infinity";

static bool is_reduced(zk_bn254_fq a)
{
    return zk_is_reduced(&a, &zk_bn254_fq_modulus);
}

const char *zk_halo2_read_raw(zk_bn254_g1_affine *out, const uint8_t *bytes)
{
    memcpy(out, bytes, sizeof *out);
    if (!is_reduced(out->x) || !is_reduced(out->y)) return not_reduced;
    if (zk_bn254_g1_affine_is_infinity(*out)) return at_infinity;
    return zk_bn254_g1_affine_on_curve(*out) ? NULL : off_curve;
}

/* a^((q + 1) / 4), which is a square root of a if it has one. About 320 multiplies. */
static zk_bn254_fq candidate_root(zk_bn254_fq a)
{
    const uint64_t *q = zk_bn254_fq_modulus.p;
    const uint64_t exponent[] = {(q[0] >> 2 | q[1] << 62) + 1, q[1] >> 2 | q[2] << 62, q[2] >> 2 | q[3] << 62,
                                 q[3] >> 2};
    zk_bn254_fq powers[1 << WINDOW_BITS] = {zk_bn254_fq_one()}, root = powers[0];
    for (size_t i = 1; i < ZK_COUNT_OF(powers); i++) powers[i] = zk_bn254_fq_mul(powers[i - 1], a);
    for (unsigned bit = zk_bn254_fq_modulus.bits - 2; bit > 0;) {
        bit -= WINDOW_BITS;
        for (unsigned i = 0; i < WINDOW_BITS; i++) root = zk_bn254_fq_sqr(root);
        const size_t digit = exponent[bit / 64] >> bit % 64 & (ZK_COUNT_OF(powers) - 1);
        if (digit != 0) root = zk_bn254_fq_mul(root, powers[digit]);
    }
    return root;
}

/* zkWasm and PSE put the sign in the top bit and Axiom in the next, and a file does not say whose it is. The
 * other bit is only ever set for infinity, whose x is 0, so either may be taken for the sign. */
const char *zk_halo2_read_compressed(zk_bn254_g1_affine *out, const uint8_t *bytes)
{
    zk_bn254_fq x;
    memcpy(&x, bytes, sizeof x);
    const unsigned flags = (unsigned)(x.word[3] >> 62);
    x.word[3] &= UINT64_MAX >> 2;
    if (zk_bn254_fq_is_zero(x)) return at_infinity;
    if (flags == 3) return "has both of its flags set";
    if (!is_reduced(x)) return not_reduced;

    out->x = zk_bn254_fq_from_integer(x);
    const zk_bn254_fq y_squared = zk_bn254_g1_y_squared(out->x), y = candidate_root(y_squared);
    if (!zk_bn254_fq_equal(zk_bn254_fq_sqr(y), y_squared)) return off_curve;
    const bool is_odd = zk_bn254_fq_to_integer(y).word[0] & 1;
    out->y = is_odd == (flags != 0) ? y : zk_bn254_fq_neg(y);
    return NULL;
}

/* A square root of a, if it has one whose first half is not 0. With u^2 = -1, the square of that half is
 * (a0 + |a|) / 2 for one of the two roots |a| of the norm. */
static zk_bn254_fq2 candidate_root_fq2(zk_bn254_fq2 a)
{
    const zk_bn254_fq half = zk_bn254_fq_invert(zk_bn254_fq_from_u64(2));
    const zk_bn254_fq square =
        zk_bn254_fq_mul(zk_bn254_fq_add(a.c0, candidate_root(zk_bn254_fq2_norm(a))), half);
    zk_bn254_fq c0 = candidate_root(square);
    if (!zk_bn254_fq_equal(zk_bn254_fq_sqr(c0), square)) c0 = candidate_root(zk_bn254_fq_sub(a.c0, square));
    return (zk_bn254_fq2){c0, zk_bn254_fq_mul(zk_bn254_fq_mul(a.c1, half), zk_bn254_fq_invert(c0))};
}

const char *zk_halo2_read_compressed_g2(zk_bn254_g2_affine *out, const uint8_t *bytes)
{
    zk_bn254_fq2 x;
    memcpy(&x, bytes, sizeof x);
    const bool sign = x.c1.word[3] >> 63;
    x.c1.word[3] &= UINT64_MAX >> 1;
    if (zk_bn254_fq2_is_zero(x)) return at_infinity;
    if (!is_reduced(x.c0) || !is_reduced(x.c1)) return not_reduced;

    out->x = (zk_bn254_fq2){zk_bn254_fq_from_integer(x.c0), zk_bn254_fq_from_integer(x.c1)};
    const zk_bn254_fq2 y = candidate_root_fq2(zk_bn254_g2_y_squared(out->x));
    const bool is_odd = zk_bn254_fq_to_integer(y.c0).word[0] & 1;
    out->y = is_odd == sign ? y : zk_bn254_fq2_neg(y);
    if (!zk_bn254_g2_affine_on_curve(*out)) return off_curve;
    return zk_bn254_g2_in_subgroup(*out) ? NULL : "is not in G2";
}
