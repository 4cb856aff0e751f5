/* Poseidon over BN254's scalars, as zkWasm's transcript has it: width 9, x^5, 8 full and 63 partial rounds.
 * Elements are in Montgomery form. The first permutation derives the constants. */
#pragma once

#include "core/algebra/bn254.h"

#define ZK_POSEIDON_WIDTH 9

/* A duplex sponge. The first element of the state is the capacity, and inputs are added to the others. */
typedef struct {
    zk_scalar state[ZK_POSEIDON_WIDTH];
    unsigned absorbed; /* since the last permutation */
} zk_poseidon;

void zk_poseidon_init(zk_poseidon *sponge);
void zk_poseidon_absorb(zk_poseidon *sponge, zk_scalar element);

/* Pads with a 1 and permutes. More may be absorbed afterwards. */
zk_scalar zk_poseidon_squeeze(zk_poseidon *sponge);
