/* Chooses the tiles and bins of an MSM's sort, to suit its size and the card. */
#include <math.h>

#include "cuda/ops/msm_plan.h"

#define WARP_LANES 32
#define WORD 4

/* A block has no use for more than the first. Half the memory means half the tile and twice the bins, so runs
 * of a quarter the length. Rather than have less than the second, a block takes a multiprocessor to itself.
 */
#define MOST_SHARED_BYTES (96 << 10)
#define LEAST_SHARED_BYTES_OF_TWO (72 << 10)
#define STATIC_SHARED_BYTES 512 /* enough for the scans */

/* Counters may take a fifth of it, and a bin's runs a sixth. */
#define BYTES_A_COUNTER (5 * WORD)
#define BYTES_A_RUN (6 * WORD)

/* Fewer counters than this are scanned in one step, so up to here step 1 keeps copies of them, at which fewer
 * lanes take turns. */
#define MOST_COPIED_COUNTERS (4 * ZK_SORT_THREADS - 2 * WARP_LANES)

#define FULL_BIN 0.97                          /* of the capacity: leaves room for chance */
#define LEAST_BIN_DIGITS (4 * ZK_SORT_THREADS) /* a block takes as long over fewer */
#define LEAST_LOG_BIN_BUCKETS 2                /* the top window's bins may have a quarter as many */

/* With shorter runs, gathering them costs more than a further pass to cut the digits by window. */
#define LEAST_RUN 6

typedef struct {
    const zk_gpu_msm_plan *plan;
    uint64_t count, vectors;
    bool table;
    unsigned multiprocessors, shared_bytes;
} sort_job;

static unsigned shared_bytes_of(const zk_gpu_shape *card)
{
    const unsigned of_two = zk_gpu_shared_bytes_each(card, ZK_SORT_BLOCKS);
    const unsigned bytes = of_two >= LEAST_SHARED_BYTES_OF_TWO ? of_two : card->block_shared_bytes;
    return (unsigned)zk_min(bytes, MOST_SHARED_BYTES) - STATIC_SHARED_BYTES;
}

static unsigned most_counters(unsigned shared_bytes)
{
    return shared_bytes / BYTES_A_COUNTER;
}

/* With a spare one for each lane. */
static uint32_t counter_bytes(uint64_t counters)
{
    return (uint32_t)zk_round_up(WORD * (counters + WARP_LANES), 4 * WORD);
}

/* A warp places 128 refs at a time. */
static uint32_t capacity_after(uint32_t stage, unsigned shared_bytes)
{
    return (uint32_t)zk_min(ZK_MOST_BIN_DIGITS, (shared_bytes - stage) / WORD / 128 * 128);
}

uint32_t zk_msm_least_bin_capacity(const zk_gpu_shape *card)
{
    const unsigned bytes = shared_bytes_of(card);
    return capacity_after(ZK_RUN_MAP_BYTES + counter_bytes(most_counters(bytes)) + bytes / BYTES_A_RUN * WORD,
                          bytes);
}

/* As many as fit in a block's registers and in the words of its stage, unless the card would be left idle. */
static uint32_t scalars_of_whole_tile(const sort_job *job, uint32_t stage_words)
{
    const unsigned windows = job->plan->windows.count;
    const uint64_t to_fill_card = job->vectors * job->count / job->multiprocessors / ZK_SORT_THREADS;
    const uint64_t most_each = zk_min(zk_min(ZK_SORT_ITEMS / windows, ZK_MOST_THREAD_SCALARS),
                                      zk_min(to_fill_card, zk_div_ceil(job->count, ZK_SORT_THREADS)));
    uint64_t most = WARP_LANES;
    for (uint64_t each = 1; each <= zk_max(most_each, 1); each++) {
        const uint64_t warps = zk_min(stage_words / (each * windows | 1) / WARP_LANES,
                                      zk_div_ceil(job->count, each * WARP_LANES));
        const uint64_t scalars = each * zk_min(warps * WARP_LANES, ZK_SORT_THREADS);
        if (scalars > (each - 1) * ZK_SORT_THREADS) most = scalars;
    }
    return (uint32_t)most;
}

static void set_tiles(zk_sort_shape *shape, const sort_job *job)
{
    const uint32_t windows = job->plan->windows.count, windows_a_tile = shape->by_window ? 1 : windows;
    const uint64_t most_copied = zk_min(MOST_COPIED_COUNTERS, most_counters(job->shared_bytes));
    while (1 << shape->log_copies < WARP_LANES && shape->group_bins << (shape->log_copies + 1) <= most_copied)
        shape->log_copies++;
    shape->counters = shape->group_bins << shape->log_copies;
    shape->tile_stage = counter_bytes(shape->counters);

    /* Room is left for all the copies there could be, so that fewer bins never mean smaller tiles. */
    const uint32_t stage_words =
        (job->shared_bytes - counter_bytes(zk_max(shape->group_bins, most_copied))) / WORD;
    shape->tile_scalars =
        shape->by_window ? (uint32_t)zk_clamp(stage_words / ZK_SORT_THREADS / 4 * 4, 4, ZK_CUT_TILE_ITEMS) *
                               ZK_SORT_THREADS
                         : scalars_of_whole_tile(job, stage_words);
    shape->groups = (uint32_t)job->vectors * (windows / windows_a_tile);
    shape->tiles = (uint32_t)zk_div_ceil(job->count, shape->tile_scalars);
    shape->tile_entries = shape->tile_scalars * windows_a_tile;
    shape->group_entries = shape->by_window ? shape->tiles * shape->tile_entries
                                            : (uint32_t)zk_round_up(job->count * windows, WARP_LANES);
    shape->tile_refs = 2 * shape->tile_scalars * (job->table ? windows : 1);
}

