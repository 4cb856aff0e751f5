/* The CPU's side of each operation in core/ops.h. */
#pragma once

#include "core/backend_impl.h"
#include "cpu_fallback/kernels.h"

typedef struct {
    zk_device device;
    const zk_cpu_tier *tier;
    zk_threads *threads;
} zk_cpu;

/* Cuts scratch into pieces aligned to cache lines. From address 0 it only counts them, so the code that
 * lays out an operation's scratch also gives its size. */
typedef struct {
    const void *memory;
    uint64_t used;
} zk_arena;

static inline void *zk_arena_take(zk_arena *arena, uint64_t count, size_t item_bytes)
{
    uintptr_t piece = (uintptr_t)arena->memory + arena->used;
    arena->used += zk_round_up(count * item_bytes, ZK_CACHE_LINE);
    return (void *)piece; /* NOLINT(performance-no-int-to-ptr): adding to a null pointer is undefined */
}

static inline void *zk_view_address(zk_view view, uint64_t vector)
{
    return (char *)view.buffer->address + view.offset + vector * view.stride;
}

/* How much of `total` to put in one item of a parallel loop: at most `most`, in even shares that keep
 * every thread busy to the end, but no less than is worth waking a thread for. */
static inline uint64_t zk_cpu_share(const zk_cpu *cpu, uint64_t total, uint64_t least, uint64_t most)
{
    uint64_t items = zk_round_up(zk_max(zk_div_ceil(total, most), 1), zk_threads_count(cpu->threads));
    return zk_clamp(zk_div_ceil(total, items), least, most);
}

#define ZK_CPU_ROW_REGISTERS 128 /* with a block of rows in each, they take at most 160 KiB */

/* An operation is valid, and its caller holds a compute slot. Nothing here can fail or allocates. */
typedef uint64_t zk_cpu_scratch_fn(const zk_cpu *cpu, const zk_op *op);
typedef void zk_cpu_run_fn(const zk_cpu *cpu, const zk_op *op, void *scratch);

zk_cpu_run_fn zk_cpu_copy, zk_cpu_zero, zk_cpu_hash, zk_cpu_vector, zk_cpu_divide, zk_cpu_sparse;
zk_cpu_run_fn zk_cpu_widen, zk_cpu_program, zk_cpu_invert, zk_cpu_scan, zk_cpu_tally, zk_cpu_arrange;
zk_cpu_run_fn zk_cpu_ntt, zk_cpu_prepare, zk_cpu_msm, zk_cpu_point_scale, zk_cpu_point_ntt;
zk_cpu_run_fn zk_cpu_gl_ntt, zk_cpu_absorb, zk_cpu_join;
zk_cpu_scratch_fn zk_cpu_program_scratch, zk_cpu_scan_scratch, zk_cpu_tally_scratch, zk_cpu_arrange_scratch;
zk_cpu_scratch_fn zk_cpu_ntt_scratch, zk_cpu_prepare_scratch, zk_cpu_msm_scratch;
zk_cpu_scratch_fn zk_cpu_point_scale_scratch, zk_cpu_point_ntt_scratch;

/* Any kind of operation. */
zk_cpu_scratch_fn zk_cpu_scratch;
zk_cpu_run_fn zk_cpu_run;
