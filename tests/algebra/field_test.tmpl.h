/* The tests of one prime field, for field_test.c. Define ZK_F as for field.tmpl.h and ZK_F_HEX as its prime.
 * No include guard, on purpose. */
#include "tests/algebra/numbers.h"
#include "tests/support/test.h"

#define F(name) ZK_CAT(ZK_F, name)

static void F(_start)(void)
{
    start_reference(ZK_F_HEX, F(_modulus).words);
}

/* Draws an element, and sets `value` to what it stands for. */
static ZK_F F(_draw)(BIGNUM *value)
{
    ZK_F element;
    zk_test_element(element.word, &F(_modulus));
    set_value(value, element.word);
    return element;
}

static void F(_expect)(ZK_F found, const char *operation)
{
    expect_element(found.word, operation);
}

static void F(_test_ring)(int iteration)
{
    (void)iteration;
    for (unsigned i = rounds(30000); i > 0; i--) {
        ZK_F x = F(_draw)(a), y = F(_draw)(b);
        BN_mod_add(expected, a, b, prime, context);
        F(_expect)(F(_add)(x, y), "add");
        BN_mod_sub(expected, a, b, prime, context);
        F(_expect)(F(_sub)(x, y), "sub");
        BN_mod_mul(expected, a, b, prime, context);
        F(_expect)(F(_mul)(x, y), "mul");
        BN_mod_sqr(expected, a, prime, context);
        F(_expect)(F(_sqr)(x), "sqr");
        BN_mod_lshift1(expected, a, prime, context);
        F(_expect)(F(_twice)(x), "twice");
        BN_mod_sub(expected, prime, a, prime, context);
        F(_expect)(F(_neg)(x), "neg");
        expect_truth(F(_is_upper_half)(x), BN_cmp(a, expected) > 0, "is_upper_half");
        expect_truth(F(_is_zero)(x), BN_is_zero(a), "is_zero");
        expect_truth(F(_equal)(x, y), BN_cmp(a, b) == 0, "equal");
    }
}

/* zk_mod_mul takes the fastest path that the processor has, so the portable one is tried by name. */
static void F(_test_unreduced_products)(int iteration)
{
    (void)iteration;
    const zk_modulus *m = &F(_modulus);
    const unsigned words = sizeof(ZK_F) / sizeof(uint64_t);
    for (unsigned i = rounds(10000); i > 0; i--) {
        ZK_F x = F(_draw)(a), y = F(_draw)(b), found;
        BN_mod_mul(expected, a, b, prime, context);
        zk_words_montgomery(found.word, x.word, y.word, m, words);
        zk_words_sub_mod(found.word, found.word, m->p, m->p, words);
        F(_expect)(found, "portable mul");
        if (m->bits + 2 > 64 * words) continue; /* sums of products need more than one spare bit */

        ZK_F lazy = F(_draw)(a), z = F(_draw)(b);
        BN_mod_mul(actual, a, b, prime, context);
        BN_mod_add(expected, expected, actual, prime, context);
        uint64_t most_multiples = UINT64_MAX / (m->p[words - 1] + 1) - 3; /* keeps x + lazy + p below R */
        for (uint64_t k = i % 2 ? most_multiples : zk_test_random_below(most_multiples); k > 0; k--)
            zk_words_add(lazy.word, lazy.word, m->p, words);
        zk_mod_mul_sum(found.word, x.word, y.word, lazy.word, z.word, m);
        F(_expect)(found, "mul_sum");
        zk_words_montgomery_sum(found.word, x.word, y.word, lazy.word, z.word, 1, m, words);
        zk_words_sub_mod(found.word, found.word, m->p, m->p, words);
        F(_expect)(found, "portable mul_sum");

        ZK_F left[4], right[4];
        BN_zero(expected);
        for (unsigned j = 0; j < 4; j++) {
            left[j] = F(_draw)(a), right[j] = F(_draw)(b);
            BN_mod_mul(actual, a, b, prime, context);
            BN_mod_add(expected, expected, actual, prime, context);
        }
        for (uint64_t k = 2; k < most_multiples; k++)
            zk_words_add(left[i % 4].word, left[i % 4].word, m->p, words);
        const uint64_t *lefts = (const uint64_t *)left, *rights = (const uint64_t *)right;
        const unsigned pair = 2 * words;
        zk_mod_dot_sum(found.word, lefts, rights, lefts + pair, rights + pair, m);
        F(_expect)(found, "dot_sum");
        zk_words_montgomery_sum(found.word, lefts, rights, lefts + pair, rights + pair, 2, m, words);
        zk_words_sub_mod(found.word, found.word, m->p, m->p, words);
        F(_expect)(found, "portable dot_sum");
    }
}

static void F(_expect_inverse)(ZK_F x)
{
    set_value(a, x.word);
    if (BN_is_zero(a))
        BN_zero(expected);
    else
        BN_mod_inverse(expected, a, prime, context);
    F(_expect)(F(_invert)(x), "invert");
}

