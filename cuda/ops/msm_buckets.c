/* From sorted digits to points: fill the buckets, reduce them, and join the windows. */
#include "cuda/ops/msm_plan.h"

/* Of the accumulation. More would mean more heads to merge; fewer, a longer ragged end. */
#define WAVES 6

_Static_assert(ZK_JOINED_RANGES == ZK_MAX_MSM_RANGES, "one launch joins the windows of every range");

static size_t sum_bytes(zk_group_id group)
{
    return 2 * zk_group_of(group)->point_bytes;
}

/* A multiprocessor has the registers for four blocks, or for two over an extension field. */
static uint64_t most_runs(const zk_gpu_shape *card, zk_group_id group)
{
    return (uint64_t)card->multiprocessors * WAVES * (group == ZK_GROUP_BN254_G2 ? 2 : 4) * ZK_POINT_THREADS;
}

static uint64_t set_count(const zk_msm_plan *plan)
{
    return plan->vectors * plan->sets.count;
}

zk_msm_buckets zk_msm_lay_out_buckets(const zk_gpu_shape *card, const zk_msm_plan *plan, zk_group_id group,
                                      zk_gpu_address *scratch)
{
    zk_msm_buckets buckets = {.group = group};
    for (unsigned i = 0; i < plan->range_count; i++)
        if (plan->ranges[i]->bases->shape.group == group)
            buckets.ranges[buckets.range_count++] = plan->ranges[i];
    if (buckets.range_count == 0) return buckets;

    buckets.sums = zk_gpu_take(scratch, plan->buckets, sum_bytes(group));
    buckets.totals = zk_gpu_take(scratch, buckets.range_count * set_count(plan), sum_bytes(group));
    uint64_t heads = zk_min(zk_div_ceil(plan->digits, ZK_LEAST_RUN), most_runs(card, group));
    for (size_t i = 0; i < 2; i++, heads = zk_div_ceil(heads, ZK_MERGE_FAN)) {
        buckets.heads[i].sums = zk_gpu_take(scratch, heads, sum_bytes(group));
        buckets.heads[i].buckets = zk_gpu_take(scratch, heads, sizeof(uint32_t));
        buckets.heads[i].count = (uint32_t)heads;
    }
    return buckets;
}

static void fill_buckets(zk_launcher *launcher, const zk_msm_plan *plan, const zk_msm_buckets *buckets,
                         const zk_msm_range *range, zk_gpu_sorted digits)
{
    const zk_group_id group = buckets->group;
    const zk_gpu_view bases = zk_msm_bases_of(range);
    const zk_accumulate_parameters accumulate = {
        .points = bases.address - zk_msm_lead_of(plan, range) * bases.stride,
        .sums = buckets->sums,
        .sorted = digits,
        .buckets = plan->buckets,
        .heads = buckets->heads[0],
    };
    zk_launch_zero(launcher, buckets->sums, plan->buckets * sum_bytes(group));
    zk_launch(launcher, ZK_KERNEL_accumulate, group, zk_grid_over(accumulate.heads.count, ZK_POINT_THREADS),
              &accumulate);

    zk_merge_heads_parameters merge = {.sums = buckets->sums, .in = buckets->heads[0]};
    for (size_t level = 1; merge.in.count > 1; level++, merge.in = merge.out) {
        merge.out = buckets->heads[level % 2];
        merge.out.count = (uint32_t)zk_div_ceil(merge.in.count, ZK_MERGE_FAN);
        zk_launch(launcher, ZK_KERNEL_merge_heads, group, zk_grid_over(merge.out.count, ZK_POINT_THREADS),
                  &merge);
    }
}

/* A wide fan takes fewer additions, and a narrow one less time when there are too few nodes to fill the
 * card. */
static unsigned log_fan_for(const zk_gpu_shape *card, uint32_t nodes)
{
    uint64_t nodes_a_thread = nodes / ((uint64_t)card->multiprocessors * 2 * ZK_POINT_THREADS);
    return (unsigned)zk_clamp(zk_bit_length(nodes_a_thread / 2), 2, 4);
}

static void reduce_buckets(zk_launcher *launcher, const zk_msm_plan *plan, const zk_msm_buckets *buckets,
                           zk_gpu_address totals)
{
    zk_reduce_buckets_parameters reduce = {.sums = buckets->sums, .parents = plan->buckets};
    for (; reduce.log_span < plan->log_buckets; reduce.log_span += reduce.log_fan) {
        unsigned log_nodes_a_set = plan->log_buckets - reduce.log_span;
        reduce.log_fan = (uint32_t)zk_min(log_fan_for(launcher->shape, reduce.parents), log_nodes_a_set);
        reduce.totals = reduce.log_fan == log_nodes_a_set ? totals : 0;
        reduce.parents >>= reduce.log_fan;
        zk_launch(launcher, ZK_KERNEL_reduce_buckets, buckets->group,
                  zk_grid_over(reduce.parents, ZK_POINT_THREADS), &reduce);
    }
}

void zk_msm_sum_digits(zk_launcher *launcher, const zk_msm_plan *plan, const zk_msm_buckets *buckets,
                       unsigned turn, zk_gpu_sorted digits)
{
    fill_buckets(launcher, plan, buckets, buckets->ranges[turn], digits);
    reduce_buckets(launcher, plan, buckets,
                   buckets->totals + turn * set_count(plan) * sum_bytes(buckets->group));
}

/* Each thread is one long chain. So the ranges go side by side, and blocks of one warp spread them over the
 * most schedulers. */
void zk_msm_join_windows(zk_launcher *launcher, const zk_msm_plan *plan, const zk_msm_buckets *buckets,
                         uint64_t first_vector)
{
    zk_join_windows_parameters join = {
        .totals = buckets->totals,
        .ranges = buckets->range_count,
        .batch = (uint32_t)plan->vectors,
        .sets = plan->sets,
    };
    for (unsigned i = 0; i < join.ranges; i++)
        join.out[i] = zk_gpu_view_from(buckets->ranges[i]->out, first_vector);
    zk_launch(launcher, ZK_KERNEL_join_windows, buckets->group, zk_grid_over(join.ranges * plan->vectors, 32),
              &join);
}
