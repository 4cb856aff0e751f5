#include "tests/halo2/setup.h"

#include <stdlib.h>

#include "tests/support/test.h"

/* 7^((r - 1) / order). The exponent is found by long division, and applied a word at a time. */
static zk_scalar root_of_order(uint64_t order)
{
    const zk_scalar r_less_one = zk_ref_integer(zk_ref_negate(zk_ref_scalar(1)));
    zk_scalar root = zk_ref_scalar(1);
    unsigned __int128 rest = 0;
    for (unsigned i = ZK_SCALAR_WORDS; i-- > 0; rest %= order) {
        rest = rest << 64 | r_less_one.word[i];
        root = zk_ref_pow(zk_ref_pow(root, UINT64_C(1) << 32), UINT64_C(1) << 32);
        root = zk_ref_mul(root, zk_ref_pow(zk_ref_scalar(7), (uint64_t)(rest / order)));
    }
    return root;
}

zk_scalar zk_test_halo2_root(unsigned log_n)
{
    return root_of_order(UINT64_C(1) << log_n);
}

static void interpolate(zk_scalar *values, unsigned k)
{
    const uint64_t n = UINT64_C(1) << k;
    const zk_scalar scale = zk_ref_invert(zk_ref_scalar(n));
    zk_ref_transform(values, n, zk_ref_invert(zk_test_halo2_root(k)));
    for (uint64_t i = 0; i < n; i++) values[i] = zk_ref_mul(values[i], scale);
}

static zk_bn254_g1_affine point_of(zk_scalar logarithm)
{
    const zk_ref_point point = zk_ref_point_of(ZK_GROUP_BN254_G1, logarithm);
    zk_bn254_g1_affine packed;
    zk_ref_pack(ZK_GROUP_BN254_G1, &packed, &point, 1);
    return packed;
}

zk_test_setup *zk_test_setup_new(unsigned k)
{
    zk_ref_use(ZK_FIELD_BN254_FR);
    zk_test_setup *setup = malloc(sizeof *setup);
    ck_assert_ptr_nonnull(setup);
    *setup = (zk_test_setup){.k = k, .n = UINT64_C(1) << k, .secret = zk_ref_random()};
    zk_scalar logarithms[ZK_TEST_MOST_ROWS];
    for (uint64_t i = 0; i < setup->n; i++) {
        logarithms[i] = zk_ref_pow(setup->secret, i);
        setup->g[i] = point_of(logarithms[i]);
    }
    interpolate(logarithms, k);
    for (uint64_t i = 0; i < setup->n; i++) setup->g_lagrange[i] = point_of(logarithms[i]);
    return setup;
}

zk_test_column zk_test_column_new(const zk_test_setup *setup, unsigned log_extension, size_t index)
{
    static const uint64_t bounds[] = {0, 2, 1 << 8, 1 << 16, 1};
    const uint64_t n = setup->n, extended = n << log_extension, bound = bounds[index % ZK_COUNT_OF(bounds)];
    zk_scalar *memory = calloc(2 * n + extended, sizeof *memory);
    ck_assert_ptr_nonnull(memory);
    zk_test_column column = {memory, memory + n, .extension = memory + 2 * n};
    for (uint64_t i = 0; i < n; i++)
        column.values[i] = bound ? zk_ref_scalar(zk_test_random_below(bound)) : zk_ref_random();
    memcpy(column.coefficients, column.values, n * sizeof *memory);
    interpolate(column.coefficients, setup->k);

    const zk_scalar zeta = zk_ref_pow(root_of_order(3), 2);
    zk_scalar at_secret = zk_ref_scalar(0);
    for (uint64_t i = n; i-- > 0;) {
        at_secret = zk_ref_add(zk_ref_mul(at_secret, setup->secret), column.coefficients[i]);
        column.extension[i] = zk_ref_mul(column.coefficients[i], zk_ref_pow(zeta, i % 3));
    }
    zk_ref_transform(column.extension, extended, zk_test_halo2_root(setup->k + log_extension));
    column.commitment = point_of(at_secret);
    return column;
}

void zk_test_column_free(zk_test_column *column)
{
    free(column->values);
}

bool zk_test_column_has_part(const zk_test_column *column, uint64_t n, unsigned log_extension, uint64_t part,
                             const zk_scalar *values)
{
    for (uint64_t i = 0; i < n; i++)
        if (!zk_bn254_fr_equal(values[i], column->extension[(i << log_extension) + part])) return false;
    return true;
}
