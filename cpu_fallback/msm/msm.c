/* Pippenger's method, as three parallel loops over each part of the batch: fold the scalars, run the
 * tasks of the plan (windows.h), and join each vector's windows. */
#include <string.h>

#include "cpu_fallback/msm/buckets.h"

/* A large batch is taken in parts, which bounds the scratch. */
#define SCALARS_A_PART (1 << 21)
#define MOST_VECTORS_A_PART 256
#define SCALARS_AN_ITEM 8192

typedef struct {
    const zk_cpu *cpu;
    const zk_msm_op *op;
    uint64_t first_scalar, scalars; /* the span that the ranges use */
    uint64_t vectors_a_part;
    zk_folded folded; /* a part's vectors, end to end */
    zk_any_point (*window_sums)[ZK_MAX_WINDOWS];
    pthread_mutex_t window_sums_lock;
    char *runner_memory;
    uint64_t runner_bytes;

    /* What is under way. */
    uint64_t first_vector, vectors;
    const zk_msm_range *range;
    zk_task_limits limits;
    zk_msm_plan plan;
} msm_job;

static msm_job lay_out(const zk_cpu *cpu, const zk_msm_op *op, zk_arena *arena)
{
    msm_job job = {cpu, op, .first_scalar = UINT64_MAX, .window_sums_lock = PTHREAD_MUTEX_INITIALIZER};
    uint64_t end_scalar = 0;
    for (const zk_msm_range *range = op->ranges; range < op->ranges + op->range_count; range++) {
        if (range->count == 0) continue;
        job.first_scalar = zk_min(job.first_scalar, range->first_scalar);
        end_scalar = zk_max(end_scalar, range->first_scalar + range->count);
        zk_arena runner = {0};
        zk_bucket_space_take(&runner, cpu, range->bases->shape.group, zk_msm_task_limits(range));
        job.runner_bytes = zk_max(job.runner_bytes, runner.used);
    }
    job.scalars = end_scalar ? end_scalar - job.first_scalar : 0;
    job.vectors_a_part =
        zk_min(op->batch, zk_clamp(SCALARS_A_PART / zk_max(job.scalars, 1), 1, MOST_VECTORS_A_PART));

    /* The extra line keeps the planes out of each other's cache sets. */
    job.folded.plane_stride = job.vectors_a_part * job.scalars + ZK_CACHE_LINE / sizeof(uint32_t);
    job.folded.words = zk_arena_take(arena, ZK_SCALAR_PLANES * job.folded.plane_stride, sizeof(uint32_t));
    job.window_sums = zk_arena_take(arena, job.vectors_a_part, sizeof *job.window_sums);
    job.runner_memory = zk_arena_take(arena, zk_threads_count(cpu->threads), job.runner_bytes);
    return job;
}

static zk_folded folded_at(const msm_job *job, uint64_t vector, uint64_t scalar)
{
    return (zk_folded){job->folded.words + vector * job->scalars + scalar, job->folded.plane_stride};
}

static void fold_item(void *context, uint64_t item, unsigned runner)
{
    (void)runner;
    const msm_job *job = context;
    zk_field_id field = zk_group_of(job->op->ranges[0].bases->shape.group)->scalar_field;
    uint64_t vector = item % job->vectors, first = item / job->vectors * SCALARS_AN_ITEM;
    const zk_scalar *scalars = zk_view_address(job->op->scalars, job->first_vector + vector);
    zk_fold_scalars(folded_at(job, vector, first), scalars + job->first_scalar + first,
                    zk_min(SCALARS_AN_ITEM, job->scalars - first), job->cpu->tier->field[field],
                    zk_field_of(field));
}

static uint64_t cuts_of(const msm_job *job)
{
    return zk_div_ceil(job->range->count, job->plan.points_a_task);
}

/* The widest windows come first, so that the short tasks fill the gaps at the end. */
static void run_task(void *context, uint64_t item, unsigned runner)
{
    msm_job *job = context;
    const zk_msm_range *range = job->range;
    const zk_bases_shape *shape = &range->bases->shape;
    const zk_msm_plan *plan = &job->plan;
    uint64_t vector = item % job->vectors, first = item / job->vectors % cuts_of(job) * plan->points_a_task;
    unsigned window = (unsigned)(item / job->vectors / cuts_of(job)) * plan->windows_a_task;
    zk_digit_task task = {
        .scalars = folded_at(job, vector, range->first_scalar - job->first_scalar + first),
        .count = zk_min(plan->points_a_task, range->count - first),
        .windows = plan->windows,
        .first_window = window,
        .end_window = (unsigned)zk_min(window + plan->windows_a_task, plan->windows.count),
        .table = shape->table,
    };
    zk_arena arena = {job->runner_memory + runner * job->runner_bytes, 0};
    zk_bucket_space space = zk_bucket_space_take(&arena, job->cpu, shape->group, job->limits);
    size_t base_bytes = space.group->point_bytes * (shape->table ? plan->windows.count : 1);
    const char *points =
        (const char *)range->bases->storage->address + (range->first_base + first) * base_bytes;
    zk_any_point sum = zk_bucket_task(&space, &task, points);

    pthread_mutex_lock(&job->window_sums_lock);
    space.group->add(&job->window_sums[vector][window], &sum);
    pthread_mutex_unlock(&job->window_sums_lock);
}

static void join_windows(void *context, uint64_t vector, unsigned runner)
{
    (void)runner;
    const msm_job *job = context;
    const zk_group *group = zk_group_of(job->range->bases->shape.group);
    zk_any_point total = zk_no_point;
    for (unsigned window = job->plan.windows.count; window-- > 0;) {
        for (unsigned bit = zk_window_width(job->plan.windows, window); bit > 0; bit--) group->twice(&total);
        group->add(&total, &job->window_sums[vector][window]);
    }
    group->to_affine(zk_view_address(job->range->out, job->first_vector + vector), &total);
}

static void sum_range(msm_job *job, const zk_msm_range *range)
{
    zk_threads *threads = job->cpu->threads;
    job->range = range;
    job->plan = (zk_msm_plan){0};
    if (range->count > 0) {
        job->limits = zk_msm_task_limits(range);
        job->plan = zk_msm_choose_plan(range, job->vectors, zk_threads_count(threads));
        memset(job->window_sums, 0, job->vectors * sizeof *job->window_sums);
        uint64_t groups = zk_div_ceil(job->plan.windows.count, job->plan.windows_a_task);
        zk_parallel_for(threads, job->vectors * cuts_of(job) * groups, run_task, job);
    }
    zk_parallel_for(threads, job->vectors, join_windows, job);
}

uint64_t zk_cpu_msm_scratch(const zk_cpu *cpu, const zk_op *op)
{
    zk_arena arena = {0};
    lay_out(cpu, &op->msm, &arena);
    return arena.used;
}

void zk_cpu_msm(const zk_cpu *cpu, const zk_op *op, void *scratch)
{
    msm_job job = lay_out(cpu, &op->msm, &(zk_arena){scratch, 0});
    for (; job.first_vector < op->msm.batch; job.first_vector += job.vectors) {
        job.vectors = zk_min(job.vectors_a_part, op->msm.batch - job.first_vector);
        zk_parallel_for(cpu->threads, job.vectors * zk_div_ceil(job.scalars, SCALARS_AN_ITEM), fold_item,
                        &job);
        for (unsigned i = 0; i < op->msm.range_count; i++) sum_range(&job, &op->msm.ranges[i]);
    }
}
