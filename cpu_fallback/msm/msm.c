/* Pippenger's method. Each team of ranges (team.h) goes through the batch a part at a time, in parallel
 * loops: fold the scalars, then for the wide and for the narrow ones run the tasks of a plan (windows.h), and
 * join the windows' sums. */
#include <string.h>

#include "cpu_fallback/msm/bases.h"
#include "cpu_fallback/msm/buckets.h"
#include "cpu_fallback/msm/team.h"

/* A part is several short vectors or a slice of a long one. This bounds the scratch, and the refs. */
#define SCALARS_A_PART (1 << 21)
#define MOST_VECTORS_A_PART 256
#define LEAST_ITEM_SCALARS 1024
#define MOST_ITEM_SCALARS 8192

_Static_assert(UINT64_C(2) * SCALARS_A_PART * ZK_MAX_WINDOWS <= UINT64_C(1) << ZK_TAG_REF_BITS,
               "a tag holds the ref of any point of a part");

/* Of one vector and one range. */
typedef struct {
    zk_any_point window[ZK_MAX_WINDOWS], total;
} running_sums;

typedef struct {
    const zk_cpu *cpu;
    const zk_msm_op *op;
    const zk_team *team;
    uint64_t scalars_a_part, vectors_a_part;
    zk_task_limits limits;
    zk_folded folded; /* a part's vectors, end to end */
    zk_folded_vector *vectors;
    running_sums *sums; /* by vector, then by range */
    pthread_mutex_t sums_lock;
    char *runner_memory;
    uint64_t runner_bytes;

    /* What is under way. */
    uint64_t first_vector, vector_count, first_scalar, scalar_count, scalars_an_item;
    zk_size_class size;
    zk_msm_plan plan;
    uint64_t cuts;
} msm_job;

/* A runner's memory starts with this. The ranges take turns with the rest. */
typedef struct {
    uint32_t *work;
    zk_bucket_lists sorted, picked;
} sort_space;

static zk_bucket_lists take_lists(zk_arena *arena, zk_task_limits limits)
{
    zk_bucket_lists lists = {.tags = zk_arena_take(arena, limits.digits + ZK_REFS_AHEAD, sizeof(uint32_t))};
    lists.bounds = zk_arena_take(arena, limits.buckets + 3, sizeof(uint32_t));
    return lists;
}

static sort_space take_sort_space(zk_arena *arena, const msm_job *job)
{
    sort_space space = {.work = zk_arena_take(arena, job->limits.digits + 1, sizeof(uint32_t))};
    space.sorted = take_lists(arena, job->limits);
    if (job->team->count > 1) space.picked = take_lists(arena, job->limits);
    return space;
}

static msm_job lay_out(const zk_cpu *cpu, const zk_msm_op *op, const zk_team *team, zk_arena *arena)
{
    msm_job job = {cpu, op, team, .sums_lock = PTHREAD_MUTEX_INITIALIZER};
    uint64_t span = team->end_scalar - team->first_scalar;
    job.scalars_a_part = zk_div_ceil(span, zk_div_ceil(span, SCALARS_A_PART));
    job.vectors_a_part = zk_min(op->batch, zk_clamp(SCALARS_A_PART / span, 1, MOST_VECTORS_A_PART));
    job.limits = zk_msm_task_limits(team->table, job.scalars_a_part);
    for (unsigned i = 0; i < team->count; i++) {
        zk_arena runner = {0};
        take_sort_space(&runner, &job);
        zk_bucket_space_take(&runner, cpu, team->ranges[i]->bases->shape.group, job.limits);
        job.runner_bytes = zk_max(job.runner_bytes, runner.used);
    }

    /* The extra line keeps the planes out of each other's cache sets. */
    job.folded.plane_stride = job.vectors_a_part * job.scalars_a_part + ZK_CACHE_LINE / sizeof(uint32_t);
    job.folded.words = zk_arena_take(arena, ZK_FOLDED_PLANES * job.folded.plane_stride, sizeof(uint32_t));
    job.vectors = zk_arena_take(arena, job.vectors_a_part, sizeof *job.vectors);
    job.sums = zk_arena_take(arena, job.vectors_a_part * team->count, sizeof *job.sums);
    job.runner_memory = zk_arena_take(arena, zk_threads_count(cpu->threads), job.runner_bytes);
    return job;
}

