/* A counting sort of the whole batch's digits by bucket: count, scan, place. Digits are cut twice rather
 * than stored, as that is cheaper than the memory traffic. Zero digits are dropped. */
#pragma once

#include "cuda/kernels/kernel.cuh"
#include "cuda/kernels/windows.cuh"

namespace zk
{

/* Gives each active lane the next position of its bucket. A skewed vector sends most lanes to one
 * counter, so those that agree with the first active lane share an atomic. The whole warp must call. */
ZK_DEVICE uint32_t claim_position(uint32_t *cursors, uint32_t bucket, bool active, bool position_wanted)
{
    unsigned lane = lane_number(), active_lanes = __ballot_sync(whole_warp, active);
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
template <class Field> ZK_DEVICE void sort_digits(const zk_count_digits_parameters &p, bool place)
{
    uint32_t number = thread_number(), vector = number / p.count, index = number % p.count;
    Field rest = Field::zero();
    if (vector < p.batch && (!p.wanted || bit_at(p.wanted, index)))
        rest = vector_of<Field>(p.scalars, vector)[index];
    if (!p.integers) rest = rest.to_integer();
    bool folded = -rest < rest;
    rest = Field::select(folded, -rest, rest);

    /* Whole warps of a witness are bits, and have one digit. */
    const bool small = rest < Field{{1U << (p.windows.narrow_bits - 1)}};
    const unsigned windows = __all_sync(whole_warp, small) ? 1 : p.windows.count;
    uint32_t carry = 0;
#pragma unroll 1
    for (unsigned window = 0; window < windows; window++) {
        unsigned bits = window_bits(p.windows, window);
        uint32_t digit = (rest.limb[0] & ((1U << bits) - 1)) + carry;
        rest = Field::from_limbs([&](int i) {
            return __funnelshift_r(rest.limb[i], i + 1 < Field::limbs ? rest.limb[i + 1] : 0, bits);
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

template <class Field> ZK_DEVICE void count_digits(const zk_count_digits_parameters &p)
{
    sort_digits<Field>(p, false);
}

/* Leaves each cursor at the end of its bucket. */
template <class Field> ZK_DEVICE void place_digits(const zk_place_digits_parameters &p)
{
    sort_digits<Field>(p, true);
}

} // namespace zk
