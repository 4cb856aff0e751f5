/* Puts the embedded kernels on a card, each field's or group's when it is first used, and launches them. */
#include <inttypes.h>
#include <stdio.h>

#include "cuda/images.h"
#include "cuda/stream.h"

#define MODULE(number, instance) [number] = {#instance, zk_gpu_##instance##_image},
#define FIELD_MODULE(id, instance) MODULE(ZK_FIELD_MODULES + (id), instance)
#define GROUP_MODULE(id, instance) MODULE(ZK_GROUP_MODULES + (id), instance)
#define TENSOR_MODULE(id, instance) MODULE(ZK_TENSOR_MODULES + (id), instance)
static const struct {
    const char *name;
    const unsigned char *image;
} modules[] = {ZK_FIELD_INSTANCES(FIELD_MODULE) ZK_GROUP_INSTANCES(GROUP_MODULE)
                   ZK_TENSOR_INSTANCES(TENSOR_MODULE) MODULE(ZK_GOLDILOCKS_MODULE, goldilocks)};

#define LISTED(id, instance) LISTED_##instance,
enum { ZK_ALL_INSTANCES(LISTED) INSTANCES };
_Static_assert((int)INSTANCES == ZK_GPU_MODULES, "each field and each group has kernels");

#define FIELD_KERNEL(name) [ZK_KERNEL_##name] = {#name, ZK_FIELD_MODULES, ZK_GROUP_MODULES},
#define GROUP_KERNEL(name) [ZK_KERNEL_##name] = {#name, ZK_GROUP_MODULES, ZK_TENSOR_MODULES},
#define TENSOR_KERNEL(name) [ZK_KERNEL_##name] = {#name, ZK_TENSOR_MODULES, ZK_GOLDILOCKS_MODULE},
#define GOLDILOCKS_KERNEL(name) [ZK_KERNEL_##name] = {#name, ZK_GOLDILOCKS_MODULE, ZK_GPU_MODULES},
static const struct {
    const char *name;
    unsigned first_module, end_module; /* those that have it */
} kernels[ZK_KERNELS] = {ZK_FIELD_KERNELS(FIELD_KERNEL) ZK_SORT_KERNELS(FIELD_KERNEL) ZK_GROUP_KERNELS(
    GROUP_KERNEL) ZK_TENSOR_KERNELS(TENSOR_KERNEL) ZK_GOLDILOCKS_KERNELS(GOLDILOCKS_KERNEL)};

#define LARGE_SHARED(name) [ZK_KERNEL_##name] = true,
static const bool has_large_shared[ZK_KERNELS] = {ZK_LARGE_SHARED_KERNELS(LARGE_SHARED)};

/* Lets the kernel's launches ask for all of a block's shared memory that its own variables leave. */
static CUresult allow_large_shared(const zk_gpu *gpu, CUfunction function)
{
    int static_bytes;
    const CUresult result =
        zk_driver.cuFuncGetAttribute(&static_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function);
    if (result != CUDA_SUCCESS) return result;
    return zk_driver.cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                        (int)gpu->shape.block_shared_bytes - static_bytes);
}

/* Writes "<verb> the kernel <symbol>", and gives the symbol's place in it. */
static const char *name_action(char *out, size_t size, const char *verb, zk_kernel kernel, unsigned module)
{
    int symbol = snprintf(out, size, "%s the kernel ", verb);
    snprintf(out + symbol, size - (size_t)symbol, "zk_%s_%s", kernels[kernel].name, modules[module].name);
    return out + symbol;
}

/* Finds all of the module's kernels, so that no later launch has to. The caller holds gpu->loading. */
static zk_status load_module(zk_gpu *gpu, unsigned number, zk_error *err)
{
    zk_gpu_module *module = &gpu->modules[number];
    if (!module->handle) {
        CUmodule handle;
        CUresult result = zk_driver.cuModuleLoadData(&handle, modules[number].image);
        if (result != CUDA_SUCCESS) return zk_gpu_check_making(gpu, result, "load the kernels", err);
        module->handle = handle;
    }
    for (zk_kernel kernel = 0; kernel < ZK_KERNELS; kernel++) {
        if (number < kernels[kernel].first_module || number >= kernels[kernel].end_module) continue;
        char action[96];
        const char *symbol = name_action(action, sizeof action, "load", kernel, number);
        CUresult result = zk_driver.cuModuleGetFunction(&module->kernels[kernel], module->handle, symbol);
        if (result == CUDA_SUCCESS && has_large_shared[kernel])
            result = allow_large_shared(gpu, module->kernels[kernel]);
        if (result != CUDA_SUCCESS) return zk_gpu_check_making(gpu, result, action, err);
    }
    atomic_store(&module->ready, true);
    return ZK_OK;
}

bool zk_load_kernel(zk_launcher *launcher, zk_kernel kernel, unsigned instance, bool is_optional)
{
    zk_gpu *gpu = zk_gpu_of(launcher->stream->device);
    const unsigned number = kernels[kernel].first_module + instance;
    if (atomic_load(&gpu->modules[number].ready)) return true;
    zk_error reason;
    pthread_mutex_lock(&gpu->loading);
    const zk_status status =
        atomic_load(&gpu->modules[number].ready) ? ZK_OK : load_module(gpu, number, &reason);
    pthread_mutex_unlock(&gpu->loading);
    if (status != ZK_OK && !(is_optional && status == ZK_E_NOMEM))
        launcher->status = zk_fail(launcher->err, ZK_E_DEVICE, "%s", reason.message);
    return status == ZK_OK;
}

void zk_launch(zk_launcher *launcher, zk_kernel kernel, unsigned instance, zk_grid grid,
               const void *parameters)
{
    if (launcher->status != ZK_OK || grid.blocks == 0) return;
    zk_gpu *gpu = zk_gpu_of(launcher->stream->device);
    if (grid.blocks > INT32_MAX) {
        launcher->status =
            zk_fail(launcher->err, ZK_E_DEVICE,
                    "%s: the kernel %s needs %" PRIu64 " blocks, expected at most %d; lower --batch",
                    gpu->device.info.id, kernels[kernel].name, grid.blocks, INT32_MAX);
        return;
    }
    if (!zk_load_kernel(launcher, kernel, instance, false)) return;

    const unsigned module = kernels[kernel].first_module + instance;
    void *arguments[] = {(void *)parameters};
    CUresult result = zk_driver.cuLaunchKernel(gpu->modules[module].kernels[kernel], (unsigned)grid.blocks, 1,
                                               1, grid.threads, 1, 1, grid.shared_bytes,
                                               zk_gpu_queue_of(launcher->stream), arguments, NULL);
    if (result == CUDA_SUCCESS) return;
    char action[96];
    name_action(action, sizeof action, "start", kernel, module);
    launcher->status = zk_gpu_check_work(gpu, result, action, launcher->err);
}
