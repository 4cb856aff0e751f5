/* The steps and their names are those of FIPS 202, section 3.2. Their constants are computed as it defines
 * them: transcripts are short. */
#include "core/hash/keccak.h"

#include <string.h>

#define ROUNDS 24
#define BLOCK_BYTES 136

static uint64_t rotate_left(uint64_t word, unsigned bits)
{
    return word << bits % 64 | word >> -bits % 64;
}

static void theta(uint64_t *lanes)
{
    uint64_t parity[5] = {0};
    for (unsigned i = 0; i < 25; i++) parity[i % 5] ^= lanes[i];
    for (unsigned i = 0; i < 25; i++) lanes[i] ^= parity[(i + 4) % 5] ^ rotate_left(parity[(i + 1) % 5], 1);
}

/* Both follow one cycle, through every lane but the first. */
static void rho_and_pi(uint64_t *lanes)
{
    uint64_t moving = lanes[1];
    for (unsigned step = 1, x = 1, y = 0; step < 25; step++) {
        const unsigned next_y = (2 * x + 3 * y) % 5;
        x = y;
        y = next_y;
        const uint64_t displaced = lanes[x + 5 * y];
        lanes[x + 5 * y] = rotate_left(moving, step * (step + 1) / 2);
        moving = displaced;
    }
}

static void chi(uint64_t *lanes)
{
    for (uint64_t *row = lanes; row < lanes + 25; row += 5) {
        uint64_t old[5];
        memcpy(old, row, sizeof old);
        for (unsigned x = 0; x < 5; x++) row[x] ^= ~old[(x + 1) % 5] & old[(x + 2) % 5];
    }
}

/* A round's constant is the next seven bits of a shift register, modulo x^8 + x^6 + x^5 + x^4 + 1. */
static void iota(uint64_t *lanes, unsigned *shift_register)
{
    for (unsigned j = 0; j < 7; j++) {
        lanes[0] ^= (uint64_t)(*shift_register & 1) << ((1U << j) - 1);
        *shift_register = *shift_register << 1 ^ (*shift_register >> 7) * 0x171;
    }
}

static void permute(uint64_t *lanes)
{
    for (unsigned round = 0, shift_register = 1; round < ROUNDS; round++) {
        theta(lanes);
        rho_and_pi(lanes);
        chi(lanes);
        iota(lanes, &shift_register);
    }
}

static void add_byte(zk_keccak256 *hash, size_t at, uint8_t byte)
{
    hash->lanes[at / 8] ^= (uint64_t)byte << 8 * (at % 8);
}

void zk_keccak256_update(zk_keccak256 *hash, const void *data, size_t size)
{
    for (const uint8_t *byte = data; size > 0; size--) {
        add_byte(hash, hash->used, *byte++);
        hash->used = (hash->used + 1) % BLOCK_BYTES;
        if (hash->used == 0) permute(hash->lanes);
    }
}

void zk_keccak256_digest(uint8_t out[ZK_KECCAK256_BYTES], const zk_keccak256 *hash)
{
    zk_keccak256 last = *hash;
    add_byte(&last, last.used, 0x01);
    add_byte(&last, BLOCK_BYTES - 1, 0x80);
    permute(last.lanes);
    memcpy(out, last.lanes, ZK_KECCAK256_BYTES);
}
