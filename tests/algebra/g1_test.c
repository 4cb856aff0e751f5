/* The curve and G1 against OpenSSL's EC_GROUP. */
#include <openssl/ec.h>

#include "tests/algebra/numbers.h"
#include "tests/support/test.h"

static EC_GROUP *curve;

static void start(void)
{
    BIGNUM *q = zk_test_bignum_from_hex(ZK_TEST_Q_HEX), *zero = BN_new(), *b = BN_new();
    ck_assert(BN_set_word(b, ZK_TEST_B));
    curve = EC_GROUP_new_curve_GFp(q, zero, b, NULL);
    ck_assert_ptr_nonnull(curve);
    BN_free(b);
    BN_free(zero);
    BN_free(q);
}

static void stop(void)
{
    EC_GROUP_free(curve);
}

/* Fails the test if the point is off the curve. */
static EC_POINT *to_reference(G1(_affine) point)
{
    EC_POINT *out = EC_POINT_new(curve);
    BIGNUM *x = zk_test_bignum_from_words(FQ(_to_integer)(point.x).word, FQ_WORDS);
    BIGNUM *y = zk_test_bignum_from_words(FQ(_to_integer)(point.y).word, FQ_WORDS);
    if (BN_is_zero(x) && BN_is_zero(y))
        ck_assert(EC_POINT_set_to_infinity(curve, out));
    else
        ck_assert(EC_POINT_set_affine_coordinates(curve, out, x, y, NULL));
    BN_free(x);
    BN_free(y);
    return out;
}

static EC_POINT *reference_product(G1(_affine) point, const uint64_t *integer, unsigned words)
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
static void expect_point(G1_T found, EC_POINT *expected)
{
    EC_POINT *converted = to_reference(G1(_to_affine)(found));
    ck_assert_int_eq(EC_POINT_cmp(curve, converted, expected, NULL), 0);
    EC_POINT_free(converted);
    EC_POINT_free(expected);
}

static G1_T with_random_z(G1(_affine) point)
{
    FQ_T z = zk_test_curve_point().x, zz = FQ(_sqr)(z);
    if (G1(_affine_is_infinity)(point)) return (G1_T){z, zz, FQ(_zero)()};
    return (G1_T){FQ(_mul)(point.x, zz), FQ(_mul)(point.y, FQ(_mul)(zz, z)), z};
}

static G1(_affine) subgroup_point(void)
{
    return zk_test_g1_times(G1(_generator), zk_test_uniform_fr());
}

#if defined(ZK_TEST_BN254)
enum { SAMPLES = 5, SAMPLES_OF_G1 = 5 };
#elif defined(ZK_TEST_BLS381)
enum { SAMPLES = 8, SAMPLES_OF_G1 = 4 };
#else
enum { SAMPLES = 11, SAMPLES_OF_G1 = 4 };
#endif

/* Infinity, opposite points, and points of prime order and, if the curve has any, of small and mixed order.
 */
static void draw_samples(G1(_affine) out[SAMPLES])
{
    out[0] = (G1(_affine)){0};
    out[1] = G1(_generator);
    out[2] = subgroup_point();
    out[3] = G1(_affine_neg)(out[2]);
#if defined(ZK_TEST_BN254)
    out[4] = zk_test_curve_point();
#elif defined(ZK_TEST_BLS381)
    out[4] = (G1(_affine)){FQ(_zero)(), FQ(_from_u64)(2)}; /* order 3 */
    out[5] = zk_test_curve_point();
    out[6] = G1(_to_affine)(G1(_mul)(out[5], FR(_modulus).p, ZK_SCALAR_WORDS));
    out[7] = G1(_to_affine)(G1(_add_affine)(G1(_from_affine)(out[2]), out[4]));
#else
    FQ_T zero = FQ(_zero)(), one = FQ(_one)();
    out[4] = (G1(_affine)){FQ(_neg)(one), zero};                /* order 2 */
    out[5] = (G1(_affine)){zero, one};                          /* order 3 */
    out[6] = (G1(_affine)){FQ(_from_u64)(2), FQ(_from_u64)(3)}; /* order 6 */
    out[7] = zk_test_curve_point();
    out[8] = G1(_to_affine)(G1(_mul)(out[7], FR(_modulus).p, ZK_SCALAR_WORDS));
    out[9] = G1(_to_affine)(G1(_add_affine)(G1(_from_affine)(out[2]), out[4]));
    out[10] = G1(_to_affine)(G1(_add_affine)(G1(_from_affine)(out[2]), out[5]));
#endif
}

