#include "core/hash/poseidon.h"

#include <pthread.h>

#define WIDTH ZK_POSEIDON_WIDTH
#define FULL_ROUNDS 8
#define PARTIAL_ROUNDS 63
#define ROUNDS (FULL_ROUNDS + PARTIAL_ROUNDS)
#define FIELD_BITS 254

static zk_scalar round_constants[ROUNDS][WIDTH], matrix[WIDTH][WIDTH];

/* The constants come from the Grain LFSR of the Poseidon paper, which is seeded with the parameters. */

#define GRAIN_BITS 80
#define GRAIN_WARM_UP 160

typedef unsigned __int128 grain; /* the newest bit is the lowest */

static bool grain_step(grain *bits)
{
    static const unsigned taps[] = {0, 13, 23, 38, 51, 62}; /* from the oldest bit */
    bool next = false;
    for (size_t i = 0; i < ZK_COUNT_OF(taps); i++) next ^= *bits >> (GRAIN_BITS - 1 - taps[i]) & 1;
    *bits = *bits << 1 | next;
    return next;
}

static grain grain_start(void)
{
    enum { PRIME_FIELD = 1, POWER_SBOX = 0 };
    static const struct {
        uint32_t value, bits;
    } seed[] = {{PRIME_FIELD, 2},  {POWER_SBOX, 4},      {FIELD_BITS, 12},    {WIDTH, 12},
                {FULL_ROUNDS, 10}, {PARTIAL_ROUNDS, 10}, {(1U << 30) - 1, 30}};
    grain bits = 0;
    for (size_t i = 0; i < ZK_COUNT_OF(seed); i++) bits = bits << seed[i].bits | seed[i].value;
    for (unsigned i = 0; i < GRAIN_WARM_UP; i++) grain_step(&bits);
    return bits;
}

/* Bits come in pairs, and the second counts only if the first is set. Without `reduces`, an integer that is
 * not below the modulus is drawn again. */
static zk_scalar grain_element(grain *bits, bool reduces)
{
    for (;;) {
        uint8_t integer[2 * sizeof(zk_scalar)] = {0};
        for (unsigned left = FIELD_BITS; left > 0;) {
            const bool counts = grain_step(bits), bit = grain_step(bits);
            left -= counts;
            integer[left / 8] |= (uint8_t)((counts & bit) << left % 8);
        }
        if (reduces) return zk_bn254_fr_from_wide_bytes(integer);
        zk_scalar element;
        if (zk_bn254_fr_from_bytes(&element, integer)) return element;
    }
}

/* The matrix is Cauchy's: 1 / (x_i + y_j). */
static void derive_constants(void)
{
    grain bits = grain_start();
    for (size_t round = 0; round < ROUNDS; round++)
        for (size_t i = 0; i < WIDTH; i++) round_constants[round][i] = grain_element(&bits, false);
    zk_scalar x[WIDTH];
    for (size_t i = 0; i < WIDTH; i++) x[i] = grain_element(&bits, true);
    for (size_t j = 0; j < WIDTH; j++) {
        const zk_scalar y = grain_element(&bits, true);
        for (size_t i = 0; i < WIDTH; i++) matrix[i][j] = zk_bn254_fr_invert(zk_bn254_fr_add(x[i], y));
    }
}

/* About 6,200 multiplies. */
static void permute(zk_scalar state[WIDTH])
{
    static pthread_once_t derived = PTHREAD_ONCE_INIT;
    pthread_once(&derived, derive_constants);
    for (size_t round = 0; round < ROUNDS; round++) {
        const bool is_full = round < FULL_ROUNDS / 2 || round >= ROUNDS - FULL_ROUNDS / 2;
        zk_scalar mixed[WIDTH] = {0};
        for (size_t j = 0; j < WIDTH; j++) {
            zk_scalar x = zk_bn254_fr_add(state[j], round_constants[round][j]);
            if (is_full || j == 0) x = zk_bn254_fr_mul(x, zk_bn254_fr_sqr(zk_bn254_fr_sqr(x)));
            for (size_t i = 0; i < WIDTH; i++)
                mixed[i] = zk_bn254_fr_add(mixed[i], zk_bn254_fr_mul(matrix[i][j], x));
        }
        memcpy(state, mixed, sizeof mixed);
    }
}

void zk_poseidon_init(zk_poseidon *sponge)
{
    const zk_scalar two_to_the_64 = {{0, 1}};
    *sponge = (zk_poseidon){.state[0] = zk_bn254_fr_from_integer(two_to_the_64)};
}

void zk_poseidon_absorb(zk_poseidon *sponge, zk_scalar element)
{
    zk_scalar *place = &sponge->state[++sponge->absorbed];
    *place = zk_bn254_fr_add(*place, element);
    if (sponge->absorbed < WIDTH - 1) return;
    permute(sponge->state);
    sponge->absorbed = 0;
}

zk_scalar zk_poseidon_squeeze(zk_poseidon *sponge)
{
    zk_poseidon_absorb(sponge, zk_bn254_fr_one());
    if (sponge->absorbed > 0) permute(sponge->state);
    sponge->absorbed = 0;
    return sponge->state[1];
}
