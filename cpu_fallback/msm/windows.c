#include "cpu_fallback/msm/windows.h"

#include <math.h>

/* Costs are counted in additions. A bucket takes two to reduce and saves one by its first point being
 * free; moving it in and out of banks is the rest. */
#define BUCKET_COST 1.3
#define TASK_COST 500.0 /* thinly filled banks, and the bit sums */

#define MOST_DIGITS_A_TASK (1 << 21)

/* Narrow windows are taken several at a time, up to these sizes, to keep the bank full. */
#define SHARED_DIGITS (1 << 17)
#define SHARED_BUCKETS (1 << 13)

static unsigned scalar_bits(const zk_bases_shape *shape)
{
    return zk_field_of(zk_group_of(shape->group)->scalar_field)->bits;
}

static unsigned fewest_windows(unsigned bits)
{
    return (unsigned)zk_div_ceil(bits, ZK_MAX_WINDOW_BITS);
}

/* The task of the widest windows, which is the slowest. */
static zk_task_limits largest_task(zk_msm_plan plan, bool table)
{
    zk_task_limits task = {plan.points_a_task * plan.windows_a_task, 0};
    for (unsigned i = 0; i < (table ? 1 : plan.windows_a_task); i++)
        task.buckets += zk_window_buckets(plan.windows, i);
    return task;
}

static double task_cost(zk_task_limits task)
{
    return (double)task.digits + BUCKET_COST * (double)task.buckets + TASK_COST;
}

zk_windows zk_table_windows(const zk_bases_shape *shape)
{
    zk_windows best = {scalar_bits(shape), 1};
    if (!shape->table) return best;
    double least_cost = INFINITY;
    for (zk_windows windows = {best.bits, fewest_windows(best.bits)}; windows.count <= ZK_MAX_WINDOWS;
         windows.count++) {
        double cost = task_cost(largest_task((zk_msm_plan){windows, windows.count, shape->count}, true));
        if (cost < least_cost) least_cost = cost, best = windows;
    }
    return best;
}

/* The time until the last thread finishes: the even share of all tasks, rounded up to whole ones. */
static double plan_cost(zk_msm_plan plan, const zk_msm_range *range, uint64_t batch, unsigned threads)
{
    uint64_t groups = zk_div_ceil(plan.windows.count, plan.windows_a_task);
    uint64_t tasks = batch * groups * zk_div_ceil(range->count, plan.points_a_task);
    zk_msm_plan all_windows = {plan.windows, plan.windows.count, plan.points_a_task};
    double mean =
        (task_cost(largest_task(all_windows, range->bases->shape.table)) - TASK_COST) / (double)groups;
    return (double)zk_div_ceil(tasks, threads) * (mean + TASK_COST);
}

typedef struct {
    const zk_msm_range *range;
    uint64_t batch;
    unsigned threads;
    zk_task_limits limits;
    zk_msm_plan best;
    double least_cost;
} search;

static void consider(search *s, zk_msm_plan plan)
{
    zk_task_limits task = largest_task(plan, s->range->bases->shape.table);
    if (task.digits > s->limits.digits || task.buckets > s->limits.buckets) return;
    double cost = plan_cost(plan, s->range, s->batch, s->threads);
    if (cost < s->least_cost) s->least_cost = cost, s->best = plan;
}

/* Tries the fewest cuts of the points that fit, and then more, as far as might feed every thread. */
static void consider_cuts(search *s, zk_windows windows, unsigned windows_a_task)
{
    uint64_t count = s->range->count, fewest = 1 + (count * windows_a_task - 1) / MOST_DIGITS_A_TASK;
    uint64_t tasks_a_cut = s->batch * zk_div_ceil(windows.count, windows_a_task);
    for (uint64_t cuts = fewest; cuts <= fewest + s->threads / tasks_a_cut; cuts++)
        consider(s, (zk_msm_plan){windows, windows_a_task, zk_div_ceil(count, cuts)});
}

static zk_msm_plan best_plan(const zk_msm_range *range, uint64_t batch, unsigned threads,
                             zk_task_limits limits)
{
    zk_windows windows = zk_table_windows(&range->bases->shape);
    search s = {range, batch, threads, limits, .best.windows = windows, .least_cost = INFINITY};
    if (range->bases->shape.table) {
        consider_cuts(&s, windows, windows.count);
        return s.best;
    }
    for (windows.count = fewest_windows(windows.bits); windows.count <= ZK_MAX_WINDOWS; windows.count++) {
        uint64_t most = zk_min(SHARED_DIGITS / range->count, SHARED_BUCKETS / zk_window_buckets(windows, 0));
        uint64_t fewest_groups = zk_div_ceil(windows.count, zk_max(most, 1));
        consider_cuts(&s, windows, (unsigned)zk_div_ceil(windows.count, fewest_groups));
        if (threads > 1)
            consider_cuts(&s, windows,
                          (unsigned)zk_div_ceil(windows.count, zk_round_up(fewest_groups, threads)));
    }
    return s.best;
}

zk_task_limits zk_msm_task_limits(const zk_msm_range *range)
{
    if (range->count == 0) return (zk_task_limits){0};
    zk_msm_plan alone = best_plan(range, 1, 1, (zk_task_limits){SIZE_MAX, SIZE_MAX});
    return largest_task(alone, range->bases->shape.table);
}

zk_msm_plan zk_msm_choose_plan(const zk_msm_range *range, uint64_t batch, unsigned threads)
{
    return best_plan(range, batch, threads, zk_msm_task_limits(range));
}
