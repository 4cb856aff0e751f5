/* G2, the endomorphisms and the pairing. */
#include "tests/algebra/numbers.h"
#include "tests/support/test.h"

static G1(_affine) g1;
static G2(_affine) g2;

static void read_coordinates(void *out, const char *const *hex, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        FQ_T coordinate = zk_test_fq_from_hex(hex[i]);
        memcpy((uint8_t *)out + i * sizeof coordinate, &coordinate, sizeof coordinate);
    }
}

static void start(void)
{
    read_coordinates(&g1, known_g1, ZK_COUNT_OF(known_g1));
    read_coordinates(&g2, known_g2, ZK_COUNT_OF(known_g2));
}

static FQ12_T pairing(G1(_affine) a, G2(_affine) b)
{
    G2(_prepared) prepared;
    G2(_prepare)(&prepared, b);
    return CURVE(_pairing)(&(CURVE(_pair)){a, &prepared}, 1);
}

static FQ12_T power(FQ12_T a, const uint64_t integer[ZK_SCALAR_WORDS])
{
    FQ12_T result = FQ12(_one)();
    for (unsigned bit = 64 * ZK_SCALAR_WORDS; bit-- > 0;) {
        result = FQ12(_sqr)(result);
        if (zk_words_bits(integer, ZK_SCALAR_WORDS, bit, 1)) result = FQ12(_mul)(result, a);
    }
    return result;
}

static bool is_one(FQ12_T a)
{
    return FQ12(_equal)(a, FQ12(_one)());
}

START_TEST(matches_gnark_crypto)
{
    FQ12_T expected;
    read_coordinates(&expected, known_pairing, ZK_COUNT_OF(known_pairing));
    ck_assert(G1(_affine_on_curve)(g1) && G2(_affine_on_curve)(g2));
    ck_assert(FQ12(_equal)(pairing(g1, g2), expected));
}
END_TEST

START_TEST(has_order_r)
{
    FQ12_T value = pairing(G1(_generator), g2);
    ck_assert(!is_one(value));
    ck_assert(is_one(power(value, FR(_modulus).p)));
}
END_TEST

START_TEST(is_bilinear)
{
    FQ12_T base = pairing(g1, g2);
    for (unsigned i = zk_test_small() ? 3 : 30; i > 0; i--) {
        FR_T a = zk_test_fr(), b = zk_test_fr();
        FR_T product = FR(_to_integer)(FR(_mul)(a, b));
        FQ12_T found = pairing(zk_test_g1_times(g1, a), zk_test_g2_times(g2, b));
        ck_assert(FQ12(_equal)(found, power(base, product.word)));
    }
}
END_TEST

START_TEST(infinity_pairs_to_one)
{
    ck_assert(is_one(pairing((G1(_affine)){0}, g2)));
    ck_assert(is_one(pairing(g1, (G2(_affine)){0})));
    ck_assert(CURVE(_pairing_is_one)(NULL, 0));
}
END_TEST

enum { MAX_PAIRS = 10 };

/* _i pairs, the last of which cancels the others. The second and third hold infinity. */
START_TEST(multiplies_many_pairs)
{
    static G2(_prepared) prepared[MAX_PAIRS];
    CURVE(_pair) pairs[MAX_PAIRS];
    FR_T total = FR(_zero)();
    for (int i = 0; i < _i; i++) {
        FR_T a = i == 1 ? FR(_zero)() : zk_test_uniform_fr();
        FR_T b = i == 2 ? FR(_zero)() : zk_test_uniform_fr();
        if (i == _i - 1) a = FR(_neg)(total), b = FR(_one)();
        total = FR(_add)(total, FR(_mul)(a, b));
        G2(_prepare)(&prepared[i], zk_test_g2_times(g2, b));
        pairs[i] = (CURVE(_pair)){zk_test_g1_times(g1, a), &prepared[i]};
    }
    ck_assert(CURVE(_pairing_is_one)(pairs, _i));
    ck_assert(!CURVE(_pairing_is_one)(pairs, _i - 1));
    ck_assert(!CURVE(_pairing_is_one)(pairs + 1, _i - 1));
}
END_TEST

