/* A step of the Goldilocks NTT on a thread's 16 words: a twist, and a transform of radix 16 or less, whose
 * own roots are powers of 2. Sums are signed, in two's complement, and are not reduced between layers. */
#pragma once

#include "cuda/kernels/goldilocks.cuh"
#include "cuda/kernels/goldilocks_parameters.h"

namespace zk
{

constexpr unsigned step_words = ZK_GL_STEP_WORDS;

/* Hidden from ptxas, which splits a wide multiply by the literal into two instructions. */
__constant__ uint32_t hidden_epsilon = goldilocks::epsilon;

/* low + 2^32 high + 2^64 top, in 65 bits. */
ZK_DEVICE goldilocks_sum folded(uint32_t low, uint32_t high, uint32_t top)
{
    add_chain chain;
    chain.add_product(low, high, top, hidden_epsilon);
    return {{low, high, chain.add(0, 0)}};
}

/* In 66 bits. */
ZK_DEVICE goldilocks_sum signed_product(goldilocks a, goldilocks b)
{
    const unsigned __int128 full = (unsigned __int128)a.word * b.word;
    return folded(uint32_t(full), uint32_t(full >> 32), uint32_t(full >> 64)) -
           goldilocks_sum{{uint32_t(full >> 96), 0, 0}};
}

/* Needs bits < 96, and not 32 or 64. The result is folded to about 66 bits, unless it may grow. */
ZK_DEVICE goldilocks_sum times_power_of_2(goldilocks_sum x, unsigned bits, bool may_grow)
{
    if (bits == 0) return x;
    const goldilocks_sum shifted = x << bits % 32;
    const uint32_t *y = shifted.limb, top = int32_t(x.limb[2]) >> (32 - bits % 32),
                   sign = int32_t(x.limb[2]) >> 31;
    if (bits < 32) return may_grow ? shifted : folded(y[0], y[1], y[2]) - goldilocks_sum{{top, sign, sign}};
    if (bits < 64) return folded(0, y[0], y[1]) - goldilocks_sum{{y[2], top, sign}};
    return goldilocks{uint64_t(y[0]) * hidden_epsilon}.widened() - goldilocks_sum{{y[1], y[2], top}};
}

/* As goldilocks::narrowed, but by a second multiply, since a step is bound by its additions. */
ZK_DEVICE goldilocks word_of(goldilocks_sum nonnegative)
{
    const goldilocks_sum sum = folded(nonnegative.limb[0], nonnegative.limb[1], nonnegative.limb[2]);
    return {goldilocks::of(sum.limb[0], sum.limb[1]).word + uint64_t(sum.limb[2]) * hidden_epsilon};
}

/* From natural order to bit-reversed. The upper half is first multiplied by the root of order 16, which is
 * 2^156, to the power `twiddle`. Sums of 66 bits stay below 2^94 in size. */
template <unsigned size, unsigned twiddle = 0> ZK_DEVICE void transform_column(goldilocks_sum *x)
{
    if constexpr (size > 1) {
        constexpr unsigned bits = twiddle * 156 % 192; /* 2^96 is -1 */
#pragma unroll
        for (unsigned j = 0; j < size / 2; j++) {
            const goldilocks_sum a = x[j], b = times_power_of_2(x[j + size / 2], bits % 96, size == 2);
            x[j] = bits < 96 ? a + b : a - b;
            x[j + size / 2] = bits < 96 ? a - b : a + b;
        }
        transform_column<size / 2, twiddle / 2>(x);
        transform_column<size / 2, twiddle / 2 + 4>(x + size / 2);
    }
}

/* Takes each column of the words. Row j, from 1 on, is twisted by powers[j], unless there are none. */
template <unsigned radix> ZK_DEVICE void step(goldilocks *x, const goldilocks *powers)
{
#pragma unroll
    for (unsigned first = 0; first < step_words; first += radix) {
        goldilocks_sum y[radix];
#pragma unroll
        for (unsigned j = 0; j < radix; j++)
            y[j] = powers && j > 0 ? signed_product(x[first + j], powers[j]) : x[first + j].widened();
        y[0] = y[0] +
               goldilocks_sum{{1 << 30, 3U << 30, (1 << 30) - 1}}; /* 2^30 p, which reaches every result */
        transform_column<radix>(y);
#pragma unroll
        for (unsigned j = 0; j < radix; j++) x[first + j] = word_of(y[j]);
    }
}

/* Calls put(place, word) for each of a step's results. By the inverse root, result k is the step's result -k,
 * and in bit-reversed order that mirrors the places from each power of two to the next. */
template <unsigned radix, class Put> ZK_DEVICE void put_results(const goldilocks *x, bool inverse, Put put)
{
    if (inverse) {
#pragma unroll
        for (unsigned j = 0; j < step_words; j++) {
            const unsigned row = j % radix;
            put(j ^ (row >> 1 | row >> 2 | row >> 3), x[j]);
        }
    } else {
#pragma unroll
        for (unsigned j = 0; j < step_words; j++) put(j, x[j]);
    }
}

} // namespace zk
