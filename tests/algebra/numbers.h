/* Inputs for the algebra's tests, and a way to and from OpenSSL's integers. Each suite is compiled once for
 * each curve, and uses the short names of the algebra's own templates. */
#pragma once

#include <openssl/bn.h>

#if defined(ZK_TEST_BN254)
#include "tests/algebra/bn254_known.h"
#elif defined(ZK_TEST_BLS381)
#include "tests/algebra/bls381_known.h"
#else
#include "tests/algebra/bls377_known.h"
#endif

#include "core/algebra/names.tmpl.h"

#define FQ_WORDS (sizeof(FQ_T) / sizeof(uint64_t))

/* The caller frees what these two give. */
BIGNUM *zk_test_bignum_from_hex(const char *hex);
BIGNUM *zk_test_bignum_from_words(const uint64_t *words, unsigned count);

/* Words that are often 0, all ones or a single bit, to exercise carries. */
void zk_test_awkward_words(uint64_t *out, unsigned count);

/* Elements below p: uniform, or else awkward in their words or close to 0, p / 2 or p. */
void zk_test_element(uint64_t *out, const zk_modulus *m);
FQ_T zk_test_fq(void);
FR_T zk_test_fr(void);
FQ2_T zk_test_fq2(void);

/* Uniform, and so not zero. */
FR_T zk_test_uniform_fr(void);

FQ_T zk_test_fq_from_hex(const char *hex);

/* Uniform on the whole curve or twist, and so outside the subgroup unless that is all of it. */
G1(_affine) zk_test_curve_point(void);
G2(_affine) zk_test_twist_point(void);

/* By plain doubling and adding. The factor is in Montgomery form. */
G1(_affine) zk_test_g1_times(G1(_affine) point, FR_T factor);
G2(_affine) zk_test_g2_times(G2(_affine) point, FR_T factor);
