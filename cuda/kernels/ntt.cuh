/* The kernels of a transform: see ops/ntt.c for how the passes fit together. */
#pragma once

#include "cuda/kernels/kernel.cuh"
#include "cuda/kernels/scalar_parameters.h"

namespace zk
{

constexpr unsigned tile_size = 1 << ZK_LOG_TILE;

ZK_DEVICE uint32_t reverse_bits(uint32_t value, unsigned bits)
{
    return bits ? __brev(value) >> (32 - bits) : 0;
}

ZK_DEVICE uint32_t low_bits(uint64_t value, unsigned bits)
{
    return uint32_t(value) & ((1U << bits) - 1);
}

/* One thread an entry. */
template <class Field> ZK_DEVICE void make_powers(const zk_make_powers_parameters &p)
{
    const uint32_t exponent = thread_number();
    if (exponent >> p.log_count) return;
    Field power = Field::from_limbs([&](int i) { return p.first.limb[i]; });
#pragma unroll 1
    for (uint32_t bit = 0; bit < p.log_count; bit++)
        if (exponent >> bit & 1)
            power = power * Field::from_limbs([&](int i) { return p.squares[bit].limb[i]; });
    array_at<Field>(p.out)[exponent] = power;
}

/* A block's elements in shared memory: slot = row * lines + line. They are split into 16-byte planes,
 * and each slot is moved within its eight by its higher bits, so that the eight threads that are served
 * together fall in different banks whichever three adjacent bits they differ in. */
template <class Field> class tile
{
    static constexpr int planes = Field::limbs / 4;
    uint4 plane[planes][tile_size];

    static ZK_DEVICE unsigned spread(unsigned slot)
    {
        return slot ^ ((slot >> 3 ^ slot >> 6 ^ slot >> 9) & 7);
    }

  public:
    ZK_DEVICE Field get(unsigned slot) const
    {
        Field value;
#pragma unroll
        for (int i = 0; i < planes; i++) {
            uint4 part = plane[i][spread(slot)];
            uint32_t *limb = value.limb + 4 * i;
            limb[0] = part.x, limb[1] = part.y, limb[2] = part.z, limb[3] = part.w;
        }
        return value;
    }

    ZK_DEVICE void set(unsigned slot, const Field &value)
    {
#pragma unroll
        for (int i = 0; i < planes; i++) {
            const uint32_t *limb = value.limb + 4 * i;
            plane[i][spread(slot)] = {limb[0], limb[1], limb[2], limb[3]};
        }
    }
};

/* One element of the data on its way into or out of a tile. */
template <class Field> struct tile_element {
    Field *address; /* null past the last line */
    unsigned line_in_tile, index;
    uint32_t exponent;

    /* Consecutive numbers get consecutive addresses: across lines if these lie side by side. */
    ZK_DEVICE tile_element(const zk_ntt_pass_parameters &p, const zk_gpu_tile_side &side, unsigned number)
    {
        const unsigned log_tile_lines = ZK_LOG_TILE - p.log_height, log_stride = side.log_span - p.log_height;
        const unsigned log_lines = p.log_n - p.log_height;
        const unsigned place = log_stride ? number >> log_tile_lines : low_bits(number, p.log_height);
        line_in_tile = log_stride ? low_bits(number, log_tile_lines) : number >> p.log_height;
        index = side.reversed ? reverse_bits(place, p.log_height) : place;

        const uint64_t line = (uint64_t(blockIdx.x) << log_tile_lines) + line_in_tile;
        const uint32_t in_vector = low_bits(line, log_lines), mirror = reverse_bits(in_vector, log_lines);
        const uint32_t stored = side.mirrored ? mirror : in_vector, column = low_bits(stored, log_stride);
        const uint32_t offset = (stored >> log_stride << side.log_span) + (place << log_stride) + column;
        address = line < p.lines ? vector_of<Field>(side.data, line >> log_lines) + offset : nullptr;
        exponent = side.factor == ZK_FACTOR_TWIDDLE
                       ? index * column << (p.log_n - side.log_span)
                       : (index << log_lines) + (side.factor == ZK_FACTOR_NATURAL_SHIFT ? in_vector : mirror);
    }

    /* Keep to one return: with an early one, nvcc 12.9 never finishes this kernel. */
    ZK_DEVICE Field with_factor(Field value, const zk_gpu_tile_side &side) const
    {
        if (side.factor != ZK_FACTOR_NONE) {
            const Field high = array_at<Field>(side.powers.high)[exponent >> side.powers.low_bits];
            value = value * high;
            if (const uint32_t rest = low_bits(exponent, side.powers.low_bits)) {
                const Field low = array_at<Field>(side.powers.low)[rest];
                value = value * low;
            }
        }
        return value;
    }
};

/* Every layer's block b has the twiddle root^bit_reverse(b), taken over half the table. A warp's
 * butterflies are of few blocks, so skipping the multiply in block 0 saves two layers' worth. */
template <class Field>
ZK_DEVICE void butterfly(Field &a, Field &b, unsigned block, const zk_ntt_pass_parameters &p)
{
    if (block != 0) {
        const Field twiddle =
            array_at<Field>(p.root.high)[reverse_bits(block, p.log_n - p.root.low_bits - 1)];
        b = b * twiddle;
    }
    Field difference = a - b;
    a = a + b;
    b = difference;
}

/* Natural order in, bit-reversed out, two layers between barriers. */
template <class Field> ZK_DEVICE void transform_tile(tile<Field> &shared, const zk_ntt_pass_parameters &p)
{
    unsigned log_block = ZK_LOG_TILE;
    if (p.log_height % 2) {
#pragma unroll 1
        for (unsigned slot = threadIdx.x; slot < tile_size / 2; slot += ZK_SCALAR_THREADS) {
            Field a = shared.get(slot), b = shared.get(slot + tile_size / 2);
            shared.set(slot, a + b);
            shared.set(slot + tile_size / 2, a - b);
        }
        log_block--;
        __syncthreads();
    }
#pragma unroll 1
    for (; log_block > ZK_LOG_TILE - p.log_height; log_block -= 2) {
        const unsigned log_quarter = log_block - 2, block = threadIdx.x >> log_quarter;
        const unsigned first = (block << log_block) + low_bits(threadIdx.x, log_quarter);
        Field value[4];
#pragma unroll
        for (unsigned i = 0; i < 4; i++) value[i] = shared.get(first + (i << log_quarter));
        butterfly(value[0], value[2], block, p);
        butterfly(value[1], value[3], block, p);
        butterfly(value[0], value[1], 2 * block, p);
        butterfly(value[2], value[3], 2 * block + 1, p);
#pragma unroll
        for (unsigned i = 0; i < 4; i++) shared.set(first + (i << log_quarter), value[i]);
        __syncthreads();
    }
}

template <class Field> ZK_DEVICE void ntt_pass(const zk_ntt_pass_parameters &p)
{
    static_assert(tile_size == 4 * ZK_SCALAR_THREADS, "each thread takes four elements through two layers");
    __shared__ tile<Field> shared;
    const unsigned log_tile_lines = ZK_LOG_TILE - p.log_height;
#pragma unroll 1
    for (unsigned number = threadIdx.x; number < tile_size; number += ZK_SCALAR_THREADS) {
        const tile_element<Field> element(p, p.input, number);
        const Field value = element.address ? element.with_factor(*element.address, p.input) : Field::zero();
        shared.set((element.index << log_tile_lines) + element.line_in_tile, value);
    }
    __syncthreads();
    transform_tile(shared, p);
#pragma unroll 1
    for (unsigned number = threadIdx.x; number < tile_size; number += ZK_SCALAR_THREADS) {
        const tile_element<Field> element(p, p.output, number);
        const unsigned slot =
            (reverse_bits(element.index, p.log_height) << log_tile_lines) + element.line_in_tile;
        if (element.address) *element.address = element.with_factor(shared.get(slot), p.output);
    }
}

} // namespace zk
