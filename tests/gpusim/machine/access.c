/* Checks a kernel's memory accesses: space, bounds, alignment and owner. */
#include "tests/gpusim/machine/heap.h"
#include "tests/gpusim/machine/machine.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static const char *const space_names[] = {"generic", "global", "shared", "local", "constant", "parameter"};

static _Noreturn __attribute__((cold)) void fault_with(zk_sim_thread *thread, zk_sim_text *why)
{
    char reason[200];
    snprintf(reason, sizeof reason, "%s", why->data);
    free(why->data);
    zk_sim_fault_at(thread, CUDA_ERROR_ILLEGAL_ADDRESS, "%s", reason);
}

static void count_bytes(zk_sim_grid *grid, unsigned size, zk_sim_direction direction)
{
    grid->outcome.bytes_read += direction & ZK_SIM_READ ? size : 0;
    grid->outcome.bytes_written += direction & ZK_SIM_WRITE ? size : 0;
}

static uint8_t *in_global(zk_sim_grid *grid, zk_sim_thread *thread, uint64_t address, unsigned size,
                          zk_sim_direction direction)
{
    zk_sim_text why = {0};
    uint8_t *place = zk_sim_heap_resolve(grid->launch->card, address, size, &why);
    if (!place) fault_with(thread, &why);
    count_bytes(grid, size, direction);
    if (address - grid->watch.address < grid->watch.bytes)
        zk_sim_watch_access(grid, thread, address - grid->watch.address, direction & ZK_SIM_WRITE);
    return place;
}

static uint8_t *in_variable(zk_sim_grid *grid, zk_sim_thread *thread, uint64_t address, unsigned size,
                            zk_sim_space space)
{
    const zk_ptx_kernel *kernel = grid->launch->kernel;
    /* An address just before a variable is reported against that variable. */
    uint64_t number = (address + 4096) >> ZK_SIM_SEGMENT_BITS;
    const zk_ptx_variable *variable =
        number < kernel->segment_count ? kernel->segments[number].variable : NULL;
    if (!variable || variable->space != space)
        zk_sim_fault_at(thread, CUDA_ERROR_ILLEGAL_ADDRESS, "%#" PRIx64 " is not an address in %s memory",
                        address, space_names[space]);
    uint64_t offset = address - zk_ptx_segment_address(kernel, (uint32_t)number);
    uint64_t length = zk_sim_size_of(grid, variable);
    if (size > length || offset > length - size)
        zk_sim_fault_at(thread, CUDA_ERROR_ILLEGAL_ADDRESS,
                        "%u bytes at offset %" PRId64 " are outside the %" PRIu64 " of %s variable %s", size,
                        (int64_t)offset, length, space_names[space], variable->name);
    if (space == ZK_SIM_LOCAL) return thread->local + kernel->segments[number].offset + offset;
    return grid->view.storage[number] + offset;
}

static __attribute__((noinline)) void *check_fully(zk_sim_thread *thread, uint64_t address, unsigned size,
                                                   zk_sim_space space, zk_sim_direction direction,
                                                   uint32_t instruction)
{
    zk_sim_grid *grid = (zk_sim_grid *)thread->block;
    thread->resume = instruction + 1; /* for a fault's message; the next stop sets it anew */
    if (space == ZK_SIM_GENERIC) {
        uint64_t window = (address - ZK_SIM_WINDOW(0)) >> 32;
        space = window >= ZK_SIM_SHARED && window <= ZK_SIM_PARAM ? (zk_sim_space)window : ZK_SIM_GLOBAL;
        if (space != ZK_SIM_GLOBAL) address = (uint32_t)address;
    }
    if (address & (size - 1))
        zk_sim_fault_at(thread, CUDA_ERROR_MISALIGNED_ADDRESS,
                        "the %s address %#" PRIx64 " is not aligned to %u", space_names[space], address,
                        size);
    if (space == ZK_SIM_GLOBAL) return in_global(grid, thread, address, size, direction);
    bool is_read_only = space == ZK_SIM_CONST || space == ZK_SIM_PARAM;
    if ((is_read_only && direction != ZK_SIM_READ) || (space == ZK_SIM_LOCAL && direction == ZK_SIM_UPDATE))
        zk_sim_fault_at(thread, CUDA_ERROR_INVALID_ADDRESS_SPACE, "not allowed in %s memory",
                        space_names[space]);
    return in_variable(grid, thread, address, size, space);
}

/* Sound accesses to global and shared memory are a sixth of a kernel's time, so these two settle them with no
 * call, and leave all else to check_fully. */

static bool is_sound(uint64_t address, unsigned size, uint64_t start, uint64_t length)
{
    return (address & (size - 1)) == 0 && address - start < length && length - (address - start) >= size;
}

void *zk_sim_access(zk_sim_thread *thread, uint64_t address, unsigned size, zk_sim_space space,
                    zk_sim_direction direction, uint32_t instruction)
{
    zk_sim_grid *grid = (zk_sim_grid *)thread->block;
    const zk_sim_allocation *found = space <= ZK_SIM_GLOBAL ? zk_sim_heap_find(address) : NULL;
    if (!found || found->card != grid->launch->card || !found->bytes || grid->watch.bytes ||
        !is_sound(address, size, found->address, found->size))
        return check_fully(thread, address, size, space, direction, instruction);
    count_bytes(grid, size, direction);
    return found->bytes + (address - found->address);
}

void *zk_sim_access_shared(zk_sim_thread *thread, uint64_t address, unsigned size, zk_sim_space space,
                           zk_sim_direction direction, uint32_t instruction)
{
    const zk_sim_grid *grid = (zk_sim_grid *)thread->block;
    const uint64_t number = address >> ZK_SIM_SEGMENT_BITS;
    const zk_sim_range *range = &grid->shared_ranges[number < grid->segment_count ? number : 0];
    if (!is_sound(address, size, range->start, range->length))
        return check_fully(thread, address, size, space, direction, instruction);
    return grid->view.storage[number] + (address - range->start);
}
