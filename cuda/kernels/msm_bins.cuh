/* Step 2 of the sort: gathers a bin's run from each tile, and sorts those digits by bucket.
 *
 * Shared memory has a map, a counter for each bucket and each lane, the runs, and the stage on which refs are
 * put in order. The runs, end to end, are dealt out evenly to the lanes, however long each is. For 32
 * positions the map has the offset of the first one's run, and a bit for each later one that starts a run.
 * A run is: tile << 16 | (its start in the tile - its position + ZK_MOST_BIN_DIGITS). */
#pragma once

#include "cuda/kernels/msm_sort.cuh"
#include "cuda/kernels/windows.cuh"

namespace zk
{

constexpr uint32_t bucket_counters = ZK_RUN_MAP_BYTES;

struct bin_view {
    uint32_t group, of_group;
    uint32_t *ends;
    uint32_t buckets, unused_buckets; /* the second follow the last bin of a narrow window */
};

ZK_DEVICE bin_view locate_bin(const zk_sort_parameters &p, uint32_t number)
{
    const zk_sort_shape &shape = p.shape;
    const uint32_t vector = number / shape.bins, of_vector = number % shape.bins;
    const uint32_t window = shape.has_even_bins ? 0 : min(of_vector >> shape.log_bins, p.windows.count - 1);
    const uint32_t of_window = of_vector - (window << shape.log_bins),
                   shift = shape.cuts[window].log_bin_buckets;
    const uint32_t first = (window << p.log_buckets) + (of_window << shift);
    const uint32_t used = 1 << (window_bits(p.windows, window) - 1);
    return {shape.by_window ? vector * p.windows.count + window : vector,
            shape.by_window ? of_window : of_vector,
            array_at<uint32_t>(p.sorted.ends) + (vector * shape.vector_buckets + first),
            min(1 << shift, shape.vector_buckets - first),
            (of_window + 1) << shift == used ? (1 << p.log_buckets) - used : 0};
}

/* Summed over the block, this is the number of digits in the groups before. */
ZK_DEVICE uint32_t share_of_earlier_digits(const zk_sort_parameters &p, uint32_t group)
{
    const uint32_t fan = group / sort_threads, of_fan = group % sort_threads;
    return (threadIdx.x < fan ? totals_of(p)->of_fans[threadIdx.x] : 0) +
           (threadIdx.x < of_fan ? group_totals(p)[group - of_fan + threadIdx.x] : 0);
}

/* A bin's digits in one span of tiles. */
struct mapped_runs {
    const uint32_t *entries;
    uint32_t before, total; /* the digits of earlier bins in those tiles, and its own */
    uint32_t size;          /* those that are mapped */
};

/* Clears the counters, and maps as many positions as fit, from `first` on. Each thread's `earlier` is counted
 * among the digits before. Ends with a barrier. */
ZK_DEVICE mapped_runs map_runs(const zk_sort_parameters &p, const bin_view &bin, uint32_t first_tile,
                               uint32_t first, uint32_t earlier)
{
    mapped_runs runs = {tile_entries(p, bin.group, first_tile) - ZK_MOST_BIN_DIGITS};
    const uint32_t tiles = min(p.shape.tiles - first_tile, p.shape.span);
    const uint16_t *ends = tile_end(p, bin.group, first_tile, bin.of_group),
                   *starts = tile_end(p, bin.group, first_tile, bin.of_group - (bin.of_group > 0));
    uint32_t next_run = p.shape.runs;
    clear_shared(p.shape.runs);
#pragma unroll 1
    for (uint32_t base = 0; base < tiles; base += 2 * sort_threads) {
        const uint32_t tile = base + 2 * threadIdx.x;
        uint32_t from[2], length[2];
#pragma unroll
        for (int j = 0; j < 2; j++) {
            from[j] = tile + j < tiles && bin.of_group ? starts[ZK_ENDS_A_SECTOR * (tile + j)] : 0;
            length[j] = (tile + j < tiles ? ends[ZK_ENDS_A_SECTOR * (tile + j)] : 0) - from[j];
        }
        const auto scan = scan_block<3>(
            {length[0] + length[1], min(length[0], 1) + min(length[1], 1), earlier + from[0] + from[1]});
        int position = runs.total + scan.before[0] - first;
        uint32_t run = next_run + 4 * scan.before[1];
#pragma unroll
        for (int j = 0; j < 2; j++) {
            const int begin = max(position, 0), end = min(position + int(length[j]), int(p.shape.capacity));
            if (begin < end) {
                uint2 *map = shared_at<uint2>(0);
                *shared_at(run) = ((tile + j) << 16) + (from[j] - position + ZK_MOST_BIN_DIGITS);
                if (begin % 32) atomicOr(&map[begin / 32].x, 1U << begin % 32);
#pragma unroll 1
                for (int word = (begin + 31) / 32; 32 * word < end; word++) map[word].y = run;
            }
            position += length[j], run += 4 * min(length[j], 1);
        }
        runs.total += scan.total[0], next_run += 4 * scan.total[1], runs.before += scan.total[2], earlier = 0;
        __syncthreads();
    }
    runs.size = min(runs.total - first, p.shape.capacity);
    return runs;
}

/* A warp takes 128 positions in a row, as items k to k + 3. This is the first, for k = 0. */
ZK_DEVICE uint32_t warp_position()
{
    return threadIdx.x / warp_lanes * 128;
}

/* The offset of the run that has the lane's item k. */
ZK_DEVICE uint32_t run_of(int k)
{
    const uint2 word = shared_at<uint2>(warp_position() / 4)[k / 4 * (sort_threads / 8) + k % 4];
    return word.y + 4 * __popc(word.x & ((2U << lane_number()) - 1));
}

ZK_DEVICE uint32_t bucket_counter_of(uint32_t entry)
{
    return bucket_counters + (entry & 0xffff);
}

ZK_DEVICE void gather_and_count(const zk_sort_parameters &p, const bin_view &bin, const mapped_runs &runs,
                                uint32_t (&entry)[ZK_SORT_ITEMS])
{
    const uint32_t own = warp_position() + lane_number(), spare = 4 * (bin.buckets + lane_number());
    const uint32_t *entries = runs.entries + own;
    asm("" : "+l"(entries)); /* or the compiler adds its parts anew for every load */
    const int left = runs.size - own, warp_left = runs.size - warp_position();
#pragma unroll
    for (int k = 0; k < ZK_SORT_ITEMS; k += 4) {
        if (k * sort_threads >= warp_left) break;
#pragma unroll
        for (int j = 0; j < 4; j++) {
            const uint32_t run = *shared_at(run_of(k + j));
            const int position = k * sort_threads + 32 * j;
            const uint32_t *source = entries + ((run >> 16) * (p.shape.tile_entries - (1 << 16)) + run);
            entry[k + j] = position < left ? __ldg(source + position) : spare;
        }
    }
#pragma unroll
    for (int k = 0; k < ZK_SORT_ITEMS; k += 4) {
        if (k * sort_threads >= warp_left) break;
#pragma unroll
        for (int j = 0; j < 4; j++) atomicAdd(shared_at(bucket_counter_of(entry[k + j])), 1);
    }
}

/* Leaves the refs on the stage, counted from the span's first, and each counter at the offset where its
 * bucket ends. */
ZK_DEVICE void stage_refs(const zk_sort_parameters &p, const bin_view &bin, const mapped_runs &runs,
                          const uint32_t (&entry)[ZK_SORT_ITEMS], bool may_crowd)
{
    scan_counters(bucket_counters, bin.buckets + warp_lanes, p.shape.bin_stage, 4);
    const int warp_left = runs.size - warp_position();
#pragma unroll
    for (int k = 0; k < ZK_SORT_ITEMS; k += 4) {
        if (k * sort_threads >= warp_left) break;
        uint32_t cursor[4], ref[4];
#pragma unroll
        for (int j = 0; j < 4; j++) {
            const uint32_t tile = shared_at<uint16_t>(run_of(k + j))[1];
            cursor[j] = bucket_counter_of(entry[k + j]);
            ref[j] = tile * p.shape.tile_refs + (entry[k + j] >> 16);
        }
        place(cursor, ref, may_crowd);
    }
    __syncthreads();
}

/* Each warp writes whole lines. */
ZK_DEVICE void write_refs(const zk_sort_parameters &p, uint32_t start, uint32_t total)
{
    const uint32_t first = (threadIdx.x - start % warp_lanes) % sort_threads;
    uint32_t *out = array_at<uint32_t>(p.sorted.refs) + start + first;
    const uint32_t *in = shared_at(p.shape.bin_stage) + first;
    const int left = total - first;
#pragma unroll
    for (int k = 0; k < ZK_SORT_ITEMS; k++)
        if (k * sort_threads < left) out[k * sort_threads] = in[k * sort_threads];
}

ZK_DEVICE void list_slices(const zk_sort_parameters &p, uint32_t first_tile, uint32_t total)
{
    if (total == 0 || threadIdx.x >= warp_lanes) return;
    const uint32_t count = (total + p.shape.capacity - 1) / p.shape.capacity;
    const uint32_t claimed = threadIdx.x == 0 ? atomicAdd(&totals_of(p)->slices, count) : 0;
    zk_bin_slice *slices = array_at<zk_bin_slice>(p.slices) + __shfl_sync(whole_warp, claimed, 0);
#pragma unroll 1
    for (uint32_t i = threadIdx.x; i < count; i += warp_lanes)
        slices[i] = {blockIdx.x, first_tile, i * p.shape.capacity};
}

template <class Each> ZK_DEVICE void for_each_bucket(uint32_t buckets, Each each)
{
#pragma unroll 1
    for (uint32_t i = threadIdx.x; i < buckets; i += sort_threads) each(i);
}

/* One block a bin, which starts at the sum of its starts in all the tiles. A bin with too many digits or
 * tiles is only listed, as slices, and its ends are left as zeros for them to count in. */
template <class Field> ZK_DEVICE void sort_bins(const zk_sort_parameters &p)
{
    const bin_view bin = locate_bin(p, blockIdx.x);
    uint32_t start = 0, total = 0, first_tile = 0, earlier = share_of_earlier_digits(p, bin.group);
    mapped_runs runs;
    bool is_sliced;
#pragma unroll 1
    do {
        runs = map_runs(p, bin, first_tile, 0, earlier);
        start += runs.before, total += runs.total, earlier = 0;
        is_sliced = p.shape.tiles > p.shape.span || total > p.shape.capacity;
        if (is_sliced) list_slices(p, first_tile, runs.total);
        first_tile += p.shape.span;
    } while (first_tile < p.shape.tiles);

    for_each_bucket(bin.unused_buckets, [&](uint32_t i) { bin.ends[bin.buckets + i] = start + total; });
    if (total == 0 || is_sliced) {
        for_each_bucket(bin.buckets, [&](uint32_t i) { bin.ends[i] = total ? 0 : start; });
        if (total && threadIdx.x == 0) array_at<zk_sliced_bin>(p.sliced_bins)[blockIdx.x] = {start, total};
        return;
    }
    uint32_t entry[ZK_SORT_ITEMS];
    gather_and_count(p, bin, runs, entry);
    stage_refs(p, bin, runs, entry, false);
    write_refs(p, start, total);
    for_each_bucket(bin.buckets, [&](uint32_t i) {
        bin.ends[i] = start + (shared_at(bucket_counters)[i] - p.shape.bin_stage) / 4;
    });
}

/* Only the device knows how many slices there are, so in these two a grid of any size strides over them.
 *
 * Adds each slice's counts to the ends. The block that finishes a bin turns them into starts; none waits. */
template <class Field> ZK_DEVICE void count_slices(const zk_sort_parameters &p)
{
    uint32_t *counters = shared_at(bucket_counters);
    for (uint32_t n = blockIdx.x; n < totals_of(p)->slices; n += gridDim.x) {
        const zk_bin_slice slice = array_at<zk_bin_slice>(p.slices)[n];
        zk_sliced_bin *whole = array_at<zk_sliced_bin>(p.sliced_bins) + slice.bin;
        const bin_view bin = locate_bin(p, slice.bin);
        const mapped_runs runs = map_runs(p, bin, slice.first_tile, slice.first, 0);
        uint32_t entry[ZK_SORT_ITEMS] = {};
        gather_and_count(p, bin, runs, entry);
        __syncthreads();
        for_each_bucket(bin.buckets, [&](uint32_t i) {
            if (counters[i]) atomicAdd(&bin.ends[i], counters[i]);
        });
        __syncthreads();
        bool is_last = false;
        if (threadIdx.x == 0) {
            __threadfence();
            is_last = atomicSub(&whole->uncounted, runs.size) == runs.size;
            __threadfence();
        }
        if (!__syncthreads_or(is_last)) continue;
        for_each_bucket(bin.buckets, [&](uint32_t i) { counters[i] = __ldcg(&bin.ends[i]); });
        scan_counters(bucket_counters, bin.buckets, whole->start, 1);
        for_each_bucket(bin.buckets, [&](uint32_t i) { bin.ends[i] = counters[i]; });
        __syncthreads();
    }
}

/* The warp takes an equal part of the sorted slice, and claims room for its piece of each bucket. */
ZK_DEVICE void write_pieces(const zk_sort_parameters &p, const bin_view &bin, uint32_t size,
                            uint32_t first_ref)
{
    const uint32_t *cursors = shared_at(bucket_counters);
    const uint32_t part = 4 * (size / (sort_threads / warp_lanes) + 1);
    const uint32_t low = p.shape.bin_stage + threadIdx.x / warp_lanes * part;
#pragma unroll 1
    for (uint32_t first = 0; first < bin.buckets; first += warp_lanes) {
        const uint32_t bucket = first + lane_number(); /* past the last, it reads a spare counter */
        const uint32_t begin = max(bucket ? cursors[bucket - 1] : 0, low),
                       end = min(cursors[bucket], low + part);
        const uint32_t count = bucket < bin.buckets && begin < end ? (end - begin) / 4 : 0;
        const uint32_t position = count ? atomicAdd(&bin.ends[bucket], count) : 0;
        for (uint32_t lanes = __ballot_sync(whole_warp, count); lanes; lanes &= lanes - 1) {
            const unsigned lane = __ffs(lanes) - 1;
            const uint32_t *in = shared_at(__shfl_sync(whole_warp, begin, lane));
            uint32_t *out = array_at<uint32_t>(p.sorted.refs) + __shfl_sync(whole_warp, position, lane);
            const uint32_t length = __shfl_sync(whole_warp, count, lane);
#pragma unroll 2
            for (uint32_t i = lane_number(); i < length; i += warp_lanes) out[i] = first_ref + in[i];
        }
    }
}

/* Leaves each bucket's start advanced to its end. */
template <class Field> ZK_DEVICE void place_slices(const zk_sort_parameters &p)
{
    for (uint32_t n = blockIdx.x; n < totals_of(p)->slices; n += gridDim.x) {
        const zk_bin_slice slice = array_at<zk_bin_slice>(p.slices)[n];
        const bin_view bin = locate_bin(p, slice.bin);
        const mapped_runs runs = map_runs(p, bin, slice.first_tile, slice.first, 0);
        uint32_t entry[ZK_SORT_ITEMS] = {}; /* or ptxas keeps the last slice's, and spills */
        gather_and_count(p, bin, runs, entry);
        stage_refs(p, bin, runs, entry, true);
        write_pieces(p, bin, runs.size, slice.first_tile * p.shape.tile_refs);
        __syncthreads();
    }
}

} // namespace zk
