#include "cuda/context.h"

#include <stdio.h>

#include "core/sys/clock.h"
#include "core/sys/log.h"
#include "core/sys/threads.h"

static zk_status explain(const zk_gpu *gpu, zk_status status, CUresult result, const char *action,
                         zk_error *err)
{
    if (result == CUDA_SUCCESS) return ZK_OK;
    char failure[192];
    snprintf(failure, sizeof failure, "%s: could not %s", gpu->device.info.id, action);
    zk_driver_explain(err, status, result, failure);
    return status;
}

zk_status zk_gpu_check_work(const zk_gpu *gpu, CUresult result, const char *action, zk_error *err)
{
    return explain(gpu, ZK_E_DEVICE, result, action, err);
}

zk_status zk_gpu_check_making(const zk_gpu *gpu, CUresult result, const char *action, zk_error *err)
{
    return explain(gpu, result == CUDA_ERROR_OUT_OF_MEMORY ? ZK_E_NOMEM : ZK_E_DEVICE, result, action, err);
}

static zk_status report_hang(const zk_gpu *gpu, zk_error *err)
{
    return zk_fail(err, ZK_E_DEVICE,
                   "%s: the card has not finished its work in %g s, so it seems to have hung; restart zkrig, "
                   "and if the card is only slow, raise --watchdog",
                   gpu->device.info.id, gpu->patience);
}

zk_status zk_gpu_enter(zk_gpu *gpu, zk_error *err)
{
    if (atomic_load(&gpu->hung)) return report_hang(gpu, err);
    return zk_gpu_check_work(gpu, zk_driver.cuCtxPushCurrent(gpu->context), "select the card", err);
}

void zk_gpu_leave(void)
{
    CUcontext popped;
    zk_driver.cuCtxPopCurrent(&popped);
}

zk_status zk_gpu_await_call(zk_gpu *gpu, zk_call_thread *call_thread, const char *action, zk_error *err)
{
    CUresult result;
    zk_threads *paused = zk_threads_pause();
    bool ended =
        zk_call_thread_await(call_thread, atomic_load(&gpu->hung) ? 0 : zk_now() + gpu->patience, &result);
    zk_threads_resume(paused);
    if (ended) return zk_gpu_check_work(gpu, result, action, err);
    atomic_store(&gpu->hung, true);
    return report_hang(gpu, err);
}

void zk_gpu_release(zk_gpu *gpu, zk_blocking_fn *call, const void *arguments, size_t bytes)
{
    if (atomic_load(&gpu->hung)) return;
    zk_error err;
    zk_call_thread *call_thread;
    zk_status status = zk_call_thread_new(&call_thread, gpu->context, &err);
    if (status == ZK_OK) {
        zk_call_thread_begin(call_thread, call, arguments, bytes);
        status = zk_gpu_await_call(gpu, call_thread, "free something", &err);
        zk_call_thread_free(call_thread);
    }
    if (status != ZK_OK) zk_log(atomic_load(&gpu->hung) ? ZK_LOG_WARNING : ZK_LOG_DEBUG, "%s", err.message);
}
