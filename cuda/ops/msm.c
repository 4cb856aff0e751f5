/* Pippenger's method over a whole batch at once: sort the digits, fill the buckets, reduce them. The host
 * reads nothing back in between, so the number of digits is known only on the device. */
#include <inttypes.h>

#include "cuda/launch.h"
#include "cuda/ops/windows.h"

#define MOST_INDEXED (UINT64_C(1) << 31) /* digits or buckets in one launch */
#define SCAN_BLOCKS_A_MULTIPROCESSOR 8

/* Six waves of four blocks. More would mean more heads to merge; fewer, a longer ragged end. */
#define RUNS_A_MULTIPROCESSOR (6 * 4 * ZK_POINT_THREADS)

/* One range, for the vectors that go in one launch. */
typedef struct {
    zk_group_id group;
    zk_gpu_windows windows, sets;
    unsigned log_buckets;
    uint64_t vectors;
    uint32_t buckets, scan_blocks;
    zk_gpu_address cursors, totals, refs, sums;
    zk_gpu_heads heads[2];
} msm_plan;

/* Takes as many of the vectors as one launch can index, which may be none. */
static msm_plan lay_out(const zk_gpu_shape *card, const zk_msm_range *range, uint64_t vectors,
                        zk_gpu_address *scratch)
{
    const zk_bases_shape *shape = &range->bases->shape;
    msm_plan plan = {.group = shape->group, .windows = zk_gpu_windows_for(shape, range->count)};
    plan.sets = shape->table ? (zk_gpu_windows){.count = 1} : plan.windows;
    plan.log_buckets = zk_gpu_log_buckets(plan.windows);
    const uint64_t digits = range->count * plan.windows.count,
                   buckets = (uint64_t)plan.sets.count << plan.log_buckets;
    plan.vectors = zk_min(vectors, MOST_INDEXED / zk_max(digits, buckets));
    plan.buckets = (uint32_t)(plan.vectors * buckets);
    plan.scan_blocks = card->multiprocessors * SCAN_BLOCKS_A_MULTIPROCESSOR;

    const size_t sum_bytes = 2 * zk_group_of(plan.group)->point_bytes;
    plan.cursors = zk_gpu_take(scratch, plan.buckets, sizeof(uint32_t));
    plan.sums = zk_gpu_take(scratch, plan.buckets, sum_bytes);
    plan.totals = zk_gpu_take(scratch, plan.scan_blocks, sizeof(uint32_t));
    plan.refs = zk_gpu_take(scratch, plan.vectors * digits, sizeof(uint32_t));
    uint64_t heads = zk_min(zk_div_ceil(plan.vectors * digits, ZK_LEAST_RUN),
                            (uint64_t)card->multiprocessors * RUNS_A_MULTIPROCESSOR);
    for (size_t i = 0; i < 2; i++, heads = zk_div_ceil(heads, ZK_MERGE_FAN)) {
        plan.heads[i].sums = zk_gpu_take(scratch, heads, sum_bytes);
        plan.heads[i].buckets = zk_gpu_take(scratch, heads, sizeof(uint32_t));
        plan.heads[i].count = (uint32_t)heads;
    }
    return plan;
}

static void sort_digits(zk_launcher *launcher, const msm_plan *plan, const zk_msm_range *range,
                        zk_gpu_view scalars)
{
    const zk_count_digits_parameters digits = {
        .scalars = scalars,
        .cursors = plan->cursors,
        .refs = plan->refs,
        .count = (uint32_t)range->count,
        .batch = (uint32_t)plan->vectors,
        .windows = plan->windows,
        .log_buckets = plan->log_buckets,
        .table = range->bases->shape.table,
    };
    const uint64_t span = zk_round_up(zk_div_ceil(plan->buckets, plan->scan_blocks), ZK_SCAN_STEP);
    const zk_scan_counts_parameters scan = {plan->cursors, plan->totals, plan->buckets, (uint32_t)span};
    const zk_grid over_scalars = zk_grid_over(plan->vectors * range->count, ZK_SORT_THREADS);
    const zk_grid over_spans = {zk_div_ceil(plan->buckets, span), ZK_SORT_THREADS, 0};
    zk_launch(launcher, ZK_KERNEL_count_digits, plan->group, over_scalars, &digits);
    zk_launch(launcher, ZK_KERNEL_total_counts, plan->group, over_spans, &scan);
    zk_launch(launcher, ZK_KERNEL_scan_counts, plan->group, over_spans, &scan);
    zk_launch(launcher, ZK_KERNEL_place_digits, plan->group, over_scalars, &digits);
}