/* More of each kind than one Miller loop takes. Every seventh holds infinity, on either side. */
START_TEST(fresh_pairs_match_prepared_ones)
{
    enum { FRESH = 77, PREPARED = 66 };
    static CURVE(_fresh_pair) fresh[FRESH];
    static CURVE(_pair) pairs[PREPARED];
    G2(_prepared) prepared;
    ck_assert(G2(_prepare)(&prepared, g2));
    for (size_t i = 0; i < PREPARED; i++) pairs[i] = (CURVE(_pair)){g1, &prepared};
    uint64_t total = PREPARED;
    for (uint64_t i = 0; i < FRESH; i++) {
        const uint64_t a = i % 14, b = (i + 7) % 14;
        fresh[i] =
            (CURVE(_fresh_pair)){G1(_to_affine)(G1(_mul)(g1, &a, 1)), G2(_to_affine)(G2(_mul)(g2, &b, 1))};
        total += a * b;
    }
    FQ12_T found;
    ck_assert(CURVE(_pairing_with_fresh)(&found, pairs, PREPARED, fresh, FRESH));
    ck_assert(FQ12(_equal)(found, power(pairing(g1, g2), (uint64_t[ZK_SCALAR_WORDS]){total})));
}
END_TEST

/* Alone, and at each place among members, where it may be paired with infinity. */
static void expect_outside_g2(G2(_affine) point)
{
    ck_assert(!G2(_in_subgroup)(point));
    CURVE(_fresh_pair) fresh[] = {{g1, g2}, {.g2 = g2}, {g1, g2}};
    FQ12_T unused;
    for (size_t i = 0; i < ZK_COUNT_OF(fresh); i++) {
        fresh[i].g2 = point;
        ck_assert(!CURVE(_pairing_with_fresh)(&unused, NULL, 0, fresh, ZK_COUNT_OF(fresh)));
        fresh[i].g2 = g2;
    }
}

/* This is off the twist, but stands for any point whose walk meets a vertical line. */
START_TEST(a_vertical_line_ends_the_loop)
{
    expect_outside_g2((G2(_affine)){g2.x, FQ2(_zero)()});
}
END_TEST

static G2(_affine) times_r(G2(_affine) point)
{
    return G2(_to_affine)(G2(_mul)(point, FR(_modulus).p, ZK_SCALAR_WORDS));
}

START_TEST(g2_subgroup_test_matches_multiplying_by_r)
{
    ck_assert(G2(_in_subgroup)((G2(_affine)){0}));
    for (unsigned i = zk_test_small() ? 2 : 20; i > 0; i--) {
        G2(_affine) member = zk_test_g2_times(g2, zk_test_uniform_fr()), stranger = zk_test_twist_point();
        G2(_affine) torsion = times_r(stranger);
        G2_T mixed = G2(_add)(G2(_from_affine)(member), G2(_from_affine)(torsion));
        ck_assert(G2(_affine_is_infinity)(times_r(member)) && G2(_in_subgroup)(member));
        ck_assert(!G2(_affine_is_infinity)(torsion) && !G2(_in_subgroup)(stranger));
        ck_assert(!G2(_in_subgroup)(torsion));
        expect_outside_g2(G2(_to_affine)(mixed));
    }
}
END_TEST

START_TEST(the_endomorphism_of_g1_multiplies_by_lambda)
{
    G1(_affine) point = zk_test_g1_times(g1, zk_test_uniform_fr());
    G1(_affine) expected = zk_test_g1_times(point, G1(_endomorphism).lambda);
    FQ_T beta;
    memcpy(&beta, G1(_endomorphism).beta, sizeof beta);
    ck_assert(!FQ(_equal)(beta, FQ(_one)()));
    point.x = FQ(_mul)(point.x, beta);
    ck_assert_mem_eq(&point, &expected, sizeof point);
}
END_TEST

#ifndef ZK_TEST_BLS377

START_TEST(the_endomorphism_of_g2_multiplies_by_lambda)
{
    G2(_affine) point = zk_test_g2_times(g2, zk_test_uniform_fr());
    G2(_affine) expected = zk_test_g2_times(point, G2(_endomorphism).lambda);
    FQ2_T beta;
    memcpy(&beta, G2(_endomorphism).beta, sizeof beta);
    ck_assert(!FQ2(_equal)(beta, FQ2(_one)()));
    point.x = FQ2(_mul)(point.x, beta);
    ck_assert_mem_eq(&point, &expected, sizeof point);
}
END_TEST

