/* The entry points for pinned host memory. */
#include "tests/gpusim/base/faults.h"
#include "tests/gpusim/driver/counters.h"
#include "tests/gpusim/driver/queue.h"

#include <stdlib.h>

enum { PAGE = 4096 };

typedef struct {
    uint8_t *start;
    size_t size;
    const zk_sim_card *card;
    bool is_registered; /* the program's own memory */
} pinned_block;

static pinned_block *blocks;
static size_t block_count;

static pinned_block *overlapping(const void *start, size_t size)
{
    for (size_t i = 0; i < block_count; i++) {
        uintptr_t distance = (uintptr_t)start - (uintptr_t)blocks[i].start;
        if (distance < blocks[i].size || -distance < size) return &blocks[i];
    }
    return NULL;
}

CUresult zk_sim_check_host_range(bool *is_pinned, const void *start, size_t size)
{
    const pinned_block *block = overlapping(start, 1);
    *is_pinned = block != NULL;
    if (!block) return CUDA_SUCCESS;
    size_t offset = (size_t)((const uint8_t *)start - block->start);
    if (size <= block->size - offset) return CUDA_SUCCESS;
    return zk_sim_refuse(CUDA_ERROR_INVALID_VALUE,
                         "%zu bytes at offset %zu are outside a pinned block of %zu", size, offset,
                         block->size);
}

static CUresult begin_pinning(const void *pointer, size_t size, unsigned flags)
{
    ZK_SIM_TRY(zk_sim_need(pointer));
    if (!size) return zk_sim_refuse(CUDA_ERROR_INVALID_VALUE, "the size is 0");
    if (flags & CU_MEMHOSTALLOC_DEVICEMAP)
        return zk_sim_refuse(CUDA_ERROR_NOT_SUPPORTED, "kernels cannot reach host memory on the simulator");
    uint64_t code = 0;
    if (zk_sim_fault_strikes(ZK_SIM_FAULT_ALLOC, (int)zk_sim_current->index, zk_sim_call_name, &code))
        return (CUresult)code;
    return CUDA_SUCCESS;
}

static void add_block(void *start, size_t size, bool is_registered)
{
    *ZK_SIM_APPEND(blocks, block_count) = (pinned_block){start, size, zk_sim_current, is_registered};
    zk_sim_count(zk_sim_current, NULL, ZK_SIM_PINNED_ALLOCATIONS, 1);
}

static void remove_block(pinned_block *block)
{
    if (!block->is_registered) free(block->start);
    *block = blocks[--block_count];
}

static CUresult allocate_pinned(void **pointer, size_t size, unsigned flags)
{
    ZK_SIM_TRY(begin_pinning(pointer, size, flags));
    if (posix_memalign(pointer, PAGE, size) != 0) return CUDA_ERROR_OUT_OF_MEMORY;
    zk_sim_fill_junk(*pointer, size, &zk_sim_current->host_random);
    add_block(*pointer, size, false);
    return CUDA_SUCCESS;
}

CUresult cuMemHostAlloc(void **pointer, size_t size, unsigned flags)
{
    ZK_SIM_ENTER(ZK_SIM_NEEDS_CONTEXT);
    return allocate_pinned(pointer, size, flags);
}

CUresult cuMemAllocHost(void **pointer, size_t size)
{
    ZK_SIM_ENTER(ZK_SIM_NEEDS_CONTEXT);
    return allocate_pinned(pointer, size, 0);
}

CUresult cuMemHostRegister(void *pointer, size_t size, unsigned flags)
{
    ZK_SIM_ENTER(ZK_SIM_NEEDS_CONTEXT);
    ZK_SIM_TRY(begin_pinning(pointer, size, flags));
    if (overlapping(pointer, size))
        return zk_sim_refuse(CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED, "the memory is already pinned");
    add_block(pointer, size, true);
    return CUDA_SUCCESS;
}

static bool uses_block(const zk_sim_operation *operation, const void *argument)
{
    const pinned_block *block = argument;
    return zk_sim_transfer_uses(&operation->transfer, block->start, block->size);
}

static CUresult unpin(const void *pointer, bool is_registered)
{
    pinned_block *block = overlapping(pointer, 1);
    if (!block || block->start != pointer || block->is_registered != is_registered)
        return zk_sim_refuse(is_registered ? CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED : CUDA_ERROR_INVALID_VALUE,
                             "%p is not the start of such a pinned block", pointer);
    for (size_t i = 0; i < ZK_SIM_MAX_CARDS; i++) {
        const zk_sim_operation *user = zk_sim_find_operation(&zk_sim_cards[i], uses_block, block);
        if (user)
            return zk_sim_refuse(CUDA_ERROR_ILLEGAL_STATE, "the memory is still in use by %s", user->name);
    }
    remove_block(block);
    zk_sim_wait_until_still(zk_sim_current);
    return CUDA_SUCCESS;
}

CUresult cuMemFreeHost(void *pointer)
{
    ZK_SIM_ENTER(ZK_SIM_NEEDS_CONTEXT);
    return unpin(pointer, false);
}

CUresult cuMemHostUnregister(void *pointer)
{
    ZK_SIM_ENTER(ZK_SIM_NEEDS_CONTEXT);
    return unpin(pointer, true);
}

uint64_t zk_sim_free_pinned_of(const zk_sim_card *card)
{
    size_t before = block_count;
    for (size_t i = block_count; i-- > 0;)
        if (blocks[i].card == card) remove_block(&blocks[i]);
    return before - block_count;
}
