/* A pass of the NTT: see ops/ntt.c for how passes fit together. A block takes a tile of whole lines through
 * shared memory, two layers of butterflies to a step.
 *
 * L is the field's lift times p: 2p, or p where only one bit is spare. Products are below L + p, and between
 * layers values are below 2L + 2^224. */
#pragma once

#include "cuda/kernels/twiddle.cuh"

namespace zk
{

/* Lazy sums */

template <int times, class Modulus> ZK_DEVICE constexpr uint32_t modulus_times(int i)
{
    static_assert(times == 1 || times == 2);
    return times == 1 ? Modulus::p(i) : Modulus::p(i) << 1 | (i ? Modulus::p(i - 1) >> 31 : 0);
}

/* Subtracts p or 2p if the top limb alone shows that it can. What is left alone is below that plus 2^224. */
template <int times, class Modulus> ZK_DEVICE void trim(field<Modulus> &x)
{
    auto m = [](int i) { return modulus_times<times, Modulus>(i); };
    uint32_t *l = x.limb;
    asm("{.reg .pred over; setp.gt.u32 over, %7, %15;"
        "@over sub.cc.u32 %0, %0, %8;   @over subc.cc.u32 %1, %1, %9;  @over subc.cc.u32 %2, %2, %10;"
        "@over subc.cc.u32 %3, %3, %11; @over subc.cc.u32 %4, %4, %12; @over subc.cc.u32 %5, %5, %13;"
        "@over subc.cc.u32 %6, %6, %14; @over subc.cc.u32 %7, %7, %15;}"
        : "+r"(l[0]), "+r"(l[1]), "+r"(l[2]), "+r"(l[3]), "+r"(l[4]), "+r"(l[5]), "+r"(l[6]), "+r"(l[7])
        : "r"(m(0)), "r"(m(1)), "r"(m(2)), "r"(m(3)), "r"(m(4)), "r"(m(5)), "r"(m(6)), "r"(m(7)));
}

/* From between layers to below L + 2^224, which a butterfly can take in the place of a product. */
template <class Modulus> ZK_DEVICE void trim_lift(field<Modulus> &x)
{
    trim<ZK_NTT_LIFT(Modulus::bits)>(x);
}

/* (x, y) = (x + y, x - y), where y is below L + p. It is first brought below L, which for L = p takes a whole
 * comparison. */
template <class Modulus> ZK_DEVICE void butterfly(field<Modulus> &x, field<Modulus> &y)
{
    constexpr int lift = ZK_NTT_LIFT(Modulus::bits);
    static_assert(headroom<Modulus> >= 2 * lift, "2L + 2^224 is below R");
    if constexpr (lift > 1)
        trim<1>(y);
    else
        y = y.reduced();
    trim_lift(x);
    add_chain raise, add;
    sub_chain subtract;
    const auto lifted =
        x.from_limbs([&](int i) { return raise.add(x.limb[i], modulus_times<lift, Modulus>(i)); });
    x = x.from_limbs([&](int i) { return add.add(x.limb[i], y.limb[i]); });
    y = x.from_limbs([&](int i) { return subtract.sub(lifted.limb[i], y.limb[i]); });
}

template <class Field> ZK_DEVICE Field fully_reduced(Field x)
{
    trim_lift(x);
    if constexpr (ZK_NTT_LIFT(Field::bits) > 1) trim<1>(x);
    return x + Field::zero();
}

/* The tile */

constexpr unsigned log_tile = ZK_NTT_LOG_TILE, tile_size = 1 << log_tile, tile_threads = ZK_NTT_THREADS;

/* Where slot row * width + line is kept, so that eight lanes never meet in a bank. It is linear in the slot's
 * bits, so a step finds its other slots by flipping those of `spread_bits`. */
__host__ __device__ constexpr unsigned spread(unsigned slot)
{
    return slot ^ (slot >> 2 & 6) ^ (slot >> 4 & 1);
}

__constant__ const uint32_t spread_bits[log_tile] = {
    spread(1), spread(2), spread(4), spread(8), spread(16), spread(32), spread(64), spread(128), spread(256)};

template <class Field> struct ntt_tile {
    uint4 low[tile_size], high[tile_size];

    ZK_DEVICE Field get(unsigned at) const
    {
        const uint4 a = low[at], b = high[at];
        const uint32_t limb[] = {a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w};
        return Field::from_limbs([&](int i) { return limb[i]; });
    }

    ZK_DEVICE void set(unsigned at, const Field &x)
    {
        low[at] = {x.limb[0], x.limb[1], x.limb[2], x.limb[3]};
        high[at] = {x.limb[4], x.limb[5], x.limb[6], x.limb[7]};
    }
};

/* The thread's index, read anew each time, or else all that follows from it would be kept and would spill. */
ZK_DEVICE unsigned fresh_thread_index()
{
    unsigned index;
    asm volatile("mov.u32 %0, %%tid.x;" : "=r"(index));
    return index;
}

/* The steps */

/* Place 0 of a line. */
template <class Field>
ZK_DEVICE Field *line_at(const zk_ntt_pass_parameters &p, const zk_gpu_pass_side &side, uint32_t line)
{
    const uint32_t stored = side.mirrored ? reverse_bits(line, p.log_lines) : low_bits(line, p.log_lines);
    const uint32_t column = low_bits(stored, side.log_stride);
    return vector_of<Field>(side.data, line >> p.log_lines) + ((stored - column << p.log_height) + column);
}

/* From memory, where values are below L + p, to the tile. That takes them through one layer if their number
 * is odd, or else two, whose only root besides 1 is that of order 4. */
template <class Field>
ZK_DEVICE void first_step(const zk_ntt_pass_parameters &p, ntt_tile<Field> &tile, uint32_t line)
{
    const unsigned row = fresh_thread_index() >> log_tile - p.log_height, own = spread(fresh_thread_index());
    auto quarter = [&](unsigned i) { return i << p.log_height - 2 & p.last_place; };
    const Field *const source =
        line_at<Field>(p, p.input, line < p.lines ? line : 0) +
        ((p.input.reversed ? reverse_bits(row, p.log_height) : row) << p.input.log_stride);
    Field x[4];
#pragma unroll
    for (unsigned i = 0; i < 4; i++)
        x[i] = source[(p.input.reversed ? i % 2 * 2 + i / 2 : quarter(i)) << p.input.log_stride];
    if (p.input_factors) { /* by way of the tile, since four products at once would spill */
#pragma unroll
        for (unsigned i = 0; i < 4; i++) tile.set(own + i * tile_threads, x[i]);
#pragma unroll 1
        for (unsigned i = 0; i < 4; i++) {
            Field y = tile.get(own + i * tile_threads);
            twist_entry<Field>(p.input_factors, row + quarter(i)).multiply(&y);
            tile.set(own + i * tile_threads, y);
        }
#pragma unroll
        for (unsigned i = 0; i < 4; i++) x[i] = tile.get(own + i * tile_threads);
    }
    butterfly(x[0], x[2]), butterfly(x[1], x[3]);
    if (p.log_height % 2 == 0) trim_lift(x[1]), butterfly(x[0], x[1]);
    tile.set(own, x[0]), tile.set(own + tile_threads, x[1]);
    unsigned flip = 0;
    if (p.log_height % 2 == 0) {
        root_entry<Field>(p.roots.entries, 1).multiply(&x[3]);
        butterfly(x[2], x[3]);
        flip = __ldg(array_at<uint8_t>(p.roots.signs)) >> 2;
    }
    tile.set(own + (2 ^ flip) * tile_threads, x[2]), tile.set(own + (3 ^ flip) * tile_threads, x[3]);
}

/* Two layers, on four slots that are 2^log_gap apart. Block b of a layer has root b, and block 0's is 1.
 * A negated root exchanges a butterfly's results, which only changes the next root and where they go. */
template <class Field> ZK_DEVICE void middle_step(zk_gpu_roots roots, ntt_tile<Field> &tile, unsigned log_gap)
{
    const unsigned block = fresh_thread_index() >> log_gap;
    const unsigned first = spread(fresh_thread_index() + (3 * block << log_gap));
    const unsigned one = spread_bits[log_gap], two = spread_bits[log_gap + 1];
    const unsigned signs = __ldg(array_at<uint8_t>(roots.signs) + block);
    Field x[4];
    x[2] = tile.get(first ^ two), x[3] = tile.get(first ^ two ^ one);
    if (block)
        root_entry<Field>(roots.entries, block).template multiply<2>(&x[2]);
    else
        trim_lift(x[2]), trim_lift(x[3]);
    x[0] = tile.get(first), x[1] = tile.get(first ^ one);
    butterfly(x[0], x[2]), butterfly(x[1], x[3]);
#pragma unroll
    for (unsigned pair = 0; pair < 2; pair++) {
        const unsigned half = signs & 1 ^ pair, at = first ^ (half ? two : 0) ^ (signs & 2 << half ? one : 0);
        Field &a = x[2 * pair], &b = x[2 * pair + 1];
        if (pair || block)
            (root_entry<Field>(roots.entries, 2 * block) + half).multiply(&b);
        else
            trim_lift(b);
        butterfly(a, b);
        tile.set(at, a), tile.set(at ^ one, b);
    }
}

/* From the tile, whose rows are now in bit-reversed order, through the twists to memory. */
template <class Field>
ZK_DEVICE void last_step(const zk_ntt_pass_parameters &p, const ntt_tile<Field> &tile, uint32_t line)
{
    const unsigned log_width = log_tile - p.log_height;
    Field *const target = line_at<Field>(p, p.output, line);
    const uint32_t column = p.columns_reversed ? reverse_bits(line, p.log_lines) : line;
    uint32_t first_entry[2];
#pragma unroll
    for (int i = 0; i < 2; i++)
        first_entry[i] = (column >> p.twists[i].shift & p.twists[i].mask) << p.log_height;
#pragma unroll 1
    for (unsigned number = fresh_thread_index(); number >> log_width <= p.last_place;
         number += tile_threads) {
        const unsigned place = number >> log_width;
        const unsigned slot =
            p.output.reversed ? number
                              : reverse_bits(place, p.log_height) << log_width | low_bits(number, log_width);
        Field x = tile.get(spread(slot));
#pragma unroll
        for (int i = 0; i < 2; i++)
            if (p.twists[i].entries)
                twist_entry<Field>(p.twists[i].entries, first_entry[i] + place).multiply(&x);
        if (p.is_last) x = fully_reduced(x);
        target[place << p.output.log_stride] = x;
    }
}

template <class Field> ZK_DEVICE void ntt_pass(const zk_ntt_pass_parameters &p)
{
    __shared__ ntt_tile<Field> tile;
    const unsigned log_width = log_tile - p.log_height;
    auto line = [&] { return blockIdx.x << log_width | low_bits(fresh_thread_index(), log_width); };
    first_step(p, tile, line());
    __syncthreads();
#pragma unroll 1
    for (int log_gap = log_tile - 4 + p.log_height % 2; log_gap >= int(log_width); log_gap -= 2) {
        middle_step(p.roots, tile, log_gap);
        /* Once a block of the layer is within a warp's slots, so are those of the next. */
        if (1U << log_gap > warp_lanes || log_gap == log_width)
            __syncthreads();
        else
            __syncwarp();
    }
    if (line() < p.lines) last_step(p, tile, line());
}

} // namespace zk
