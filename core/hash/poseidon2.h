/* Poseidon2 over Goldilocks with Boojum's parameters, written plainly: for checks and for the few nodes at
 * the top of a tree. Inputs may be any words, and outputs are below p. */
#pragma once

#include "core/hash/poseidon2_parameters.h"
#include "core/sys/compiler.h"

typedef struct {
    uint64_t word[ZK_POSEIDON2_DIGEST];
} zk_gl_digest;

void zk_poseidon2_permute(uint64_t state[ZK_POSEIDON2_WIDTH]);

/* The sponge: from a state of zeros, each chunk of the words overwrites the rate and is permuted. A short
 * last chunk is filled with zeros, and there is no other padding. Needs count >= 1. */
zk_gl_digest zk_poseidon2_hash(const uint64_t *words, size_t count);

/* A Merkle node: the hash of the two digests' words. */
zk_gl_digest zk_poseidon2_join(zk_gl_digest left, zk_gl_digest right);
