/* A few wide signals share their doublings, by Straus's method. Many, or narrow ones such as bits, go through
 * Pippenger's buckets, with only as many windows as the widest needs. Costs count multiplies in Fq. */
#include "proofs/groth16/signal_sum.h"

#include "core/algebra/scalar.h"

#define SCALAR_BITS 255
#define SLICE 512          /* signals that are held on the stack at once */
#define COST_BY_STRAUS 800 /* for each signal */
#define COST_OF_WEIGHT 1000
#define COST_OF_MIXED_ADD 11
#define COST_OF_ADD 16
#define COST_OF_DOUBLING 7

static const void *points_from(const zk_curve *curve, const void *points, uint64_t first)
{
    return (const uint8_t *)points + first * zk_g1_bytes(curve);
}

static zk_any_point sum_by_straus(const zk_curve *curve, const void *points, const zk_scalar *signals,
                                  uint64_t count)
{
    zk_any_point sum = {0};
    zk_scalar factors[8];
    for (uint64_t first = 0; first < count; first += ZK_COUNT_OF(factors)) {
        const size_t taken = zk_min(count - first, ZK_COUNT_OF(factors));
        for (size_t i = 0; i < taken; i++)
            factors[i] = zk_scalar_from_integer(signals[first + i], zk_field_of(curve->fr));
        curve->g1_ops.mul_many(&sum, points_from(curve, points, first), factors, taken);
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
    for (unsigned bits = 2; bits <= ZK_MAX_WINDOW_BITS; bits++) {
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

zk_any_point zk_groth16_signal_sum(const zk_curve *curve, const void *points, const zk_scalar *signals,
                                   uint64_t count)
{
    const method how = method_for(signals, count);
    if (how.width == 0) return sum_by_straus(curve, points, signals, count);

    zk_any_point sum = {0};
    for (unsigned window = how.windows; window-- > 0;) {
        for (unsigned i = 0; i < how.width; i++) zk_group_of(curve->g1)->twice(&sum);
        curve->add_window(&sum, points, signals, count, window * how.width, how.width);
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

zk_any_point zk_groth16_weighted_signal_sum(const zk_curve *curve, const void *points, uint64_t count,
                                            const zk_scalar *const *rows, const zk_scalar *weights,
                                            size_t row_count)
{
    zk_any_point sum = {0};
    if (is_cheaper_by_rows(count, rows, row_count)) {
        for (size_t row = 0; row < row_count; row++) {
            const zk_any_point of_row = zk_groth16_signal_sum(curve, points, rows[row], count);
            const zk_any_g1 term = zk_g1_to_affine(curve, &of_row);
            curve->g1_ops.mul_many(&sum, &term, &weights[row], 1);
        }
        return sum;
    }
    const zk_modulus *field = zk_field_of(curve->fr);
    for (uint64_t first = 0; first < count; first += SLICE) {
        const size_t taken = zk_min(count - first, SLICE);
        zk_scalar combined[SLICE]; /* a weight in Montgomery form times an integer is an integer */
        memset(combined, 0, taken * sizeof *combined);
        for (size_t row = 0; row < row_count; row++)
            for (size_t i = 0; i < taken; i++)
                combined[i] = zk_scalar_add(combined[i],
                                            zk_scalar_mul(weights[row], rows[row][first + i], field), field);
        const zk_any_point of_slice =
            zk_groth16_signal_sum(curve, points_from(curve, points, first), combined, taken);
        zk_group_of(curve->g1)->add(&sum, &of_slice);
    }
    return sum;
}
