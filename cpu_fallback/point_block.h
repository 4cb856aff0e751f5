/* A block of points that go through a bank together, for the operations that treat every point alike. */
#pragma once

#include "cpu_fallback/operations.h"

typedef struct {
    const zk_group *group;
    const zk_group_kernels *kernels;
    size_t capacity, count; /* the caller sets the count */
    void *bank;
    zk_addend *addends;
    void **to;
} zk_point_block;

/* The most points in a block: half a bank, which leaves room in the cache for their multiples. */
size_t zk_block_capacity(const zk_cpu *cpu, zk_group_id group);

/* How many of `total` points each item of a parallel loop should take. */
size_t zk_block_share(const zk_cpu *cpu, zk_group_id group, uint64_t total);

zk_point_block zk_block_take(zk_arena *arena, const zk_cpu *cpu, zk_group_id group);

/* The sums start at infinity after a clear. Points here are native and, but for a store, consecutive. */
void zk_block_clear(const zk_point_block *block);
void zk_block_add(const zk_point_block *block, const void *points, bool subtract);
void zk_block_twice(const zk_point_block *block, unsigned times);
void zk_block_store(const zk_point_block *block, void *points, size_t stride_bytes);
