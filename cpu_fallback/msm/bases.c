#include "cpu_fallback/msm/bases.h"

#include "core/algebra/words.h"
#include "cpu_fallback/msm/windows.h"
#include "cpu_fallback/point_block.h"

typedef struct {
    const zk_cpu *cpu;
    const zk_prepare_op *op;
    char *scratch;
    size_t share;
} preparation;

typedef struct {
    zk_point_block block;
    void *points;
} table_space;

static size_t bytes_a_base(const zk_bases_shape *shape)
{
    return zk_table_windows(shape).count * zk_group_of(shape->group)->point_bytes;
}

uint64_t zk_cpu_bases_bytes(const zk_device *device, const zk_bases_shape *shape)
{
    (void)device;
    return shape->count * (bytes_a_base(shape) + sizeof(bool));
}

zk_cpu_bases zk_cpu_bases_from(const zk_bases *bases, uint64_t first)
{
    char *storage = bases->storage->address;
    size_t base_bytes = bytes_a_base(&bases->shape);
    bool *finite = (bool *)(storage + bases->shape.count * base_bytes);
    return (zk_cpu_bases){storage + first * base_bytes, finite + first};
}

static table_space take_space(zk_arena *arena, const zk_cpu *cpu, zk_group_id group)
{
    table_space space = {.block = zk_block_take(arena, cpu, group)};
    space.points = zk_arena_take(arena, space.block.capacity, space.block.group->point_bytes);
    return space;
}

static uint64_t runner_bytes(const zk_cpu *cpu, const zk_bases_shape *shape)
{
    zk_arena arena = {0};
    if (shape->table) take_space(&arena, cpu, shape->group);
    return arena.used;
}

static void prepare_item(void *context, uint64_t item, unsigned runner)
{
    const preparation *job = context;
    const zk_bases_shape *shape = &job->op->bases->shape;
    const zk_group_kernels *kernels = job->cpu->tier->group[shape->group];
    const zk_windows windows = zk_table_windows(shape);
    const size_t point_bytes = zk_group_of(shape->group)->point_bytes;
    const unsigned point_words = (unsigned)(point_bytes / sizeof(uint64_t));
    const uint64_t first = item * job->share, count = zk_min(job->share, job->op->count - first);
    const char *points = (const char *)zk_view_address(job->op->points, 0) + first * point_bytes;
    const zk_cpu_bases bases = zk_cpu_bases_from(job->op->bases, job->op->first + first);
    for (size_t i = 0; i < count; i++)
        bases.finite[i] = !zk_words_are_zero((const uint64_t *)(points + i * point_bytes), point_words);
    if (!shape->table) {
        kernels->to_native(bases.points, points, count);
        return;
    }

    zk_arena arena = {job->scratch + runner * runner_bytes(job->cpu, shape), 0};
    table_space space = take_space(&arena, job->cpu, shape->group);
    space.block.count = count;
    kernels->to_native(space.points, points, count);
    zk_block_clear(&space.block);
    zk_block_add(&space.block, space.points, false);
    for (unsigned window = 0; window < windows.count; window++) {
        if (window > 0) zk_block_twice(&space.block, zk_window_width(windows, window - 1));
        zk_block_store(&space.block, bases.points + window * point_bytes, windows.count * point_bytes);
    }
}

uint64_t zk_cpu_prepare_scratch(const zk_cpu *cpu, const zk_op *op)
{
    return zk_threads_count(cpu->threads) * runner_bytes(cpu, &op->prepare.bases->shape);
}

void zk_cpu_prepare(const zk_cpu *cpu, const zk_op *op, void *scratch)
{
    const zk_prepare_op *prepare = &op->prepare;
    preparation job = {cpu, prepare, scratch,
                       zk_block_share(cpu, prepare->bases->shape.group, prepare->count)};
    zk_parallel_for(cpu->threads, zk_div_ceil(prepare->count, job.share), prepare_item, &job);
}
