/* From buckets to points: a tree over each set of buckets, in place, and then Horner's rule over the sets.
 *
 * A node stands for `span` consecutive buckets, and keeps two points in the first two of them:
 *     plain       span times their sum
 *     weighted    the sum of each bucket times its place in the node, counted from 1
 * A parent's weighted point is that of its children, plus j times the plain point of child j. */
#pragma once

#include "cuda/kernels/group.cuh"

namespace zk
{

constexpr unsigned plain = 0, weighted = 1;

/* One thread a parent. The lowest level costs two additions a bucket. */
template <class Group> ZK_DEVICE void reduce_buckets(const zk_reduce_buckets_parameters &p)
{
    const uint32_t parent = thread_number(), fan = 1U << p.log_fan;
    if (parent >= p.parents) return;
    auto *node = array_at<typename Group::sum>(p.sums) + (parent << (p.log_span + p.log_fan));
    auto child = [&](uint32_t j) { return node + (j << p.log_span); };

    /* Suffix sums, twice: child 0 ends with the sum of all, and child 1 with the sum of j times each. */
#pragma unroll 1
    for (uint32_t lowest = 0; lowest < 2; lowest++)
#pragma unroll 1
        for (uint32_t j = fan - 1; j > lowest; j--) add_into(child(j - 1) + plain, child(j) + plain);

    /* A bucket is both of its own points, and child 1 of the lowest level is where `weighted` goes. */
    add_into(node + weighted, p.log_span == 0 ? node + plain : child(1) + plain);
#pragma unroll 1
    for (uint32_t j = 1; j < fan && p.log_span > 0; j++) add_into(node + weighted, child(j) + weighted);
    if (p.totals)
        array_at<typename Group::sum>(p.totals)[parent] = node[weighted];
    else
        double_in_place(node + plain, p.log_fan);
}

/* One thread for each range and vector. */
template <class Group> ZK_DEVICE void join_windows(const zk_join_windows_parameters &p)
{
    const uint32_t number = thread_number(), range = number / p.batch, vector = number % p.batch;
    if (range >= p.ranges) return;

    /* An index into the parameters would cost a stack frame, and a choice among them hangs cicc 12.9. */
    zk_gpu_address out = 0;
#pragma unroll
    for (uint32_t i = 0; i < ZK_JOINED_RANGES; i++)
        out += (i == range) * (p.out[i].address + vector * p.out[i].stride);

    auto *sets = array_at<typename Group::sum>(p.totals) + number * p.sets.count;
    auto *total = sets + p.sets.count - 1;
#pragma unroll 1
    for (uint32_t window = p.sets.count - 1; window-- > 0;) {
        double_in_place(total, window_bits(p.sets, window));
        add_into(total, sets + window);
    }
    invert_in_place(&total->zzz);
    *array_at<typename Group::point>(out) = total->to_affine(total->zzz);
}

} // namespace zk
