/* Step 1 of the sort: cuts scalars into digits, and sorts each tile of them by bin.
 *
 * A digit is: counter << 19 | sign << 16 | bucket within the bin << 2. So digit >> 17 is the offset of its
 * counter. Shared memory has the counters, and then the stage on which the tile is put in order. */
#pragma once

#include "cuda/kernels/msm_sort.cuh"

namespace zk
{

constexpr uint32_t digit_sign = 1 << 16, point_shift = 17;

ZK_DEVICE uint32_t counter_of(uint32_t digit)
{
    return digit >> (ZK_COUNTER_SHIFT - 2);
}

ZK_DEVICE uint32_t entry_of(uint32_t digit, uint32_t point)
{
    return digit % (1 << point_shift) | point << point_shift;
}

template <class Field>
ZK_DEVICE Field load_scalar(const zk_sort_parameters &p, uint32_t vector, uint32_t index)
{
    Field scalar = Field::zero();
    if (index < p.count && (!p.wanted || bit_at(p.wanted, index)))
        scalar = vector_of<Field>(p.scalars, vector)[index];
    return scalar;
}

/* Calls take(window, j, digit) for each digit of s[j]. With the bias added, no window needs a carry from the
 * one before. */
template <class Field, int n, class Take>
ZK_DEVICE void cut(const zk_sort_parameters &p, Field (&s)[n], Take take)
{
    const uint32_t copy = threadIdx.x % (1 << p.shape.log_copies) << ZK_COUNTER_SHIFT;
    uint32_t common[n]; /* to a scalar's digits: the thread's copy of each counter, and the sign of folding */
#pragma unroll
    for (int j = 0; j < n; j++) {
        if (!p.integers) s[j] = s[j].to_integer();
        const Field negated = -s[j];
        const bool is_folded = negated < s[j];
        common[j] = is_folded ? copy | digit_sign : copy;
        s[j] = Field::select(is_folded, negated, s[j]);
        add_chain chain;
        s[j] = Field::from_limbs([&](int i) { return chain.add(s[j].limb[i], p.shape.bias[i]); });
    }
    const uint32_t spare = (p.shape.counters + lane_number()) << ZK_COUNTER_SHIFT;
    uint32_t window = 0, offset = 0;
#pragma unroll
    for (int i = 0; i < Field::limbs; i++, offset -= 32) {
#pragma unroll 1
        while (offset < 32 && window < p.windows.count) {
            const auto [mask, shift, lift, first] = p.shape.cuts[window];
#pragma unroll
            for (int j = 0; j < n; j++) {
                const uint32_t above = i + 1 < Field::limbs ? s[j].limb[i + 1] : 0;
                const int value = (__funnelshift_r(s[j].limb[i], above, offset) & mask) - mask / 2;
                const uint32_t bucket = abs(value) - 1, rest = (value >> 31 & digit_sign) ^ common[j];
                take(window, j, value ? (bucket >> shift) * lift + 4 * bucket + first + rest : spare);
            }
            window++, offset += __popc(mask);
        }
    }
}

ZK_DEVICE void scan_tile_counters(const zk_sort_parameters &p)
{
    scan_counters(0, p.shape.counters + warp_lanes, p.shape.tile_stage, 4);
}

/* The digits have been placed, so each counter is at the end of its own. */
ZK_DEVICE void write_tile(const zk_sort_parameters &p)
{
    __syncthreads();
    const uint32_t group = blockIdx.x / p.shape.tiles, tile = blockIdx.x % p.shape.tiles;
    auto end_before = [&](uint32_t counter) { return (shared_at(0)[counter - 1] - p.shape.tile_stage) / 4; };
    const uint32_t total = end_before(p.shape.counters);
    uint4 *out = reinterpret_cast<uint4 *>(tile_entries(p, group, tile));
#pragma unroll 2
    for (uint32_t i = threadIdx.x; 4 * i < total; i += blockDim.x)
        out[i] = shared_at<uint4>(p.shape.tile_stage)[i];
#pragma unroll 1
    for (uint32_t bin = threadIdx.x; bin < p.shape.group_bins; bin += blockDim.x)
        *tile_end(p, group, tile, bin) = end_before((bin + 1) << p.shape.log_copies);
    if (threadIdx.x < 2)
        atomicAdd(threadIdx.x ? &totals_of(p)->of_fans[group / sort_threads] : &group_totals(p)[group],
                  total);
}

/* A tile is all the windows of n scalars a thread. */
template <class Field, int n> ZK_DEVICE void sort_tiles(const zk_sort_parameters &p)
{
    constexpr int most_windows = n == 1 ? ZK_MOST_WINDOWS : ZK_SORT_ITEMS / n;
    const uint32_t first = blockIdx.x % p.shape.tiles * p.shape.tile_scalars + threadIdx.x;
    Field scalars[n];
#pragma unroll
    for (int j = 0; j < n; j++)
        scalars[j] = load_scalar<Field>(p, blockIdx.x / p.shape.tiles, first + j * blockDim.x);
    clear_shared(p.shape.tile_stage);
    __syncthreads();

    /* Registers cannot be indexed by window, so the digits reach them through the stage. An odd stride puts
     * each lane in a bank of its own. */
    uint32_t *own = shared_at(p.shape.tile_stage) + threadIdx.x * (n * p.windows.count | 1);
    cut(p, scalars, [&](uint32_t window, int j, uint32_t digit) {
        own[window * n + j] = digit;
        atomicAdd(shared_at(counter_of(digit)), 1);
    });
    uint32_t digits[most_windows][n];
#pragma unroll
    for (int window = 0; window < most_windows; window++)
#pragma unroll
        for (int j = 0; j < n; j++)
            if (window < p.windows.count) digits[window][j] = own[window * n + j];
    scan_tile_counters(p);

    const uint32_t row = p.table ? p.windows.count : 1;
    uint32_t point = threadIdx.x * row;
#pragma unroll
    for (int window = 0; window < most_windows; window++, point += p.table) {
        if (window >= p.windows.count) break;
        uint32_t cursor[n], entry[n];
#pragma unroll
        for (int j = 0; j < n; j++) {
            cursor[j] = counter_of(digits[window][j]);
            entry[j] = entry_of(digits[window][j], point + j * blockDim.x * row);
        }
        place(cursor, entry, true);
    }
    write_tile(p);
}

template <class Field> ZK_DEVICE void sort_tiles_1(const zk_sort_parameters &p)
{
    sort_tiles<Field, 1>(p);
}

template <class Field> ZK_DEVICE void sort_tiles_2(const zk_sort_parameters &p)
{
    sort_tiles<Field, 2>(p);
}

template <class Field> ZK_DEVICE void sort_tiles_3(const zk_sort_parameters &p)
{
    sort_tiles<Field, 3>(p);
}

/* For a long vector without a table, a tile of all the windows would have only a few digits for each bin.
 * So the digits are first written out by window, one thread a scalar, up to a whole number of tiles... */
template <class Field> ZK_DEVICE void cut_digits(const zk_sort_parameters &p)
{
    const uint32_t padded = p.shape.group_entries, number = thread_number();
    const uint32_t vector = number / padded, index = number % padded;
    Field scalar[1] = {load_scalar<Field>(p, vector, index)};
    uint32_t *out = tile_entries(p, vector * p.windows.count, 0) + index;
    cut(p, scalar, [&](uint32_t window, int, uint32_t digit) { out[uint64_t(window) * padded] = digit; });
}

/* ...and those cut tiles are sorted where they lie. A thread has a multiple of four digits. */
template <class Field> ZK_DEVICE void sort_cut_tiles(const zk_sort_parameters &p)
{
    const int items = p.shape.tile_entries / sort_threads;
    const uint32_t *own =
        array_at<uint32_t>(p.entries) + uint64_t(blockIdx.x) * p.shape.tile_entries + threadIdx.x;
    uint32_t digits[ZK_CUT_TILE_ITEMS];
#pragma unroll
    for (int k = 0; k < ZK_CUT_TILE_ITEMS; k += 4) {
        if (k >= items) break;
#pragma unroll
        for (int j = 0; j < 4; j++) digits[k + j] = own[(k + j) * sort_threads];
    }
    clear_shared(p.shape.tile_stage);
    __syncthreads();
#pragma unroll
    for (int k = 0; k < ZK_CUT_TILE_ITEMS; k += 4) {
        if (k >= items) break;
#pragma unroll
        for (int j = 0; j < 4; j++) atomicAdd(shared_at(counter_of(digits[k + j])), 1);
    }
    scan_tile_counters(p);
#pragma unroll
    for (int k = 0; k < ZK_CUT_TILE_ITEMS; k += 4) {
        if (k >= items) break;
        uint32_t cursor[4], entry[4];
#pragma unroll
        for (int j = 0; j < 4; j++) {
            cursor[j] = counter_of(digits[k + j]);
            entry[j] = entry_of(digits[k + j], (k + j) * sort_threads + threadIdx.x);
        }
        place(cursor, entry, true);
    }
    write_tile(p);
}

} // namespace zk
