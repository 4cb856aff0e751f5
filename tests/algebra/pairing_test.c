/* G2 and the pairing. */
#include "core/algebra/bls377_pairing.h"
#include "tests/algebra/numbers.h"
#include "tests/algebra/pairing_known.h"
#include "tests/support/test.h"

static zk_bls377_g1_affine g1;
static zk_bls377_g2_affine g2;

static void read_coordinates(void *out, const char *const *hex, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        zk_bls377_fq coordinate = zk_test_fq_from_hex(hex[i]);
        memcpy((uint8_t *)out + i * sizeof coordinate, &coordinate, sizeof coordinate);
    }
}

static void start(void)
{
    read_coordinates(&g1, known_g1, ZK_COUNT_OF(known_g1));
    read_coordinates(&g2, known_g2, ZK_COUNT_OF(known_g2));
}

static zk_bls377_fq12 pairing(zk_bls377_g1_affine a, zk_bls377_g2_affine b)
{
    zk_bls377_g2_prepared prepared;
    zk_bls377_g2_prepare(&prepared, b);
    return zk_bls377_pairing(&(zk_bls377_pair){a, &prepared}, 1);
}

static zk_bls377_fq12 power(zk_bls377_fq12 a, const uint64_t integer[ZK_SCALAR_WORDS])
{
    zk_bls377_fq12 result = zk_bls377_fq12_one();
    for (unsigned bit = 64 * ZK_SCALAR_WORDS; bit-- > 0;) {
        result = zk_bls377_fq12_sqr(result);
        if (zk_words_bits(integer, ZK_SCALAR_WORDS, bit, 1)) result = zk_bls377_fq12_mul(result, a);
    }
    return result;
}

static bool is_one(zk_bls377_fq12 a)
{
    return zk_bls377_fq12_equal(a, zk_bls377_fq12_one());
}

START_TEST(matches_gnark_crypto)
{
    zk_bls377_fq12 expected;
    read_coordinates(&expected, known_pairing, ZK_COUNT_OF(known_pairing));
    ck_assert(zk_bls377_g1_affine_on_curve(g1) && zk_bls377_g2_affine_on_curve(g2));
    ck_assert(zk_bls377_fq12_equal(pairing(g1, g2), expected));
}
END_TEST

START_TEST(has_order_r)
{
    zk_bls377_fq12 value = pairing(zk_bls377_g1_generator, g2);
    ck_assert(!is_one(value));
    ck_assert(is_one(power(value, zk_bls377_fr_modulus.p)));
}
END_TEST

START_TEST(is_bilinear)
{
    zk_bls377_fq12 base = pairing(g1, g2);
    for (unsigned i = zk_test_small() ? 3 : 30; i > 0; i--) {
        zk_bls377_fr a = zk_test_fr(), b = zk_test_fr();
        zk_bls377_fr product = zk_bls377_fr_to_integer(zk_bls377_fr_mul(a, b));
        zk_bls377_fq12 found = pairing(zk_test_g1_times(g1, a), zk_test_g2_times(g2, b));
        ck_assert(zk_bls377_fq12_equal(found, power(base, product.word)));
    }
}
END_TEST

START_TEST(infinity_pairs_to_one)
{
    ck_assert(is_one(pairing((zk_bls377_g1_affine){0}, g2)));
    ck_assert(is_one(pairing(g1, (zk_bls377_g2_affine){0})));
    ck_assert(zk_bls377_pairing_is_one(NULL, 0));
}
END_TEST

enum { MAX_PAIRS = 10 };

/* _i pairs, the last of which cancels the others. The second and third hold infinity. */
START_TEST(multiplies_many_pairs)
{
    static zk_bls377_g2_prepared prepared[MAX_PAIRS];
    zk_bls377_pair pairs[MAX_PAIRS];
    zk_bls377_fr total = zk_bls377_fr_zero();
    for (int i = 0; i < _i; i++) {
        zk_bls377_fr a = i == 1 ? zk_bls377_fr_zero() : zk_test_uniform_fr();
        zk_bls377_fr b = i == 2 ? zk_bls377_fr_zero() : zk_test_uniform_fr();
        if (i == _i - 1) a = zk_bls377_fr_neg(total), b = zk_bls377_fr_one();
        total = zk_bls377_fr_add(total, zk_bls377_fr_mul(a, b));
        zk_bls377_g2_prepare(&prepared[i], zk_test_g2_times(g2, b));
        pairs[i] = (zk_bls377_pair){zk_test_g1_times(g1, a), &prepared[i]};
    }
    ck_assert(zk_bls377_pairing_is_one(pairs, _i));
    ck_assert(!zk_bls377_pairing_is_one(pairs, _i - 1));
    ck_assert(!zk_bls377_pairing_is_one(pairs + 1, _i - 1));
}
END_TEST

static zk_bls377_g2_affine times_r(zk_bls377_g2_affine point)
{
    return zk_bls377_g2_to_affine(zk_bls377_g2_mul(point, zk_bls377_fr_modulus.p, ZK_SCALAR_WORDS));
}

START_TEST(g2_subgroup_test_matches_multiplying_by_r)
{
    ck_assert(zk_bls377_g2_in_subgroup((zk_bls377_g2_affine){0}));
    for (unsigned i = zk_test_small() ? 2 : 20; i > 0; i--) {
        zk_bls377_g2_affine member = zk_test_g2_times(g2, zk_test_uniform_fr()),
                            stranger = zk_test_twist_point();
        zk_bls377_g2_affine torsion = times_r(stranger);
        zk_bls377_g2 mixed =
            zk_bls377_g2_add(zk_bls377_g2_from_affine(member), zk_bls377_g2_from_affine(torsion));
        ck_assert(zk_bls377_g2_affine_is_infinity(times_r(member)) && zk_bls377_g2_in_subgroup(member));
        ck_assert(!zk_bls377_g2_affine_is_infinity(torsion) && !zk_bls377_g2_in_subgroup(stranger));
        ck_assert(!zk_bls377_g2_in_subgroup(torsion));
        ck_assert(!zk_bls377_g2_in_subgroup(zk_bls377_g2_to_affine(mixed)));
    }
}
END_TEST

Suite *zk_test_suite(void)
{
    TCase *tcase = tcase_create("pairing");
    tcase_add_checked_fixture(tcase, start, NULL);
    tcase_add_test(tcase, matches_gnark_crypto);
    tcase_add_test(tcase, has_order_r);
    tcase_add_test(tcase, is_bilinear);
    tcase_add_test(tcase, infinity_pairs_to_one);
    tcase_add_loop_test(tcase, multiplies_many_pairs, 2, MAX_PAIRS + 1);
    tcase_add_test(tcase, g2_subgroup_test_matches_multiplying_by_r);
    Suite *suite = suite_create("pairing");
    suite_add_tcase(suite, tcase);
    return suite;
}
