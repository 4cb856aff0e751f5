/* From buckets to points: a tree over each set of buckets, in place, and then Horner's rule, twice.
 *
 * A node stands for 2^k consecutive buckets, and keeps k + 1 sums of them, its planes. Plane 0 has them
 * all, and is in the first bucket. Plane b + 1 has those whose place in the node has bit b, and is in bucket
 * 2^b. Two nodes are joined by adding plane to plane, for the second's plane 0 already lies where the new
 * plane belongs. So the tree takes two additions a bucket, and is only one addition deep for each bit.
 *
 * A node that has no digit holds junk, and is never read. So buckets need no clearing, and a witness of bits,
 * which fills one, pays for little more. */
#pragma once

#include "cuda/kernels/additions.cuh"

namespace zk
{

ZK_DEVICE uint32_t place_of_plane(uint32_t plane)
{
    return (1U << plane) / 2;
}

ZK_DEVICE bool has_digits(zk_gpu_address bucket_ends, uint32_t first_bucket, uint32_t buckets)
{
    const uint32_t *ends = array_at<uint32_t>(bucket_ends);
    return ends[first_bucket + buckets - 1] > (first_bucket > 0 ? ends[first_bucket - 1] : 0);
}

template <class Group> ZK_DEVICE void reduce_buckets(const zk_reduce_buckets_parameters &p)
{
    using sum = typename Group::sum;
    const uint32_t first = blockIdx.x << p.log_block, buckets = min(1U << p.log_block, p.buckets - first);
    if (!has_digits(p.ends, first, buckets)) return;

#pragma unroll 1
    for (uint32_t level = p.first_level; level < p.end_level; level++) {
        const uint32_t span = 1U << level, pairs = buckets / (2 * span);
        share_additions(pairs * (level + 1), [&](uint32_t number, const adder &lanes) {
            const uint32_t node = first + number % pairs * 2 * span, plane = number / pairs;
            const bool has_left = has_digits(p.ends, node, span),
                       has_right = has_digits(p.ends, node + span, span);
            sum *left = array_at<sum>(p.sums) + node + place_of_plane(plane), *right = left + span;
            if (has_left && has_right)
                lanes.add(left, right);
            else if (has_right)
                *left = *right;
            else if (has_left && plane == 0)
                *right = {};
        });
    }
}

/* Horner's rule, by a team. Links end - 1 down to `first` are added up in the last of them. After link i
 * is added, the sum is doubled doublings_after(i) times. */
template <class Link, class Doublings>
ZK_DEVICE void sum_chain(uint32_t first, uint32_t end, Link link, Doublings doublings_after)
{
    const team lanes{};
    auto *total = link(end - 1);
#pragma unroll 1
    for (uint32_t i = end; i-- > first;) {
        if (i + 1 < end) add_as_team(total, link(i));
        lanes.store(total, doubled(*total, doublings_after(i), lanes));
    }
}

/* One team a set. Bucket j holds the digit j + 1, so planes 0 and 1 both have a weight of 1. */
template <class Group> ZK_DEVICE void sum_planes(const zk_sum_planes_parameters &p)
{
    using sum = typename Group::sum;
    const uint32_t set = thread_number() / ZK_TEAM_LANES, first = set << p.log_buckets;
    if (set >= p.sets) return;
    sum *total = array_at<sum>(p.totals) + set, *buckets = array_at<sum>(p.sums) + first;
    if (!has_digits(p.ends, first, 1U << p.log_buckets)) return team{}.store(total, sum{});
    auto plane = [&](uint32_t i) { return buckets + place_of_plane(i); };
    sum_chain(0, p.log_buckets + 1, plane, [](uint32_t i) { return i > 1; });
    team{}.store(total, *plane(p.log_buckets));
}

ZK_DEVICE uint32_t windows_below(const zk_gpu_windows &windows, uint32_t bit)
{
    uint32_t count = 0;
    while (count < windows.count && window_offset(windows, count) < bit) count++;
    return count;
}

/* One team for each part of each vector. A part has the windows that begin in its bits. */
template <class Group> ZK_DEVICE void join_windows(const zk_join_windows_parameters &p)
{
    using sum = typename Group::sum;
    const uint32_t number = thread_number() / ZK_TEAM_LANES, part = number % p.parts,
                   vector = number / p.parts;
    if (vector >= p.batch) return;
    const uint32_t lowest_bit = part * p.part_bits;
    const uint32_t first = windows_below(p.windows, lowest_bit),
                   end = windows_below(p.windows, lowest_bit + p.part_bits);
    auto window = [&](uint32_t i) { return array_at<sum>(p.totals) + vector * p.windows.count + i; };
    auto doublings_after = [&](uint32_t i) {
        return i > first ? window_bits(p.windows, i - 1) : window_offset(p.windows, i) - lowest_bit;
    };
    if (first < end) sum_chain(first, end, window, doublings_after);
    if (team{}.member > 0) return;

    auto *point = vector_of<typename Group::point>(p.out, vector) + part;
    *point = {};
    if (first == end) return;
    const sum *total = window(end - 1);
    const auto inverse = called_inverse(total->affine_denominator());
    *point = sum(*total).to_affine(inverse);
}

} // namespace zk
