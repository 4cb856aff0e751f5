/* An MSM's digits, in the order of their buckets. Those of bases at infinity never reach the accumulation,
 * where they would leave lanes idle: a range with a sort of its own leaves them out of it, and ranges that
 * share one each sift it. */
#include "cuda/ops/counts.h"
#include "cuda/ops/msm_plan.h"

#define WORD_BITS 32

static zk_gpu_address take_words(zk_gpu_address *scratch, uint64_t count)
{
    return zk_gpu_take(scratch, count, sizeof(uint32_t));
}

static zk_gpu_sorted take_sorted(zk_gpu_address *scratch, const zk_gpu_msm_plan *plan)
{
    const zk_gpu_address refs = take_words(scratch, plan->digits);
    return (zk_gpu_sorted){refs, take_words(scratch, plan->buckets)};
}

static uint64_t totals_bytes(uint64_t groups)
{
    return sizeof(zk_sort_totals) + groups * sizeof(uint32_t);
}

/* A bin has a slice for each full block of digits in a span, and one for the rest. */
static uint64_t most_slices(const zk_gpu_msm_plan *plan, const zk_sort_shape *shape, uint32_t capacity)
{
    return plan->digits / capacity + plan->vectors * shape->bins * zk_div_ceil(shape->tiles, shape->span);
}

/* One vector has the most tiles and bins, so its shape makes room for any batch's, and scratch never falls as
 * the batch grows. */
static void lay_out_tiles(zk_msm_sort *sort, const zk_gpu_shape *card, const zk_gpu_msm_plan *plan,
                          zk_gpu_address next)
{
    const zk_sort_shape one = zk_msm_sort_shape(card, plan, 1);
    const uint64_t groups = plan->vectors * one.groups;
    sort->entries = take_words(&next, groups * one.group_entries);
    sort->tile_ends = zk_gpu_take(&next, groups * one.tiles * zk_round_up(one.group_bins, ZK_ENDS_A_SECTOR),
                                  sizeof(uint16_t));
    sort->totals = zk_gpu_take(&next, totals_bytes(groups), 1);
    sort->sliced_bins = zk_gpu_take(&next, plan->vectors * one.bins, sizeof(zk_sliced_bin));
    sort->slices =
        zk_gpu_take(&next, most_slices(plan, &one, zk_msm_least_bin_capacity(card)), sizeof(zk_bin_slice));
    sort->end = next;
}

zk_msm_sort zk_msm_lay_out_sort(const zk_gpu_shape *card, const zk_gpu_msm_plan *plan,
                                zk_gpu_address *scratch)
{
    zk_msm_sort sort = {.wanted = take_words(scratch, zk_div_ceil(plan->ranges[0]->count, WORD_BITS))};
    sort.all = take_sorted(scratch, plan);
    if (plan->digits > 0) lay_out_tiles(&sort, card, plan, *scratch);
    if (plan->range_count == 1) return sort;
    sort.kept = take_sorted(scratch, plan);
    sort.mark_words = (uint32_t)zk_round_up(plan->digits / WORD_BITS + 1, 4); /* a scan takes fours */
    sort.marks = take_words(scratch, 2 * (uint64_t)sort.mark_words);
    sort.counts = sort.marks + sort.mark_words * sizeof(uint32_t);
    sort.count_totals = zk_gpu_take_count_totals(scratch, card);
    return sort;
}

static void mark_bases(zk_launcher *launcher, const zk_gpu_msm_plan *plan, const zk_msm_sort *sort,
                       const zk_msm_range *range)
{
    const zk_mark_bases_parameters mark = {
        .bases = zk_msm_bases_of(range),
        .wanted = sort->wanted,
        .scalars = (uint32_t)plan->ranges[0]->count,
        .first = zk_msm_lead_of(plan, range),
        .count = (uint32_t)range->count,
        .point_bytes = (uint32_t)zk_gpu_prepared_point_bytes(range->bases->shape.group),
    };
    zk_launch(launcher, ZK_KERNEL_mark_bases, plan->field, zk_grid_over(mark.scalars, ZK_SCALAR_THREADS),
              &mark);
}

