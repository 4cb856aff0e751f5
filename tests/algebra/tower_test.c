/* The extension fields against schoolbook arithmetic on polynomials over Fq. */
#include "tests/algebra/numbers.h"
#include "tests/support/test.h"

#define DEGREE 12

static unsigned rounds(void)
{
    return zk_test_small() ? 20 : 500;
}

/* As u = w^6, the whole tower is Fq[w] / (w^12 + 5). This is where the coefficient of w^i lies. */
static zk_bls377_fq *coefficient(zk_bls377_fq12 *a, unsigned i)
{
    zk_bls377_fq2 *powers[] = {&a->c0.c0, &a->c1.c0, &a->c0.c1, &a->c1.c1, &a->c0.c2, &a->c1.c2};
    return i < 6 ? &powers[i]->c0 : &powers[i - 6]->c1;
}

static zk_bls377_fq12 schoolbook(zk_bls377_fq12 a, zk_bls377_fq12 b)
{
    const zk_bls377_fq wrap = zk_bls377_fq_neg(zk_bls377_fq_from_u64(5));
    zk_bls377_fq12 product = {0};
    for (unsigned i = 0; i < DEGREE; i++)
        for (unsigned j = 0; j < DEGREE; j++) {
            zk_bls377_fq term = zk_bls377_fq_mul(*coefficient(&a, i), *coefficient(&b, j));
            zk_bls377_fq *sum = coefficient(&product, (i + j) % DEGREE);
            *sum = zk_bls377_fq_add(*sum, i + j < DEGREE ? term : zk_bls377_fq_mul(term, wrap));
        }
    return product;
}

static zk_bls377_fq12 draw(void)
{
    zk_bls377_fq12 a;
    for (unsigned i = 0; i < DEGREE; i++) *coefficient(&a, i) = zk_test_fq();
    return a;
}

static zk_bls377_fq12 embed(zk_bls377_fq2 a)
{
    return (zk_bls377_fq12){.c0.c0 = a};
}

static zk_bls377_fq12 power(zk_bls377_fq12 a, const uint64_t *exponent, unsigned words)
{
    zk_bls377_fq12 result = zk_bls377_fq12_one();
    for (unsigned bit = 64 * words; bit-- > 0;) {
        result = zk_bls377_fq12_mul(result, result);
        if (zk_words_bits(exponent, words, bit, 1)) result = zk_bls377_fq12_mul(result, a);
    }
    return result;
}

#define ASSERT_SAME(a, b) ck_assert(zk_bls377_fq12_equal(a, b))

START_TEST(fq2_matches)
{
    const zk_bls377_fq2 u = {zk_bls377_fq_zero(), zk_bls377_fq_one()};
    for (unsigned i = 0; i < 4 * rounds(); i++) {
        zk_bls377_fq2 a = zk_test_fq2(), b = zk_test_fq2();
        ASSERT_SAME(embed(zk_bls377_fq2_mul(a, b)), schoolbook(embed(a), embed(b)));
        ASSERT_SAME(embed(zk_bls377_fq2_sqr(a)), schoolbook(embed(a), embed(a)));
        ASSERT_SAME(embed(zk_bls377_fq2_mul_by_xi(a)), schoolbook(embed(a), embed(u)));
        zk_bls377_fq2 unit = zk_bls377_fq2_is_zero(a) ? a : zk_bls377_fq2_one();
        ASSERT_SAME(embed(unit), schoolbook(embed(a), embed(zk_bls377_fq2_invert(a))));
    }
}
END_TEST

START_TEST(fq12_matches)
{
    for (unsigned i = 0; i < rounds(); i++) {
        zk_bls377_fq12 a = draw(), b = draw();
        ASSERT_SAME(zk_bls377_fq12_mul(a, b), schoolbook(a, b));
        ASSERT_SAME(zk_bls377_fq12_sqr(a), schoolbook(a, a));
        ASSERT_SAME(zk_bls377_fq12_one(), schoolbook(a, zk_bls377_fq12_invert(a)));

        zk_bls377_fq12 line = {.c0.c0 = zk_bls377_fq2_one(), .c1.c0 = b.c1.c0, .c1.c1 = b.c1.c1};
        ASSERT_SAME(zk_bls377_fq12_mul_by_line(a, b.c1.c0, b.c1.c1), schoolbook(a, line));
    }
    zk_bls377_fq12 zero = {0};
    ASSERT_SAME(zk_bls377_fq12_invert(zero), zero);
    ck_assert(!zk_bls377_fq12_equal(zero, zk_bls377_fq12_one()));
}
END_TEST

START_TEST(frobenius_raises_to_q)
{
    zk_bls377_fq12 a = draw(), image = a;
    ASSERT_SAME(zk_bls377_fq12_frobenius(a), power(a, zk_bls377_fq_modulus.p, zk_bls377_fq_modulus.words));
    for (unsigned i = 0; i < DEGREE / 2; i++) image = zk_bls377_fq12_frobenius(image);
    ASSERT_SAME(image, zk_bls377_fq12_conjugate(a));
}
END_TEST

START_TEST(cyclotomic_shortcuts_match)
{
    const uint64_t seed = 0x8508c00000000001;
    for (unsigned i = 0; i < rounds() / 10; i++) {
        zk_bls377_fq12 a = draw();
        a = zk_bls377_fq12_mul(zk_bls377_fq12_conjugate(a), zk_bls377_fq12_invert(a));
        a = zk_bls377_fq12_mul(zk_bls377_fq12_frobenius(zk_bls377_fq12_frobenius(a)), a);
        if (i == 0) a = zk_bls377_fq12_one();
        ASSERT_SAME(zk_bls377_fq12_cyclotomic_sqr(a), schoolbook(a, a));
        ASSERT_SAME(zk_bls377_fq12_conjugate(a), zk_bls377_fq12_invert(a));
        ASSERT_SAME(zk_bls377_fq12_pow_seed(a), power(a, &seed, 1));
    }
}
END_TEST

Suite *zk_test_suite(void)
{
    TCase *tcase = tcase_create("tower");
    tcase_add_test(tcase, fq2_matches);
    tcase_add_test(tcase, fq12_matches);
    tcase_add_test(tcase, frobenius_raises_to_q);
    tcase_add_test(tcase, cyclotomic_shortcuts_match);
    Suite *suite = suite_create("tower");
    suite_add_tcase(suite, tcase);
    return suite;
}