static void F(_test_invert)(int iteration)
{
    (void)iteration;
    for (unsigned i = rounds(10000); i > 0; i--) F(_expect_inverse)(F(_draw)(a));
    /* Long runs of equal bits take the division steps to their extremes. */
    for (ZK_F power = {{1}}; zk_bit_length(power.word[F(_modulus).words - 1]) < F(_modulus).bits % 64;
         power = F(_twice)(power)) {
        F(_expect_inverse)(power);
        F(_expect_inverse)(F(_neg)(power));
        F(_expect_inverse)(F(_sub)(power, (ZK_F){{1}}));
    }
}

static void F(_test_sqrt)(int iteration)
{
    (void)iteration;
    for (unsigned i = rounds(1000); i > 0; i--) {
        ZK_F x = F(_draw)(expected), root = F(_one)();
        bool found = F(_sqrt)(&root, x);
        ck_assert_int_eq(found, BN_kronecker(expected, prime, context) >= 0);
        if (found) F(_expect)(F(_sqr)(root), "sqrt");
        if (!found) ck_assert(F(_equal)(root, F(_one)()));
    }
    /* Roots of unity of every order: only the first has no square root. */
    ZK_F unity, root;
    memcpy(&unity, F(_modulus).root_of_unity, sizeof unity);
    ck_assert(!F(_sqrt)(&root, unity));
    for (unsigned i = 0; i < F(_modulus).two_adicity; i++) {
        ck_assert(!F(_equal)(unity, F(_one)()));
        unity = F(_sqr)(unity);
        ck_assert(F(_sqrt)(&root, unity) && F(_equal)(F(_sqr)(root), unity));
    }
    ck_assert(F(_equal)(unity, F(_one)()));
}

static void F(_test_pow)(int iteration)
{
    (void)iteration;
    for (unsigned i = rounds(1000); i > 0; i--) {
        uint64_t exponent[2 * ZK_MAX_WORDS];
        unsigned words = (unsigned)zk_test_random_below(ZK_COUNT_OF(exponent) + 1);
        zk_test_awkward_words(exponent, words);
        set_integer(b, exponent, words);
        ZK_F x = F(_draw)(a);
        zk_mod_pow(x.word, x.word, exponent, words, &F(_modulus));
        BN_mod_exp(expected, a, b, prime, context);
        F(_expect)(x, "pow");
    }
}

static void F(_test_reduction)(int iteration)
{
    (void)iteration;
    const unsigned words = F(_modulus).words;
    for (unsigned i = rounds(20000); i > 0; i--) {
        uint64_t wide[2 * ZK_MAX_WORDS];
        zk_test_awkward_words(wide, 2 * words);
        if (i == 1) memset(wide, 0xff, sizeof wide);
        set_integer(a, wide, 2 * words);
        BN_nnmod(expected, a, prime, context);
        F(_expect)(F(_from_wide_bytes)((const uint8_t *)wide), "from_wide_bytes");

        ZK_F integer;
        memcpy(&integer, wide, sizeof integer);
        set_integer(a, wide, words);
        BN_nnmod(expected, a, prime, context);
        F(_expect)(F(_from_integer)(integer), "from_integer");
        set_integer(expected, wide, 1);
        F(_expect)(F(_from_u64)(wide[0]), "from_u64");
    }
}

static void F(_test_bytes)(int iteration)
{
    (void)iteration;
    uint8_t bytes[sizeof(ZK_F)], reference[sizeof(ZK_F)];
    for (unsigned i = rounds(2000); i > 0; i--) {
        ZK_F x = F(_draw)(a), decoded;
        F(_to_bytes)(bytes, x);
        BN_bn2lebinpad(a, reference, sizeof reference);
        ck_assert_mem_eq(bytes, reference, sizeof bytes);
        ck_assert(F(_from_bytes)(&decoded, bytes) && F(_equal)(decoded, x));

        BN_add(a, a, prime);
        BN_bn2lebinpad(a, bytes, sizeof bytes);
        ck_assert(!F(_from_bytes)(&decoded, bytes));
    }
}

static TCase *F(_case)(const char *name)
{
    static const TTest tests[] = {
        {"ring", F(_test_ring), __FILE__, __LINE__},
        {"unreduced_products", F(_test_unreduced_products), __FILE__, __LINE__},
        {"invert", F(_test_invert), __FILE__, __LINE__},
        {"sqrt", F(_test_sqrt), __FILE__, __LINE__},
        {"pow", F(_test_pow), __FILE__, __LINE__},
        {"reduction", F(_test_reduction), __FILE__, __LINE__},
        {"bytes", F(_test_bytes), __FILE__, __LINE__},
    };
    TCase *tcase = tcase_create(name);
    tcase_add_checked_fixture(tcase, F(_start), stop_reference);
    for (size_t i = 0; i < ZK_COUNT_OF(tests); i++) tcase_add_test(tcase, &tests[i]);
    return tcase;
}

#undef F
#undef ZK_F
#undef ZK_F_HEX
