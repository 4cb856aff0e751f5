/* Shares to test with, and the puzzle's polynomials worked out the slow way. */
#pragma once

#include "proofs/aleo/puzzle.h"
#include "tests/aleo/vectors.h"

/* Fails the test unless the text is hex of exactly this size. */
void zk_test_unhex(void *out, size_t size, const char *hex);

zk_aleo_share zk_test_vector_share(const zk_aleo_vector *vector);

/* Both results are in Montgomery form. The second is P(point) * E(point). */
zk_bls377_fr zk_test_coefficient(const uint8_t seed[ZK_SEED_BYTES], uint32_t index);
zk_bls377_fr zk_test_product_at(const zk_aleo_share *share, zk_bls377_fr point);

zk_bls377_fr zk_test_practice_beta(void);

/* A valid share for the practice setup, with a random challenge and nonce. Made from beta, with no MSM. */
zk_aleo_share zk_test_practice_share(uint32_t degree);

/* Rewrites the commitment and the proof to suit the rest of a practice share. */
void zk_test_practice_solve(zk_aleo_share *share);
