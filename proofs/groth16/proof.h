/* What a Groth16 verifier over BN254 is given. Coordinates are in Montgomery form. Public signals are arrays
 * of zk_scalar that hold plain integers, as a witness does. */
#pragma once

#include "core/algebra/bn254_tower.h"

#define ZK_GROTH16_MAX_SIGNALS ((uint64_t)1 << 20)

typedef struct {
    zk_bn254_g1_affine a;
    zk_bn254_g2_affine b;
    zk_bn254_g1_affine c;
} zk_groth16_proof;

typedef struct {
    zk_bn254_g1_affine alpha1;
    zk_bn254_g2_affine beta2, gamma2, delta2;
    uint64_t signal_count;
    zk_bn254_g1_affine *ic; /* signal_count + 1 points; whoever was given the key frees them with free() */
} zk_groth16_vkey;
