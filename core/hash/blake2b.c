#include "core/hash/blake2b.h"

#include <string.h>

#include "core/hash/blake2b_constants.h"

#define ROUNDS 12

static uint64_t rotate_right(uint64_t word, unsigned bits)
{
    return word >> bits | word << (64 - bits);
}

/* Half of the function G. */
static void mix(uint64_t *v, const uint8_t at[4], uint64_t word, unsigned d_bits, unsigned b_bits)
{
    v[at[0]] += v[at[1]] + word;
    v[at[3]] = rotate_right(v[at[3]] ^ v[at[0]], d_bits);
    v[at[2]] += v[at[3]];
    v[at[1]] = rotate_right(v[at[1]] ^ v[at[2]], b_bits);
}

static void compress(zk_blake2b *hash, bool is_last)
{
    static const uint8_t columns_then_diagonals[8][4] = {
        {0, 4, 8, 12},  {1, 5, 9, 13},  {2, 6, 10, 14}, {3, 7, 11, 15},
        {0, 5, 10, 15}, {1, 6, 11, 12}, {2, 7, 8, 13},  {3, 4, 9, 14},
    };
    uint64_t message[16], v[16];
    memcpy(message, hash->block, sizeof message);
    memcpy(v, hash->chain, sizeof hash->chain);
    memcpy(v + 8, zk_blake2b_iv, sizeof zk_blake2b_iv);
    v[12] ^= hash->length;
    if (is_last) v[14] = ~v[14];
    for (size_t round = 0; round < ROUNDS; round++) {
        const uint8_t *order = zk_blake2b_sigma[round % ZK_COUNT_OF(zk_blake2b_sigma)];
        for (size_t i = 0; i < ZK_COUNT_OF(columns_then_diagonals); i++) {
            mix(v, columns_then_diagonals[i], message[order[2 * i]], 32, 24);
            mix(v, columns_then_diagonals[i], message[order[2 * i + 1]], 16, 63);
        }
    }
    for (size_t i = 0; i < ZK_COUNT_OF(hash->chain); i++) hash->chain[i] ^= v[i] ^ v[i + 8];
}

void zk_blake2b_init(zk_blake2b *hash, const char personal[ZK_BLAKE2B_PERSONAL_BYTES])
{
    *hash = (zk_blake2b){.chain = {ZK_BLAKE2B_512_PARAMETERS}};
    memcpy(&hash->chain[6], personal, ZK_BLAKE2B_PERSONAL_BYTES);
    for (size_t i = 0; i < ZK_COUNT_OF(hash->chain); i++) hash->chain[i] ^= zk_blake2b_iv[i];
}

void zk_blake2b_update(zk_blake2b *hash, const void *data, size_t size)
{
    for (const uint8_t *byte = data; size > 0; size--) {
        if (hash->used == sizeof hash->block) {
            compress(hash, false);
            hash->used = 0;
        }
        hash->block[hash->used++] = *byte++;
        hash->length++;
    }
}

void zk_blake2b_digest(uint8_t out[ZK_BLAKE2B_BYTES], const zk_blake2b *hash)
{
    zk_blake2b last = *hash;
    memset(last.block + last.used, 0, sizeof last.block - last.used);
    compress(&last, true);
    memcpy(out, last.chain, ZK_BLAKE2B_BYTES);
}
