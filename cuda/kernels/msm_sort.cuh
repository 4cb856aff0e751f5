/* What both steps of the sort share: a counting sort in shared memory, and the tiles between them.
 *
 * Shared memory is addressed in bytes, and digits carry such offsets, which saves instructions. What is not
 * to be kept goes to its lane's spare counter, after the others, because ptxas puts a branch around every
 * atomic that has a condition. */
#pragma once

#include "cuda/kernels/msm_sort_parameters.h"
#include "cuda/kernels/scan.cuh"

namespace zk
{

constexpr int sort_threads = ZK_SORT_THREADS;

template <class Item = uint32_t> ZK_DEVICE Item *shared_at(uint32_t offset)
{
    extern __shared__ uint4 sort_memory[];
    return reinterpret_cast<Item *>(reinterpret_cast<char *>(sort_memory) + offset);
}

ZK_DEVICE void clear_shared(uint32_t bytes)
{
#pragma unroll 1
    for (uint32_t i = 16 * threadIdx.x; i < bytes; i += 16 * blockDim.x) *shared_at<uint4>(i) = {};
}

/* Replaces each count with `position` plus `unit` times the counts before it. Has a barrier at each end. */
ZK_DEVICE void scan_counters(uint32_t offset, uint32_t count, uint32_t position, uint32_t unit)
{
    __syncthreads();
    scan_fours(shared_at<uint4>(offset), count, position, unit);
}

/* Puts each value where its cursor points, and advances the cursor. Lanes that add to the same word take
 * turns, so if they `may_crowd`, a warp whose cursors are all the same makes one addition. */
template <int n> ZK_DEVICE void place(const uint32_t (&cursor)[n], const uint32_t (&value)[n], bool may_crowd)
{
    if (may_crowd) {
        bool same = true;
        const uint32_t first = __shfl_sync(whole_warp, cursor[0], 0);
#pragma unroll
        for (int j = 0; j < n; j++) same &= cursor[j] == first;
        if (__all_sync(whole_warp, same)) {
            const uint32_t start = lane_number() ? 0 : atomicAdd(shared_at(first), 4 * n * warp_lanes);
            uint32_t *out = shared_at(__shfl_sync(whole_warp, start, 0)) + lane_number();
#pragma unroll
            for (int j = 0; j < n; j++) out[j * warp_lanes] = value[j];
            return;
        }
    }
    uint32_t position[n];
#pragma unroll
    for (int j = 0; j < n; j++) position[j] = atomicAdd(shared_at(cursor[j]), 4);
#pragma unroll
    for (int j = 0; j < n; j++) *shared_at(position[j]) = value[j];
}

/* An entry is: point within the tile << 17 | sign << 16 | bucket within the bin << 2. */
ZK_DEVICE uint32_t *tile_entries(const zk_sort_parameters &p, uint32_t group, uint32_t tile)
{
    return array_at<uint32_t>(p.entries) + uint64_t(group) * p.shape.group_entries +
           tile * p.shape.tile_entries;
}

/* Where the bin's run ends in the tile. A sector of one tile's ends is followed by the next tile's. */
ZK_DEVICE uint16_t *tile_end(const zk_sort_parameters &p, uint32_t group, uint32_t tile, uint32_t bin)
{
    const uint32_t sectors = (p.shape.group_bins + ZK_ENDS_A_SECTOR - 1) / ZK_ENDS_A_SECTOR;
    const uint32_t sector = (group * sectors + bin / ZK_ENDS_A_SECTOR) * p.shape.tiles + tile;
    return array_at<uint16_t>(p.tile_ends) + (sector * ZK_ENDS_A_SECTOR + bin % ZK_ENDS_A_SECTOR);
}

ZK_DEVICE zk_sort_totals *totals_of(const zk_sort_parameters &p)
{
    return array_at<zk_sort_totals>(p.totals);
}

ZK_DEVICE uint32_t *group_totals(const zk_sort_parameters &p)
{
    return array_at<uint32_t>(p.totals + sizeof(zk_sort_totals));
}

} // namespace zk