/* Verification keys are made with them. */
START_TEST(the_generators_are_the_usual_ones)
{
    ck_assert_mem_eq(&G1(_generator), &g1, sizeof g1);
    ck_assert_mem_eq(&G2(_generator), &g2, sizeof g2);
}
END_TEST

static const uint64_t small_orders[] = {ZK_TEST_TWIST_SMALL_ORDERS};

START_TEST(a_point_of_small_order_is_outside_g2)
{
    const uint64_t order = small_orders[_i];
    BIGNUM *cofactor = zk_test_bignum_from_hex(ZK_TEST_TWIST_COFACTOR_HEX);
    uint64_t rest[2 * FQ_WORDS];
    ck_assert_uint_eq(BN_mod_word(cofactor, order), 0);
    while (BN_mod_word(cofactor, order) == 0) BN_div_word(cofactor, order);
    ck_assert_int_eq(BN_bn2lebinpad(cofactor, (uint8_t *)rest, sizeof rest), sizeof rest);
    BN_free(cofactor);

    G2(_affine) small;
    do small = G2(_to_affine)(G2(_mul)(times_r(zk_test_twist_point()), rest, ZK_COUNT_OF(rest)));
    while (G2(_affine_is_infinity)(small));
    ck_assert(G2(_is_infinity)(G2(_mul)(small, &order, 1)));
    expect_outside_g2(small);
    expect_outside_g2(G2(_to_affine)(G2(_add_affine)(G2(_from_affine)(g2), small)));
}
END_TEST

/* Factors are also awkward as integers, or such a one times a power of q, so that some parts are 0 or 1. */
START_TEST(products_in_g2_match_doubling_and_adding)
{
    for (unsigned round = 0; round < (zk_test_small() ? 6 : 36); round++) {
        G2(_affine) points[5] = {0};
        FR_T factors[ZK_COUNT_OF(points)] = {0};
        const size_t count = round % (ZK_COUNT_OF(points) + 1);
        G2_T sum = G2(_infinity)();
        for (size_t i = 0; i < count; i++) {
            const uint64_t multiple = zk_test_random_below(4);
            points[i] = G2(_to_affine)(G2(_mul)(i % 2 ? g2 : G2(_affine_neg)(g2), &multiple, 1));
            factors[i] = zk_test_random_below(2) ? FR(_from_integer)(zk_test_fr()) : zk_test_uniform_fr();
            for (uint64_t k = zk_test_random_below(4); k > 0; k--)
                factors[i] = FR(_mul)(factors[i], G2(_frobenius_split).lambda);
            sum = G2(_add_affine)(sum, zk_test_g2_times(points[i], factors[i]));
        }
        G2(_affine)
        found = G2(_to_affine)(G2(_mul_many)(points, factors, count)), expected = G2(_to_affine)(sum);
        ck_assert_mem_eq(&found, &expected, sizeof found);
    }
}
END_TEST

#endif

Suite *zk_test_suite(void)
{
    TCase *tcase = tcase_create("pairing");
    tcase_add_checked_fixture(tcase, start, NULL);
    tcase_add_test(tcase, matches_gnark_crypto);
    tcase_add_test(tcase, has_order_r);
    tcase_add_test(tcase, is_bilinear);
    tcase_add_test(tcase, infinity_pairs_to_one);
    tcase_add_loop_test(tcase, multiplies_many_pairs, 2, MAX_PAIRS + 1);
    tcase_add_test(tcase, fresh_pairs_match_prepared_ones);
    tcase_add_test(tcase, a_vertical_line_ends_the_loop);
    tcase_add_test(tcase, g2_subgroup_test_matches_multiplying_by_r);
    tcase_add_test(tcase, the_endomorphism_of_g1_multiplies_by_lambda);
#ifndef ZK_TEST_BLS377
    tcase_add_test(tcase, the_endomorphism_of_g2_multiplies_by_lambda);
    tcase_add_test(tcase, the_generators_are_the_usual_ones);
    tcase_add_loop_test(tcase, a_point_of_small_order_is_outside_g2, 0, ZK_COUNT_OF(small_orders));
    tcase_add_test(tcase, products_in_g2_match_doubling_and_adding);
#endif
    Suite *suite = suite_create("pairing");
    suite_add_tcase(suite, tcase);
    return suite;
}
