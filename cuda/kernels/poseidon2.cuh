/* Poseidon2 (core/hash/poseidon2.c) with one state in each thread's registers, and the kernels that hash. */
#pragma once

#include "core/hash/poseidon2_constants.h"
#include "cuda/kernels/goldilocks.cuh"
#include "cuda/kernels/goldilocks_parameters.h"
#include "cuda/kernels/kernel.cuh"

namespace zk
{

struct alignas(16) poseidon2_digest {
    goldilocks word[ZK_POSEIDON2_DIGEST];
};

/* Between rounds the words stay as unreduced sums, below 2^93, and take in the constants there. */
class poseidon2
{
    static constexpr unsigned width = ZK_POSEIDON2_WIDTH;

    goldilocks_sum state[width] = {};

    ZK_DEVICE void substitute(unsigned i, uint64_t constant)
    {
        const goldilocks x = goldilocks::narrowed(state[i] + goldilocks{constant}.widened());
        const goldilocks square = x.lazy_times(x);
        state[i] = square.lazy_times(square).lazy_times(square.lazy_times(x)).widened();
    }

    /* Multiplies by the rows (5 7 1 3), (4 6 1 1), (1 3 5 7) and (1 1 4 6). */
    static ZK_DEVICE void mix_four(goldilocks_sum *x)
    {
        const goldilocks_sum front = x[0] + x[1], back = x[2] + x[3];
        const goldilocks_sum row_0_2_1_1 = (x[1] << 1) + back, row_1_1_0_2 = (x[3] << 1) + front;
        x[1] = (front << 2) + row_0_2_1_1;
        x[3] = (back << 2) + row_1_1_0_2;
        x[0] = x[1] + row_1_1_0_2;
        x[2] = x[3] + row_0_2_1_1;
    }

    /* Grows the words by 6 bits. */
    ZK_DEVICE void mix_externally()
    {
#pragma unroll
        for (unsigned i = 0; i < width; i += 4) mix_four(state + i);
#pragma unroll
        for (unsigned place = 0; place < 4; place++) {
            const goldilocks_sum sum = state[place] + state[place + 4] + state[place + 8];
#pragma unroll
            for (unsigned i = place; i < width; i += 4) state[i] = state[i] + sum;
        }
    }

    /* Grows the words by a little over 14 bits. */
    ZK_DEVICE void partial_round(unsigned number)
    {
        substitute(0, zk_poseidon2_partial_constants[number]);
        goldilocks_sum sum = state[1];
#pragma unroll
        for (unsigned i = 2; i <= width; i++) sum = sum + state[i % width];
#pragma unroll
        for (unsigned i = 0; i < width; i++) state[i] = (state[i] << zk_poseidon2_diagonal_shifts[i]) + sum;
    }

    ZK_DEVICE void partial_rounds()
    {
#pragma unroll 1
        for (unsigned number = 0; number < ZK_POSEIDON2_PARTIAL_ROUNDS; number += 2) {
#pragma unroll
            for (unsigned i = 1; i < width; i++) state[i] = goldilocks::narrowed(state[i]).widened();
            partial_round(number);
            partial_round(number + 1);
        }
    }

  public:
    ZK_DEVICE void set(unsigned i, goldilocks word)
    {
        state[i] = word.widened();
    }

    ZK_DEVICE void set(unsigned first, poseidon2_digest digest)
    {
#pragma unroll
        for (unsigned i = 0; i < ZK_POSEIDON2_DIGEST; i++) set(first + i, digest.word[i]);
    }

    ZK_DEVICE poseidon2_digest digest_at(unsigned first) const
    {
        poseidon2_digest digest;
#pragma unroll
        for (unsigned i = 0; i < ZK_POSEIDON2_DIGEST; i++)
            digest.word[i] = goldilocks::narrowed(state[first + i]).reduced();
        return digest;
    }

    /* The rounds are loops, so that the code stays in the instruction cache. */
    ZK_DEVICE void permute()
    {
        mix_externally();
#pragma unroll 1
        for (unsigned number = 0; number < 2 * ZK_POSEIDON2_OUTER_ROUNDS; number++) {
            if (number == ZK_POSEIDON2_OUTER_ROUNDS) partial_rounds();
#pragma unroll
            for (unsigned i = 0; i < width; i++) substitute(i, zk_poseidon2_full_constants[number][i]);
            mix_externally();
        }
    }
};

template <class Field> ZK_DEVICE void absorb(const zk_absorb_parameters &p)
{
    const uint64_t row = thread_number();
    if (row >= p.rows) return;
    poseidon2_digest &sponge = array_at<poseidon2_digest>(p.sponges)[row];
    poseidon2 hash;
#pragma unroll
    for (unsigned i = 0; i < ZK_POSEIDON2_RATE; i++)
        if (i < p.column_count) hash.set(i, array_at<Field>(p.columns[i])[row]);
    if (!p.is_first) hash.set(ZK_POSEIDON2_RATE, sponge);
    hash.permute();
    sponge = p.is_last ? hash.digest_at(0) : hash.digest_at(ZK_POSEIDON2_RATE);
}

/* Each vector has whole blocks, so that no thread divides 64 bits. */
template <class Field> ZK_DEVICE void join(const zk_join_parameters &p)
{
    const uint32_t vector = blockIdx.x / p.blocks_a_vector;
    const uint64_t parent = uint64_t(blockIdx.x % p.blocks_a_vector) * ZK_GL_THREADS + threadIdx.x;
    if (parent >= p.count) return;
    const poseidon2_digest *children = vector_of<poseidon2_digest>(p.children, vector) + 2 * parent;
    poseidon2 hash;
    hash.set(0, children[0]);
    hash.set(ZK_POSEIDON2_DIGEST, children[1]);
    hash.permute();
    vector_of<poseidon2_digest>(p.parents, vector)[parent] = hash.digest_at(0);
}

} // namespace zk
