/* The state of a running grid, shared by the files of this folder. */
#pragma once

#include "tests/gpusim/machine/grid.h"

#include <cuda.h>
#include <setjmp.h>

enum { ZK_SIM_WARP = 32, ZK_SIM_MAX_THREADS = 1024, ZK_SIM_BARRIERS = 16 };

typedef struct {
    uint32_t exited, waiting; /* lanes; those that the block lacks count as exited */
} zk_sim_warp;

typedef struct {
    uint32_t arrived, votes;
    uint32_t expected; /* 0 for every thread that has not exited */
} zk_sim_barrier;

typedef struct {
    uint64_t address, bytes;
    struct zk_sim_line *lines;
} zk_sim_watch;

typedef struct {
    uint64_t start, length;
} zk_sim_range;

struct zk_sim_grid {
    zk_sim_block_view view; /* first, so that a thread leads to its grid */
    const zk_sim_launch *launch;
    zk_sim_outcome outcome;
    zk_sim_watch watch;
    zk_sim_range *shared_ranges; /* by segment; empty unless it is in shared memory */
    uint32_t segment_count;
    jmp_buf on_fault;
    uint64_t random;
    uint64_t block_count, blocks_done, next_block, block_step;

    /* The running block. Threads that never wait take turns with one register file. */
    uint32_t thread_count, live_count, ready_count;
    zk_sim_thread *threads;
    uint64_t *registers;
    uint8_t *local, *shared;
    uint16_t ready[ZK_SIM_MAX_THREADS];
    uint8_t stops[ZK_SIM_MAX_THREADS]; /* why each last stopped */
    bool at_barrier[ZK_SIM_MAX_THREADS];
    zk_sim_warp warps[ZK_SIM_MAX_THREADS / ZK_SIM_WARP];
    zk_sim_barrier barriers[ZK_SIM_BARRIERS];
};

static inline uint32_t zk_sim_index_of(const zk_sim_thread *thread)
{
    return thread->warp * ZK_SIM_WARP + thread->lane;
}

static inline uint64_t zk_sim_size_of(const zk_sim_grid *grid, const zk_ptx_variable *variable)
{
    return variable->is_dynamic ? grid->launch->dynamic_shared : variable->size;
}

static inline void zk_sim_make_ready(zk_sim_grid *grid, uint32_t index)
{
    grid->ready[grid->ready_count++] = (uint16_t)index;
}

/* grid.c: ends the launch with an error at the instruction that the thread last stopped at. */
_Noreturn void zk_sim_fault_at(const zk_sim_thread *thread, CUresult error, const char *format, ...)
    ZK_PRINTF(3, 4);

/* access.c: for the view. */
zk_sim_access_fn zk_sim_access, zk_sim_access_shared;

/* watch.c: counts the lines of the watched memory that each warp reads, and those that it writes. */
void zk_sim_start_watch(zk_sim_watch *watch);
void zk_sim_watch_access(zk_sim_grid *grid, const zk_sim_thread *thread, uint64_t offset, bool writes);

/* block.c: runs the block that the view names. */
void zk_sim_run_block(zk_sim_grid *grid);

/* barrier.c and warp.c: a thread has stopped at a meeting, or an exit may have completed one. */
void zk_sim_barrier_arrive(zk_sim_grid *grid, zk_sim_thread *thread);
void zk_sim_barriers_notice_exit(zk_sim_grid *grid);
void zk_sim_warp_arrive(zk_sim_grid *grid, zk_sim_thread *thread);
void zk_sim_warp_notice_exit(zk_sim_grid *grid, const zk_sim_thread *thread);

/* matrix.c: ldmatrix or mma, once the warp's members all wait at one. */
void zk_sim_operate_on_matrices(zk_sim_thread *lanes, uint32_t members, zk_sim_stop stop);

/* warp.c: lets the threads that wait at activemask go on. */
void zk_sim_answer_activemask(zk_sim_grid *grid);
