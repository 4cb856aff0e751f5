/* Inputs for the algebra's tests, and a way to and from OpenSSL's integers. */
#pragma once

#include <openssl/bn.h>

#include "core/algebra/bls377_tower.h"

/* Written out as they are published, and not taken from the generated constants. */
#define ZK_TEST_Q_HEX \
    "1ae3a4617c510eac63b05c06ca1493b1a22d9f300f5138f1ef3622fba094800170b5d44300000008508c00000000001"
#define ZK_TEST_R_HEX "12ab655e9a2ca55660b44d1e5c37b00159aa76fed00000010a11800000000001"

/* The caller frees what these two give. */
BIGNUM *zk_test_bignum_from_hex(const char *hex);
BIGNUM *zk_test_bignum_from_words(const uint64_t *words, unsigned count);

/* Words that are often 0, all ones or a single bit, to exercise carries. */
void zk_test_awkward_words(uint64_t *out, unsigned count);

/* Elements below p: uniform, or else awkward in their words or close to 0, p / 2 or p. */
void zk_test_element(uint64_t *out, const zk_modulus *m);
zk_bls377_fq zk_test_fq(void);
zk_bls377_fr zk_test_fr(void);
zk_bls377_fq2 zk_test_fq2(void);

/* Uniform, and so not zero. */
zk_bls377_fr zk_test_uniform_fr(void);

zk_bls377_fq zk_test_fq_from_hex(const char *hex);

/* Uniform on the whole curve or twist, and so outside the subgroup. */
zk_bls377_g1_affine zk_test_curve_point(void);
zk_bls377_g2_affine zk_test_twist_point(void);

/* By plain doubling and adding. The factor is in Montgomery form. */
zk_bls377_g1_affine zk_test_g1_times(zk_bls377_g1_affine point, zk_bls377_fr factor);
zk_bls377_g2_affine zk_test_g2_times(zk_bls377_g2_affine point, zk_bls377_fr factor);
