/* cuLaunchKernel: checks the shape, copies the parameters, and compiles the kernel if it is new. */
#include "tests/gpusim/driver/module.h"
#include "tests/gpusim/driver/queue.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_PARAMETER_BYTES = 4096 };

static bool within(const uint32_t shape[3], uint32_t x, uint32_t y, uint32_t z)
{
    return shape[0] && shape[1] && shape[2] && shape[0] <= x && shape[1] <= y && shape[2] <= z;
}

static CUresult check_shape(const zk_sim_function *function, const zk_sim_launch *launch)
{
    const zk_ptx_function *entry = function->kernel->entry;
    const uint32_t *grid = launch->grid, *block = launch->block;
    uint32_t threads = block[0] * block[1] * block[2];
    if (!within(grid, INT32_MAX, UINT16_MAX, UINT16_MAX) || !within(block, 1024, 1024, 64) || threads > 1024)
        return zk_sim_refuse(CUDA_ERROR_INVALID_VALUE,
                             "%s: no card runs a grid of %ux%ux%u blocks of %ux%ux%u", entry->name, grid[0],
                             grid[1], grid[2], block[0], block[1], block[2]);
    if ((entry->max_threads && threads > entry->max_threads) ||
        (entry->required_block[0] && memcmp(block, entry->required_block, sizeof entry->required_block) != 0))
        return zk_sim_refuse(CUDA_ERROR_INVALID_VALUE,
                             "%s: a block of %ux%ux%u breaks its launch bounds of %u", entry->name, block[0],
                             block[1], block[2], entry->max_threads);
    if (threads > zk_sim_max_threads(function))
        return zk_sim_refuse(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES,
                             "%s: %u threads of %u registers; at most %u fit", entry->name, threads,
                             function->registers, zk_sim_max_threads(function));
    if (launch->dynamic_shared > function->max_dynamic_shared)
        return zk_sim_refuse(CUDA_ERROR_INVALID_VALUE,
                             "%s: %u bytes of dynamic shared memory; more than %u needs cuFuncSetAttribute",
                             entry->name, launch->dynamic_shared, function->max_dynamic_shared);
    return CUDA_SUCCESS;
}

static CUresult gather_listed(uint8_t *bytes, const zk_ptx_kernel *kernel, void *const *parameters)
{
    for (uint32_t i = 0; i < kernel->entry->parameter_count; i++) {
        const zk_ptx_segment *parameter = &kernel->segments[1 + i];
        ZK_SIM_TRY(zk_sim_need(parameters ? parameters[i] : NULL));
        memcpy(bytes + parameter->offset, parameters[i], parameter->variable->size);
    }
    return CUDA_SUCCESS;
}

static CUresult gather_packed(uint8_t *bytes, const zk_ptx_kernel *kernel, void *const *extra)
{
    const void *buffer = NULL;
    const size_t *size = NULL;
    for (; (uintptr_t)extra[0] != CU_LAUNCH_PARAM_END_AS_INT; extra += 2) {
        if ((uintptr_t)extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT) buffer = extra[1];
        if ((uintptr_t)extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT) size = extra[1];
    }
    if (!buffer || !size || *size != kernel->parameter_size)
        return zk_sim_refuse(CUDA_ERROR_INVALID_VALUE, "%s: `extra` must give a buffer of %" PRIu64 " bytes",
                             kernel->entry->name, kernel->parameter_size);
    memcpy(bytes, buffer, *size);
    return CUDA_SUCCESS;
}

static CUresult copy_parameters(zk_sim_launch *launch, void *const *parameters, void *const *extra)
{
    const zk_ptx_kernel *kernel = launch->kernel;
    if (parameters && extra)
        return zk_sim_refuse(CUDA_ERROR_INVALID_VALUE, "parameters are given in both ways");
    if (kernel->parameter_size > MAX_PARAMETER_BYTES)
        return zk_sim_refuse(CUDA_ERROR_INVALID_VALUE,
                             "%s has %" PRIu64 " bytes of parameters; the most is %d", kernel->entry->name,
                             kernel->parameter_size, MAX_PARAMETER_BYTES);
    uint8_t *bytes = launch->parameters = zk_sim_alloc(kernel->parameter_size, 1);
    CUresult result = extra ? gather_packed(bytes, kernel, extra) : gather_listed(bytes, kernel, parameters);
    if (result != CUDA_SUCCESS) free(bytes);
    return result;
}

/* This gives up the lock, so handles must be looked up again afterwards. */
static CUresult compile(CUfunction handle)
{
    const zk_sim_function *function = zk_sim_find_handle(handle, ZK_SIM_FUNCTION, zk_sim_current);
    if (!function) return CUDA_ERROR_INVALID_HANDLE;
    zk_ptx_kernel *kernel = function->kernel;
    pthread_mutex_unlock(&zk_sim_lock);
    zk_ptx_compile(kernel);
    pthread_mutex_lock(&zk_sim_lock);
    if (!kernel->code) return zk_sim_refuse(CUDA_ERROR_INVALID_PTX, "%s", kernel->error.data);
    return zk_sim_current->error;
}

CUresult cuLaunchKernel(CUfunction handle, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned dynamic_shared,
                        CUstream stream_handle, void **parameters, void **extra)
{
    ZK_SIM_ENTER(ZK_SIM_NEEDS_CONTEXT);
    ZK_SIM_TRY(compile(handle));
    zk_sim_card *card = zk_sim_current;
    const zk_sim_function *function = zk_sim_find_handle(handle, ZK_SIM_FUNCTION, card);
    zk_sim_stream *stream = zk_sim_find_handle(stream_handle, ZK_SIM_STREAM, card);
    if (!function || !stream) return CUDA_ERROR_INVALID_HANDLE;
    zk_sim_operation operation = {
        .kind = ZK_SIM_KERNEL,
        .name = function->kernel->entry->name,
        .launch = {.kernel = function->kernel,
                   .card = card->index,
                   .grid = {grid_x, grid_y, grid_z},
                   .block = {block_x, block_y, block_z},
                   .dynamic_shared = dynamic_shared,
                   .variable_addresses = function->variable_addresses,
                   .seed = zk_sim_random(&card->host_random)},
    };
    ZK_SIM_TRY(check_shape(function, &operation.launch));
    ZK_SIM_TRY(copy_parameters(&operation.launch, parameters, extra));
    zk_sim_enqueue(stream, &operation);
    return CUDA_SUCCESS;
}