static void sort_tiles(zk_launcher *launcher, zk_field_id field, const zk_sort_parameters *p)
{
    static const zk_kernel of_scalars[ZK_MOST_THREAD_SCALARS] = {
        ZK_KERNEL_sort_tiles_1, ZK_KERNEL_sort_tiles_2, ZK_KERNEL_sort_tiles_3};
    const zk_sort_shape *shape = &p->shape;
    const uint32_t each = (uint32_t)zk_div_ceil(shape->tile_scalars, ZK_SORT_THREADS),
                   threads = shape->tile_scalars / each;
    const uint32_t words = shape->by_window ? each : each * p->windows.count | 1;
    const zk_grid tiles = {(uint64_t)shape->groups * shape->tiles, threads,
                           shape->tile_stage + threads * words * sizeof(uint32_t)};
    if (shape->by_window)
        zk_launch(launcher, ZK_KERNEL_cut_digits, field,
                  zk_grid_over((uint64_t)p->batch * shape->group_entries, ZK_SCALAR_THREADS), p);
    zk_launch(launcher, shape->by_window ? ZK_KERNEL_sort_cut_tiles : of_scalars[each - 1], field, tiles, p);
}

/* Whether any scalars could give a bin more than one block takes. */
static bool may_have_slices(const zk_sort_parameters *p)
{
    const uint64_t most_digits = (uint64_t)p->count * (p->shape.has_even_bins ? p->windows.count : 1);
    return most_digits > p->shape.capacity || p->shape.tiles > p->shape.span;
}

static void sort_bins(zk_launcher *launcher, const zk_gpu_msm_plan *plan, const zk_sort_parameters *p)
{
    const zk_sort_shape *shape = &p->shape;
    zk_grid grid = {plan->vectors * shape->bins, ZK_SORT_THREADS,
                    shape->bin_stage + shape->capacity * sizeof(uint32_t)};
    zk_launch(launcher, ZK_KERNEL_sort_bins, plan->field, grid, p);
    if (!may_have_slices(p)) return;
    grid.blocks = zk_min(zk_div_ceil(2 * (uint64_t)plan->digits, shape->capacity),
                         (uint64_t)launcher->shape->multiprocessors * ZK_SORT_BLOCKS);
    zk_launch(launcher, ZK_KERNEL_count_slices, plan->field,
              (zk_grid){grid.blocks, grid.threads, shape->bin_stage}, p);
    zk_launch(launcher, ZK_KERNEL_place_slices, plan->field, grid, p);
}

void zk_msm_sort_digits(zk_launcher *launcher, const zk_gpu_msm_plan *plan, const zk_msm_sort *sort,
                        zk_gpu_view scalars, bool integers)
{
    if (plan->digits == 0) {
        zk_launch_zero(launcher, sort->all.ends, plan->buckets * sizeof(uint32_t));
        return;
    }
    const zk_msm_range *range = plan->ranges[0];
    const zk_sort_parameters p = {
        .scalars = scalars,
        .wanted = plan->range_count == 1 ? sort->wanted : 0,
        .sorted = sort->all,
        .entries = sort->entries,
        .tile_ends = sort->tile_ends,
        .totals = sort->totals,
        .sliced_bins = sort->sliced_bins,
        .slices = sort->slices,
        .count = (uint32_t)range->count,
        .batch = (uint32_t)plan->vectors,
        .windows = plan->windows,
        .log_buckets = plan->log_buckets,
        .table = range->bases->shape.table,
        .integers = integers,
        .shape = zk_msm_sort_shape(launcher->shape, plan, plan->vectors),
    };
    if (p.wanted) mark_bases(launcher, plan, sort, range);
    zk_launch_zero(launcher, p.totals, totals_bytes(p.shape.groups));
    sort_tiles(launcher, plan->field, &p);
    sort_bins(launcher, plan, &p);
}

zk_gpu_sorted zk_msm_digits_of(zk_launcher *launcher, const zk_gpu_msm_plan *plan, const zk_msm_sort *sort,
                               const zk_msm_range *range)
{
    if (plan->range_count == 1) return sort->all;
    const zk_keep_refs_parameters sift = {
        .all = sort->all,
        .kept = sort->kept,
        .wanted = sort->wanted,
        .marks = sort->marks,
        .counts = sort->counts,
        .buckets = plan->buckets,
        .refs_a_base = 2 * (range->bases->shape.table ? plan->windows.count : 1),
    };
    zk_grid over_refs = zk_grid_over(plan->digits, ZK_SCALAR_THREADS);
    over_refs.blocks = zk_min(over_refs.blocks, zk_gpu_most_blocks(launcher->shape));
    mark_bases(launcher, plan, sort, range);
    zk_launch_zero(launcher, sort->marks, 2 * sizeof(uint32_t) * sort->mark_words); /* and the counts */
    zk_launch(launcher, ZK_KERNEL_mark_refs, plan->field, over_refs, &sift);
    zk_gpu_scan_counts(launcher, plan->field, sort->counts, sort->mark_words, sort->count_totals);
    zk_launch(launcher, ZK_KERNEL_keep_refs, plan->field, over_refs, &sift);
    return sort->kept;
}
