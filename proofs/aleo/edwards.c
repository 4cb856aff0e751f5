#include "proofs/aleo/edwards.h"

#define COEFFICIENT_D 3021

/* A quarter of the number of points. */
static const zk_scalar subgroup_order = {
    {0xb95aee9ac33fd9ff, 0x5293a3afc43c8afe, 0x982d1347970dec00, 0x04aad957a68b2955}};

/* The point (x / z, y / z). */
typedef struct {
    zk_bls377_fr x, y, z;
} point;

/* Right for any two points, equal or not, because -1 is a square and d is not. */
static point add(point a, point b, zk_bls377_fr d)
{
    zk_bls377_fr xx = zk_bls377_fr_mul(a.x, b.x), yy = zk_bls377_fr_mul(a.y, b.y);
    zk_bls377_fr zz = zk_bls377_fr_mul(a.z, b.z), zz_squared = zk_bls377_fr_sqr(zz);
    zk_bls377_fr cross = zk_bls377_fr_add(zk_bls377_fr_mul(a.x, b.y), zk_bls377_fr_mul(a.y, b.x));
    zk_bls377_fr bend = zk_bls377_fr_mul(d, zk_bls377_fr_mul(xx, yy));
    zk_bls377_fr x_denominator = zk_bls377_fr_add(zz_squared, bend);
    zk_bls377_fr y_denominator = zk_bls377_fr_sub(zz_squared, bend);
    return (point){
        zk_bls377_fr_mul(zk_bls377_fr_mul(zz, cross), y_denominator),
        zk_bls377_fr_mul(zk_bls377_fr_mul(zz, zk_bls377_fr_add(yy, xx)), x_denominator),
        zk_bls377_fr_mul(x_denominator, y_denominator),
    };
}

zk_aleo_x_kind zk_aleo_edwards_classify(zk_bls377_fr x)
{
    zk_bls377_fr one = zk_bls377_fr_one(), d = zk_bls377_fr_from_u64(COEFFICIENT_D), xx = zk_bls377_fr_sqr(x);
    zk_bls377_fr denominator = zk_bls377_fr_sub(one, zk_bls377_fr_mul(d, xx));
    zk_bls377_fr yy = zk_bls377_fr_mul(zk_bls377_fr_add(one, xx), zk_bls377_fr_invert(denominator));
    point base = {.x = x, .z = one};
    if (!zk_bls377_fr_sqrt(&base.y, yy)) return ZK_ALEO_X_OFF_CURVE;

    point multiple = {.y = one, .z = one};
    for (unsigned bit = 64 * ZK_SCALAR_WORDS; bit-- > 0;) {
        multiple = add(multiple, multiple, d);
        if (zk_words_bits(subgroup_order.word, ZK_SCALAR_WORDS, bit, 1)) multiple = add(multiple, base, d);
    }
    /* x = 0 at the identity and at the point of order 2. The latter means that (x, -y) has prime order. */
    return zk_bls377_fr_is_zero(multiple.x) ? ZK_ALEO_X_IN_SUBGROUP : ZK_ALEO_X_OUTSIDE_SUBGROUP;
}
