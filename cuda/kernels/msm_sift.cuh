/* Takes one range's refs out of a sort that several share. The range wants those whose bases it has and
 * are finite. They keep their order, so that the accumulation sees what a sort of their own would give. */
#pragma once

#include "cuda/kernels/kernel.cuh"
#include "cuda/kernels/msm_parameters.h"

namespace zk
{

/* One thread a scalar. The first bytes of a finite point nearly always show that it is. */
template <class Field> ZK_DEVICE void mark_bases(const zk_mark_bases_parameters &p)
{
    const uint32_t index = thread_number(), base = index - p.first;
    bool finite = false;
#pragma unroll 1
    for (uint32_t i = 0; base < p.count && i < p.point_bytes / sizeof(uint4) && !finite; i++) {
        const uint4 part = vector_of<uint4>(p.bases, base)[i];
        finite = part.x | part.y | part.z | part.w;
    }
    const unsigned word = __ballot_sync(whole_warp, finite);
    if (lane_number() == 0 && index < p.scalars) array_at<uint32_t>(p.wanted)[index / warp_lanes] = word;
}

/* Only the device knows how many refs there are, so in these two a grid of any size strides over them. */
template <class Field> ZK_DEVICE void mark_refs(const zk_mark_refs_parameters &p)
{
    const uint32_t total = array_at<uint32_t>(p.all.ends)[p.buckets - 1];
    for (uint32_t position = thread_number(); position - lane_number() < total; position += thread_count()) {
        const bool kept =
            position < total && bit_at(p.wanted, array_at<uint32_t>(p.all.refs)[position] / p.refs_a_base);
        const unsigned word = __ballot_sync(whole_warp, kept);
        if (lane_number() != 0) continue;
        array_at<uint32_t>(p.marks)[position / warp_lanes] = word;
        array_at<uint32_t>(p.counts)[position / warp_lanes] = __popc(word);
    }
}

/* The counts have been scanned. */
template <class Field> ZK_DEVICE void keep_refs(const zk_keep_refs_parameters &p)
{
    auto kept_before = [&](uint32_t position) {
        const uint32_t word = position / warp_lanes, earlier = (1U << position % warp_lanes) - 1;
        return array_at<uint32_t>(p.counts)[word] + __popc(array_at<uint32_t>(p.marks)[word] & earlier);
    };
    const uint32_t *ends = array_at<uint32_t>(p.all.ends), total = ends[p.buckets - 1];
#pragma unroll 1
    for (uint32_t position = thread_number(); position < total; position += thread_count())
        if (bit_at(p.marks, position))
            array_at<uint32_t>(p.kept.refs)[kept_before(position)] = array_at<uint32_t>(p.all.refs)[position];
#pragma unroll 1
    for (uint32_t bucket = thread_number(); bucket < p.buckets; bucket += thread_count())
        array_at<uint32_t>(p.kept.ends)[bucket] = kept_before(ends[bucket]);
}

} // namespace zk
