/* A KZG setup with a known secret, and what the commit stage must give, all worked out on BIGNUM. For one
 * thread only. */
#pragma once

#include "core/algebra/bn254.h"
#include "tests/conformance/reference.h"

#define ZK_TEST_MOST_K 9
#define ZK_TEST_MOST_ROWS (1 << ZK_TEST_MOST_K)

typedef struct {
    unsigned k;
    uint64_t n;
    zk_scalar secret;
    zk_bn254_g1_affine g[ZK_TEST_MOST_ROWS], g_lagrange[ZK_TEST_MOST_ROWS];
} zk_test_setup;

/* Needs zk_ref_start. The caller frees it. */
zk_test_setup *zk_test_setup_new(unsigned k);

/* The power of 7 that has order 2^log_n. */
zk_scalar zk_test_halo2_root(unsigned log_n);

/* One column, and its results as halo2 defines them. */
typedef struct {
    zk_scalar *values, *coefficients;
    zk_scalar *extension; /* whole, not in parts */
    zk_bn254_g1_affine commitment;
} zk_test_column;

/* By its index, the column is uniform, bits, bytes, 16-bit values or zeros. */
zk_test_column zk_test_column_new(const zk_test_setup *setup, unsigned log_extension, size_t index);
void zk_test_column_free(zk_test_column *column);

/* Safe from any thread. */
bool zk_test_column_has_part(const zk_test_column *column, uint64_t n, unsigned log_extension, uint64_t part,
                             const zk_scalar *values);
