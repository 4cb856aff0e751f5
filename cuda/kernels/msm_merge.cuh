/* Adds the heads that the accumulation left into their buckets.
 *
 * A bucket's heads are consecutive, and a block sums those that it has as a binomial tree. They have ranks
 * from 1, and the root has rank 0. In step k, each head whose rank's lowest set bit is 2^k is added to the
 * one of 2^k ranks less. So a block takes only as many steps as its fullest bucket needs. The root is the
 * bucket, unless the heads began in an earlier block: it is then this block's head for the next launch. */
#pragma once

#include "cuda/kernels/additions.cuh"
#include "cuda/kernels/msm_accumulate.cuh"

namespace zk
{

/* One more than the equal entries that come just before it, or 0 where there is no head. */
ZK_DEVICE uint32_t rank_of(const uint32_t *buckets, uint32_t head)
{
    if (buckets[head] == no_bucket) return 0;
    uint32_t first = 0, last = head;
    while (first < last) {
        const uint32_t middle = (first + last) / 2;
        if (buckets[middle] == buckets[head])
            last = middle;
        else
            first = middle + 1;
    }
    return head - first + 1;
}

template <class Group> ZK_DEVICE void merge_heads(const zk_merge_heads_parameters &p)
{
    using sum = typename Group::sum;
    __shared__ uint16_t ranks[ZK_MOST_MERGE_FAN], due[ZK_MOST_MERGE_FAN];
    __shared__ uint32_t due_counts[warp_lanes]; /* for each step */
    const uint32_t first = blockIdx.x * p.fan, count = min(p.fan, p.in.count - first);
    const uint32_t *buckets = array_at<uint32_t>(p.in.buckets) + first;
    const uint32_t continued = first > 0 && buckets[-1] == buckets[0] ? buckets[0] : no_bucket;
    sum *heads = array_at<sum>(p.in.sums) + first, *own_head = array_at<sum>(p.out.sums) + blockIdx.x;
    if (threadIdx.x == 0) {
        array_at<uint32_t>(p.out.buckets)[blockIdx.x] = continued;
        *own_head = {};
    }
    if (threadIdx.x < warp_lanes) due_counts[threadIdx.x] = 0;
    for (uint32_t i = threadIdx.x; i < count; i += ZK_POINT_THREADS) ranks[i] = rank_of(buckets, i);
    __syncthreads();

    for (uint32_t step = 0, bit = 1;; step++, bit *= 2) {
        for (uint32_t i = threadIdx.x; i < count; i += ZK_POINT_THREADS)
            if ((ranks[i] & (2 * bit - 1)) == bit) due[atomicAdd(&due_counts[step], 1)] = i;
        __syncthreads();
        if (due_counts[step] == 0) return;
        share_additions(due_counts[step], [&](uint32_t number, const adder &lanes) {
            const uint32_t i = due[number];
            sum *root = buckets[i] == continued ? own_head : array_at<sum>(p.sums) + buckets[i];
            lanes.add(ranks[i] == bit ? root : heads + i - bit, heads + i);
        });
    }
}

} // namespace zk
