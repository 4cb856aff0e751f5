/* A few wide signals are multiplied in pairs. Many, or narrow ones such as bits and bytes, go through
 * Pippenger's buckets, with only as many windows as the widest needs. Costs count multiplies in Fq. */
#include "proofs/groth16/signal_sum.h"

#include "core/algebra/bn254_pairing.h"

#define MAX_WINDOW_BITS 9
#define COST_IN_PAIRS 1150 /* for each signal */
#define COST_OF_MIXED_ADD 11
#define COST_OF_ADD 16
#define COST_OF_DOUBLING 7

static zk_bn254_g1 sum_in_pairs(const zk_bn254_g1_affine *points, const zk_scalar *signals, uint64_t count)
{
    zk_bn254_g1 sum = zk_bn254_g1_infinity();
    for (uint64_t i = 0; i < count; i += 2) {
        uint64_t other = zk_min(i + 1, count - 1);
        zk_bn254_fr other_factor = other > i ? zk_bn254_fr_from_integer(signals[other]) : zk_bn254_fr_zero();
        sum = zk_bn254_g1_add(sum, zk_bn254_g1_mul_two(points[i], zk_bn254_fr_from_integer(signals[i]),
                                                       points[other], other_factor));
    }
    return sum;
}

/* Booth's digit of the window at bit `first`: from -2^(width - 1) to 2^(width - 1), and needing no carry. */
static int digit_of(const zk_scalar *signal, unsigned first, unsigned width)
{
    int bits = (int)zk_words_bits(signal->word, ZK_SCALAR_WORDS, first, width);
    int below = first > 0 ? (int)zk_words_bits(signal->word, ZK_SCALAR_WORDS, first - 1, 1) : 0;
    return bits + below - (bits >> (width - 1) << width);
}

static zk_bn254_g1 sum_window(const zk_bn254_g1_affine *points, const zk_scalar *signals, uint64_t count,
                              unsigned first, unsigned width)
{
    zk_bn254_g1 buckets[1 << (MAX_WINDOW_BITS - 1)];
    size_t bucket_count = (size_t)1 << (width - 1);
    memset(buckets, 0, bucket_count * sizeof *buckets);
    for (uint64_t i = 0; i < count; i++) {
        int digit = digit_of(signals + i, first, width);
        if (digit == 0) continue;
        zk_bn254_g1 *bucket = &buckets[(digit > 0 ? digit : -digit) - 1];
        *bucket = zk_bn254_g1_add_affine(*bucket, digit > 0 ? points[i] : zk_bn254_g1_affine_neg(points[i]));
    }

    zk_bn254_g1 running = zk_bn254_g1_infinity(), sum = running;
    while (bucket_count-- > 0) {
        running = zk_bn254_g1_add(running, buckets[bucket_count]);
        sum = zk_bn254_g1_add(sum, running);
    }
    return sum;
}

static unsigned width_of(const zk_scalar *signal)
{
    unsigned top = ZK_SCALAR_WORDS - 1;
    while (top > 0 && signal->word[top] == 0) top--;
    return 64 * top + zk_bit_length(signal->word[top]);
}

zk_bn254_g1 zk_groth16_signal_sum(const zk_bn254_g1_affine *points, const zk_scalar *signals, uint64_t count)
{
    unsigned widest = 0;
    uint64_t all_bits = 0;
    for (uint64_t i = 0; i < count; i++) {
        widest = (unsigned)zk_max(widest, width_of(signals + i));
        all_bits += width_of(signals + i);
    }

    unsigned width = 0;
    uint64_t least_cost = count * COST_IN_PAIRS;
    for (unsigned bits = 2; bits <= MAX_WINDOW_BITS; bits++) {
        uint64_t per_window = ((uint64_t)COST_OF_ADD << bits) + (uint64_t)COST_OF_DOUBLING * bits;
        uint64_t cost = (all_bits / bits + count) * COST_OF_MIXED_ADD + (widest / bits + 1) * per_window;
        if (cost >= least_cost) continue;
        least_cost = cost;
        width = bits;
    }
    if (width == 0) return sum_in_pairs(points, signals, count);

    zk_bn254_g1 sum = zk_bn254_g1_infinity();
    for (unsigned window = widest / width + 1; window-- > 0;) {
        for (unsigned i = 0; i < width; i++) sum = zk_bn254_g1_twice(sum);
        sum = zk_bn254_g1_add(sum, sum_window(points, signals, count, window * width, width));
    }
    return sum;
}
