/* Runs a block: a thread drawn at random runs alone until it ends or must wait. No two lanes of a warp
 * move together, so code that counts on lockstep or lacks a barrier goes wrong. */
#include "tests/gpusim/machine/machine.h"

#include <string.h>

/* Polls in a row, with no thread of the block doing anything else, that count as waiting for ever. */
enum { MAX_POLLS = 1 << 24 };

/* After this many, the pollers may be waiting for a thread that is held at activemask. */
enum { LONG_POLL = 1 << 12 };

static void reset_block(zk_sim_grid *grid)
{
    const zk_sim_launch *launch = grid->launch;
    zk_sim_fill_junk(grid->shared, launch->kernel->shared_size + launch->dynamic_shared, &grid->random);
    memset(grid->warps, 0, sizeof grid->warps);
    memset(grid->barriers, 0, sizeof grid->barriers);
    uint32_t count = grid->live_count = grid->thread_count;
    if (count % ZK_SIM_WARP) grid->warps[count / ZK_SIM_WARP].exited = UINT32_MAX << count % ZK_SIM_WARP;
    for (uint32_t i = 0; i < count; i++) {
        grid->threads[i].resume = 0;
        zk_sim_make_ready(grid, i);
    }
}

static void start_thread(zk_sim_grid *grid, zk_sim_thread *thread)
{
    const zk_ptx_kernel *kernel = grid->launch->kernel;
    zk_sim_fill_junk(thread->registers, kernel->slot_count * sizeof *thread->registers, &grid->random);
    if (kernel->local_size) zk_sim_fill_junk(thread->local, kernel->local_size, &grid->random);
    thread->carry = zk_sim_random(&grid->random) & 1;
    thread->multiplies = 0;
}

static void end_thread(zk_sim_grid *grid, const zk_sim_thread *thread)
{
    grid->live_count--;
    grid->warps[thread->warp].exited |= 1U << thread->lane;
    if (!grid->launch->kernel->can_wait) return;
    zk_sim_warp_notice_exit(grid, thread);
    zk_sim_barriers_notice_exit(grid);
}

static zk_sim_thread *draw_thread(zk_sim_grid *grid)
{
    uint16_t *drawn = &grid->ready[zk_sim_random_below(&grid->random, grid->ready_count)];
    zk_sim_thread *thread = &grid->threads[*drawn];
    *drawn = grid->ready[--grid->ready_count];
    return thread;
}

static zk_sim_stop run_thread(zk_sim_grid *grid, zk_sim_thread *thread)
{
    if (thread->resume == 0) start_thread(grid, thread);
    zk_sim_stop stop = grid->launch->kernel->code(thread);
    grid->stops[zk_sim_index_of(thread)] = (uint8_t)stop;
    if (stop == ZK_SIM_EXIT)
        end_thread(grid, thread);
    else if (stop == ZK_SIM_TRAP)
        zk_sim_fault_at(thread, CUDA_ERROR_LAUNCH_FAILED, "the kernel trapped");
    else if (stop == ZK_SIM_ASSERT)
        zk_sim_fault_at(thread, CUDA_ERROR_ASSERT, "an assertion failed");
    else if (stop == ZK_SIM_POLL)
        zk_sim_make_ready(grid, zk_sim_index_of(thread));
    else if (stop >= ZK_SIM_BARRIER_SYNC && stop <= ZK_SIM_BARRIER_OR)
        zk_sim_barrier_arrive(grid, thread);
    else
        zk_sim_warp_arrive(grid, thread);
    return stop;
}

static void count_multiplies(zk_sim_grid *grid)
{
    zk_sim_outcome *outcome = &grid->outcome;
    outcome->threads += grid->thread_count;
    for (uint32_t first = 0; first < grid->thread_count; first += ZK_SIM_WARP) {
        uint64_t busiest = 0;
        for (uint32_t i = first; i < zk_min(first + ZK_SIM_WARP, grid->thread_count); i++) {
            outcome->multiplies += grid->threads[i].multiplies;
            busiest = zk_max(busiest, grid->threads[i].multiplies);
        }
        outcome->warp_multiplies += ZK_SIM_WARP * busiest;
        outcome->longest_thread = zk_max(outcome->longest_thread, busiest);
    }
}

static _Noreturn void report_deadlock(const zk_sim_grid *grid)
{
    const zk_sim_thread *thread = grid->threads;
    while (grid->warps[thread->warp].exited >> thread->lane & 1) thread++;
    zk_sim_fault_at(thread, CUDA_ERROR_LAUNCH_TIMEOUT, "deadlock: all %u remaining threads wait",
                    grid->live_count);
}

void zk_sim_run_block(zk_sim_grid *grid)
{
    reset_block(grid);
    for (uint32_t polls = 0; grid->live_count;) {
        if (!grid->ready_count || polls % LONG_POLL == LONG_POLL - 1) zk_sim_answer_activemask(grid);
        if (!grid->ready_count) report_deadlock(grid);
        zk_sim_thread *thread = draw_thread(grid);
        polls = run_thread(grid, thread) == ZK_SIM_POLL ? polls + 1 : 0;
        if (polls == MAX_POLLS)
            zk_sim_fault_at(thread, CUDA_ERROR_LAUNCH_TIMEOUT,
                            "it polls without end; a block must not wait for another block");
    }
    count_multiplies(grid);
}
