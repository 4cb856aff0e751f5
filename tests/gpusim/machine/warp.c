/* Shuffles, votes, matches and reductions. Lanes meet when every member of the mask that has not exited
 * waits at the same kind of operation with the same mask. */
#include "tests/gpusim/machine/machine.h"

/* The lowest lane of the mask from `lane` on, or 32. */
static uint32_t next_lane(uint32_t mask, uint32_t lane)
{
    return lane + (uint32_t)__builtin_ctzll((mask | UINT64_C(1) << ZK_SIM_WARP) >> lane);
}

static uint32_t mask_of(const zk_sim_thread *thread)
{
    return thread->input_count ? (uint32_t)thread->inputs[thread->input_count - 1] : 0;
}

static void shuffle(zk_sim_thread *lanes, uint32_t members, zk_sim_stop stop, zk_sim_thread *thread)
{
    int lane = (int)thread->lane, offset = (int)(thread->inputs[1] & 31);
    int segment_mask = (int)(thread->inputs[2] >> 8 & 31), first = lane & segment_mask;
    int bound = first | ((int)(thread->inputs[2] & 31) & ~segment_mask);
    int source = stop == ZK_SIM_SHFL_UP     ? lane - offset
                 : stop == ZK_SIM_SHFL_DOWN ? lane + offset
                 : stop == ZK_SIM_SHFL_BFLY ? lane ^ offset
                                            : first | (offset & ~segment_mask);
    bool in_range = stop == ZK_SIM_SHFL_UP ? source >= bound : source <= bound;
    if (!in_range) source = lane;
    if (!(members >> source & 1))
        zk_sim_fault_at(thread, CUDA_ERROR_ILLEGAL_INSTRUCTION,
                        "it reads lane %d, which has exited or is not in the mask", source);
    thread->outputs[0] = lanes[source].inputs[0];
    thread->outputs[1] = in_range;
}

static uint32_t lanes_holding(const zk_sim_thread *lanes, uint32_t members, uint64_t value)
{
    uint32_t found = 0;
    for (uint32_t lane = next_lane(members, 0); lane < ZK_SIM_WARP; lane = next_lane(members, lane + 1))
        found |= (uint32_t)(lanes[lane].inputs[0] == value) << lane;
    return found;
}

/* The inputs are extended by their type, so a signed comparison serves both u32 and s32. */
static uint64_t reduce(const zk_sim_thread *lanes, uint32_t members, zk_sim_stop stop)
{
    uint32_t others = members & (members - 1);
    int64_t total = (int64_t)lanes[__builtin_ctz(members)].inputs[0];
    for (uint32_t lane = next_lane(others, 0); lane < ZK_SIM_WARP; lane = next_lane(others, lane + 1)) {
        int64_t value = (int64_t)lanes[lane].inputs[0];
        if (stop == ZK_SIM_REDUX_ADD) total += value;
        if (stop == ZK_SIM_REDUX_AND) total &= value;
        if (stop == ZK_SIM_REDUX_OR) total |= value;
        if (stop == ZK_SIM_REDUX_XOR) total ^= value;
        if ((stop == ZK_SIM_REDUX_MIN && value < total) || (stop == ZK_SIM_REDUX_MAX && value > total))
            total = value;
    }
    return (uint64_t)total;
}

/* The result of an operation that gives every lane the same. */
static uint64_t common_result(const zk_sim_thread *lanes, uint32_t members, zk_sim_stop stop)
{
    bool all_equal = lanes_holding(lanes, members, lanes[__builtin_ctz(members)].inputs[0]) == members;
    uint32_t ballot = lanes_holding(lanes, members, 1);
    switch (stop) {
    case ZK_SIM_VOTE_ALL:
        return ballot == members;
    case ZK_SIM_VOTE_ANY:
        return ballot != 0;
    case ZK_SIM_VOTE_UNI:
        return all_equal;
    case ZK_SIM_VOTE_BALLOT:
        return ballot;
    case ZK_SIM_MATCH_ALL:
        return all_equal ? members : 0;
    default:
        return reduce(lanes, members, stop);
    }
}

