/* Pippenger's method over a whole batch at once: sort the digits, fill the buckets, reduce them. The host
 * reads nothing back in between, so the number of digits is known only on the device. Ranges over the same
 * scalars share the sort, and then take turns with the buckets' scratch. */
#include <inttypes.h>

#include "cuda/ops/msm_plan.h"

#define MOST_INDEXED (UINT64_C(1) << 31) /* digits or buckets in one launch */

/* A much shorter range is better off with narrower windows, and without sifting all the digits. */
static bool can_share(const zk_gpu_msm_plan *plan, const zk_msm_range *range)
{
    const zk_msm_range *first = plan->ranges[0];
    const zk_bases_shape *shape = &range->bases->shape;
    return range->first_scalar >= first->first_scalar && range->count > first->count / 2 &&
           range->first_scalar + range->count <= first->first_scalar + first->count &&
           shape->table == first->bases->shape.table &&
           zk_gpu_windows_for(shape, first->count).count == plan->windows.count;
}

static zk_gpu_msm_plan plan_for(const zk_msm_range *range)
{
    const zk_bases_shape *shape = &range->bases->shape;
    const zk_gpu_windows windows = zk_gpu_windows_for(shape, range->count);
    return (zk_gpu_msm_plan){
        .ranges = {range},
        .range_count = 1,
        .field = zk_group_of(shape->group)->scalar_field,
        .windows = windows,
        .sets = shape->table ? (zk_gpu_windows){.count = 1} : windows,
        .log_buckets = zk_gpu_log_buckets(windows),
    };
}

/* Gives the number of plans. Each range, longest first, joins a plan or starts one. */
static unsigned share_sorts(zk_gpu_msm_plan *plans, const zk_msm_op *op)
{
    const zk_msm_range *ranges[ZK_MAX_MSM_RANGES];
    for (unsigned i = 0; i < op->range_count; i++) {
        unsigned place = i;
        for (; place > 0 && ranges[place - 1]->count < op->ranges[i].count; place--)
            ranges[place] = ranges[place - 1];
        ranges[place] = &op->ranges[i];
    }
    unsigned count = 0;
    for (unsigned i = 0; i < op->range_count; i++) {
        zk_gpu_msm_plan *plan = plans;
        while (plan < plans + count && !can_share(plan, ranges[i])) plan++;
        if (plan < plans + count)
            plan->ranges[plan->range_count++] = ranges[i];
        else
            plans[count++] = plan_for(ranges[i]);
    }
    return count;
}

/* Takes as many of the vectors as one launch can index and one sort can total, which may be none. */
static void take_vectors(zk_gpu_msm_plan *plan, uint64_t vectors)
{
    const uint64_t digits = plan->ranges[0]->count * plan->windows.count,
                   buckets = (uint64_t)plan->sets.count << plan->log_buckets;
    const uint64_t most =
        zk_min(MOST_INDEXED / zk_max(digits, buckets), ZK_MOST_SORT_GROUPS / plan->sets.count);
    plan->vectors = zk_min(vectors, most);
    plan->digits = (uint32_t)(plan->vectors * digits);
    plan->buckets = (uint32_t)(plan->vectors * buckets);
}

static void sum_vectors(zk_launcher *launcher, const zk_msm_op *op, const zk_gpu_msm_plan *plan,
                        uint64_t first)
{
    zk_gpu_view scalars = zk_gpu_view_from(op->scalars, first);
    scalars.address += plan->ranges[0]->first_scalar * sizeof(zk_scalar);
    zk_gpu_address after_sort = launcher->scratch;
    const zk_msm_sort sort = zk_msm_lay_out_sort(launcher->shape, plan, &after_sort);
    zk_msm_sort_digits(launcher, plan, &sort, scalars, op->integer_scalars);

    for (unsigned i = 0; i < plan->range_count; i++) {
        const zk_msm_range *range = plan->ranges[i];
        zk_gpu_address scratch = after_sort;
        const zk_msm_buckets buckets =
            zk_msm_lay_out_buckets(launcher->shape, plan, range->bases->shape.group, &scratch);
        const zk_gpu_sorted digits = zk_msm_digits_of(launcher, plan, &sort, range);
        zk_msm_sum_digits(launcher, plan, &buckets, range, digits, first, op->in_parts);
    }
}

static void sum_batch(zk_launcher *launcher, const zk_msm_op *op, zk_gpu_msm_plan *plan)
{
    for (uint64_t done = 0; done < op->batch && launcher->status == ZK_OK; done += plan->vectors) {
        take_vectors(plan, op->batch - done);
        if (plan->vectors > 0)
            sum_vectors(launcher, op, plan, done);
        else
            launcher->status = zk_fail(launcher->err, ZK_E_MISUSE,
                                       "an MSM of %" PRIu64 " points is more than the %" PRIu64
                                       " that a GPU takes at once; cut it into ranges",
                                       plan->ranges[0]->count, MOST_INDEXED / plan->windows.count);
    }
}

uint64_t zk_gpu_msm_scratch(const zk_gpu_shape *shape, const zk_op *op)
{
    zk_gpu_msm_plan plans[ZK_MAX_MSM_RANGES];
    uint64_t most = 0;
    for (zk_gpu_msm_plan *plan = plans, *end = plans + share_sorts(plans, &op->msm); plan < end; plan++) {
        take_vectors(plan, op->msm.batch);
        zk_gpu_address after_sort = 0;
        most = zk_max(most, zk_msm_lay_out_sort(shape, plan, &after_sort).end);
        for (unsigned i = 0; i < plan->range_count; i++) {
            zk_gpu_address scratch = after_sort;
            zk_msm_lay_out_buckets(shape, plan, plan->ranges[i]->bases->shape.group, &scratch);
            most = zk_max(most, scratch);
        }
    }
    return most;
}

void zk_gpu_msm(zk_launcher *launcher, const zk_op *op)
{
    zk_gpu_msm_plan plans[ZK_MAX_MSM_RANGES];
    const unsigned count = share_sorts(plans, &op->msm);
    for (unsigned i = 0; i < count; i++) sum_batch(launcher, &op->msm, &plans[i]);
}
