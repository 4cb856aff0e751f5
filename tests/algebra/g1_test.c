/* The curve and G1 against OpenSSL's EC_GROUP. */
#include <openssl/ec.h>

#include "core/algebra/bls377_pairing.h"
#include "tests/algebra/numbers.h"
#include "tests/support/test.h"

#define FQ_WORDS 6

static EC_GROUP *curve;

static void start(void)
{
    BIGNUM *q = zk_test_bignum_from_hex(ZK_TEST_Q_HEX), *zero = BN_new();
    curve = EC_GROUP_new_curve_GFp(q, zero, BN_value_one(), NULL);
    ck_assert_ptr_nonnull(curve);
    BN_free(zero);
    BN_free(q);
}

static void stop(void)
{
    EC_GROUP_free(curve);
}

/* Fails the test if the point is off the curve. */
static EC_POINT *to_reference(zk_bls377_g1_affine point)
{
    EC_POINT *out = EC_POINT_new(curve);
    BIGNUM *x = zk_test_bignum_from_words(zk_bls377_fq_to_integer(point.x).word, FQ_WORDS);
    BIGNUM *y = zk_test_bignum_from_words(zk_bls377_fq_to_integer(point.y).word, FQ_WORDS);
    if (BN_is_zero(x) && BN_is_zero(y))
        ck_assert(EC_POINT_set_to_infinity(curve, out));
    else
        ck_assert(EC_POINT_set_affine_coordinates(curve, out, x, y, NULL));
    BN_free(x);
    BN_free(y);
    return out;
}

static EC_POINT *reference_product(zk_bls377_g1_affine point, const uint64_t *integer, unsigned words)
{
    EC_POINT *base = to_reference(point), *product = EC_POINT_new(curve);
    BIGNUM *factor = zk_test_bignum_from_words(integer, words);
    ck_assert(EC_POINT_mul(curve, product, NULL, base, factor, NULL));
    BN_free(factor);
    EC_POINT_free(base);
    return product;
}

/* Frees both terms. */
static EC_POINT *reference_sum(EC_POINT *a, EC_POINT *b)
{
    ck_assert(EC_POINT_add(curve, a, a, b, NULL));
    EC_POINT_free(b);
    return a;
}

/* Frees the expected point. */
static void expect_point(zk_bls377_g1 found, EC_POINT *expected)
{
    EC_POINT *converted = to_reference(zk_bls377_g1_to_affine(found));
    ck_assert_int_eq(EC_POINT_cmp(curve, converted, expected, NULL), 0);
    EC_POINT_free(converted);
    EC_POINT_free(expected);
}

static zk_bls377_g1 with_random_z(zk_bls377_g1_affine point)
{
    zk_bls377_fq z = zk_test_curve_point().x, zz = zk_bls377_fq_sqr(z);
    if (zk_bls377_g1_affine_is_infinity(point)) return (zk_bls377_g1){z, zz, zk_bls377_fq_zero()};
    return (zk_bls377_g1){zk_bls377_fq_mul(point.x, zz), zk_bls377_fq_mul(point.y, zk_bls377_fq_mul(zz, z)),
                          z};
}

static zk_bls377_g1_affine subgroup_point(void)
{
    return zk_test_g1_times(zk_bls377_g1_generator, zk_test_uniform_fr());
}

enum { SAMPLES = 11 };

/* Infinity, opposite points, and points of small, prime and mixed order. */
static void draw_samples(zk_bls377_g1_affine out[SAMPLES])
{
    zk_bls377_fq zero = zk_bls377_fq_zero(), one = zk_bls377_fq_one();
    out[0] = (zk_bls377_g1_affine){zero, zero};
    out[1] = zk_bls377_g1_generator;
    out[2] = subgroup_point();
    out[3] = zk_bls377_g1_affine_neg(out[2]);
    out[4] = (zk_bls377_g1_affine){zk_bls377_fq_neg(one), zero};                        /* order 2 */
    out[5] = (zk_bls377_g1_affine){zero, one};                                          /* order 3 */
    out[6] = (zk_bls377_g1_affine){zk_bls377_fq_from_u64(2), zk_bls377_fq_from_u64(3)}; /* order 6 */
    out[7] = zk_test_curve_point();
    out[8] = zk_bls377_g1_to_affine(zk_bls377_g1_mul(out[7], zk_bls377_fr_modulus.p, ZK_SCALAR_WORDS));
    out[9] = zk_bls377_g1_to_affine(zk_bls377_g1_add_affine(zk_bls377_g1_from_affine(out[2]), out[4]));
    out[10] = zk_bls377_g1_to_affine(zk_bls377_g1_add_affine(zk_bls377_g1_from_affine(out[2]), out[5]));
}

