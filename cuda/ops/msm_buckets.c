/* From sorted digits to points: fill the buckets, reduce them, and join the windows. */
#include "cuda/ops/msm_plan.h"
#include "cuda/tensor_trial.h"

/* Of the accumulation. More would mean more heads to merge; fewer, a longer ragged end. */
#define WAVES 6

/* Where there are a few long threads, blocks of one warp spread them over the most schedulers. */
#define ONE_WARP 32

#define LEAST_MERGE_FAN ZK_POINT_THREADS

/* In one step of a block. A block with more would save few launches, and lengthen the ragged end. */
#define MOST_ADDITIONS ZK_MOST_MERGE_FAN

/* A multiprocessor has the registers for three or four blocks, or for two over an extension field. */
static uint64_t most_runs(const zk_gpu_shape *card, zk_group_id group)
{
    return (uint64_t)card->multiprocessors * WAVES * (zk_gpu_is_over_extension(group) ? 2 : 4) *
           ZK_POINT_THREADS;
}

static uint64_t set_count(const zk_gpu_msm_plan *plan)
{
    return plan->vectors * plan->sets.count;
}

zk_msm_buckets zk_msm_lay_out_buckets(const zk_gpu_shape *card, const zk_gpu_msm_plan *plan,
                                      zk_group_id group, zk_gpu_address *scratch)
{
    zk_msm_buckets buckets = {.group = group};
    buckets.sums = zk_gpu_take(scratch, plan->buckets, zk_gpu_sum_bytes(group));
    buckets.totals = zk_gpu_take(scratch, set_count(plan), zk_gpu_sum_bytes(group));
    uint64_t heads = zk_min(zk_div_ceil(plan->digits, ZK_LEAST_RUN), most_runs(card, group));
    for (size_t i = 0; i < 2; i++, heads = zk_div_ceil(heads, LEAST_MERGE_FAN)) {
        buckets.heads[i].sums = zk_gpu_take(scratch, heads, zk_gpu_sum_bytes(group));
        buckets.heads[i].buckets = zk_gpu_take(scratch, heads, sizeof(uint32_t));
        buckets.heads[i].count = (uint32_t)heads;
    }
    return buckets;
}

static void fill_buckets(zk_launcher *launcher, const zk_gpu_msm_plan *plan, const zk_msm_buckets *buckets,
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
    const zk_grid over_runs = zk_grid_over(accumulate.heads.count, ZK_POINT_THREADS);
    zk_launch(launcher, zk_choose_accumulation(launcher, group, plan->digits, &accumulate), group, over_runs,
              &accumulate);
    if (zk_gpu_has_edwards_form(group))
        zk_launch(launcher, ZK_KERNEL_mend_runs, group, over_runs, &accumulate);
}

/* What each block takes of so many additions, for them all to run at once. */
static uint64_t share_of_a_block(const zk_gpu_shape *card, uint64_t additions)
{
    return zk_min(additions / ((uint64_t)card->multiprocessors * 4), MOST_ADDITIONS);
}

/* Three launches at most, of which all but the first have little to do unless many scalars are equal. */
static void merge_heads(zk_launcher *launcher, const zk_msm_buckets *buckets)
{
    zk_merge_heads_parameters merge = {.sums = buckets->sums, .in = buckets->heads[0]};
    for (size_t turn = 1; merge.in.count > 1; turn++, merge.in = merge.out) {
        const uint64_t share =
            zk_round_up(share_of_a_block(launcher->shape, merge.in.count), ZK_POINT_THREADS);
        merge.fan =
            merge.in.count <= 2 * LEAST_MERGE_FAN ? merge.in.count : (uint32_t)zk_max(share, LEAST_MERGE_FAN);
        merge.out = buckets->heads[turn % 2];
        merge.out.count = (uint32_t)zk_div_ceil(merge.in.count, merge.fan);
        zk_launch(launcher, ZK_KERNEL_merge_heads, buckets->group,
                  (zk_grid){merge.out.count, .threads = ZK_POINT_THREADS}, &merge);
    }
}

/* The log of the most nodes that take no more than so many additions to join in pairs, at the level. */
static unsigned log_nodes_for(uint64_t additions, unsigned level)
{
    return zk_bit_length(additions / (level + 1));
}

/* A block starts with an addition for each thread, if a set has that many, and with more on a full card. */
static void reduce_buckets(zk_launcher *launcher, const zk_gpu_msm_plan *plan, const zk_msm_buckets *buckets,
                           zk_gpu_address ends)
{
    zk_reduce_buckets_parameters reduce = {buckets->sums, ends, .buckets = plan->buckets};
    while (reduce.end_level < plan->log_buckets) {
        const unsigned level = reduce.first_level = reduce.end_level;
        const uint64_t additions = (uint64_t)(plan->buckets >> (level + 1)) * (level + 1);
        reduce.log_block =
            (uint32_t)zk_max(zk_min(level + log_nodes_for(ZK_POINT_THREADS, level), plan->log_buckets),
                             level + log_nodes_for(share_of_a_block(launcher->shape, additions), level));
        reduce.end_level = (uint32_t)zk_min(reduce.log_block, plan->log_buckets);
        const zk_grid grid = {zk_div_ceil(plan->buckets, UINT64_C(1) << reduce.log_block),
                              .threads = ZK_POINT_THREADS};
        zk_launch(launcher, ZK_KERNEL_reduce_buckets, buckets->group, grid, &reduce);
    }
}

static zk_grid over_teams(uint64_t teams)
{
    return zk_grid_over(teams * ZK_TEAM_LANES, ONE_WARP);
}

void zk_msm_sum_digits(zk_launcher *launcher, const zk_gpu_msm_plan *plan, const zk_msm_buckets *buckets,
                       const zk_msm_range *range, zk_gpu_sorted digits, uint64_t first_vector, bool in_parts)
{
    const zk_sum_planes_parameters planes = {buckets->sums, digits.ends, buckets->totals,
                                             (uint32_t)set_count(plan), plan->log_buckets};
    const zk_join_windows_parameters join = {
        .totals = buckets->totals,
        .out = zk_gpu_view_from(range->out, first_vector),
        .batch = (uint32_t)plan->vectors,
        .parts = in_parts ? ZK_SUM_PARTS : 1,
        .part_bits = in_parts ? ZK_SUM_PART_BITS : ZK_SUM_PARTS * ZK_SUM_PART_BITS,
        .windows = plan->sets,
    };
    fill_buckets(launcher, plan, buckets, range, digits);
    merge_heads(launcher, buckets);
    reduce_buckets(launcher, plan, buckets, digits.ends);
    zk_launch(launcher, ZK_KERNEL_sum_planes, buckets->group, over_teams(planes.sets), &planes);
    zk_launch(launcher, ZK_KERNEL_join_windows, buckets->group, over_teams(plan->vectors * join.parts),
              &join);
}
