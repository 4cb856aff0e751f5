/* A few wide signals share their doublings, by Straus's method. Many, or narrow ones such as bits, go through
 * Pippenger's buckets, with only as many windows as the widest needs. Costs count multiplies in Fq. */
#include "proofs/groth16/signal_sum.h"

#include "core/algebra/bn254_pairing.h"

#define MAX_WINDOW_BITS 9
#define SCALAR_BITS 254
#define SLICE 512          /* signals that are held on the stack at once */
#define COST_BY_STRAUS 800 /* for each signal */
#define COST_OF_WEIGHT 1000
#define COST_OF_MIXED_ADD 11
#define COST_OF_ADD 16
#define COST_OF_DOUBLING 7

static zk_bn254_g1 sum_by_straus(const zk_bn254_g1_affine *points, const zk_scalar *signals, uint64_t count)
{
    zk_bn254_g1 sum = zk_bn254_g1_infinity();
    zk_bn254_fr factors[8];
    for (uint64_t first = 0; first < count; first += ZK_COUNT_OF(factors)) {
        const size_t taken = zk_min(count - first, ZK_COUNT_OF(factors));
        for (size_t i = 0; i < taken; i++) factors[i] = zk_bn254_fr_from_integer(signals[first + i]);
        sum = zk_bn254_g1_add(sum, zk_bn254_g1_mul_many(points + first, factors, taken));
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

typedef struct {
    unsigned width, windows; /* both 0 for Straus's method */
    uint64_t cost;
} method;

static method cheapest_method(uint64_t count, unsigned widest, uint64_t all_bits)
{
    method best = {.cost = count * COST_BY_STRAUS + (uint64_t)COST_OF_DOUBLING * SCALAR_BITS / 2};
    for (unsigned bits = 2; bits <= MAX_WINDOW_BITS; bits++) {
        unsigned windows = widest / bits + 1;
        uint64_t per_window = ((uint64_t)COST_OF_ADD << bits) + (uint64_t)COST_OF_DOUBLING * bits;
        uint64_t cost = (all_bits / bits + count) * COST_OF_MIXED_ADD + windows * per_window;
        if (cost < best.cost) best = (method){bits, windows, cost};
    }
    return best;
}

static method method_for(const zk_scalar *signals, uint64_t count)
{
    unsigned widest = 0;
    uint64_t all_bits = 0;
    for (uint64_t i = 0; i < count; i++) {
        widest = (unsigned)zk_max(widest, width_of(signals + i));
        all_bits += width_of(signals + i);
    }
    return cheapest_method(count, widest, all_bits);
}

zk_bn254_g1 zk_groth16_signal_sum(const zk_bn254_g1_affine *points, const zk_scalar *signals, uint64_t count)
{
    const method how = method_for(signals, count);
    if (how.width == 0) return sum_by_straus(points, signals, count);

    zk_bn254_g1 sum = zk_bn254_g1_infinity();
    for (unsigned window = how.windows; window-- > 0;) {
        for (unsigned i = 0; i < how.width; i++) sum = zk_bn254_g1_twice(sum);
        sum = zk_bn254_g1_add(sum, sum_window(points, signals, count, window * how.width, how.width));
    }
    return sum;
}

/* Weighting the signals leaves one sum for all rows, but of wide scalars, however narrow the signals were. */
static bool is_cheaper_by_rows(uint64_t count, const zk_scalar *const *rows, size_t row_count)
{
    uint64_t cost = 0;
    for (size_t row = 0; row < row_count; row++) cost += method_for(rows[row], count).cost + COST_OF_WEIGHT;
    return row_count == 1 || cost < cheapest_method(count, SCALAR_BITS, count * SCALAR_BITS).cost;
}

zk_bn254_g1 zk_groth16_weighted_signal_sum(const zk_bn254_g1_affine *points, uint64_t count,
                                           const zk_scalar *const *rows, const zk_bn254_fr *weights,
                                           size_t row_count)
{
    zk_bn254_g1 sum = zk_bn254_g1_infinity();
    if (is_cheaper_by_rows(count, rows, row_count)) {
        for (size_t row = 0; row < row_count; row++) {
            zk_bn254_g1_affine term = zk_bn254_g1_to_affine(zk_groth16_signal_sum(points, rows[row], count));
            sum = zk_bn254_g1_add(sum, zk_bn254_g1_mul_many(&term, &weights[row], 1));
        }
        return sum;
    }
    for (uint64_t first = 0; first < count; first += SLICE) {
        const size_t taken = zk_min(count - first, SLICE);
        zk_scalar combined[SLICE]; /* a weight in Montgomery form times an integer is an integer */
        memset(combined, 0, taken * sizeof *combined);
        for (size_t row = 0; row < row_count; row++)
            for (size_t i = 0; i < taken; i++)
                combined[i] =
                    zk_bn254_fr_add(combined[i], zk_bn254_fr_mul(weights[row], rows[row][first + i]));
        sum = zk_bn254_g1_add(sum, zk_groth16_signal_sum(points + first, combined, taken));
    }
    return sum;
}
