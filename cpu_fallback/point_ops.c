/* The two operations that multiply every point by a scalar of its own: scaling, and the NTT over points. */
#include <string.h>

#include "core/algebra/scalar.h"
#include "cpu_fallback/point_multiplier.h"

/* One thread's working memory. */
typedef struct {
    zk_multiplier multiplier;
    char *products, *partners, *results;
} point_space;

typedef struct {
    const zk_cpu *cpu;
    const zk_op *op;
    zk_group_id group;
    char *scratch;
    uint64_t first, count, share; /* of the points or butterflies in the loop under way */
} point_job;

static point_space take_space(zk_arena *arena, const zk_cpu *cpu, zk_group_id group)
{
    point_space space = {.multiplier = zk_multiplier_take(arena, cpu, group)};
    const zk_point_block *block = &space.multiplier.block;
    space.products = zk_arena_take(arena, block->capacity, block->group->point_bytes);
    space.partners = zk_arena_take(arena, block->capacity, block->group->point_bytes);
    space.results = zk_arena_take(arena, block->capacity, block->group->point_bytes);
    return space;
}

static uint64_t runner_bytes(const zk_cpu *cpu, zk_group_id group)
{
    zk_arena arena = {0};
    take_space(&arena, cpu, group);
    return arena.used;
}

/* A runner's memory, with the block sized for one item. */
static point_space space_for(const point_job *job, uint64_t item, unsigned runner)
{
    zk_arena arena = {job->scratch + runner * runner_bytes(job->cpu, job->group), 0};
    point_space space = take_space(&arena, job->cpu, job->group);
    space.multiplier.block.count = zk_min(job->share, job->count - item * job->share);
    return space;
}

static void for_each_block(point_job *job, uint64_t first, uint64_t count, zk_item_fn *fn)
{
    job->first = first;
    job->count = count;
    job->share = zk_block_share(job->cpu, job->group, count);
    zk_parallel_for(job->cpu->threads, zk_div_ceil(count, job->share), fn, job);
}

static void store_packed(const zk_point_block *block, void *out)
{
    zk_block_store(block, out, block->group->point_bytes);
    block->kernels->to_packed(out, out, block->count);
}

static void scale_item(void *context, uint64_t item, unsigned runner)
{
    const point_job *job = context;
    const zk_point_scale_op *op = &job->op->point_scale;
    const point_space space = space_for(job, item, runner);
    const zk_point_block *block = &space.multiplier.block;
    const uint64_t first = item * job->share, offset = first * block->group->point_bytes;
    const zk_scalar *scalars = (const zk_scalar *)zk_view_address(op->scalars, 0) + first;
    block->kernels->to_native(space.multiplier.points, (const char *)zk_view_address(op->points, 0) + offset,
                              block->count);
    for (size_t i = 0; i < block->count; i++) zk_multiplier_set(&space.multiplier, i, scalars[i]);
    zk_multiplier_run(&space.multiplier);
    store_packed(block, (char *)zk_view_address(op->out, 0) + offset);
}

uint64_t zk_cpu_point_scale_scratch(const zk_cpu *cpu, const zk_op *op)
{
    return zk_threads_count(cpu->threads) * runner_bytes(cpu, op->point_scale.group);
}

void zk_cpu_point_scale(const zk_cpu *cpu, const zk_op *op, void *scratch)
{
    point_job job = {cpu, op, op->point_scale.group, .scratch = scratch};
    for_each_block(&job, 0, op->point_scale.count, scale_item);
}

/* A butterfly takes (low, high) to low +- root^exponent * high. Layer l has 2^l blocks, each with one
 * twiddle. With bit-reversed input it is the same network, with every index reversed. */
typedef struct {
    char *point[2];
    uint64_t exponent;
} butterfly;

static butterfly butterfly_of(const zk_point_ntt_op *op, uint64_t number, size_t point_bytes)
{
    const unsigned log_pairs = (unsigned)zk_max(op->log_n, 1) - 1,
                   log_half = log_pairs - (unsigned)(number >> log_pairs);
    const uint64_t pair = number & ((UINT64_C(1) << log_pairs) - 1), block = pair >> log_half;
    butterfly found = {.exponent = zk_reverse_bits(block, log_pairs)};
    for (uint64_t side = 0; side < 2; side++) {
        uint64_t index = pair + ((block + side) << log_half);
        if (op->input_order == ZK_ORDER_BIT_REVERSED) index = zk_reverse_bits(index, op->log_n);
        found.point[side] = (char *)zk_view_address(op->points, 0) + index * point_bytes;
    }
    return found;
}

static void butterfly_item(void *context, uint64_t item, unsigned runner)
{
    const point_job *job = context;
    const zk_point_ntt_op *op = &job->op->point_ntt;
    const point_space space = space_for(job, item, runner);
    const zk_point_block *block = &space.multiplier.block;
    const zk_modulus *field = zk_field_of(block->group->scalar_field);
    const size_t point_bytes = block->group->point_bytes;
    const uint64_t first = job->first + item * job->share;

    uint64_t exponent = 0;
    zk_scalar twiddle = zk_scalar_one(field);
    for (size_t i = 0; i < block->count; i++) {
        butterfly pair = butterfly_of(op, first + i, point_bytes);
        if (pair.exponent != exponent) twiddle = zk_scalar_pow(op->root, pair.exponent, field);
        exponent = pair.exponent;
        zk_multiplier_set(&space.multiplier, i, twiddle);
        memcpy(space.partners + i * point_bytes, pair.point[0], point_bytes);
        memcpy(space.multiplier.points + i * point_bytes, pair.point[1], point_bytes);
    }
    block->kernels->to_native(space.partners, space.partners, block->count);
    block->kernels->to_native(space.multiplier.points, space.multiplier.points, block->count);
    zk_multiplier_run(&space.multiplier);
    zk_block_store(block, space.products, point_bytes);

    for (size_t side = 0; side < 2; side++) {
        zk_block_clear(block);
        zk_block_add(block, space.partners, false);
        zk_block_add(block, space.products, side == 1);
        store_packed(block, space.results);
        for (size_t i = 0; i < block->count; i++)
            memcpy(butterfly_of(op, first + i, point_bytes).point[side], space.results + i * point_bytes,
                   point_bytes);
    }
}

uint64_t zk_cpu_point_ntt_scratch(const zk_cpu *cpu, const zk_op *op)
{
    return zk_threads_count(cpu->threads) * runner_bytes(cpu, op->point_ntt.group);
}

void zk_cpu_point_ntt(const zk_cpu *cpu, const zk_op *op, void *scratch)
{
    const zk_point_ntt_op *ntt = &op->point_ntt;
    point_job job = {cpu, op, ntt->group, .scratch = scratch};
    const uint64_t pairs = UINT64_C(1) << ntt->log_n >> 1, end = ntt->first + ntt->count;
    for (uint64_t first = ntt->first; first < end; first += job.count)
        for_each_block(&job, first, zk_min(end, zk_round_up(first + 1, pairs)) - first, butterfly_item);
}