START_TEST(sums_match)
{
    zk_bls377_g1_affine points[SAMPLES];
    draw_samples(points);
    for (const zk_bls377_g1_affine *a = points; a < points + SAMPLES; a++) {
        ck_assert(zk_bls377_g1_affine_on_curve(*a));
        expect_point(zk_bls377_g1_twice(with_random_z(*a)),
                     reference_sum(to_reference(*a), to_reference(*a)));
        for (const zk_bls377_g1_affine *b = points; b < points + SAMPLES; b++) {
            expect_point(zk_bls377_g1_add(with_random_z(*a), with_random_z(*b)),
                         reference_sum(to_reference(*a), to_reference(*b)));
            expect_point(zk_bls377_g1_add_affine(with_random_z(*a), *b),
                         reference_sum(to_reference(*a), to_reference(*b)));
        }
    }
    points[1].y = zk_bls377_fq_twice(points[1].y);
    ck_assert(!zk_bls377_g1_affine_on_curve(points[1]));
}
END_TEST

START_TEST(products_match)
{
    zk_bls377_g1_affine points[SAMPLES];
    draw_samples(points);
    for (size_t i = 0; i < 5 * SAMPLES; i++) {
        zk_bls377_g1_affine point = points[i % SAMPLES];
        uint64_t integer[ZK_MAX_WORDS];
        unsigned words = (unsigned)zk_test_random_below(ZK_MAX_WORDS + 1);
        zk_test_awkward_words(integer, words);
        expect_point(zk_bls377_g1_mul(point, integer, words), reference_product(point, integer, words));
    }
}
END_TEST

START_TEST(subgroup_test_matches_multiplying_by_r)
{
    zk_bls377_g1_affine points[SAMPLES];
    draw_samples(points);
    unsigned members = 0;
    for (size_t i = 0; i < SAMPLES; i++) {
        EC_POINT *product = reference_product(points[i], zk_bls377_fr_modulus.p, ZK_SCALAR_WORDS);
        ck_assert_int_eq(zk_bls377_g1_in_subgroup(points[i]), EC_POINT_is_at_infinity(curve, product));
        members += EC_POINT_is_at_infinity(curve, product);
        EC_POINT_free(product);
    }
    ck_assert_uint_eq(members, 4);
}
END_TEST

/* Also scalars with awkward words as integers, and ones whose halves are 0 or 1. */
static zk_bls377_fr draw_factor(void)
{
    zk_bls377_fr factor = zk_test_fr();
    if (zk_test_random_below(2)) factor = zk_bls377_fr_from_integer(factor);
    if (zk_test_random_below(4) == 0) factor = zk_bls377_fr_mul(factor, zk_bls377_g1_endomorphism.lambda);
    return factor;
}

START_TEST(two_products_match)
{
    zk_bls377_g1_affine points[SAMPLES];
    draw_samples(points);
    for (unsigned i = 0; i < (zk_test_small() ? 32 : 320); i++) {
        zk_bls377_g1_affine a = points[i / 4 % 4], b = points[i % 4];
        zk_bls377_fr a_factor = draw_factor(), b_factor = zk_test_random_below(4) ? draw_factor() : a_factor;
        expect_point(
            zk_bls377_g1_mul_two(a, a_factor, b, b_factor),
            reference_sum(reference_product(a, zk_bls377_fr_to_integer(a_factor).word, ZK_SCALAR_WORDS),
                          reference_product(b, zk_bls377_fr_to_integer(b_factor).word, ZK_SCALAR_WORDS)));
    }
}
END_TEST

Suite *zk_test_suite(void)
{
    TCase *tcase = tcase_create("g1");
    tcase_add_checked_fixture(tcase, start, stop);
    tcase_add_test(tcase, sums_match);
    tcase_add_test(tcase, products_match);
    tcase_add_test(tcase, subgroup_test_matches_multiplying_by_r);
    tcase_add_test(tcase, two_products_match);
    Suite *suite = suite_create("g1");
    suite_add_tcase(suite, tcase);
    return suite;
}
