/* The entry points for a kernel's attributes and occupancy. */
#include "tests/gpusim/driver/module.h"

/* A thread's registers come in eights, and each quarter of an SM holds whole warps. */
static unsigned warps_by_registers(const zk_sim_function *function)
{
    return ZK_SIM_REGISTERS_PER_SM / (32 * (unsigned)zk_round_up(function->registers, 8)) / 4 * 4;
}

unsigned zk_sim_max_threads(const zk_sim_function *function)
{
    uint32_t bound = function->kernel->entry->max_threads;
    return (unsigned)zk_min(bound ? bound : 1024, 32 * warps_by_registers(function));
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction handle)
{
    ZK_SIM_ENTER(ZK_SIM_NEEDS_CONTEXT);
    ZK_SIM_TRY(zk_sim_need(value));
    const zk_sim_function *function = zk_sim_find_handle(handle, ZK_SIM_FUNCTION, zk_sim_current);
    if (!function) return CUDA_ERROR_INVALID_HANDLE;
    const zk_ptx_kernel *kernel = function->kernel;
    const uint64_t known[] = {
        [CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = zk_sim_max_threads(function),
        [CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES] = kernel->shared_size,
        [CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES] = kernel->const_size,
        [CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES] = kernel->local_size,
        [CU_FUNC_ATTRIBUTE_NUM_REGS] = function->registers,
        [CU_FUNC_ATTRIBUTE_PTX_VERSION] = kernel->module->target,
        [CU_FUNC_ATTRIBUTE_BINARY_VERSION] = zk_sim_current->settings->capability,
        [CU_FUNC_ATTRIBUTE_CACHE_MODE_CA] = 0,
        [CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES] = function->max_dynamic_shared,
    };
    if ((size_t)attribute >= ZK_COUNT_OF(known))
        return zk_sim_refuse(CUDA_ERROR_INVALID_VALUE, "the simulator does not know attribute %d", attribute);
    *value = (int)known[attribute];
    return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction handle, CUfunction_attribute attribute, int value)
{
    ZK_SIM_ENTER(ZK_SIM_NEEDS_CONTEXT);
    zk_sim_function *function = zk_sim_find_handle(handle, ZK_SIM_FUNCTION, zk_sim_current);
    if (!function) return CUDA_ERROR_INVALID_HANDLE;
    if (attribute == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT && value >= -1 && value <= 100)
        return CUDA_SUCCESS;
    if (attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
        return zk_sim_refuse(CUDA_ERROR_INVALID_VALUE, "attribute %d cannot be set to %d", attribute, value);
    unsigned most =
        zk_sim_limits_of(zk_sim_current).shared_per_block - (unsigned)function->kernel->shared_size;
    if ((unsigned)value > most)
        return zk_sim_refuse(CUDA_ERROR_INVALID_VALUE, "%d bytes of dynamic shared memory; %s can have %u",
                             value, function->kernel->entry->name, most);
    function->max_dynamic_shared = (unsigned)value;
    return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, CUfunction handle, int block_size,
                                                     size_t dynamic_shared)
{
    ZK_SIM_ENTER(ZK_SIM_NEEDS_CONTEXT);
    ZK_SIM_TRY(zk_sim_need(blocks));
    const zk_sim_function *function = zk_sim_find_handle(handle, ZK_SIM_FUNCTION, zk_sim_current);
    if (!function) return CUDA_ERROR_INVALID_HANDLE;
    if (block_size <= 0) return zk_sim_refuse(CUDA_ERROR_INVALID_VALUE, "a block of %d threads", block_size);
    *blocks = 0;
    if ((unsigned)block_size > zk_sim_max_threads(function) || dynamic_shared > function->max_dynamic_shared)
        return CUDA_SUCCESS;

    const zk_sim_limits limits = zk_sim_limits_of(zk_sim_current);
    uint64_t reserved = limits.shared_per_sm - limits.shared_per_block;
    uint64_t shared = zk_round_up(function->kernel->shared_size + dynamic_shared + reserved, 128);
    uint64_t warps = zk_min(warps_by_registers(function), limits.threads_per_sm / 32);
    uint64_t by_warps = warps / zk_div_ceil((uint64_t)block_size, 32);
    *blocks = (int)zk_min(zk_min(by_warps, limits.blocks_per_sm), limits.shared_per_sm / zk_max(shared, 1));
    return CUDA_SUCCESS;
}
