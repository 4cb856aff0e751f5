/* The extension fields against schoolbook arithmetic on polynomials over Fq. */
#include "tests/algebra/numbers.h"
#include "tests/support/test.h"

#define DEGREE 12

static unsigned rounds(void)
{
    return zk_test_small() ? 20 : 250;
}

/* The whole tower is Fq[u, w] / (u^2 + n, w^6 - k - u). This is where the coefficient of u^(i / 6) w^(i % 6)
 * lies. */
static FQ_T *coefficient(FQ12_T *a, unsigned i)
{
    FQ2_T *powers[] = {&a->c0.c0, &a->c1.c0, &a->c0.c1, &a->c1.c1, &a->c0.c2, &a->c1.c2};
    return i < 6 ? &powers[i]->c0 : &powers[i - 6]->c1;
}

static void add_term(FQ12_T *sum, FQ_T term, unsigned u_power, unsigned w_power)
{
    if (w_power >= 6) {
        add_term(sum, FQ(_mul)(term, FQ(_from_u64)(ZK_TEST_XI_MINUS_U)), u_power, w_power - 6);
        add_term(sum, term, u_power + 1, w_power - 6);
    } else if (u_power >= 2) {
        add_term(sum, FQ(_neg)(FQ(_mul)(term, FQ(_from_u64)(ZK_TEST_MINUS_U_SQUARED))), u_power - 2, w_power);
    } else {
        FQ_T *place = coefficient(sum, 6 * u_power + w_power);
        *place = FQ(_add)(*place, term);
    }
}

static FQ12_T schoolbook(FQ12_T a, FQ12_T b)
{
    FQ12_T product = {0};
    for (unsigned i = 0; i < DEGREE; i++)
        for (unsigned j = 0; j < DEGREE; j++)
            add_term(&product, FQ(_mul)(*coefficient(&a, i), *coefficient(&b, j)), i / 6 + j / 6,
                     i % 6 + j % 6);
    return product;
}

static FQ12_T draw(void)
{
    FQ12_T a;
    for (unsigned i = 0; i < DEGREE; i++) *coefficient(&a, i) = zk_test_fq();
    return a;
}

static FQ12_T embed(FQ2_T a)
{
    return (FQ12_T){.c0.c0 = a};
}

static FQ12_T power(FQ12_T a, const uint64_t *exponent, unsigned words)
{
    FQ12_T result = FQ12(_one)();
    for (unsigned bit = 64 * words; bit-- > 0;) {
        result = FQ12(_mul)(result, result);
        if (zk_words_bits(exponent, words, bit, 1)) result = FQ12(_mul)(result, a);
    }
    return result;
}

#define ASSERT_SAME(a, b) ck_assert(FQ12(_equal)(a, b))

START_TEST(fq2_matches)
{
    const FQ2_T xi = {FQ(_from_u64)(ZK_TEST_XI_MINUS_U), FQ(_one)()};
    for (unsigned i = 0; i < 4 * rounds(); i++) {
        FQ2_T a = zk_test_fq2(), b = zk_test_fq2();
        ASSERT_SAME(embed(FQ2(_mul)(a, b)), schoolbook(embed(a), embed(b)));
        ASSERT_SAME(embed(FQ2(_sqr)(a)), schoolbook(embed(a), embed(a)));
        ASSERT_SAME(embed(FQ2(_mul_by_xi)(a)), schoolbook(embed(a), embed(xi)));
        FQ2_T unit = FQ2(_is_zero)(a) ? a : FQ2(_one)();
        ASSERT_SAME(embed(unit), schoolbook(embed(a), embed(FQ2(_invert)(a))));
    }
}
END_TEST

START_TEST(fq12_matches)
{
    for (unsigned i = 0; i < rounds(); i++) {
        FQ12_T a = draw(), b = draw();
        ASSERT_SAME(FQ12(_mul)(a, b), schoolbook(a, b));
        ASSERT_SAME(FQ12(_sqr)(a), schoolbook(a, a));
        ASSERT_SAME(FQ12(_one)(), schoolbook(a, FQ12(_invert)(a)));

#ifdef ZK_TEST_TWIST_IS_M_TYPE
        FQ12_T line = {.c0.c0 = FQ2(_mul_by_xi)(FQ2(_one)()), .c1.c2 = b.c1.c0, .c1.c1 = b.c1.c1};
#else
        FQ12_T line = {.c0.c0 = FQ2(_one)(), .c1.c0 = b.c1.c0, .c1.c1 = b.c1.c1};
#endif
        ASSERT_SAME(FQ12(_mul_by_line)(a, b.c1.c0, b.c1.c1), schoolbook(a, line));
    }
    FQ12_T zero = {0};
    ASSERT_SAME(FQ12(_invert)(zero), zero);
    ck_assert(!FQ12(_equal)(zero, FQ12(_one)()));
}
END_TEST

START_TEST(frobenius_raises_to_q)
{
    FQ12_T a = draw(), image = a;
    ASSERT_SAME(FQ12(_frobenius)(a), power(a, FQ(_modulus).p, FQ(_modulus).words));
    for (unsigned i = 0; i < DEGREE / 2; i++) image = FQ12(_frobenius)(image);
    ASSERT_SAME(image, FQ12(_conjugate)(a));
}
END_TEST

START_TEST(cyclotomic_shortcuts_match)
{
    const uint64_t seed = ZK_TEST_SEED;
    for (unsigned i = 0; i < rounds() / 10; i++) {
        FQ12_T a = draw();
        a = FQ12(_mul)(FQ12(_conjugate)(a), FQ12(_invert)(a));
        a = FQ12(_mul)(FQ12(_frobenius)(FQ12(_frobenius)(a)), a);
        if (i == 0) a = FQ12(_one)();
        ASSERT_SAME(FQ12(_cyclotomic_sqr)(a), schoolbook(a, a));
        ASSERT_SAME(FQ12(_conjugate)(a), FQ12(_invert)(a));
#ifdef ZK_TEST_SEED_IS_NEGATIVE
        ASSERT_SAME(FQ12(_pow_seed)(a), FQ12(_invert)(power(a, &seed, 1)));
#else
        ASSERT_SAME(FQ12(_pow_seed)(a), power(a, &seed, 1));
#endif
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
