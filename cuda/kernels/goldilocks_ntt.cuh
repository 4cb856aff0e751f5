/* The kernels of cuda/ops/goldilocks_ntt.c. */
#pragma once

#include "cuda/kernels/goldilocks.cuh"
#include "cuda/kernels/goldilocks_parameters.h"
#include "cuda/kernels/kernel.cuh"

namespace zk
{

template <class Field> ZK_DEVICE void make_ratios(const zk_make_ratios_parameters &p)
{
    const uint32_t entry = uint32_t(thread_number());
    if (entry == 0 || entry >> p.depths) return;
    const unsigned depth = 31 - __clz(entry);
    Field ratio = {p.shifts[depth]};
#pragma unroll 1
    for (unsigned bit = 0; bit < depth && ratio.word != 0; bit++)
        if (entry >> bit & 1) ratio = ratio * Field{p.factors[bit]};
    array_at<Field>(p.out)[entry] = ratio;
}

/* A transform of reduced words in registers, from natural order to bit-reversed. The root of order 8 is
 * -2^24, its square is -2^-48 and its cube is 2^-24. */
template <unsigned size> ZK_DEVICE void transform_column(goldilocks *x)
{
    if constexpr (size > 1) {
#pragma unroll
        for (unsigned j = 0; j < size / 2; j++) {
            const goldilocks a = x[j], b = x[j + size / 2];
            const unsigned eighths = 8 * j / size;
            x[j] = a + b;
            x[j + size / 2] = eighths == 0   ? a - b
                              : eighths == 1 ? (b - a).times_2_24()
                              : eighths == 2 ? (b - a).over_2_24().over_2_24()
                                             : (a - b).over_2_24();
        }
        transform_column<size / 2>(x);
        transform_column<size / 2>(x + size / 2);
    }
}

/* A block's share of the words, in shared memory. */
class goldilocks_tile
{
    static constexpr unsigned size = 1 << ZK_GL_LOG_TILE;

    const zk_transform_parameters &p;
    goldilocks *const words;
    uint64_t origin;
    unsigned count;

    /* Where a word is in the batch, counting through its vectors. */
    ZK_DEVICE uint64_t place_of(unsigned word) const
    {
        return origin + (word >> p.log_width << p.log_stride | word & (1 << p.log_width) - 1);
    }

    ZK_DEVICE uint32_t index_of(unsigned word) const
    {
        return uint32_t(place_of(word)) & (1 << p.log_n) - 1;
    }

    ZK_DEVICE goldilocks &in_memory(zk_gpu_view view, unsigned word) const
    {
        return vector_of<goldilocks>(view, place_of(word) >> p.log_n)[index_of(word)];
    }

    /* Half a warp then meets no bank twice, whatever the step's stride. */
    ZK_DEVICE goldilocks &at(unsigned word) const
    {
        return words[word ^ (word >> 3 & 15)];
    }

  public:
    ZK_DEVICE goldilocks_tile(const zk_transform_parameters &parameters, goldilocks *shared)
        : p(parameters), words(shared)
    {
        const unsigned log_across = p.log_stride - p.log_width;
        origin = uint64_t(blockIdx.x >> log_across) << (ZK_GL_LOG_TILE + log_across) |
                 (blockIdx.x & (1 << log_across) - 1) << p.log_width;
        count = p.words - origin < size ? unsigned(p.words - origin) : size;
    }

    ZK_DEVICE void load() const
    {
#pragma unroll 8
        for (unsigned word = threadIdx.x; word < count; word += ZK_GL_THREADS)
            at(word) = in_memory(p.in, word);
        __syncthreads();
    }

    ZK_DEVICE void store() const
    {
#pragma unroll 8
        for (unsigned word = threadIdx.x; word < count; word += ZK_GL_THREADS)
            in_memory(p.out, word) = at(word);
    }

