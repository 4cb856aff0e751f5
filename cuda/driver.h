/* NVIDIA's driver library, found at run time, and its errors in words. */
#pragma once

#include <cuda.h>

#include "core/sys/error.h"

/* cuda.h turns many of these names into versioned ones (cuMemAlloc_v2), in the table and in its users. */
#define ZK_DRIVER_CALLS(CALL)        \
    CALL(cuDriverGetVersion)         \
    CALL(cuGetErrorName)             \
    CALL(cuInit)                     \
    CALL(cuDeviceGetCount)           \
    CALL(cuDeviceGet)                \
    CALL(cuDeviceGetName)            \
    CALL(cuDeviceGetPCIBusId)        \
    CALL(cuDeviceGetUuid_v2)         \
    CALL(cuDeviceGetAttribute)       \
    CALL(cuDeviceTotalMem)           \
    CALL(cuDevicePrimaryCtxSetFlags) \
    CALL(cuDevicePrimaryCtxRetain)   \
    CALL(cuDevicePrimaryCtxRelease)  \
    CALL(cuCtxSetCurrent)            \
    CALL(cuCtxPushCurrent)           \
    CALL(cuCtxPopCurrent)            \
    CALL(cuModuleLoadData)           \
    CALL(cuModuleUnload)             \
    CALL(cuModuleGetFunction)        \
    CALL(cuFuncGetAttribute)         \
    CALL(cuFuncSetAttribute)         \
    CALL(cuLaunchKernel)             \
    CALL(cuMemGetInfo)               \
    CALL(cuMemAlloc)                 \
    CALL(cuMemFree)                  \
    CALL(cuMemHostAlloc)             \
    CALL(cuMemFreeHost)              \
    CALL(cuMemcpyHtoDAsync)          \
    CALL(cuMemcpyDtoHAsync)          \
    CALL(cuMemcpyDtoDAsync)          \
    CALL(cuMemcpy2DAsync)            \
    CALL(cuMemsetD8Async)            \
    CALL(cuMemsetD2D8Async)          \
    CALL(cuStreamCreate)             \
    CALL(cuStreamDestroy)            \
    CALL(cuStreamSynchronize)        \
    CALL(cuStreamWaitEvent)          \
    CALL(cuEventCreate)              \
    CALL(cuEventDestroy)             \
    CALL(cuEventRecord)              \
    CALL(cuEventQuery)               \
    CALL(cuEventElapsedTime)         \
    CALL(cuEventSynchronize)

#define ZK_DRIVER_ENTRY(name) __typeof__(name) *(name);
typedef struct {
    int version; /* as CUDA_VERSION */
    ZK_DRIVER_CALLS(ZK_DRIVER_ENTRY)
} zk_driver_table;
#undef ZK_DRIVER_ENTRY

/* Constant, and usable from any thread, once zk_driver_load has succeeded. */
extern zk_driver_table zk_driver;

/* Opens and starts the driver. The first answer stands for the life of the process, as cuInit's does.
 * Fails:  ZK_E_SYSTEM, and always in a child that was forked after the first call. */
zk_status zk_driver_load(zk_error *err);

/* Writes "<failure>: <what the result means> (<its name>); <remedy>". */
void zk_driver_explain(zk_error *err, zk_status status, CUresult result, const char *failure);
