/* Poseidon2 (core/hash/poseidon2.c) on many states at once, for the including tier. The linear layers add and
 * shift `wide` values, and end by adding the next round's constants. */
#pragma once

#include "core/hash/poseidon2_constants.h"
#include "cpu_fallback/goldilocks/lanes.h"

#define WIDTH ZK_POSEIDON2_WIDTH

/* A multiply waits long for the one before it, so this many vectors of states advance together. */
#define WAYS 4

_Static_assert(ZK_GL_STATES % (WAYS * LANES) == 0, "the states fill the ways");
_Static_assert(ZK_POSEIDON2_PARTIAL_ROUNDS % 2 == 0, "partial rounds come in pairs");

/* Raises word i of each way to the power 7. */
ZK_INLINE void substitute(lanes state[WAYS][WIDTH], unsigned i)
{
    lanes second[WAYS], third[WAYS], fourth[WAYS];
    ZK_UNROLL
    for (unsigned way = 0; way < WAYS; way++) second[way] = multiply(state[way][i], state[way][i]);
    ZK_UNROLL
    for (unsigned way = 0; way < WAYS; way++) {
        third[way] = multiply(second[way], state[way][i]);
        fourth[way] = multiply(second[way], second[way]);
    }
    ZK_UNROLL
    for (unsigned way = 0; way < WAYS; way++) state[way][i] = multiply(third[way], fourth[way]);
}

/* Multiplies by the rows (5 7 1 3), (4 6 1 1), (1 3 5 7) and (1 1 4 6). */
ZK_INLINE void mix_four(wide *out, const lanes *in)
{
    const wide second = widen(in[1]), fourth = widen(in[3]);
    const wide front = wide_add(widen(in[0]), second), back = wide_add(widen(in[2]), fourth);
    const wide row_0_2_1_1 = wide_add(wide_shift(second, 1), back);
    const wide row_1_1_0_2 = wide_add(wide_shift(fourth, 1), front);
    out[1] = wide_add(wide_shift(front, 2), row_0_2_1_1);
    out[3] = wide_add(wide_shift(back, 2), row_1_1_0_2);
    out[0] = wide_add(out[1], row_1_1_0_2);
    out[2] = wide_add(out[3], row_0_2_1_1);
}

static void mix_externally(lanes *state, const uint64_t *next_constants)
{
    wide own[WIDTH];
    ZK_UNROLL
    for (unsigned i = 0; i < WIDTH; i += 4) mix_four(own + i, state + i);
    ZK_UNROLL
    for (unsigned place = 0; place < 4; place++) {
        const wide sum = wide_add(wide_add(own[place], own[place + 4]), own[place + 8]);
        ZK_UNROLL
        for (unsigned i = place; i < WIDTH; i += 4)
            state[i] = add(narrow(wide_add(own[i], sum)), broadcast(next_constants[i]));
    }
}

static void full_round(lanes state[WAYS][WIDTH], const uint64_t *next_constants)
{
    for (unsigned i = 0; i < WIDTH; i++) substitute(state, i);
    for (unsigned way = 0; way < WAYS; way++) mix_externally(state[way], next_constants);
}

/* Word 0 is narrow on both sides. The others grow by under 15 bits. */
ZK_INLINE void mix_internally(lanes *first, wide *state, uint64_t next_constant)
{
    state[0] = widen(*first);
    wide sum = state[1];
    ZK_UNROLL
    for (unsigned i = 2; i <= WIDTH; i++) sum = wide_add(sum, state[i % WIDTH]);
    ZK_UNROLL
    for (unsigned i = 0; i < WIDTH; i++)
        state[i] = wide_add(wide_shift(state[i], zk_poseidon2_diagonal_shifts[i]), sum);
    *first = add(narrow(state[0]), broadcast(next_constant));
}

static void two_partial_rounds(lanes state[WAYS][WIDTH], uint64_t second_constant, uint64_t next_constant)
{
    wide grown[WAYS][WIDTH];
    substitute(state, 0);
    for (unsigned way = 0; way < WAYS; way++) {
        ZK_UNROLL
        for (unsigned i = 1; i < WIDTH; i++) grown[way][i] = widen(state[way][i]);
        mix_internally(&state[way][0], grown[way], second_constant);
    }
    substitute(state, 0);
    for (unsigned way = 0; way < WAYS; way++) {
        mix_internally(&state[way][0], grown[way], next_constant);
        ZK_UNROLL
        for (unsigned i = 1; i < WIDTH; i++) state[way][i] = narrow(grown[way][i]);
    }
}

/* The full rounds from `first` on, whose constants the state has already. */
static void outer_rounds(lanes state[WAYS][WIDTH], unsigned first)
{
    static const uint64_t zeros[WIDTH];
    for (unsigned i = 1; i < ZK_POSEIDON2_OUTER_ROUNDS; i++)
        full_round(state, zk_poseidon2_full_constants[first + i]);
    full_round(state, zeros);
}

static void permute_ways(lanes state[WAYS][WIDTH])
{
    const uint64_t *partial = zk_poseidon2_partial_constants;
    const uint64_t *later = zk_poseidon2_full_constants[ZK_POSEIDON2_OUTER_ROUNDS];
    for (unsigned way = 0; way < WAYS; way++) mix_externally(state[way], zk_poseidon2_full_constants[0]);
    outer_rounds(state, 0);
    for (unsigned way = 0; way < WAYS; way++) state[way][0] = add(state[way][0], broadcast(partial[0]));
    for (unsigned i = 2; i <= ZK_POSEIDON2_PARTIAL_ROUNDS; i += 2)
        two_partial_rounds(state, partial[i - 1], i < ZK_POSEIDON2_PARTIAL_ROUNDS ? partial[i] : 0);
    for (unsigned way = 0; way < WAYS; way++)
        for (unsigned i = 0; i < WIDTH; i++) state[way][i] = add(state[way][i], broadcast(later[i]));
    outer_rounds(state, ZK_POSEIDON2_OUTER_ROUNDS);
}

static void permute(zk_gl_states *states)
{
    for (size_t first = 0; first < ZK_GL_STATES; first += WAYS * LANES) {
        lanes state[WAYS][WIDTH];
        for (unsigned i = 0; i < WIDTH; i++)
            for (unsigned way = 0; way < WAYS; way++)
                state[way][i] = load(&states->word[i][first + way * LANES]);
        permute_ways(state);
        for (unsigned i = 0; i < WIDTH; i++)
            for (unsigned way = 0; way < WAYS; way++)
                store(&states->word[i][first + way * LANES], reduce(state[way][i]));
    }
}
