#include "cuda/modules.h"

#include <inttypes.h>
#include <stdio.h>

#include "cuda/images.h"
#include "cuda/stream.h"

static const char *const field_names[] = {[ZK_FIELD_BLS377_FR] = "bls377_fr"};
static const char *const group_names[] = {[ZK_GROUP_BLS377_G1] = "bls377_g1"};
_Static_assert(ZK_COUNT_OF(field_names) == ZK_FIELD_IDS, "each field has kernels");
_Static_assert(ZK_COUNT_OF(group_names) == ZK_GROUP_IDS, "each group has kernels");

static const struct {
    const unsigned char *image;
    const char *const *instance_names;
    unsigned instances;
} modules[ZK_GPU_MODULES] = {
    [ZK_GPU_SCALARS] = {zk_gpu_scalars_image, field_names, ZK_FIELD_IDS},
    [ZK_GPU_POINTS] = {zk_gpu_points_image, group_names, ZK_GROUP_IDS},
};

#define FIELD_KERNEL(name) [ZK_KERNEL_##name] = {#name, ZK_GPU_SCALARS},
#define GROUP_KERNEL(name) [ZK_KERNEL_##name] = {#name, ZK_GPU_POINTS},
static const struct {
    const char *name;
    unsigned module;
} kernels[ZK_KERNELS] = {ZK_FIELD_KERNELS(FIELD_KERNEL) ZK_GROUP_KERNELS(GROUP_KERNEL)};

/* Writes "<verb> the kernel <symbol>", and gives the symbol's place in it. */
static const char *name_action(char *out, size_t size, const char *verb, zk_kernel kernel, unsigned instance)
{
    int symbol = snprintf(out, size, "%s the kernel ", verb);
    snprintf(out + symbol, size - (size_t)symbol, "zk_%s_%s", kernels[kernel].name,
             modules[kernels[kernel].module].instance_names[instance]);
    return out + symbol;
}

/* A kernel gets more than 48 KiB of shared memory only if it has asked beforehand. */
static zk_status find_kernel(zk_gpu *gpu, zk_kernel kernel, unsigned instance, int shared_allowance,
                             zk_error *err)
{
    char action[96];
    const char *symbol = name_action(action, sizeof action, "load", kernel, instance);
    CUfunction *function = &gpu->kernels[kernel][instance];
    int declared = 0;
    CUresult result = zk_driver.cuModuleGetFunction(function, gpu->modules[kernels[kernel].module], symbol);
    if (result == CUDA_SUCCESS)
        result = zk_driver.cuFuncGetAttribute(&declared, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, *function);
    int dynamic = shared_allowance - declared;
    if (result == CUDA_SUCCESS)
        result =
            zk_driver.cuFuncSetAttribute(*function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, dynamic);
    gpu->shape.shared_bytes = (unsigned)zk_min(gpu->shape.shared_bytes, (unsigned)dynamic);
    return zk_gpu_check_making(gpu, result, action, err);
}

zk_status zk_gpu_load_modules(zk_gpu *gpu, zk_error *err)
{
    zk_status status = ZK_OK;
    for (unsigned i = 0; i < ZK_GPU_MODULES && status == ZK_OK; i++) {
        CUmodule module;
        status = zk_gpu_check_making(gpu, zk_driver.cuModuleLoadData(&module, modules[i].image),
                                     "load the kernels", err);
        if (status == ZK_OK) gpu->modules[i] = module;
    }
    int shared_allowance = (int)gpu->shape.shared_bytes;
    for (zk_kernel kernel = 0; kernel < ZK_KERNELS; kernel++)
        for (unsigned i = 0; i < modules[kernels[kernel].module].instances && status == ZK_OK; i++)
            status = find_kernel(gpu, kernel, i, shared_allowance, err);
    return status;
}

void zk_launch(zk_launcher *launcher, zk_kernel kernel, unsigned instance, zk_grid grid,
               const void *parameters)
{
    if (launcher->status != ZK_OK || grid.blocks == 0) return;
    const zk_gpu *gpu = zk_gpu_of(launcher->stream->device);
    if (grid.blocks > INT32_MAX) {
        launcher->status =
            zk_fail(launcher->err, ZK_E_DEVICE,
                    "%s: the kernel %s needs %" PRIu64 " blocks, expected at most %d; lower --batch",
                    gpu->device.info.id, kernels[kernel].name, grid.blocks, INT32_MAX);
        return;
    }

    void *arguments[] = {(void *)parameters};
    CUresult result =
        zk_driver.cuLaunchKernel(gpu->kernels[kernel][instance], (unsigned)grid.blocks, 1, 1, grid.threads, 1,
                                 1, grid.shared_bytes, zk_gpu_queue_of(launcher->stream), arguments, NULL);
    if (result == CUDA_SUCCESS) return;
    char action[96];
    name_action(action, sizeof action, "start", kernel, instance);
    launcher->status = zk_gpu_check_work(gpu, result, action, launcher->err);
}
