/* A counting sort of the whole batch's digits by bucket: count, scan, place. Digits are cut twice rather
 * than stored, as that is cheaper than the memory traffic. Zero digits are dropped. */
#pragma once

#include "cuda/kernels/group.cuh"

namespace zk
{

constexpr unsigned warp_lanes = 32, whole_warp = 0xffffffff;

/* Gives each active lane the next position of its bucket. A skewed vector sends most lanes to one
 * counter, so those that agree with the first active lane share an atomic. The whole warp must call. */
ZK_DEVICE uint32_t claim_position(uint32_t *cursors, uint32_t bucket, bool active, bool position_wanted)
{
    unsigned lane = threadIdx.x % warp_lanes, active_lanes = __ballot_sync(whole_warp, active);
    if (active_lanes == 0) return 0;
    unsigned leader = __ffs(active_lanes) - 1;
    bool with_leader = __shfl_sync(whole_warp, bucket, leader) == bucket && active;
    unsigned crowd = __ballot_sync(whole_warp, with_leader);

    uint32_t position = 0;
    if (lane == leader || (active && !with_leader))
        position = atomicAdd(&cursors[bucket], with_leader ? __popc(crowd) : 1);
    if (!position_wanted) return 0;
    uint32_t crowd_position = __shfl_sync(whole_warp, position, leader);
    return with_leader ? crowd_position + __popc(crowd & ((1U << lane) - 1)) : position;
}

/* One thread a scalar. */
template <class Group> ZK_DEVICE void sort_digits(const zk_count_digits_parameters &p, bool place)
{
    using scalar = typename Group::scalar;
    uint32_t number = thread_number(), vector = number / p.count, index = number % p.count;
    scalar rest = vector < p.batch ? vector_of<scalar>(p.scalars, vector)[index] : scalar::zero();
    rest = rest.to_integer();
    bool folded = -rest < rest;
    rest = scalar::select(folded, -rest, rest);

    uint32_t carry = 0;
#pragma unroll 1
    for (unsigned window = 0; window < p.windows.count; window++) {
        unsigned bits = window_bits(p.windows, window);
        uint32_t digit = (rest.limb[0] & ((1U << bits) - 1)) + carry;
        rest = scalar::from_limbs([&](int i) {
            return __funnelshift_r(rest.limb[i], i + 1 < scalar::limbs ? rest.limb[i + 1] : 0, bits);
        });
        carry = digit > 1U << (bits - 1);
        uint32_t magnitude = carry ? (1U << bits) - digit : digit;

        uint32_t set = p.table ? vector : vector * p.windows.count + window;
        uint32_t point = p.table ? index * p.windows.count + window : index;
        uint32_t bucket = (set << p.log_buckets) + magnitude - 1;
        uint32_t position = claim_position(array_at<uint32_t>(p.cursors), bucket, magnitude != 0, place);
        if (place && magnitude != 0) array_at<uint32_t>(p.refs)[position] = 2 * point + (carry ^ folded);
    }
}

template <class Group> ZK_DEVICE void count_digits(const zk_count_digits_parameters &p)
{
    sort_digits<Group>(p, false);
}

/* Leaves each cursor at the end of its bucket. */
template <class Group> ZK_DEVICE void place_digits(const zk_place_digits_parameters &p)
{
    sort_digits<Group>(p, true);
}

struct scan_result {
    uint32_t before, total;
};

/* The sums of `value` over the earlier threads of the block, and over all of them. */
ZK_DEVICE scan_result scan_block(uint32_t value)
{
    constexpr unsigned warps = ZK_SORT_THREADS / warp_lanes;
    __shared__ uint32_t warp_totals[warps];
    unsigned lane = threadIdx.x % warp_lanes, warp = threadIdx.x / warp_lanes;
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
    for (uint32_t i = first + threadIdx.x; i < end; i += ZK_SORT_THREADS) sum += values[i];
    return scan_block(sum).total;
}

template <class Group> ZK_DEVICE void total_counts(const zk_total_counts_parameters &p)
{
    uint32_t first = blockIdx.x * p.span;
    uint32_t total = sum_over_block(array_at<uint32_t>(p.cursors), first, min(first + p.span, p.buckets));
    if (threadIdx.x == 0) array_at<uint32_t>(p.totals)[blockIdx.x] = total;
}

/* There are few blocks, so each adds up the totals before it for itself. Buckets come in fours. */
template <class Group> ZK_DEVICE void scan_counts(const zk_scan_counts_parameters &p)
{
    uint32_t position = sum_over_block(array_at<uint32_t>(p.totals), 0, blockIdx.x);
    uint32_t end = min((blockIdx.x + 1) * p.span, p.buckets);
    for (uint32_t first = blockIdx.x * p.span; first < end; first += ZK_SCAN_STEP) {
        uint4 *four = array_at<uint4>(p.cursors) + first / 4 + threadIdx.x;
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
