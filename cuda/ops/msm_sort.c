/* An MSM's digits, in the order of their buckets. Those of bases at infinity never reach the accumulation,
 * where they would leave lanes idle: a range with a sort of its own leaves them out of it, and ranges that
 * share one each sift it. */
#include "cuda/ops/msm_plan.h"

#define BLOCKS_A_MULTIPROCESSOR 8 /* of the kernels that loop over their input */
#define WORD_BITS 32

static uint64_t most_blocks(const zk_gpu_shape *card)
{
    return (uint64_t)card->multiprocessors * BLOCKS_A_MULTIPROCESSOR;
}

static zk_gpu_address take_words(zk_gpu_address *scratch, uint64_t count)
{
    return zk_gpu_take(scratch, count, sizeof(uint32_t));
}

static zk_gpu_sorted take_sorted(zk_gpu_address *scratch, const zk_msm_plan *plan)
{
    const zk_gpu_address refs = take_words(scratch, plan->digits);
    return (zk_gpu_sorted){refs, take_words(scratch, plan->buckets)};
}

zk_msm_sort zk_msm_lay_out_sort(const zk_gpu_shape *card, const zk_msm_plan *plan, zk_gpu_address *scratch)
{
    zk_msm_sort sort = {.wanted = take_words(scratch, zk_div_ceil(plan->ranges[0]->count, WORD_BITS))};
    sort.totals = take_words(scratch, most_blocks(card));
    sort.all = take_sorted(scratch, plan);
    if (plan->range_count == 1) return sort;
    sort.kept = take_sorted(scratch, plan);
    sort.mark_words = (uint32_t)zk_round_up(plan->digits / WORD_BITS + 1, 4); /* a scan takes fours */
    sort.marks = take_words(scratch, 2 * (uint64_t)sort.mark_words);
    sort.counts = sort.marks + sort.mark_words * sizeof(uint32_t);
    return sort;
}

static void scan(zk_launcher *launcher, const zk_msm_plan *plan, const zk_msm_sort *sort,
                 zk_gpu_address counts, uint32_t count)
{
    const uint64_t span = zk_round_up(zk_div_ceil(count, most_blocks(launcher->shape)), ZK_SCAN_STEP);
    const zk_scan_counts_parameters spans = {counts, sort->totals, count, (uint32_t)span};
    const zk_grid over_spans = {zk_div_ceil(count, span), .threads = ZK_SCALAR_THREADS};
    if (over_spans.blocks > 1) zk_launch(launcher, ZK_KERNEL_total_counts, plan->field, over_spans, &spans);
    zk_launch(launcher, ZK_KERNEL_scan_counts, plan->field, over_spans, &spans);
}

static void mark_bases(zk_launcher *launcher, const zk_msm_plan *plan, const zk_msm_sort *sort,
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

void zk_msm_sort_digits(zk_launcher *launcher, const zk_msm_plan *plan, const zk_msm_sort *sort,
                        zk_gpu_view scalars, bool integers)
{
    const zk_msm_range *range = plan->ranges[0];
    const zk_count_digits_parameters digits = {
        .scalars = scalars,
        .wanted = plan->range_count == 1 ? sort->wanted : 0,
        .cursors = sort->all.ends,
        .refs = sort->all.refs,
        .count = (uint32_t)range->count,
        .batch = (uint32_t)plan->vectors,
        .windows = plan->windows,
        .log_buckets = plan->log_buckets,
        .table = range->bases->shape.table,
        .integers = integers,
    };
    const zk_grid over_scalars = zk_grid_over(plan->vectors * range->count, ZK_SCALAR_THREADS);
    if (digits.wanted) mark_bases(launcher, plan, sort, range);
    zk_launch_zero(launcher, digits.cursors, plan->buckets * sizeof(uint32_t));
    zk_launch(launcher, ZK_KERNEL_count_digits, plan->field, over_scalars, &digits);
    scan(launcher, plan, sort, digits.cursors, plan->buckets);
    zk_launch(launcher, ZK_KERNEL_place_digits, plan->field, over_scalars, &digits);
}

zk_gpu_sorted zk_msm_digits_of(zk_launcher *launcher, const zk_msm_plan *plan, const zk_msm_sort *sort,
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
    over_refs.blocks = zk_min(over_refs.blocks, most_blocks(launcher->shape));
    mark_bases(launcher, plan, sort, range);
    zk_launch_zero(launcher, sort->marks, 2 * sizeof(uint32_t) * sort->mark_words); /* and the counts */
    zk_launch(launcher, ZK_KERNEL_mark_refs, plan->field, over_refs, &sift);
    scan(launcher, plan, sort, sort->counts, sort->mark_words);
    zk_launch(launcher, ZK_KERNEL_keep_refs, plan->field, over_refs, &sift);
    return sort->kept;
}
