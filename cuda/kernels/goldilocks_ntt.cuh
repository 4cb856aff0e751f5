/* The kernels of cuda/ops/goldilocks_ntt.c. A pass's tile is 16 planes of 16 rows of 16 words, and each of
 * its steps runs along one side: the upper step across planes, the middle one across rows, the lower one
 * along a row. */
#pragma once

#include "cuda/kernels/bits.cuh"
#include "cuda/kernels/goldilocks_step.cuh"
#include "cuda/kernels/kernel.cuh"

namespace zk
{

/* Tables */

struct alignas(16) block_powers {
    goldilocks word[step_words];
};

/* One thread a block. */
template <class Field> ZK_DEVICE void make_powers(const zk_make_powers_parameters &p)
{
    const uint32_t block = uint32_t(thread_number());
    if (block >> p.log_blocks) return;
    Field coset = {p.shift}, root = {p.root};
#pragma unroll 1
    for (unsigned bit = p.log_blocks; bit-- > 0; root = root.lazy_times(root))
        if (block >> bit & 1) coset = coset.lazy_times(root);
    Field ratio = coset, power = {p.scale};
#pragma unroll
    for (unsigned i = 0; i < ZK_GL_LOG_STEP; i++) ratio = ratio.lazy_times(ratio);
    block_powers powers = {{p.keeps_coset ? coset : power}};
#pragma unroll
    for (unsigned j = 1; j < step_words; j++) powers.word[j] = power = power.lazy_times(ratio);
    array_at<block_powers>(p.out)[block] = powers;
}

ZK_DEVICE goldilocks table_word(const block_powers *entry, unsigned j)
{
    return {__ldg(reinterpret_cast<const unsigned long long *>(entry) + j)};
}

template <unsigned radix> ZK_DEVICE void tabled_step(goldilocks *x, const block_powers *entry, bool scales)
{
    goldilocks powers[radix];
#pragma unroll
    for (unsigned j = 0; j < radix; j += 2) {
        const uint4 two = __ldg(reinterpret_cast<const uint4 *>(entry) + j / 2);
        powers[j] = goldilocks::of(two.x, two.y), powers[j + 1] = goldilocks::of(two.z, two.w);
    }
    if (scales) {
#pragma unroll
        for (unsigned j = 0; j < step_words; j += radix) x[j] = x[j].lazy_times(powers[0]);
    }
    step<radix>(x, powers);
}

/* Passes */

/* With one word more in each row, so that half a warp meets no bank twice as it reads a column. */
using padded_plane = goldilocks[step_words][step_words + 1];

template <unsigned bits> struct radix_of {
    static constexpr unsigned log = bits, value = 1 << bits;
};

/* Calls the step with its radix as a type, which makes that a constant. */
template <class Step> ZK_DEVICE void with_radix(unsigned log_radix, Step step)
{
    if (log_radix == 1) step(radix_of<1>());
    if (log_radix == 2) step(radix_of<2>());
    if (log_radix == 3) step(radix_of<3>());
    if (log_radix == 4) step(radix_of<4>());
}

/* The upper and middle steps, within one block of the upper step. A row of the tile is 16 adjacent columns of
 * that block. With a radix below 16, each further group of planes has the next 16. */
template <class Field> ZK_DEVICE void strided_pass(const zk_gl_pass_parameters &p)
{
    __shared__ Field tile[step_words][step_words][step_words];
    const unsigned high = threadIdx.x / step_words, low = threadIdx.x % step_words;
    const unsigned log_tiles = p.log_n - ZK_GL_LOG_TILE, log_width = 2 * ZK_GL_LOG_STEP - p.log_upper;
    const unsigned log_across = p.log_stride - log_width;
    const uint32_t vector = blockIdx.x >> log_tiles, block = low_bits(blockIdx.x, log_tiles) >> log_across;
    const uint32_t first_column = low_bits(blockIdx.x, log_across) << log_width;
    const uint32_t origin = block << (ZK_GL_LOG_TILE + log_across) | first_column;
    auto plane_at = [&](unsigned plane, unsigned log_upper) {
        return low_bits(plane, log_upper) * step_words << p.log_stride | (plane >> log_upper) * step_words;
    };
    Field x[step_words];

    const Field *const in = vector_of<Field>(p.in, vector) + (origin + (high << p.log_stride) + low);
    with_radix(p.log_upper, [&](auto radix) {
#pragma unroll
        for (unsigned j = 0; j < step_words; j++) x[j] = in[plane_at(j, radix.log)];
        if (p.upper)
            tabled_step<radix.value>(x, array_at<block_powers>(p.upper) + block, p.scales);
        else
            step<radix.value>(x, nullptr);
        put_results<radix.value>(x, p.inverse, [&](unsigned j, Field word) { tile[j][high][low] = word; });
    });
    __syncthreads();

#pragma unroll
    for (unsigned j = 0; j < step_words; j++) x[j] = tile[high][j][low];
    const uint32_t middle_block = block << p.log_upper | low_bits(high, p.log_upper);
    tabled_step<step_words>(x, array_at<block_powers>(p.middle) + middle_block, false);
    Field *const out = vector_of<Field>(p.out, vector) + (origin + plane_at(high, p.log_upper) + low);
    put_results<step_words>(x, p.inverse, [&](unsigned j, Field word) { out[j << p.log_stride] = word; });
}

/* The upper step of the last pass. With a radix below 16, each group of planes is a whole vector. */
template <unsigned radix> ZK_DEVICE void last_upper_step(const zk_gl_pass_parameters &p, padded_plane *tile)
{
    const unsigned high = threadIdx.x / step_words, low = threadIdx.x % step_words;
    const unsigned log_tiles = radix == step_words ? p.log_n - ZK_GL_LOG_TILE : 0;
    const uint32_t block = low_bits(blockIdx.x, log_tiles);
    goldilocks x[step_words];
#pragma unroll
    for (unsigned j = 0; j < step_words; j++) {
        const uint64_t vector = uint64_t(blockIdx.x >> log_tiles) * (step_words / radix) + j / radix;
        const uint32_t index = j % radix * ZK_GL_THREADS + threadIdx.x;
        const bool exists = radix == step_words || (vector < p.batch && (radix > 2 || index < p.length));
        const goldilocks *const in = vector_of<goldilocks>(p.in, vector) + (block << ZK_GL_LOG_TILE);
        x[j] = exists ? in[index] : goldilocks{};
    }
    tabled_step<radix>(x, array_at<block_powers>(p.upper) + block, p.scales);
    put_results<radix>(x, p.inverse, [&](unsigned j, goldilocks word) { tile[j][high][low] = word; });
}

/* All three steps, or the lower two. Planes are consecutive words, and half a warp takes each. */
template <class Field> ZK_DEVICE void last_pass(const zk_gl_pass_parameters &p)
{
    __shared__ padded_plane tile[step_words];
    const unsigned high = threadIdx.x / step_words, low = threadIdx.x % step_words;
    const unsigned log_planes = p.log_n - 2 * ZK_GL_LOG_STEP;
    const uint64_t number = uint64_t(blockIdx.x) * step_words + high, vector = number >> log_planes;
    const uint32_t block = low_bits(uint32_t(number), log_planes), first = block * ZK_GL_THREADS + low;
    padded_plane &plane = tile[high];
    Field x[step_words];

    if (p.log_upper > 0) {
        with_radix(p.log_upper, [&](auto radix) { last_upper_step<radix.value>(p, tile); });
        __syncthreads();
        if (vector >= p.batch) return; /* whole warps, as a vector has two planes or more */
#pragma unroll
        for (unsigned j = 0; j < step_words; j++) x[j] = plane[j][low];
    } else {
#pragma unroll
        for (unsigned j = 0; j < step_words; j++)
            x[j] = (vector_of<Field>(p.in, vector) + first)[j * step_words];
    }
    const block_powers *const entry = array_at<block_powers>(p.middle) + block;
    tabled_step<step_words>(x, entry, false);
    put_results<step_words>(x, p.inverse, [&](unsigned j, Field word) { plane[j][low] = word; });
    __syncwarp();

    /* The lower step has too many blocks for a table, so it makes its own powers. */
    Field powers[step_words];
    powers[1] = table_word(entry, 0).lazy_times(
        table_word(array_at<block_powers>(p.cosets), reverse_bits(low, ZK_GL_LOG_STEP)));
#pragma unroll
    for (unsigned j = 2; j < step_words; j++) powers[j] = powers[j - 1].lazy_times(powers[1]);
#pragma unroll
    for (unsigned j = 0; j < step_words; j++) x[j] = plane[low][j];
    step<step_words>(x, powers);
#pragma unroll
    for (unsigned j = 0; j < step_words; j++) x[j] = x[j].reduced();
    put_results<step_words>(x, p.inverse, [&](unsigned j, Field word) { plane[low][j] = word; });
    __syncwarp();

    Field *const out = vector_of<Field>(p.out, vector) + first;
    if (p.length >> p.log_n) {
#pragma unroll
        for (unsigned j = 0; j < step_words; j++) out[j * step_words] = plane[j][low];
    } else {
#pragma unroll 1
        for (unsigned j = 0; first + j * step_words < p.length; j++) out[j * step_words] = plane[j][low];
    }
}

/* Bit reversal. An index is cut into top, middle and bottom bits. The indices with one middle form a square,
 * which trades places with that of the reversed middle, so that both are read and written by whole rows. */
template <class Field> ZK_DEVICE void swap_squares(const zk_swap_squares_parameters &p)
{
    constexpr unsigned most_side = 1 << ZK_GL_LOG_SQUARE_SIDE;
    __shared__ Field held[2][most_side][most_side + 1];
    const unsigned side = 1 << p.log_side, middle_bits = p.log_n - 2 * p.log_side;
    const uint32_t middle = blockIdx.x & (1 << middle_bits) - 1, partner = reverse_bits(middle, middle_bits);
    if (partner < middle) return;
    Field *const vector = vector_of<Field>(p.data, blockIdx.x >> middle_bits);
    Field *const first = vector + (middle << p.log_side), *const second = vector + (partner << p.log_side);

    for (unsigned word = threadIdx.x; word < side * side; word += ZK_GL_THREADS) {
        const unsigned row = word >> p.log_side, column = word & side - 1;
        const uint32_t index = reverse_bits(row, p.log_side) << (p.log_n - p.log_side) | column;
        held[0][column][row] = first[index];
        held[1][column][row] = second[index];
    }
    __syncthreads();
    for (unsigned word = threadIdx.x; word < side * side; word += ZK_GL_THREADS) {
        const unsigned row = word >> p.log_side, column = word & side - 1;
        const uint32_t index = reverse_bits(row, p.log_side) << (p.log_n - p.log_side) | column;
        second[index] = held[0][row][column];
        first[index] = held[1][row][column];
    }
}

} // namespace zk
