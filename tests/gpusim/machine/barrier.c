/* A block's barriers. Threads that have exited count as arrived. */
#include "tests/gpusim/machine/machine.h"

#include <string.h>

static uint64_t result_for(zk_sim_stop stop, const zk_sim_barrier *barrier)
{
    if (stop == ZK_SIM_BARRIER_AND) return barrier->votes == barrier->arrived;
    return stop == ZK_SIM_BARRIER_OR ? barrier->votes != 0 : barrier->votes;
}

/* `bar` and `barrier.aligned` need all lanes of a warp at the same instruction. */
static void check_alignment(const zk_sim_grid *grid, const zk_sim_thread *thread, const zk_sim_thread *other)
{
    if (other->warp != thread->warp || other->resume == thread->resume) return;
    const zk_ptx_kernel *kernel = grid->launch->kernel;
    const zk_ptx_instruction *instruction = zk_ptx_instruction_at(kernel, thread->resume - 1);
    if (zk_ptx_is(instruction, "bar") || strstr(instruction->opcode, ".aligned"))
        zk_sim_fault_at(thread, CUDA_ERROR_ILLEGAL_INSTRUCTION,
                        "lane %u of its warp is at another barrier, on line %u", other->lane,
                        zk_ptx_instruction_at(kernel, other->resume - 1)->line);
}

static void open_if_complete(zk_sim_grid *grid, uint64_t number)
{
    zk_sim_barrier *barrier = &grid->barriers[number];
    if (!barrier->arrived || barrier->arrived < (barrier->expected ? barrier->expected : grid->live_count))
        return;
    const zk_sim_thread *previous = NULL;
    for (uint32_t i = 0; i < grid->thread_count; i++) {
        zk_sim_thread *thread = &grid->threads[i];
        if (!grid->at_barrier[i] || thread->inputs[0] != number) continue;
        if (previous) check_alignment(grid, thread, previous);
        previous = thread;
        thread->outputs[0] = result_for(grid->stops[i], barrier);
        grid->at_barrier[i] = false;
        zk_sim_make_ready(grid, i);
    }
    *barrier = (zk_sim_barrier){0};
}

void zk_sim_barrier_arrive(zk_sim_grid *grid, zk_sim_thread *thread)
{
    uint32_t index = zk_sim_index_of(thread);
    zk_sim_stop stop = grid->stops[index];
    bool has_vote = stop >= ZK_SIM_BARRIER_POPC, has_count = thread->input_count - has_vote == 2;
    uint64_t number = thread->inputs[0];
    uint32_t expected = has_count ? (uint32_t)thread->inputs[1] : 0;
    if (number >= ZK_SIM_BARRIERS || expected % ZK_SIM_WARP)
        zk_sim_fault_at(thread, CUDA_ERROR_ILLEGAL_INSTRUCTION,
                        "barrier %u for %u threads; expected 0 to 15, and whole warps", (unsigned)number,
                        expected);
    zk_sim_barrier *barrier = &grid->barriers[number];
    barrier->expected = expected;
    barrier->arrived++;
    if (has_vote) barrier->votes += (uint32_t)thread->inputs[thread->input_count - 1];
    if (stop == ZK_SIM_BARRIER_ARRIVE)
        zk_sim_make_ready(grid, index);
    else
        grid->at_barrier[index] = true;
    open_if_complete(grid, number);
}

void zk_sim_barriers_notice_exit(zk_sim_grid *grid)
{
    for (unsigned number = 0; number < ZK_SIM_BARRIERS; number++) open_if_complete(grid, number);
}
