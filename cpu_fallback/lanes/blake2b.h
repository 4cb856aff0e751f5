/* BLAKE2b-512 (RFC 7693) of a seed and a counter, for ZK_HASH_LANES counters at once. The message is one
 * block, and all but five of its words are zero: unrolled, those additions disappear. */
#pragma once

#include <string.h>

#include "core/hash/blake2b_constants.h"
#include "core/ops.h"

typedef uint64_t zk_hash_word __attribute__((vector_size(8 * ZK_HASH_LANES)));

typedef struct {
    uint64_t word[8];
} zk_wide_digest;

/* Half of the mixing function G. */
ZK_INLINE void zk_blake2b_mix(zk_hash_word *a, zk_hash_word *b, zk_hash_word *c, zk_hash_word *d,
                              const zk_hash_word *message, unsigned d_rotation, unsigned b_rotation)
{
    *a += *b + *message;
    *d ^= *a;
    *d = *d >> d_rotation | *d << (64 - d_rotation);
    *c += *d;
    *b ^= *c;
    *b = *b >> b_rotation | *b << (64 - b_rotation);
}

static void zk_blake2b_counters(zk_wide_digest *out, const uint8_t *seed, uint64_t first_counter)
{
    const zk_hash_word zero = {0};
    zk_hash_word message[16] = {0}, state[16];
    ZK_UNROLL
    for (size_t i = 0; i < ZK_SEED_BYTES / 8; i++) {
        uint64_t word;
        memcpy(&word, seed + 8 * i, sizeof word);
        message[i] = zero + word;
    }
    zk_hash_word counters;
    for (unsigned lane = 0; lane < ZK_HASH_LANES; lane++) counters[lane] = (uint32_t)(first_counter + lane);
    message[ZK_SEED_BYTES / 8] = counters;

    ZK_UNROLL
    for (unsigned i = 0; i < 16; i++) state[i] = zero + zk_blake2b_iv[i % 8];
    state[0] ^= ZK_BLAKE2B_512_PARAMETERS;
    state[12] ^= ZK_SEED_BYTES + sizeof(uint32_t); /* the message's length */
    state[14] = ~state[14];                        /* the last block */

    ZK_UNROLL
    for (unsigned round = 0; round < 12; round++) {
        const uint8_t *order = zk_blake2b_sigma[round % 10];
        ZK_UNROLL
        for (size_t i = 0; i < 8; i++) { /* four columns, then four diagonals */
            size_t column = i % 4, slant = i / 4;
            zk_hash_word *a = &state[column], *b = &state[4 + (column + slant) % 4];
            zk_hash_word *c = &state[8 + (column + 2 * slant) % 4],
                         *d = &state[12 + (column + 3 * slant) % 4];
            zk_blake2b_mix(a, b, c, d, &message[order[2 * i]], 32, 24);
            zk_blake2b_mix(a, b, c, d, &message[order[2 * i + 1]], 16, 63);
        }
    }

    state[0] ^= ZK_BLAKE2B_512_PARAMETERS;
    ZK_UNROLL
    for (unsigned i = 0; i < 8; i++) {
        zk_hash_word word = state[i] ^ state[i + 8] ^ zk_blake2b_iv[i];
        ZK_UNROLL
        for (unsigned lane = 0; lane < ZK_HASH_LANES; lane++) out[lane].word[i] = word[lane];
    }
}
