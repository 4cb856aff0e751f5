/* Primary contexts, and each thread's stack of current ones. */
#include "tests/gpusim/driver/counters.h"
#include "tests/gpusim/driver/queue.h"

static _Thread_local zk_sim_card *pushed[16];
static _Thread_local size_t pushed_count;

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
    ZK_SIM_ENTER(ZK_SIM_NEEDS_INIT);
    ZK_SIM_TRY(zk_sim_need(context));
    zk_sim_card *card = zk_sim_find_device(device);
    if (!card) return CUDA_ERROR_INVALID_DEVICE;
    ZK_SIM_TRY(card->error);
    card->retains++;
    *context = card;
    return CUDA_SUCCESS;
}

static void empty_context(zk_sim_card *card)
{
    zk_sim_wait_until_still(card);
    zk_sim_discard_work(card);
    uint64_t left = zk_sim_close_handles_of(card);
    left += zk_sim_free_memory_of(card) + zk_sim_free_pinned_of(card);
    if (!card->error) zk_sim_count(card, NULL, ZK_SIM_LEAKS, left); /* a failed context cannot be tidied */
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device)
{
    ZK_SIM_ENTER(ZK_SIM_NEEDS_INIT);
    zk_sim_card *card = zk_sim_find_device(device);
    if (!card) return CUDA_ERROR_INVALID_DEVICE;
    if (!card->retains) return zk_sim_refuse(CUDA_ERROR_INVALID_CONTEXT, "the context is not retained");
    if (card->retains == 1) zk_sim_wait_until_still(card);
    if (--card->retains == 0) empty_context(card);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxReset(CUdevice device)
{
    ZK_SIM_ENTER(ZK_SIM_NEEDS_INIT);
    zk_sim_card *card = zk_sim_find_device(device);
    if (!card) return CUDA_ERROR_INVALID_DEVICE;
    empty_context(card);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxSetFlags(CUdevice device, unsigned flags)
{
    ZK_SIM_ENTER(ZK_SIM_NEEDS_INIT);
    zk_sim_card *card = zk_sim_find_device(device);
    if (!card) return CUDA_ERROR_INVALID_DEVICE;
    if (flags & ~(unsigned)CU_CTX_FLAGS_MASK)
        return zk_sim_refuse(CUDA_ERROR_INVALID_VALUE, "flags %#x", flags);
    card->flags = flags;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *active)
{
    ZK_SIM_ENTER(ZK_SIM_NEEDS_INIT);
    ZK_SIM_TRY(zk_sim_need(flags));
    ZK_SIM_TRY(zk_sim_need(active));
    const zk_sim_card *card = zk_sim_find_device(device);
    if (!card) return CUDA_ERROR_INVALID_DEVICE;
    *flags = card->flags;
    *active = card->retains != 0;
    return CUDA_SUCCESS;
}

static CUresult check_context(CUcontext context)
{
    for (size_t i = 0; i < ZK_SIM_MAX_CARDS; i++)
        if (context == &zk_sim_cards[i] && context->retains) return CUDA_SUCCESS;
    return zk_sim_refuse(CUDA_ERROR_INVALID_CONTEXT, "%p is not a retained context", (void *)context);
}

static void pop_context(void)
{
    zk_sim_current = pushed_count ? pushed[--pushed_count] : NULL;
}

CUresult cuCtxSetCurrent(CUcontext context)
{
    ZK_SIM_ENTER(ZK_SIM_NEEDS_INIT);
    if (!context) {
        pop_context();
        return CUDA_SUCCESS;
    }
    ZK_SIM_TRY(check_context(context));
    zk_sim_current = context;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *context)
{
    ZK_SIM_ENTER(ZK_SIM_NEEDS_INIT);
    ZK_SIM_TRY(zk_sim_need(context));
    *context = zk_sim_current;
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context)
{
    ZK_SIM_ENTER(ZK_SIM_NEEDS_INIT);
    ZK_SIM_TRY(check_context(context));
    if (pushed_count == ZK_COUNT_OF(pushed))
        return zk_sim_refuse(CUDA_ERROR_INVALID_VALUE, "%zu contexts were pushed and not popped",
                             pushed_count);
    pushed[pushed_count++] = zk_sim_current;
    zk_sim_current = context;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *context)
{
    ZK_SIM_ENTER(ZK_SIM_NEEDS_INIT);
    if (!zk_sim_current)
        return zk_sim_refuse(CUDA_ERROR_INVALID_CONTEXT, "this thread has no current context");
    if (context) *context = zk_sim_current;
    pop_context();
    return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *device)
{
    ZK_SIM_ENTER(ZK_SIM_NEEDS_CONTEXT);
    ZK_SIM_TRY(zk_sim_need(device));
    *device = zk_sim_current->ordinal;
    return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void)
{
    ZK_SIM_ENTER(ZK_SIM_NEEDS_CONTEXT);
    return zk_sim_refuse(CUDA_ERROR_NOT_PERMITTED, "a device-wide wait is not allowed; wait for an event");
}