START_TEST(sums_match)
{
    G1(_affine) points[SAMPLES];
    draw_samples(points);
    for (const G1(_affine) *a = points; a < points + SAMPLES; a++) {
        ck_assert(G1(_affine_on_curve)(*a));
        expect_point(G1(_twice)(with_random_z(*a)), reference_sum(to_reference(*a), to_reference(*a)));
        for (const G1(_affine) *b = points; b < points + SAMPLES; b++) {
            expect_point(G1(_add)(with_random_z(*a), with_random_z(*b)),
                         reference_sum(to_reference(*a), to_reference(*b)));
            expect_point(G1(_add_affine)(with_random_z(*a), *b),
                         reference_sum(to_reference(*a), to_reference(*b)));
        }
    }
    points[1].y = FQ(_twice)(points[1].y);
    ck_assert(!G1(_affine_on_curve)(points[1]));
}
END_TEST

START_TEST(products_match)
{
    G1(_affine) points[SAMPLES];
    draw_samples(points);
    for (size_t i = 0; i < 5 * SAMPLES; i++) {
        G1(_affine) point = points[i % SAMPLES];
        uint64_t integer[ZK_MAX_WORDS];
        unsigned words = (unsigned)zk_test_random_below(ZK_MAX_WORDS + 1);
        zk_test_awkward_words(integer, words);
        expect_point(G1(_mul)(point, integer, words), reference_product(point, integer, words));
    }
}
END_TEST

START_TEST(subgroup_test_matches_multiplying_by_r)
{
    G1(_affine) points[SAMPLES];
    draw_samples(points);
    unsigned members = 0;
    for (size_t i = 0; i < SAMPLES; i++) {
        EC_POINT *product = reference_product(points[i], FR(_modulus).p, ZK_SCALAR_WORDS);
        ck_assert_int_eq(G1(_in_subgroup)(points[i]), EC_POINT_is_at_infinity(curve, product));
        members += EC_POINT_is_at_infinity(curve, product);
        EC_POINT_free(product);
    }
    ck_assert_uint_eq(members, SAMPLES_OF_G1);
}
END_TEST

/* Also scalars with awkward words as integers, and ones whose halves are 0 or 1. */
static FR_T draw_factor(void)
{
    FR_T factor = zk_test_fr();
    if (zk_test_random_below(2)) factor = FR(_from_integer)(factor);
    if (zk_test_random_below(4) == 0) factor = FR(_mul)(factor, G1(_endomorphism).lambda);
    return factor;
}

START_TEST(two_products_match)
{
    G1(_affine) points[SAMPLES];
    draw_samples(points);
    for (unsigned i = 0; i < (zk_test_small() ? 32 : 320); i++) {
        G1(_affine) a = points[i / 4 % 4], b = points[i % 4];
        FR_T a_factor = draw_factor(), b_factor = zk_test_random_below(4) ? draw_factor() : a_factor;
        expect_point(G1(_mul_two)(a, a_factor, b, b_factor),
                     reference_sum(reference_product(a, FR(_to_integer)(a_factor).word, ZK_SCALAR_WORDS),
                                   reference_product(b, FR(_to_integer)(b_factor).word, ZK_SCALAR_WORDS)));
    }
}
END_TEST

/* Enough points for several sums, each with its own doublings. */
START_TEST(many_products_match)
{
    G1(_affine) samples[SAMPLES], points[19] = {0};
    FR_T factors[ZK_COUNT_OF(points)] = {0};
    draw_samples(samples);
    EC_POINT *expected = to_reference(samples[0]);
    for (size_t i = 0; i < ZK_COUNT_OF(points); i++) {
        expect_point(G1(_mul_many)(points, factors, i), EC_POINT_dup(expected, curve));
        points[i] = samples[zk_test_random_below(4)];
        factors[i] = i % 3 ? draw_factor() : FR(_from_u64)(i);
        reference_sum(expected,
                      reference_product(points[i], FR(_to_integer)(factors[i]).word, ZK_SCALAR_WORDS));
    }
    EC_POINT_free(expected);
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
    tcase_add_test(tcase, many_products_match);
    Suite *suite = suite_create("g1");
    suite_add_tcase(suite, tcase);
    return suite;
}
