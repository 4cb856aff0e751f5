/* The prime fields against OpenSSL's BIGNUM. */
#include "tests/algebra/numbers.h"
#include "tests/support/test.h"

static BN_CTX *context;
static BIGNUM *prime, *radix_inverse, *a, *b, *expected, *actual;
static unsigned field_words;

static void start_reference(const char *prime_hex, unsigned words)
{
    context = BN_CTX_new();
    BN_CTX_start(context);
    BIGNUM **numbers[] = {&prime, &radix_inverse, &a, &b, &expected, &actual};
    for (size_t i = 0; i < ZK_COUNT_OF(numbers); i++) *numbers[i] = BN_CTX_get(context);
    field_words = words;
    ck_assert(BN_hex2bn(&prime, prime_hex) && BN_set_bit(a, (int)(64 * words)));
    ck_assert_ptr_nonnull(BN_mod_inverse(radix_inverse, a, prime, context));
}

static void stop_reference(void)
{
    BN_CTX_end(context);
    BN_CTX_free(context);
}

static unsigned rounds(unsigned most)
{
    return zk_test_small() ? most / 10 : most;
}

static void set_integer(BIGNUM *out, const uint64_t *words, unsigned count)
{
    BN_lebin2bn((const uint8_t *)words, (int)(count * sizeof *words), out);
}

/* Takes an element out of Montgomery form without the code under test. */
static void set_value(BIGNUM *out, const uint64_t *element)
{
    set_integer(out, element, field_words);
    if (BN_cmp(out, prime) >= 0) ck_abort_msg("%s is not reduced", BN_bn2hex(out));
    BN_mod_mul(out, out, radix_inverse, prime, context);
}

static void expect_truth(bool found, bool wanted, const char *operation)
{
    if (found != wanted) ck_abort_msg("%s is wrong for %s and %s", operation, BN_bn2hex(a), BN_bn2hex(b));
}

static void expect_element(const uint64_t *element, const char *operation)
{
    set_value(actual, element);
    expect_truth(BN_cmp(actual, expected) == 0, true, operation);
}

#define ZK_F FQ_T
#define ZK_F_HEX ZK_TEST_Q_HEX
#include "tests/algebra/field_test.tmpl.h"
#define ZK_F FR_T
#define ZK_F_HEX ZK_TEST_R_HEX
#include "tests/algebra/field_test.tmpl.h"

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("field");
    suite_add_tcase(suite, FQ(_case)("fq"));
    suite_add_tcase(suite, FR(_case)("fr"));
    return suite;
}
