/* Copies and memsets without a stream. Nothing orders them against a non-blocking stream, so the
 * simulator refuses them all. */
#include "tests/gpusim/driver/driver.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

static CUresult refuse(const char *name)
{
    CUresult result = zk_sim_enter(name, ZK_SIM_NEEDS_CONTEXT);
    if (result == CUDA_SUCCESS)
        result = zk_sim_refuse(CUDA_ERROR_NOT_PERMITTED, "it runs on the null stream; use the Async form");
    zk_sim_leave(&result);
    return result;
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t size)
{
    return refuse(__func__);
}

CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t size)
{
    return refuse(__func__);
}

CUresult cuMemcpyDtoD(CUdeviceptr to, CUdeviceptr from, size_t size)
{
    return refuse(__func__);
}

CUresult cuMemcpy2D(const CUDA_MEMCPY2D *copy)
{
    return refuse(__func__);
}

CUresult cuMemsetD8(CUdeviceptr to, unsigned char value, size_t count)
{
    return refuse(__func__);
}

CUresult cuMemsetD32(CUdeviceptr to, unsigned value, size_t count)
{
    return refuse(__func__);
}

/* NOLINTEND(misc-unused-parameters) */
