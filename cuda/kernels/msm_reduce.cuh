/* From buckets to points: a tree over each set of buckets, in place, and then Horner's rule, twice.
 *
 * A node stands for 2^k consecutive buckets, and keeps k + 1 sums of them, its planes. Plane 0 has them
 * all, and is in the first bucket. Plane b + 1 has those whose place in the node has bit b, and is in bucket
 * 2^b. Two nodes are joined by adding plane to plane, for the second's plane 0 already lies where the new
 * plane belongs. So the tree takes two additions a bucket, and is only one addition deep for each bit. */
#pragma once

#include "cuda/kernels/group.cuh"

namespace zk
{

ZK_DEVICE uint32_t place_of_plane(uint32_t plane)
{
    return (1U << plane) / 2;
}

/* One thread for each parent and each plane of its children. Plane 0 also makes the parent's new planes. */
template <class Group> ZK_DEVICE void reduce_buckets(const zk_reduce_buckets_parameters &p)
{
    const uint32_t parent = thread_number() % p.parents, plane = thread_number() / p.parents;
    if (plane > p.log_span) return;
    auto *node = array_at<typename Group::sum>(p.sums) + (parent << (p.log_span + p.log_fan));
    auto child = [&](uint32_t j) { return node + (j << p.log_span) + place_of_plane(plane); };

#pragma unroll 1
    for (uint32_t level = 0; level < p.log_fan; level++)
#pragma unroll 1
        for (uint32_t pair = 0; pair < 1U << p.log_fan; pair += 2 << level)
#pragma unroll 1
            for (uint32_t own = 0; own <= (plane == 0 ? level : 0); own++) {
                const uint32_t j = pair + place_of_plane(own);
                add_into(child(j), child(j + (1U << level)));
            }
}

/* One team a chain, which it sums in its last link. */
template <class Group> ZK_DEVICE void sum_chains(const zk_sum_chains_parameters &p)
{
    using sum = typename Group::sum;
    const team lanes{};
    const uint32_t number = thread_number() / ZK_TEAM_LANES;
    if (number >= p.chains) return;
    auto link = [&](uint32_t i) {
        return array_at<sum>(p.sums) + number * p.stride + (p.totals ? place_of_plane(i) : i);
    };

    /* Bucket j holds the digit j + 1, so planes 0 and 1 both have a weight of 1. */
    sum *total = link(p.links.count - 1);
#pragma unroll 1
    for (uint32_t i = p.links.count - 1; i-- > 0;) {
        const sum shifted = doubled(*total, p.totals ? i > 0 : window_bits(p.links, i), lanes);
        lanes.meet();
        if (lanes.member == 0) {
            *total = shifted;
            add_into(total, link(i));
        }
        lanes.meet();
    }
    if (p.totals && lanes.member == 0) array_at<sum>(p.totals)[number] = *total;
}

/* One thread a vector. */
template <class Group> ZK_DEVICE void make_affine(const zk_make_affine_parameters &p)
{
    const uint32_t vector = thread_number();
    if (vector >= p.batch) return;
    const auto *total = vector_of<typename Group::sum>(p.sums, vector);
    const auto inverse = called_inverse(total->affine_denominator());
    *vector_of<typename Group::point>(p.out, vector) = typename Group::sum(*total).to_affine(inverse);
}

} // namespace zk
