/* The names of error codes. These calls are not counted and cannot be made to fail. */
#include "tests/gpusim/driver/driver.h"

#define NAMED(code) code, #code

static const struct {
    CUresult code;
    const char *name, *description;
} errors[] = {
    {NAMED(CUDA_SUCCESS), "no error"},
    {NAMED(CUDA_ERROR_INVALID_VALUE), "invalid argument"},
    {NAMED(CUDA_ERROR_OUT_OF_MEMORY), "out of memory"},
    {NAMED(CUDA_ERROR_NOT_INITIALIZED), "initialization error"},
    {NAMED(CUDA_ERROR_DEINITIALIZED), "driver shutting down"},
    {NAMED(CUDA_ERROR_STUB_LIBRARY), "CUDA driver is a stub library"},
    {NAMED(CUDA_ERROR_DEVICE_UNAVAILABLE), "the device is busy or unavailable"},
    {NAMED(CUDA_ERROR_NO_DEVICE), "no CUDA-capable device is detected"},
    {NAMED(CUDA_ERROR_INVALID_DEVICE), "invalid device ordinal"},
    {NAMED(CUDA_ERROR_INVALID_IMAGE), "device kernel image is invalid"},
    {NAMED(CUDA_ERROR_INVALID_CONTEXT), "invalid device context"},
    {NAMED(CUDA_ERROR_NO_BINARY_FOR_GPU), "no kernel image is available for execution on the device"},
    {NAMED(CUDA_ERROR_ECC_UNCORRECTABLE), "uncorrectable ECC error encountered"},
    {NAMED(CUDA_ERROR_INVALID_PTX), "a PTX JIT compilation failed"},
    {NAMED(CUDA_ERROR_UNSUPPORTED_PTX_VERSION),
     "the provided PTX was compiled with an unsupported toolchain"},
    {NAMED(CUDA_ERROR_INVALID_HANDLE), "invalid resource handle"},
    {NAMED(CUDA_ERROR_ILLEGAL_STATE), "the operation cannot be performed in the present state"},
    {NAMED(CUDA_ERROR_NOT_FOUND), "named symbol not found"},
    {NAMED(CUDA_ERROR_NOT_READY), "device not ready"},
    {NAMED(CUDA_ERROR_ILLEGAL_ADDRESS), "an illegal memory access was encountered"},
    {NAMED(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES), "too many resources requested for launch"},
    {NAMED(CUDA_ERROR_LAUNCH_TIMEOUT), "the launch timed out and was terminated"},
    {NAMED(CUDA_ERROR_CONTEXT_IS_DESTROYED), "context is destroyed"},
    {NAMED(CUDA_ERROR_ASSERT), "device-side assert triggered"},
    {NAMED(CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED), "the memory is already pinned"},
    {NAMED(CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED), "the memory is not pinned"},
    {NAMED(CUDA_ERROR_HARDWARE_STACK_ERROR), "hardware stack error"},
    {NAMED(CUDA_ERROR_ILLEGAL_INSTRUCTION), "an illegal instruction was encountered"},
    {NAMED(CUDA_ERROR_MISALIGNED_ADDRESS), "misaligned address"},
    {NAMED(CUDA_ERROR_INVALID_ADDRESS_SPACE), "operation not supported in this address space"},
    {NAMED(CUDA_ERROR_INVALID_PC), "invalid program counter"},
    {NAMED(CUDA_ERROR_LAUNCH_FAILED), "unspecified launch failure"},
    {NAMED(CUDA_ERROR_NOT_PERMITTED), "operation not permitted"},
    {NAMED(CUDA_ERROR_NOT_SUPPORTED), "operation not supported"},
    {NAMED(CUDA_ERROR_SYSTEM_DRIVER_MISMATCH), "the display driver and the CUDA driver do not match"},
    {NAMED(CUDA_ERROR_UNKNOWN), "unknown error"},
};

static CUresult describe(CUresult code, const char **text, bool by_name)
{
    if (!text) return CUDA_ERROR_INVALID_VALUE;
    *text = NULL;
    if (zk_sim_get_settings()->driver_is_stub) return CUDA_ERROR_STUB_LIBRARY;
    for (size_t i = 0; i < ZK_COUNT_OF(errors); i++)
        if (errors[i].code == code) *text = by_name ? errors[i].name : errors[i].description;
    return *text ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorName(CUresult error, const char **text)
{
    return describe(error, text, true);
}

CUresult cuGetErrorString(CUresult error, const char **text)
{
    return describe(error, text, false);
}