    /* Its rows are 2^log_rows_apart rows of the tile apart. */
    template <unsigned log_radix> ZK_DEVICE void step(unsigned log_rows_apart, goldilocks scale) const
    {
        constexpr unsigned radix = 1 << log_radix;
        const unsigned log_gap = log_rows_apart + p.log_width;
#pragma unroll 1
        for (unsigned column = threadIdx.x; column < count / radix; column += ZK_GL_THREADS) {
            const unsigned top = column >> log_gap << (log_gap + log_radix) | column & (1 << log_gap) - 1;
            const uint32_t entry =
                (1 << p.log_n | index_of(top)) >> (p.log_stride + log_rows_apart + log_radix);
            const goldilocks ratio = array_at<goldilocks>(p.ratios)[entry];
            goldilocks x[radix], twist = ratio;
#pragma unroll
            for (unsigned j = 0; j < radix; j++) x[j] = at(top + (j << log_gap));
            if (scale.word != 1) {
                x[0] = x[0].lazy_times(scale);
                twist = twist.lazy_times(scale);
            }
            x[0] = x[0].reduced();
#pragma unroll
            for (unsigned j = 1; j < radix; j++) {
                x[j] = x[j] * twist;
                if (j + 1 < radix) twist = twist.lazy_times(ratio);
            }
            /* Inverting the root is the same as negating the inputs' indices. */
#pragma unroll
            for (unsigned j = 1; 2 * j < radix; j++) {
                const goldilocks held = x[j];
                x[j] = p.inverse ? x[radix - j] : held;
                x[radix - j] = p.inverse ? held : x[radix - j];
            }
            transform_column<radix>(x);
#pragma unroll
            for (unsigned j = 0; j < radix; j++) at(top + (j << log_gap)) = x[j];
        }
        __syncthreads();
    }
};

/* The first step takes the odd radix, and the scale. */
template <class Field> ZK_DEVICE void transform(const zk_transform_parameters &p)
{
    __shared__ Field shared[1 << ZK_GL_LOG_TILE];
    const goldilocks_tile tile(p, shared);
    tile.load();
    const unsigned log_radix = p.log_height == 0 ? 0 : (p.log_height - 1) % ZK_GL_LOG_RADIX + 1;
    unsigned log_left = p.log_height - log_radix;
    if (log_radix == 0) tile.step<0>(log_left, Field{p.scale});
    if (log_radix == 1) tile.step<1>(log_left, Field{p.scale});
    if (log_radix == 2) tile.step<2>(log_left, Field{p.scale});
    if (log_radix == 3) tile.step<3>(log_left, Field{p.scale});
#pragma unroll 1
    while (log_left > 0) tile.step<ZK_GL_LOG_RADIX>(log_left -= ZK_GL_LOG_RADIX, Field{1});
    tile.store();
}

ZK_DEVICE uint32_t reversed(uint32_t value, unsigned bits)
{
    return bits == 0 ? 0 : __brev(value) >> (32 - bits);
}

/* Bit reversal. An index is cut into top, middle and bottom bits. The indices with one middle form a square,
 * which trades places with that of the reversed middle, so that both are read and written by whole rows. */
template <class Field> ZK_DEVICE void swap_squares(const zk_swap_squares_parameters &p)
{
    constexpr unsigned most_side = 1 << ZK_GL_LOG_SQUARE_SIDE;
    __shared__ Field held[2][most_side][most_side + 1];
    const unsigned side = 1 << p.log_side, middle_bits = p.log_n - 2 * p.log_side;
    const uint32_t middle = blockIdx.x & (1 << middle_bits) - 1, partner = reversed(middle, middle_bits);
    if (partner < middle) return;
    Field *const vector = vector_of<Field>(p.data, blockIdx.x >> middle_bits);
    Field *const first = vector + (middle << p.log_side), *const second = vector + (partner << p.log_side);

    for (unsigned word = threadIdx.x; word < side * side; word += ZK_GL_THREADS) {
        const unsigned row = word >> p.log_side, column = word & side - 1;
        const uint32_t index = reversed(row, p.log_side) << (p.log_n - p.log_side) | column;
        held[0][column][row] = first[index];
        held[1][column][row] = second[index];
    }
    __syncthreads();
    for (unsigned word = threadIdx.x; word < side * side; word += ZK_GL_THREADS) {
        const unsigned row = word >> p.log_side, column = word & side - 1;
        const uint32_t index = reversed(row, p.log_side) << (p.log_n - p.log_side) | column;
        second[index] = held[0][row][column];
        first[index] = held[1][row][column];
    }
}

} // namespace zk
