/* Replaces each count with the sum of those before it, in two launches. */
#pragma once

#include "cuda/kernels/kernel.cuh"
#include "cuda/kernels/msm_parameters.h"

namespace zk
{

struct scan_result {
    uint32_t before, total;
};

/* The sums of `value` over the earlier threads of the block, and over all of them. */
ZK_DEVICE scan_result scan_block(uint32_t value)
{
    constexpr unsigned warps = ZK_SCALAR_THREADS / warp_lanes;
    __shared__ uint32_t warp_totals[warps];
    unsigned lane = lane_number(), warp = threadIdx.x / warp_lanes;
    uint32_t inclusive = value;
#pragma unroll
    for (unsigned distance = 1; distance < warp_lanes; distance *= 2) {
        uint32_t earlier = __shfl_up_sync(whole_warp, inclusive, distance);
        if (lane >= distance) inclusive += earlier;
    }
    if (lane == warp_lanes - 1) warp_totals[warp] = inclusive;
    __syncthreads();
    scan_result result = {inclusive - value, 0};
#pragma unroll
    for (unsigned other = 0; other < warps; other++) {
        if (other < warp) result.before += warp_totals[other];
        result.total += warp_totals[other];
    }
    __syncthreads(); /* before the next scan writes the totals */
    return result;
}

ZK_DEVICE uint32_t sum_over_block(const uint32_t *values, uint32_t first, uint32_t end)
{
    uint32_t sum = 0;
    for (uint32_t i = first + threadIdx.x; i < end; i += ZK_SCALAR_THREADS) sum += values[i];
    return scan_block(sum).total;
}

template <class Field> ZK_DEVICE void total_counts(const zk_total_counts_parameters &p)
{
    uint32_t first = blockIdx.x * p.span;
    uint32_t total = sum_over_block(array_at<uint32_t>(p.counts), first, min(first + p.span, p.count));
    if (threadIdx.x == 0) array_at<uint32_t>(p.totals)[blockIdx.x] = total;
}

/* There are few blocks, so each adds up the totals before it for itself. Counts come in fours. */
template <class Field> ZK_DEVICE void scan_counts(const zk_scan_counts_parameters &p)
{
    uint32_t position = sum_over_block(array_at<uint32_t>(p.totals), 0, blockIdx.x);
    uint32_t end = min((blockIdx.x + 1) * p.span, p.count);
    for (uint32_t first = blockIdx.x * p.span; first < end; first += ZK_SCAN_STEP) {
        uint4 *four = array_at<uint4>(p.counts) + first / 4 + threadIdx.x;
        bool inside = first + 4 * threadIdx.x < end;
        uint4 counts = inside ? *four : uint4{};
        scan_result scan = scan_block(counts.x + counts.y + counts.z + counts.w);
        uint32_t start = position + scan.before;
        if (inside)
            *four = {start, start + counts.x, start + counts.x + counts.y,
                     start + counts.x + counts.y + counts.z};
        position += scan.total;
    }
}

} // namespace zk
