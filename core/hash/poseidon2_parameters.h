/* The shape of Boojum's Poseidon2, for the host's code and the kernels. Sizes are in words. */
#pragma once

#define ZK_POSEIDON2_WIDTH 12
#define ZK_POSEIDON2_RATE 8
#define ZK_POSEIDON2_DIGEST 4       /* and the capacity */
#define ZK_POSEIDON2_OUTER_ROUNDS 4 /* full rounds at each end */
#define ZK_POSEIDON2_PARTIAL_ROUNDS 22