static void set_bins(zk_sort_shape *shape, const sort_job *job, unsigned log_bin_buckets)
{
    const zk_gpu_msm_plan *plan = job->plan;
    shape->vector_buckets = plan->sets.count << plan->log_buckets;
    shape->has_even_bins = job->table || log_bin_buckets > plan->log_buckets;
    shape->log_bins = shape->has_even_bins ? 0 : plan->log_buckets - log_bin_buckets;
    shape->bins = shape->has_even_bins ? (uint32_t)zk_div_ceil(shape->vector_buckets, 1 << log_bin_buckets)
                                       : (plan->windows.count + 1) << shape->log_bins;
    shape->group_bins = shape->by_window ? 2U << shape->log_bins : shape->bins;
}

static void set_capacity(zk_sort_shape *shape, const sort_job *job, unsigned log_bin_buckets)
{
    shape->span = job->shared_bytes / BYTES_A_RUN;
    shape->runs = ZK_RUN_MAP_BYTES + counter_bytes(1 << log_bin_buckets);
    shape->bin_stage = shape->runs + WORD * (uint32_t)zk_min(shape->tiles, shape->span);
    shape->capacity = capacity_after(shape->bin_stage, job->shared_bytes);
}

static void set_cuts(zk_sort_shape *shape, const sort_job *job, unsigned log_bin_buckets)
{
    const zk_gpu_windows windows = job->plan->windows;
    const unsigned log_buckets = job->plan->log_buckets, bin_shift = ZK_COUNTER_SHIFT + shape->log_copies;
    for (unsigned window = 0, bit = 0; window < windows.count; window++, bit++) {
        const unsigned bits = windows.narrow_bits + (window < windows.wide_count);
        for (unsigned i = 1; i < bits; i++, bit++) shape->bias[bit / 32] |= UINT32_C(1) << bit % 32;

        unsigned shift = log_bin_buckets;
        uint32_t first_bin = 0, first_bucket = 0; /* the second within that bin */
        if (!shape->has_even_bins) {
            shift = bits - 1 - shape->log_bins - (window + 1 == windows.count);
            first_bin = shape->by_window ? 0 : window << shape->log_bins;
        } else if (!job->table) {
            first_bin = window << log_buckets >> shift;
            first_bucket = (window << log_buckets) - (first_bin << shift);
        }
        shape->cuts[window] = (zk_window_cut){(1 << bits) - 1, shift, (1 << bin_shift) - (WORD << shift),
                                              (first_bin << bin_shift) + WORD * first_bucket};
    }
}

/* The digits of uniform scalars in the fullest bin. With a table, narrow windows fall only in the lower half
 * of the buckets, and the top one in less than that. */
static double fullest_bin(const sort_job *job, unsigned log_bin_buckets)
{
    const zk_gpu_windows windows = job->plan->windows;
    const double density = !job->table          ? 1
                           : windows.wide_count ? 2.0 * windows.count - windows.wide_count + 1.5
                                                : windows.count + 0.75;
    const double share = ldexp(density, (int)log_bin_buckets - (int)job->plan->log_buckets);
    return (double)job->count * fmin(share, windows.count);
}

/* Takes the largest bins that fit in a block and fill the card, as far as step 1 has counters for them. Gives
 * whether they do fit; if not, slices take what overflows. The shape has no tiles if even the largest bins
 * are too many. */
static bool choose_bins(zk_sort_shape *shape, const sort_job *job, bool by_window)
{
    const uint32_t counters = most_counters(job->shared_bytes);
    const uint64_t buckets = (uint64_t)(by_window ? 1 : job->plan->sets.count) << job->plan->log_buckets;
    bool fits = false;
    unsigned chosen = 0;
    *shape = (zk_sort_shape){0};
    for (unsigned log_size = (unsigned)zk_min(zk_bit_length(counters) - 1, zk_bit_length(buckets - 1));
         log_size >= LEAST_LOG_BIN_BUCKETS; log_size--) {
        zk_sort_shape finer = {.by_window = by_window};
        set_bins(&finer, job, log_size);
        if (finer.group_bins > counters) break;
        set_tiles(&finer, job);
        set_capacity(&finer, job, log_size);
        *shape = finer, chosen = log_size;
        const double digits = fullest_bin(job, log_size);
        fits = digits <= FULL_BIN * shape->capacity;
        if (fits && (job->vectors * shape->bins >= job->multiprocessors || digits <= LEAST_BIN_DIGITS)) break;
    }
    if (chosen) set_cuts(shape, job, chosen);
    return fits;
}

zk_sort_shape zk_msm_sort_shape(const zk_gpu_shape *card, const zk_gpu_msm_plan *plan, uint64_t vectors)
{
    const zk_msm_range *range = plan->ranges[0];
    sort_job job = {
        plan, range->count, 1, range->bases->shape.table, card->multiprocessors, shared_bytes_of(card)};
    zk_sort_shape shape;
    const bool fits = choose_bins(&shape, &job, false);
    const bool by_window = !job.table && (!fits || shape.tile_entries < LEAST_RUN * shape.bins);
    job.vectors = vectors;
    if (by_window || vectors > 1) choose_bins(&shape, &job, by_window);
    return shape;
}