static void fold_item(void *context, uint64_t item, unsigned runner)
{
    (void)runner;
    const msm_job *job = context;
    zk_field_id field = zk_group_of(job->team->ranges[0]->bases->shape.group)->scalar_field;
    uint64_t vector = item % job->vector_count, first = item / job->vector_count * job->scalars_an_item;
    const zk_scalar *scalars = zk_view_address(job->op->scalars, job->first_vector + vector);
    uint8_t users[MOST_ITEM_SCALARS];
    zk_fold_input input = {
        .kernels = job->cpu->tier->field[field],
        .field = zk_field_of(field),
        .scalars = scalars + job->first_scalar + first,
        .integers = job->op->integer_scalars,
        .count = zk_min(job->scalars_an_item, job->scalar_count - first),
        .users = users,
        .first_base = (uint32_t)first,
        .points_a_base = job->team->table.count,
        .name_users = job->team->count > 1,
    };
    zk_team_users(users, job->team, job->first_scalar + first, input.count);
    zk_fold_scalars(&job->vectors[vector], &input);
}

static void fold_part(msm_job *job)
{
    for (uint64_t i = 0; i < job->vector_count; i++) {
        zk_folded folded = {job->folded.words + i * job->scalars_a_part, job->folded.plane_stride};
        job->vectors[i] = (zk_folded_vector){.folded = folded, .places = job->scalar_count};
    }
    job->scalars_an_item =
        zk_cpu_share(job->cpu, job->vector_count * job->scalar_count, LEAST_ITEM_SCALARS, MOST_ITEM_SCALARS);
    uint64_t items = job->vector_count * zk_div_ceil(job->scalar_count, job->scalars_an_item);
    zk_parallel_for(job->cpu->threads, items, fold_item, job);
}

/* Adds one range's share of a task that has been sorted. `rest` is what the sort leaves of the runner's. */
static void sum_range(msm_job *job, uint64_t vector, unsigned index, const zk_digit_task *task,
                      sort_space *sort, zk_arena rest)
{
    const zk_msm_range *range = job->team->ranges[index];
    uint64_t first_scalar = zk_max(job->first_scalar, range->first_scalar);
    if (first_scalar >= range->first_scalar + range->count) return;
    const zk_bucket_lists *lists = &sort->sorted;
    if (job->team->count > 1) {
        zk_pick_range(&sort->picked, sort->work, lists, index, (uint32_t)(first_scalar - job->first_scalar));
        lists = &sort->picked;
    }
    zk_cpu_bases bases =
        zk_cpu_bases_from(range->bases, range->first_base + first_scalar - range->first_scalar);
    zk_bucket_space space = zk_bucket_space_take(&rest, job->cpu, range->bases->shape.group, job->limits);
    zk_any_point sum = zk_sum_buckets(&space, task, lists, bases.points);

    pthread_mutex_lock(&job->sums_lock);
    space.group->add(&job->sums[vector * job->team->count + index].window[task->first_window], &sum);
    pthread_mutex_unlock(&job->sums_lock);
}

/* The widest windows come first, so that the short tasks fill the gaps at the end. */
static void run_task(void *context, uint64_t item, unsigned runner)
{
    msm_job *job = context;
    const zk_msm_plan *plan = &job->plan;
    uint64_t piece = 0, points = plan->points_a_task;
    if (item >= plan->whole_tasks) {
        piece = (item - plan->whole_tasks) % plan->tail_cuts;
        points = zk_div_ceil(points, plan->tail_cuts);
        item = plan->whole_tasks + (item - plan->whole_tasks) / plan->tail_cuts;
    }
    const uint64_t vector = item % job->vector_count,
                   start = item / job->vector_count % job->cuts * plan->points_a_task,
                   first = start + piece * points,
                   end = zk_min(start + plan->points_a_task, job->vectors[vector].count[job->size]);
    if (first >= end) return;
    unsigned window = (unsigned)(item / job->vector_count / job->cuts) * plan->windows_a_task;
    zk_digit_task task = {
        .tier = job->cpu->tier,
        .scalars = zk_folded_class(&job->vectors[vector], job->size),
        .count = zk_min(points, end - first),
        .windows = plan->windows,
        .first_window = window,
        .end_window = (unsigned)zk_min(window + plan->windows_a_task, plan->used_windows),
        .table = job->team->table.count > 1,
    };
    task.scalars.words += first;
    zk_arena arena = {job->runner_memory + runner * job->runner_bytes, 0};
    sort_space sort = take_sort_space(&arena, job);
    zk_sort_digits(&sort.sorted, sort.work, &task);
    for (unsigned i = 0; i < job->team->count; i++) sum_range(job, vector, i, &task, &sort, arena);
}