static void exchange(zk_sim_thread *lanes, uint32_t members, zk_sim_stop stop)
{
    if (stop >= ZK_SIM_LDMATRIX) {
        zk_sim_operate_on_matrices(lanes, members, stop);
    } else if (stop >= ZK_SIM_SHFL_UP && stop <= ZK_SIM_SHFL_IDX) {
        for (uint32_t lane = next_lane(members, 0); lane < ZK_SIM_WARP; lane = next_lane(members, lane + 1))
            shuffle(lanes, members, stop, &lanes[lane]);
    } else if (stop == ZK_SIM_MATCH_ANY) {
        for (uint32_t lane = next_lane(members, 0); lane < ZK_SIM_WARP; lane = next_lane(members, lane + 1))
            lanes[lane].outputs[0] = lanes_holding(lanes, members, lanes[lane].inputs[0]);
    } else if (stop != ZK_SIM_WARP_SYNC) {
        uint64_t result = common_result(lanes, members, stop);
        for (uint32_t lane = next_lane(members, 0); lane < ZK_SIM_WARP; lane = next_lane(members, lane + 1)) {
            lanes[lane].outputs[0] = result;
            lanes[lane].outputs[1] = result != 0; /* match.all's predicate */
        }
    }
}

static void release(zk_sim_grid *grid, uint32_t warp, uint32_t members)
{
    grid->warps[warp].waiting &= ~members;
    for (uint32_t lane = next_lane(members, 0); lane < ZK_SIM_WARP; lane = next_lane(members, lane + 1))
        zk_sim_make_ready(grid, warp * ZK_SIM_WARP + lane);
}

static void meet_if_complete(zk_sim_grid *grid, const zk_sim_thread *thread)
{
    const zk_sim_warp *warp = &grid->warps[thread->warp];
    uint32_t first = thread->warp * ZK_SIM_WARP, members = mask_of(thread) & ~warp->exited;
    if (!members || (members & ~warp->waiting)) return;
    zk_sim_thread *lanes = &grid->threads[first];
    zk_sim_stop stop = grid->stops[first + thread->lane];
    for (uint32_t lane = next_lane(members, 0); lane < ZK_SIM_WARP; lane = next_lane(members, lane + 1))
        if (grid->stops[first + lane] != stop || mask_of(&lanes[lane]) != mask_of(thread)) return;
    exchange(lanes, members, stop);
    release(grid, thread->warp, members);
}

void zk_sim_warp_arrive(zk_sim_grid *grid, zk_sim_thread *thread)
{
    grid->warps[thread->warp].waiting |= 1U << thread->lane;
    if (grid->stops[zk_sim_index_of(thread)] == ZK_SIM_ACTIVEMASK) return;
    if (!(mask_of(thread) >> thread->lane & 1))
        zk_sim_fault_at(thread, CUDA_ERROR_ILLEGAL_INSTRUCTION, "its own lane is not in the mask %#x",
                        mask_of(thread));
    meet_if_complete(grid, thread);
}

void zk_sim_warp_notice_exit(zk_sim_grid *grid, const zk_sim_thread *thread)
{
    const zk_sim_warp *warp = &grid->warps[thread->warp];
    for (uint32_t lane = next_lane(warp->waiting, 0); lane < ZK_SIM_WARP;
         lane = next_lane(warp->waiting, lane + 1))
        meet_if_complete(grid, &grid->threads[thread->warp * ZK_SIM_WARP + lane]);
}

static uint32_t lanes_at(const zk_sim_thread *lanes, uint32_t candidates, uint32_t resume)
{
    uint32_t found = 0;
    for (uint32_t lane = next_lane(candidates, 0); lane < ZK_SIM_WARP; lane = next_lane(candidates, lane + 1))
        found |= (uint32_t)(lanes[lane].resume == resume) << lane;
    return found;
}

/* Nothing promises that lanes at the same instruction are active together, so half of the time they are
 * split at random. */
void zk_sim_answer_activemask(zk_sim_grid *grid)
{
    for (uint32_t first = 0; first < grid->thread_count; first += ZK_SIM_WARP) {
        const zk_sim_warp *warp = &grid->warps[first / ZK_SIM_WARP];
        zk_sim_thread *lanes = &grid->threads[first];
        for (uint32_t leader = 0; leader < ZK_SIM_WARP; leader++) {
            if (!(warp->waiting >> leader & 1) || grid->stops[first + leader] != ZK_SIM_ACTIVEMASK) continue;
            uint32_t active = lanes_at(lanes, warp->waiting, lanes[leader].resume);
            uint64_t random = zk_sim_random(&grid->random);
            if (random >> 63) active &= (uint32_t)random | 1U << leader;
            for (uint32_t lane = next_lane(active, 0); lane < ZK_SIM_WARP; lane = next_lane(active, lane + 1))
                lanes[lane].outputs[0] = active;
            release(grid, first / ZK_SIM_WARP, active);
        }
    }
}
