/* From sorted digits to points: fill the buckets, reduce them, and join the windows. */
#include "cuda/ops/msm_plan.h"

/* Of the accumulation. More would mean more heads to merge; fewer, a longer ragged end. */
#define WAVES 6

/* Where there are a few long threads, blocks of one warp spread them over the most schedulers. */
#define ONE_WARP 32

/* A multiprocessor has the registers for three or four blocks, or for two over an extension field. */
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

    buckets.sums = zk_gpu_take(scratch, plan->buckets, zk_gpu_sum_bytes(group));
    buckets.totals = zk_gpu_take(scratch, buckets.range_count * set_count(plan), zk_gpu_sum_bytes(group));
    uint64_t heads = zk_min(zk_div_ceil(plan->digits, ZK_LEAST_RUN), most_runs(card, group));
    for (size_t i = 0; i < 2; i++, heads = zk_div_ceil(heads, ZK_MERGE_FAN)) {
        buckets.heads[i].sums = zk_gpu_take(scratch, heads, zk_gpu_sum_bytes(group));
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
    zk_launch_zero(launcher, buckets->sums, plan->buckets * zk_gpu_sum_bytes(group));
    const zk_grid over_runs = zk_grid_over(accumulate.heads.count, ZK_POINT_THREADS);
    zk_launch(launcher, ZK_KERNEL_accumulate, group, over_runs, &accumulate);
    if (zk_gpu_has_edwards_form(group))
        zk_launch(launcher, ZK_KERNEL_mend_runs, group, over_runs, &accumulate);

    zk_merge_heads_parameters merge = {.sums = buckets->sums, .in = buckets->heads[0]};
    for (size_t level = 1; merge.in.count > 1; level++, merge.in = merge.out) {
        merge.out = buckets->heads[level % 2];
        merge.out.count = (uint32_t)zk_div_ceil(merge.in.count, ZK_MERGE_FAN);
        zk_launch(launcher, ZK_KERNEL_merge_heads, group, zk_grid_over(merge.out.count, ZK_POINT_THREADS),
                  &merge);
    }
}

/* A wide fan makes fewer passes over memory, and a narrow one has shorter threads, for when there are too few
 * nodes to fill the card. */
static unsigned log_fan_for(const zk_gpu_shape *card, uint32_t nodes)
{
    uint64_t nodes_a_thread = nodes / ((uint64_t)card->multiprocessors * 4 * ZK_POINT_THREADS);
    return (unsigned)zk_clamp(zk_bit_length(nodes_a_thread / 2), 1, 3);
}

static void reduce_buckets(zk_launcher *launcher, const zk_msm_plan *plan, const zk_msm_buckets *buckets)
{
    zk_reduce_buckets_parameters reduce = {.sums = buckets->sums, .parents = plan->buckets};
    for (; reduce.log_span < plan->log_buckets; reduce.log_span += reduce.log_fan) {
        reduce.log_fan = (uint32_t)zk_min(log_fan_for(launcher->shape, reduce.parents),
                                          plan->log_buckets - reduce.log_span);
        reduce.parents >>= reduce.log_fan;
        zk_launch(launcher, ZK_KERNEL_reduce_buckets, buckets->group,
                  zk_grid_over((uint64_t)reduce.parents * (reduce.log_span + 1), ZK_POINT_THREADS), &reduce);
    }
}

static void sum_chains(zk_launcher *launcher, zk_group_id group, const zk_sum_chains_parameters *chains)
{
    zk_launch(launcher, ZK_KERNEL_sum_chains, group,
              zk_grid_over((uint64_t)chains->chains * ZK_TEAM_LANES, ONE_WARP), chains);
}

void zk_msm_sum_digits(zk_launcher *launcher, const zk_msm_plan *plan, const zk_msm_buckets *buckets,
                       unsigned turn, zk_gpu_sorted digits)
{
    const zk_sum_chains_parameters planes = {
        .sums = buckets->sums,
        .totals = buckets->totals + turn * set_count(plan) * zk_gpu_sum_bytes(buckets->group),
        .chains = (uint32_t)set_count(plan),
        .stride = UINT32_C(1) << plan->log_buckets,
        .links = {.count = plan->log_buckets + 1},
    };
    fill_buckets(launcher, plan, buckets, buckets->ranges[turn], digits);
    reduce_buckets(launcher, plan, buckets);
    sum_chains(launcher, buckets->group, &planes);
}

/* These chains are long, so the ranges go side by side. */
void zk_msm_join_windows(zk_launcher *launcher, const zk_msm_plan *plan, const zk_msm_buckets *buckets,
                         uint64_t first_vector)
{
    const zk_sum_chains_parameters windows = {
        .sums = buckets->totals,
        .chains = (uint32_t)(buckets->range_count * plan->vectors),
        .stride = plan->sets.count,
        .links = plan->sets,
    };
    if (plan->sets.count > 1) sum_chains(launcher, buckets->group, &windows);

    const uint64_t sum_bytes = zk_gpu_sum_bytes(buckets->group), chain_bytes = plan->sets.count * sum_bytes;
    for (unsigned i = 0; i < buckets->range_count; i++) {
        const zk_make_affine_parameters points = {
            .out = zk_gpu_view_from(buckets->ranges[i]->out, first_vector),
            .sums = {buckets->totals + (i * plan->vectors + 1) * chain_bytes - sum_bytes, chain_bytes},
            .batch = (uint32_t)plan->vectors,
        };
        zk_launch(launcher, ZK_KERNEL_make_affine, buckets->group, zk_grid_over(points.batch, ONE_WARP),
                  &points);
    }
}
