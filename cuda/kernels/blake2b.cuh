/* BLAKE2b-512 (RFC 7693) of a 32-byte seed and a 4-byte counter. The message is one block, and all but
 * five of its words are zero: unrolled, those additions disappear, and so do the constants' tables. */
#pragma once

#include "core/hash/blake2b_constants.h"
#include "cuda/kernels/carry.cuh"

namespace zk
{

/* Half of the mixing function G. */
ZK_DEVICE void blake2b_mix(uint64_t &a, uint64_t &b, uint64_t &c, uint64_t &d, uint64_t message,
                           int d_rotation, int b_rotation)
{
    auto rotate = [](uint64_t word, int bits) { return word >> bits | word << (64 - bits); };
    a += b + message;
    d = rotate(d ^ a, d_rotation);
    c += d;
    b = rotate(b ^ c, b_rotation);
}

ZK_DEVICE void blake2b_counter(uint64_t *digest, const uint64_t *seed, uint32_t counter)
{
    const uint64_t message[16] = {seed[0], seed[1], seed[2], seed[3], counter}, message_bytes = 36;
    uint64_t state[16];
#pragma unroll
    for (int i = 0; i < 16; i++) state[i] = zk_blake2b_iv[i % 8];
    state[0] ^= ZK_BLAKE2B_512_PARAMETERS;
    state[12] ^= message_bytes;
    state[14] = ~state[14]; /* the last block */

#pragma unroll
    for (int round = 0; round < 12; round++) {
#pragma unroll
        for (int i = 0; i < 8; i++) { /* four columns, then four diagonals */
            int column = i % 4, slant = i / 4;
            uint64_t &a = state[column], &b = state[4 + (column + slant) % 4];
            uint64_t &c = state[8 + (column + 2 * slant) % 4], &d = state[12 + (column + 3 * slant) % 4];
            blake2b_mix(a, b, c, d, message[zk_blake2b_sigma[round % 10][2 * i]], 32, 24);
            blake2b_mix(a, b, c, d, message[zk_blake2b_sigma[round % 10][2 * i + 1]], 16, 63);
        }
    }
    state[0] ^= ZK_BLAKE2B_512_PARAMETERS;
#pragma unroll
    for (int i = 0; i < 8; i++) digest[i] = state[i] ^ state[i + 8] ^ zk_blake2b_iv[i];
}

} // namespace zk
