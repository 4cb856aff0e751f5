#include "tests/gpusim/machine/heap.h"
#include "tests/gpusim/machine/machine.h"

#include <stdlib.h>

/* A launch gives way to other streams after this share of its blocks, or this long. */
enum { SLICES = 4, LONGEST_SLICE_NS = 50000000 };

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
    return b ? common_divisor(b, a % b) : a;
}

/* A random start, and a random step that reaches every block. */
static void choose_block_order(zk_sim_grid *grid)
{
    const uint32_t *shape = grid->launch->grid;
    grid->block_count = (uint64_t)shape[0] * shape[1] * shape[2];
    grid->next_block = zk_sim_random_below(&grid->random, grid->block_count);
    do grid->block_step = zk_sim_random_below(&grid->random, grid->block_count);
    while (common_divisor(grid->block_step, grid->block_count) != 1);
}

static void place_segments(zk_sim_grid *grid)
{
    const zk_sim_launch *launch = grid->launch;
    const zk_ptx_kernel *kernel = launch->kernel;
    uint8_t **storage = grid->view.storage = zk_sim_alloc(kernel->segment_count, sizeof *storage);
    uint64_t *addresses = grid->view.addresses = zk_sim_alloc(kernel->segment_count, sizeof *addresses);
    grid->segment_count = kernel->segment_count;
    grid->shared_ranges = zk_sim_alloc(kernel->segment_count, sizeof *grid->shared_ranges);
    for (uint32_t i = 1; i < kernel->segment_count; i++) {
        const zk_ptx_segment *segment = &kernel->segments[i];
        zk_sim_space space = segment->variable->space;
        addresses[i] = launch->variable_addresses[segment->variable - kernel->module->variables];
        if (space == ZK_SIM_CONST) storage[i] = zk_sim_heap_find(addresses[i])->bytes;
        if (space == ZK_SIM_PARAM) storage[i] = launch->parameters + segment->offset;
        if (space != ZK_SIM_SHARED) continue;
        storage[i] = grid->shared + segment->offset;
        grid->shared_ranges[i] =
            (zk_sim_range){zk_ptx_segment_address(kernel, i), zk_sim_size_of(grid, segment->variable)};
    }
}

static void make_threads(zk_sim_grid *grid)
{
    const zk_ptx_kernel *kernel = grid->launch->kernel;
    const uint32_t *shape = grid->launch->block;
    grid->thread_count = shape[0] * shape[1] * shape[2];
    grid->threads = zk_sim_alloc(grid->thread_count, sizeof *grid->threads);
    size_t copies = kernel->can_wait ? grid->thread_count : 1;
    grid->registers = zk_sim_alloc(copies * kernel->slot_count, sizeof *grid->registers);
    grid->local = zk_sim_alloc(copies, kernel->local_size);
    for (uint32_t i = 0; i < grid->thread_count; i++) {
        size_t copy = kernel->can_wait ? i : 0;
        grid->threads[i] = (zk_sim_thread){
            .block = &grid->view,
            .registers = grid->registers + copy * kernel->slot_count,
            .local = grid->local + copy * kernel->local_size,
            .tid = {i % shape[0], i / shape[0] % shape[1], i / shape[0] / shape[1]},
            .lane = i % ZK_SIM_WARP,
            .warp = i / ZK_SIM_WARP,
        };
    }
}

zk_sim_grid *zk_sim_grid_new(const zk_sim_launch *launch)
{
    zk_sim_grid *grid = zk_sim_alloc(1, sizeof *grid);
    grid->launch = launch;
    grid->random = launch->seed;
    grid->shared = zk_sim_alloc(launch->kernel->shared_size + launch->dynamic_shared, 1);
    grid->view.access = zk_sim_access;
    grid->view.access_shared = zk_sim_access_shared;
    grid->view.pieces = launch->kernel->pieces;
    grid->view.dynamic_shared = launch->dynamic_shared;
    for (int axis = 0; axis < 3; axis++) {
        grid->view.ntid[axis] = launch->block[axis];
        grid->view.nctaid[axis] = launch->grid[axis];
    }
    choose_block_order(grid);
    place_segments(grid);
    make_threads(grid);
    zk_sim_start_watch(&grid->watch);
    return grid;
}

void zk_sim_grid_free(zk_sim_grid *grid)
{
    if (!grid) return;
    free(grid->view.storage);
    free(grid->view.addresses);
    free(grid->shared_ranges);
    free(grid->threads);
    free(grid->registers);
    free(grid->local);
    free(grid->shared);
    free(grid->watch.lines);
    free(grid->outcome.message.data);
    free(grid);
}

static __attribute__((noinline)) void run_slice(zk_sim_grid *grid)
{
    const uint32_t *shape = grid->launch->grid;
    uint64_t end = zk_min(grid->block_count, grid->blocks_done + zk_div_ceil(grid->block_count, SLICES));
    uint64_t deadline = zk_sim_now_ns() + LONGEST_SLICE_NS;
    do {
        grid->next_block = (grid->next_block + grid->block_step) % grid->block_count;
        grid->view.ctaid[0] = (uint32_t)(grid->next_block % shape[0]);
        grid->view.ctaid[1] = (uint32_t)(grid->next_block / shape[0] % shape[1]);
        grid->view.ctaid[2] = (uint32_t)(grid->next_block / shape[0] / shape[1]);
        zk_sim_run_block(grid);
    } while (++grid->blocks_done < end && zk_sim_now_ns() < deadline);
}

const zk_sim_outcome *zk_sim_grid_advance(zk_sim_grid *grid)
{
    if (_setjmp(grid->on_fault) == 0) run_slice(grid);
    return grid->outcome.error || grid->blocks_done == grid->block_count ? &grid->outcome : NULL;
}

void zk_sim_fault_at(const zk_sim_thread *thread, CUresult error, const char *format, ...)
{
    zk_sim_grid *grid = (zk_sim_grid *)thread->block;
    const zk_ptx_kernel *kernel = grid->launch->kernel;
    const zk_ptx_instruction *instruction = zk_ptx_instruction_at(kernel, thread->resume - 1);
    const uint32_t *block = grid->view.ctaid, *tid = thread->tid;
    grid->outcome.error = (int)error;
    zk_sim_print(&grid->outcome.message,
                 "kernel %s, block (%u,%u,%u), thread (%u,%u,%u), PTX line %u: %s: ", kernel->entry->name,
                 block[0], block[1], block[2], tid[0], tid[1], tid[2], instruction->line,
                 instruction->opcode);
    va_list arguments;
    va_start(arguments, format);
    zk_sim_vprint(&grid->outcome.message, format, arguments);
    va_end(arguments);
    _longjmp(grid->on_fault, 1);
}
