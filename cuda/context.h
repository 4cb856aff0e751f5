/* An open card, as the files of this backend share it. */
#pragma once

#include <sys/queue.h>

#include "cuda/call_thread.h"
#include "cuda/launch.h"

/* Where each family's modules begin: one for each field, one for each group, those for the tensor cores, and
 * Goldilocks's. */
enum {
    ZK_FIELD_MODULES = 0,
    ZK_GROUP_MODULES = ZK_FIELD_MODULES + ZK_FIELD_IDS,
    ZK_TENSOR_MODULES = ZK_GROUP_MODULES + ZK_GROUP_IDS,
    ZK_GOLDILOCKS_MODULE = ZK_TENSOR_MODULES + ZK_TENSOR_GROUPS,
    ZK_GPU_MODULES
};

typedef struct {
    CUmodule handle;
    CUfunction kernels[ZK_KERNELS];
    atomic_bool ready;
} zk_gpu_module;

/* One group's state in tensor_trial.c. */
typedef struct {
    _Atomic uint64_t digits, next_trial; /* those given so far, and the fewest for another trial */
    atomic_bool wins;
} zk_gpu_tensor_choice;

/* Constant once it is open, but for the atomics and what the two locks guard. */
typedef struct {
    zk_device device;
    CUdevice handle;
    CUcontext context;
    zk_gpu_module modules[ZK_GPU_MODULES];
    pthread_mutex_t loading;
    LIST_HEAD(, zk_gpu_stream) streams;
    pthread_mutex_t listing;
    zk_gpu_tensor_choice tensor_choices[ZK_TENSOR_GROUPS];
    zk_gpu_shape shape;
    uint64_t max_pitch;
    double patience;
    zk_budget memory;      /* unused on an integrated GPU, which charges the host's... */
    uint64_t host_reserve; /* ...and holds this much of it for the driver */
    char memory_source[48];
    atomic_bool hung; /* it has been given up, and the driver is asked nothing more about it */
} zk_gpu;

static inline zk_gpu *zk_gpu_of(zk_device *device)
{
    return (zk_gpu *)device;
}

/* Both turn a result into a status; `action` completes "could not ...". Any failure to queue or to wait
 * fails the device, since the stream's output is then neither the old nor the new. A failure to make
 * something spoils nothing, so there a shortage of memory is ZK_E_NOMEM. */
zk_status zk_gpu_check_work(const zk_gpu *gpu, CUresult result, const char *action, zk_error *err);
zk_status zk_gpu_check_making(const zk_gpu *gpu, CUresult result, const char *action, zk_error *err);

/* Bracket calls of the driver. The thread may be a library user's, with a context of its own, so the card's
 * is pushed and then popped.
 * Fails:  ZK_E_DEVICE, and there is then nothing to leave. */
zk_status zk_gpu_enter(zk_gpu *gpu, zk_error *err);
void zk_gpu_leave(void);

/* Sleeps, without the caller's compute slot, until the thread's call has ended. If that takes longer than
 * gpu->patience seconds, marks the card as hung. */
zk_status zk_gpu_await_call(zk_gpu *gpu, zk_call_thread *call_thread, const char *action, zk_error *err);

/* Makes a call that gives something back and may block, unless the card has been given up. Its failure is
 * only logged: the driver takes back what is left with the context. */
void zk_gpu_release(zk_gpu *gpu, zk_blocking_fn *call, const void *arguments, size_t bytes);