static void fill_buckets(zk_launcher *launcher, const msm_plan *plan, const zk_msm_range *range)
{
    const zk_bases *bases = range->bases;
    const zk_accumulate_parameters accumulate = {
        .points = (uintptr_t)bases->storage->address + range->first_base * zk_gpu_base_bytes(&bases->shape),
        .refs = plan->refs,
        .ends = plan->cursors,
        .sums = plan->sums,
        .buckets = plan->buckets,
        .heads = plan->heads[0],
    };
    zk_launch(launcher, ZK_KERNEL_accumulate, plan->group,
              zk_grid_over(accumulate.heads.count, ZK_POINT_THREADS), &accumulate);

    zk_merge_heads_parameters merge = {.sums = plan->sums, .in = plan->heads[0]};
    for (size_t level = 1; merge.in.count > 1; level++, merge.in = merge.out) {
        merge.out = plan->heads[level % 2];
        merge.out.count = (uint32_t)zk_div_ceil(merge.in.count, ZK_MERGE_FAN);
        zk_launch(launcher, ZK_KERNEL_merge_heads, plan->group,
                  zk_grid_over(merge.out.count, ZK_POINT_THREADS), &merge);
    }
}

/* A wide fan takes fewer additions, and a narrow one less time when there are too few nodes to fill the
 * card. */
static unsigned log_fan_for(const zk_gpu_shape *card, uint32_t nodes)
{
    uint64_t nodes_a_thread = nodes / ((uint64_t)card->multiprocessors * 2 * ZK_POINT_THREADS);
    return (unsigned)zk_clamp(zk_bit_length(nodes_a_thread / 2), 2, 4);
}

static void reduce_buckets(zk_launcher *launcher, const msm_plan *plan, zk_gpu_view out)
{
    zk_reduce_buckets_parameters reduce = {.sums = plan->sums, .parents = plan->buckets};
    for (; !reduce.last; reduce.log_span += reduce.log_fan) {
        unsigned log_nodes_a_set = plan->log_buckets - reduce.log_span;
        reduce.log_fan = (uint32_t)zk_min(log_fan_for(launcher->shape, reduce.parents), log_nodes_a_set);
        reduce.last = reduce.log_fan == log_nodes_a_set;
        reduce.parents >>= reduce.log_fan;
        zk_launch(launcher, ZK_KERNEL_reduce_buckets, plan->group,
                  zk_grid_over(reduce.parents, ZK_POINT_THREADS), &reduce);
    }

    /* Each thread is one long chain, so blocks of one warp spread them over the most schedulers. */
    const zk_join_windows_parameters join = {out, plan->sums, (uint32_t)plan->vectors, plan->log_buckets,
                                             plan->sets};
    zk_launch(launcher, ZK_KERNEL_join_windows, plan->group, zk_grid_over(plan->vectors, 32), &join);
}

static void sum_range(zk_launcher *launcher, const zk_msm_op *op, const zk_msm_range *range)
{
    zk_gpu_view scalars = zk_gpu_view_of(op->scalars), out = zk_gpu_view_of(range->out);
    scalars.address += range->first_scalar * sizeof(zk_scalar);
    for (uint64_t left = op->batch; left > 0 && launcher->status == ZK_OK;) {
        zk_gpu_address scratch = launcher->scratch;
        const msm_plan plan = lay_out(launcher->shape, range, left, &scratch);
        if (plan.vectors == 0) {
            launcher->status = zk_fail(launcher->err, ZK_E_MISUSE,
                                       "an MSM of %" PRIu64 " points is more than the %" PRIu64
                                       " that a GPU takes at once; cut it into ranges",
                                       range->count, MOST_INDEXED / plan.windows.count);
            return;
        }
        zk_launch_zero(launcher, plan.cursors, plan.totals - plan.cursors); /* the counts and the sums */
        if (range->count > 0) {
            sort_digits(launcher, &plan, range, scalars);
            fill_buckets(launcher, &plan, range);
        }
        reduce_buckets(launcher, &plan, out);
        scalars.address += plan.vectors * scalars.stride;
        out.address += plan.vectors * out.stride;
        left -= plan.vectors;
    }
}

uint64_t zk_gpu_msm_scratch(const zk_gpu_shape *shape, const zk_op *op)
{
    uint64_t most = 0;
    for (unsigned i = 0; i < op->msm.range_count; i++) {
        zk_gpu_address end = 0;
        lay_out(shape, &op->msm.ranges[i], op->msm.batch, &end);
        most = zk_max(most, end);
    }
    return most;
}

void zk_gpu_msm(zk_launcher *launcher, const zk_op *op)
{
    for (unsigned i = 0; i < op->msm.range_count; i++) sum_range(launcher, &op->msm, &op->msm.ranges[i]);
}