/* Adds the windows to the total, writes that out, and clears them for the next plan. */
static void join_windows(void *context, uint64_t item, unsigned runner)
{
    (void)runner;
    const msm_job *job = context;
    const zk_msm_range *range = job->team->ranges[item % job->team->count];
    const zk_group *group = zk_group_of(range->bases->shape.group);
    running_sums *sums = &job->sums[item];
    zk_any_point joined = zk_no_point;
    /* A task's sum stands at its first window, and a table's tasks all start at 0. */
    unsigned last = (job->plan.used_windows - 1) / job->plan.windows_a_task * job->plan.windows_a_task;
    for (unsigned window = last + 1; window-- > 0;) {
        unsigned doublings = window < last ? zk_window_width(job->plan.windows, window) : 0;
        for (; doublings > 0; doublings--) group->twice(&joined);
        group->add(&joined, &sums->window[window]);
        sums->window[window] = zk_no_point;
    }
    group->add(&sums->total, &joined);
    group->to_affine(zk_view_address(range->out, job->first_vector + item / job->team->count), &sums->total);
}

static void sum_class(msm_job *job, zk_size_class size)
{
    zk_msm_size largest = {.table = job->team->table, .vectors = job->vector_count};
    for (const zk_folded_vector *vector = job->vectors; vector < job->vectors + job->vector_count; vector++) {
        largest.count = zk_max(largest.count, vector->count[size]);
        largest.bits = (unsigned)zk_clamp(vector->bits[size] + 1, largest.bits, largest.table.bits);
    }
    if (largest.count == 0) return;
    zk_threads *threads = job->cpu->threads;
    job->size = size;
    job->plan = zk_msm_choose_plan(largest, job->limits, zk_threads_count(threads));
    job->cuts = zk_div_ceil(largest.count, job->plan.points_a_task);
    uint64_t groups = zk_div_ceil(job->plan.used_windows, job->plan.windows_a_task);
    uint64_t tail = job->vector_count * job->cuts * groups - job->plan.whole_tasks;
    zk_parallel_for(threads, job->plan.whole_tasks + tail * job->plan.tail_cuts, run_task, job);
    zk_parallel_for(threads, job->vector_count * job->team->count, join_windows, job);
}

static void sum_team(msm_job *job)
{
    const zk_team *team = job->team;
    for (; job->first_vector < job->op->batch; job->first_vector += job->vector_count) {
        job->vector_count = zk_min(job->vectors_a_part, job->op->batch - job->first_vector);
        memset(job->sums, 0, job->vector_count * team->count * sizeof *job->sums);
        for (job->first_scalar = team->first_scalar; job->first_scalar < team->end_scalar;
             job->first_scalar += job->scalar_count) {
            job->scalar_count = zk_min(job->scalars_a_part, team->end_scalar - job->first_scalar);
            fold_part(job);
            sum_class(job, ZK_WIDE);
            sum_class(job, ZK_NARROW);
        }
    }
}

uint64_t zk_cpu_msm_scratch(const zk_cpu *cpu, const zk_op *op)
{
    zk_team teams[ZK_MAX_MSM_RANGES];
    uint64_t bytes = 0;
    for (unsigned i = zk_form_teams(teams, &op->msm); i-- > 0;) {
        zk_arena arena = {0};
        lay_out(cpu, &op->msm, &teams[i], &arena);
        bytes = zk_max(bytes, arena.used);
    }
    return bytes;
}

void zk_cpu_msm(const zk_cpu *cpu, const zk_op *any_op, void *scratch)
{
    const zk_msm_op *op = &any_op->msm;
    /* A sum with no terms is infinity, and is never visited again. Of a sum in parts, the first has it all.
     */
    for (const zk_msm_range *range = op->ranges; range < op->ranges + op->range_count; range++)
        for (uint64_t vector = 0; vector < op->batch; vector++)
            memset(zk_view_address(range->out, vector), 0,
                   zk_msm_result_bytes(range->bases->shape.group, op->in_parts));

    zk_team teams[ZK_MAX_MSM_RANGES];
    for (unsigned i = zk_form_teams(teams, op); i-- > 0;) {
        msm_job job = lay_out(cpu, op, &teams[i], &(zk_arena){scratch, 0});
        sum_team(&job);
    }
}
