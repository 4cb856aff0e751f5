/* The entry points for device memory. */
#include "tests/gpusim/base/faults.h"
#include "tests/gpusim/driver/counters.h"
#include "tests/gpusim/driver/queue.h"
#include "tests/gpusim/machine/heap.h"

#include <string.h>

enum { GRANULE = 512 };

CUresult zk_sim_allocate(zk_sim_card *card, uint64_t *address, uint64_t size)
{
    uint64_t room = card->settings->memory - card->memory_used;
    if (size > room / GRANULE * GRANULE) return CUDA_ERROR_OUT_OF_MEMORY;
    const zk_sim_allocation *allocation = zk_sim_heap_allocate(card->index, size, &card->host_random);
    if (!allocation) return CUDA_ERROR_OUT_OF_MEMORY;
    *address = allocation->address;
    card->memory_used += zk_round_up(size, GRANULE);
    zk_sim_count(card, NULL, ZK_SIM_MEMORY_USED, zk_round_up(size, GRANULE));
    zk_sim_count(card, NULL, ZK_SIM_MEMORY_PEAK, card->memory_used);
    return CUDA_SUCCESS;
}

void zk_sim_release(uint64_t address)
{
    zk_sim_allocation *allocation = zk_sim_heap_find(address);
    zk_sim_card *card = &zk_sim_cards[allocation->card];
    card->memory_used -= zk_round_up(allocation->size, GRANULE);
    zk_sim_count(card, NULL, ZK_SIM_MEMORY_USED, -zk_round_up(allocation->size, GRANULE));
    zk_sim_heap_free(allocation);
}

uint64_t zk_sim_free_memory_of(const zk_sim_card *card)
{
    uint64_t count = 0;
    for (size_t i = 0; i < ZK_SIM_MAX_ALLOCATIONS; i++) {
        const zk_sim_allocation *allocation = &zk_sim_heap[i];
        if (!allocation->bytes || allocation->card != card->index) continue;
        zk_sim_release(allocation->address);
        count++;
    }
    return count;
}

CUresult cuMemGetInfo(size_t *free_bytes, size_t *total_bytes)
{
    ZK_SIM_ENTER(ZK_SIM_NEEDS_CONTEXT);
    const zk_sim_card *card = zk_sim_current;
    if (free_bytes) *free_bytes = card->settings->memory - card->memory_used;
    if (total_bytes) *total_bytes = card->settings->memory;
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *pointer, size_t size)
{
    ZK_SIM_ENTER(ZK_SIM_NEEDS_CONTEXT);
    ZK_SIM_TRY(zk_sim_need(pointer));
    if (!size) return zk_sim_refuse(CUDA_ERROR_INVALID_VALUE, "the size is 0");
    zk_sim_card *card = zk_sim_current;
    uint64_t code = 0, address = 0;
    if (zk_sim_fault_strikes(ZK_SIM_FAULT_ALLOC, (int)card->index, __func__, &code)) return (CUresult)code;
    ZK_SIM_TRY(zk_sim_allocate(card, &address, size));
    zk_sim_count(card, NULL, ZK_SIM_ALLOCATIONS, 1);
    *pointer = address;
    return CUDA_SUCCESS;
}

/* A kernel counts as a user if any word of its parameters points into the allocation. */
static bool uses_allocation(const zk_sim_operation *operation, const void *argument)
{
    const zk_sim_allocation *allocation = argument;
    const zk_sim_launch *launch = &operation->launch;
    if (!launch->kernel)
        return zk_sim_transfer_uses(&operation->transfer, allocation->bytes, allocation->size);
    for (uint64_t word, at = 0; at + sizeof word <= launch->kernel->parameter_size; at += sizeof word) {
        memcpy(&word, launch->parameters + at, sizeof word);
        if (word - allocation->address < allocation->size) return true;
    }
    return false;
}

/* A real driver may wait for the device here, but does not promise to. */
CUresult cuMemFree(CUdeviceptr pointer)
{
    ZK_SIM_ENTER(ZK_SIM_NEEDS_CONTEXT);
    zk_sim_card *card = zk_sim_current;
    const zk_sim_allocation *allocation = zk_sim_heap_find(pointer);
    const zk_sim_operation *user =
        allocation && allocation->bytes ? zk_sim_find_operation(card, uses_allocation, allocation) : NULL;
    if (user) return zk_sim_refuse(CUDA_ERROR_ILLEGAL_STATE, "the memory is still in use by %s", user->name);
    zk_sim_wait_until_still(card);
    if (!allocation || !allocation->bytes || allocation->address != pointer ||
        allocation->card != card->index)
        return zk_sim_refuse(CUDA_ERROR_INVALID_VALUE, "%#llx is not a live allocation of this context",
                             pointer);
    zk_sim_release(pointer);
    return CUDA_SUCCESS;
}
