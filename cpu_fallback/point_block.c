#include "cpu_fallback/point_block.h"

/* Below this, the inversions would cost more than another thread saves. */
#define LEAST_SHARE 64

size_t zk_block_capacity(const zk_cpu *cpu, zk_group_id group)
{
    return cpu->tier->group[group]->capacity / 2;
}

size_t zk_block_share(const zk_cpu *cpu, zk_group_id group, uint64_t total)
{
    return zk_cpu_share(cpu, total, LEAST_SHARE, zk_block_capacity(cpu, group));
}

zk_point_block zk_block_take(zk_arena *arena, const zk_cpu *cpu, zk_group_id group)
{
    zk_point_block block = {zk_group_of(group), cpu->tier->group[group],
                            .capacity = zk_block_capacity(cpu, group)};
    block.bank = zk_arena_take(arena, 1, block.kernels->bank_bytes);
    block.addends = zk_arena_take(arena, block.capacity, sizeof(zk_addend));
    block.to = zk_arena_take(arena, block.capacity, sizeof(void *));
    return block;
}

void zk_block_clear(const zk_point_block *block)
{
    block->kernels->clear(block->bank, block->count);
}

void zk_block_add(const zk_point_block *block, const void *points, bool subtract)
{
    for (size_t i = 0; i < block->count; i++)
        block->addends[i] = (const char *)points + i * block->group->point_bytes + subtract;
    block->kernels->add(block->bank, (zk_addends){block->addends, block->count}, (zk_addends){0});
}

void zk_block_twice(const zk_point_block *block, unsigned times)
{
    for (; times > 0; times--) block->kernels->twice(block->bank, block->count);
}

void zk_block_store(const zk_point_block *block, void *points, size_t stride_bytes)
{
    for (size_t i = 0; i < block->count; i++) block->to[i] = (char *)points + i * stride_bytes;
    block->kernels->store(block->to, block->bank, block->count);
}
