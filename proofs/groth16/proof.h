/* What a Groth16 verifier is given. Coordinates are in Montgomery form. Public signals are arrays
 * of zk_scalar that hold plain integers, as a witness does. */
#pragma once

#include <string.h>

#include "core/algebra/pairing_curve.h"

#define ZK_GROTH16_MAX_SIGNALS ((uint64_t)1 << 20)

/* Its curve is its key's. */
typedef struct {
    zk_any_g1 a;
    zk_any_g2 b;
    zk_any_g1 c;
} zk_groth16_proof;

typedef struct {
    const zk_curve *curve;
    zk_any_g1 alpha1;
    zk_any_g2 beta2, gamma2, delta2;
    uint64_t signal_count;
    void *ic; /* signal_count + 1 packed points of G1; whoever was given the key frees them with free() */
} zk_groth16_vkey;

/* If two of these three are equal or opposite, two terms of the verifier's equation can be made to cancel,
 * and the verifying key alone gives a proof of any signals. snarkjs leaves gamma equal to delta until the key
 * has had a contribution, and equal to beta if the powers of tau had none. False does not show a key to be
 * safe. */
static inline bool zk_groth16_is_forgeable(const zk_curve *curve, const zk_any_g2 *beta,
                                           const zk_any_g2 *gamma, const zk_any_g2 *delta)
{
    const size_t of_x = zk_g2_bytes(curve) / 2;
    return memcmp(gamma, delta, of_x) == 0 || memcmp(beta, gamma, of_x) == 0 ||
           memcmp(beta, delta, of_x) == 0;
}

/* The warning for such a key, to follow its name and a colon. */
#define ZK_GROTH16_FORGEABLE                                                                    \
    "anyone can forge this key's proofs: it is a practice key, or a phase of its setup had no " \
    "contribution. "                                                                            \
    "Use it only for tests; a real key needs `snarkjs powersoftau contribute` and `snarkjs zkey contribute`"
