#include "core/hash/poseidon2.h"

#include <string.h>

#include "core/algebra/goldilocks.h"
#include "core/hash/poseidon2_constants.h"

static uint64_t seventh_power(uint64_t x)
{
    const uint64_t square = zk_gl_mul(x, x);
    return zk_gl_mul(zk_gl_mul(square, square), zk_gl_mul(square, x));
}

/* The matrix has the same 4 by 4 block everywhere, doubled on the diagonal. */
static void mix_externally(uint64_t *state)
{
    static const uint64_t block[4][4] = {{5, 7, 1, 3}, {4, 6, 1, 1}, {1, 3, 5, 7}, {1, 1, 4, 6}};
    unsigned __int128 own[ZK_POSEIDON2_WIDTH] = {0};
    for (unsigned i = 0; i < ZK_POSEIDON2_WIDTH; i++)
        for (unsigned j = 0; j < 4; j++) own[i] += (unsigned __int128)block[i % 4][j] * state[i / 4 * 4 + j];
    for (unsigned i = 0; i < ZK_POSEIDON2_WIDTH; i++)
        state[i] = zk_gl_reduce_wide(own[i] + own[i % 4] + own[4 + i % 4] + own[8 + i % 4]);
}

static void full_round(uint64_t *state, const uint64_t *constants)
{
    for (unsigned i = 0; i < ZK_POSEIDON2_WIDTH; i++)
        state[i] = seventh_power(zk_gl_add(state[i], constants[i]));
    mix_externally(state);
}

static void partial_round(uint64_t *state, uint64_t constant)
{
    state[0] = seventh_power(zk_gl_add(state[0], constant));
    unsigned __int128 sum = 0;
    for (unsigned i = 0; i < ZK_POSEIDON2_WIDTH; i++) sum += state[i];
    for (unsigned i = 0; i < ZK_POSEIDON2_WIDTH; i++)
        state[i] = zk_gl_reduce_wide(sum + ((unsigned __int128)state[i] << zk_poseidon2_diagonal_shifts[i]));
}

void zk_poseidon2_permute(uint64_t state[ZK_POSEIDON2_WIDTH])
{
    mix_externally(state);
    for (unsigned i = 0; i < ZK_POSEIDON2_OUTER_ROUNDS; i++)
        full_round(state, zk_poseidon2_full_constants[i]);
    for (unsigned i = 0; i < ZK_POSEIDON2_PARTIAL_ROUNDS; i++)
        partial_round(state, zk_poseidon2_partial_constants[i]);
    for (unsigned i = 0; i < ZK_POSEIDON2_OUTER_ROUNDS; i++)
        full_round(state, zk_poseidon2_full_constants[ZK_POSEIDON2_OUTER_ROUNDS + i]);
}

zk_gl_digest zk_poseidon2_hash(const uint64_t *words, size_t count)
{
    uint64_t state[ZK_POSEIDON2_WIDTH] = {0};
    for (size_t first = 0; first < count; first += ZK_POSEIDON2_RATE) {
        for (size_t i = 0; i < ZK_POSEIDON2_RATE; i++) state[i] = first + i < count ? words[first + i] : 0;
        zk_poseidon2_permute(state);
    }
    zk_gl_digest digest;
    memcpy(&digest, state, sizeof digest);
    return digest;
}

zk_gl_digest zk_poseidon2_join(zk_gl_digest left, zk_gl_digest right)
{
    uint64_t words[2 * ZK_POSEIDON2_DIGEST];
    memcpy(words, &left, sizeof left);
    memcpy(words + ZK_POSEIDON2_DIGEST, &right, sizeof right);
    return zk_poseidon2_hash(words, ZK_COUNT_OF(words));
}
