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
    unsigned count = 1;
    while (count * ZK_MAX_WINDOW_BITS < bits) count++;
    return count;
}

/* The task of the widest windows, which is the slowest. */
static zk_task_limits largest_task(zk_msm_plan plan, bool table)
{
    zk_task_limits task = {plan.points_a_task * plan.windows_a_task, zk_window_buckets(plan.windows, 0)};
    for (unsigned i = 1; !table && i < plan.windows_a_task; i++)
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
        double cost = task_cost(largest_task(
            (zk_msm_plan){windows, windows.count, windows.count, .points_a_task = shape->count}, true));
        if (cost < least_cost) least_cost = cost, best = windows;
    }
    return best;
}

typedef struct {
    zk_msm_size size;
    bool table;
    unsigned threads;
    zk_task_limits limits;
    zk_msm_plan best;
    double least_cost;
} search;

/* Shares out the tasks, and gives the time until the last thread finishes. */
static double share_tasks(const search *s, zk_msm_plan *plan)
{
    const uint64_t groups = zk_div_ceil(plan->used_windows, plan->windows_a_task);
    const uint64_t tasks = s->size.vectors * groups * zk_div_ceil(s->size.count, plan->points_a_task);
    const uint64_t rounds = tasks / s->threads, tail = tasks % s->threads;
    plan->whole_tasks = tasks - tail;
    plan->tail_cuts = tail ? s->threads / tail : 1;

    zk_msm_plan all_windows = *plan;
    all_windows.windows_a_task = plan->used_windows;
    const zk_task_limits all = largest_task(all_windows, s->table);
    const zk_task_limits mean = {all.digits / groups, all.buckets / groups},
                         cut = {mean.digits / plan->tail_cuts, mean.buckets};
    return (double)rounds * task_cost(mean) + (tail ? task_cost(cut) : 0);
}

/* Tries the fewest cuts of the points that fit, and then more, as far as might feed every thread. */
static void consider_cuts(search *s, zk_msm_plan plan)
{
    if (largest_task(plan, s->table).buckets > s->limits.buckets) return;
    uint64_t fewest = zk_div_ceil(s->size.count, s->limits.digits / plan.windows_a_task);
    uint64_t tasks_a_cut = s->size.vectors * zk_div_ceil(plan.used_windows, plan.windows_a_task);
    for (uint64_t cuts = fewest; cuts <= fewest + s->threads / tasks_a_cut; cuts++) {
        plan.points_a_task = zk_div_ceil(s->size.count, cuts);
        double cost = share_tasks(s, &plan);
        if (cost < s->least_cost) s->least_cost = cost, s->best = plan;
    }
}

/* Tries the fewest groups of windows that fit, and then a number that the threads can share evenly. */
static void consider_groups(search *s, zk_windows windows)
{
    uint64_t by_digits = zk_min(SHARED_DIGITS, s->limits.digits) / s->size.count;
    uint64_t by_buckets = zk_min(SHARED_BUCKETS, s->limits.buckets) / zk_window_buckets(windows, 0);
    uint64_t fewest = zk_div_ceil(windows.count, zk_max(zk_min(by_digits, by_buckets), 1));
    const uint64_t choices[] = {fewest, zk_round_up(fewest, s->threads)};
    for (size_t i = 0; i < ZK_COUNT_OF(choices); i++)
        consider_cuts(s, (zk_msm_plan){windows, windows.count,
                                       .windows_a_task = (unsigned)zk_div_ceil(windows.count, choices[i])});
}

zk_msm_plan zk_msm_choose_plan(zk_msm_size size, zk_task_limits limits, unsigned threads)
{
    search s = {size,   size.table.count > 1,       threads,
                limits, .best.windows = size.table, .least_cost = INFINITY};
    if (s.table) {
        unsigned used = 1;
        while (zk_window_offset(size.table, used) < size.bits) used++;
        consider_cuts(&s, (zk_msm_plan){size.table, used, .windows_a_task = used});
        return s.best;
    }
    /* The most windows are the narrowest that any plan has, so they are within any limits. */
    zk_windows windows = {size.bits, fewest_windows(size.bits)};
    for (; windows.count <= zk_min(ZK_MAX_WINDOWS, size.bits); windows.count++) consider_groups(&s, windows);
    return s.best;
}

zk_task_limits zk_msm_task_limits(zk_windows table, uint64_t count)
{
    zk_task_limits most = {MOST_DIGITS_A_TASK, SIZE_MAX};
    return largest_task(zk_msm_choose_plan((zk_msm_size){table, table.bits, count, 1}, most, 1),
                        table.count > 1);
}
