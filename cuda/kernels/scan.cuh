/* Prefix sums: over a block's threads, over an array by one block, and over a long array in two launches. */
#pragma once

#include "cuda/kernels/kernel.cuh"
#include "cuda/kernels/msm_parameters.h"

namespace zk
{

/* The sum over this lane and those before it, of the first `lanes`. */
ZK_DEVICE uint32_t scan_lanes(uint32_t sum, unsigned lanes)
{
#pragma unroll
    for (unsigned distance = 1; distance < lanes; distance *= 2) {
        const uint32_t earlier = __shfl_up_sync(whole_warp, sum, distance);
        if (lane_number() >= distance) sum += earlier;
    }
    return sum;
}

template <int n> struct block_sums {
    uint32_t before[n], total[n];
};

/* The sums of each value over the earlier threads, and over all. The block has up to 16 whole warps, of which
 * often only the first few have anything to add. A barrier must come before the next call. */
template <int n> ZK_DEVICE block_sums<n> scan_block(const uint32_t (&value)[n])
{
    constexpr unsigned most_warps = 16;
    __shared__ uint32_t warp_sums[n][most_warps];
    const unsigned warp = threadIdx.x / warp_lanes, lane = lane_number();
    uint32_t inclusive[n], any = 0;
#pragma unroll
    for (int i = 0; i < n; i++) inclusive[i] = value[i], any |= value[i];
    if (__any_sync(whole_warp, any)) {
#pragma unroll
        for (int i = 0; i < n; i++) inclusive[i] = scan_lanes(value[i], warp_lanes);
    }
#pragma unroll
    for (int i = 0; i < n; i++)
        if (lane == warp_lanes - 1) warp_sums[i][warp] = inclusive[i];
    __syncthreads();
    if (warp == 0) {
#pragma unroll
        for (int i = 0; i < n; i++) {
            const bool has_warp = lane < blockDim.x / warp_lanes;
            const uint32_t through_warp = scan_lanes(has_warp ? warp_sums[i][lane] : 0, most_warps);
            if (lane < most_warps) warp_sums[i][lane] = through_warp;
        }
    }
    __syncthreads();
    block_sums<n> sums;
#pragma unroll
    for (int i = 0; i < n; i++) {
        sums.before[i] = (warp ? warp_sums[i][warp - 1] : 0) + inclusive[i] - value[i];
        sums.total[i] = warp_sums[i][most_warps - 1];
    }
    return sums;
}

/* Replaces each count with `position` plus `unit` times the counts before it. They are taken in whole fours.
 * Ends with a barrier. */
ZK_DEVICE void scan_fours(uint4 *fours, uint32_t count, uint32_t position, uint32_t unit)
{
#pragma unroll 1
    for (uint32_t first = 0; 4 * first < count; first += blockDim.x) {
        const uint32_t i = first + threadIdx.x;
        const uint4 c = 4 * i < count ? fours[i] : uint4{};
        const block_sums<1> sums = scan_block<1>({c.x + c.y + c.z + c.w});
        const uint32_t x = position + unit * sums.before[0], y = x + unit * c.x, z = y + unit * c.y;
        if (4 * i < count) fours[i] = {x, y, z, z + unit * c.z};
        position += unit * sums.total[0];
        __syncthreads();
    }
}

ZK_DEVICE uint32_t sum_over_block(const uint32_t *values, uint32_t first, uint32_t end)
{
    uint32_t sum = 0;
    for (uint32_t i = first + threadIdx.x; i < end; i += ZK_SCALAR_THREADS) sum += values[i];
    return scan_block<1>({sum}).total[0];
}

template <class Field> ZK_DEVICE void total_counts(const zk_total_counts_parameters &p)
{
    uint32_t first = blockIdx.x * p.span;
    uint32_t total = sum_over_block(array_at<uint32_t>(p.counts), first, min(first + p.span, p.count));
    if (threadIdx.x == 0) array_at<uint32_t>(p.totals)[blockIdx.x] = total;
}

/* There are few blocks, so each adds up the totals before it for itself. */
template <class Field> ZK_DEVICE void scan_counts(const zk_scan_counts_parameters &p)
{
    const uint32_t position = sum_over_block(array_at<uint32_t>(p.totals), 0, blockIdx.x);
    const uint32_t first = blockIdx.x * p.span;
    __syncthreads();
    scan_fours(array_at<uint4>(p.counts) + first / 4, min(p.span, p.count - first), position, 1);
}

} // namespace zk
