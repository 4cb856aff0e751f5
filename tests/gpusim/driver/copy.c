/* The entry points for copies and memsets. Ranges are checked when they are queued, and memory is read
 * only when the copy runs. A copy with pageable memory blocks until then, as a real one may. */
#include "tests/gpusim/driver/counters.h"
#include "tests/gpusim/driver/queue.h"
#include "tests/gpusim/machine/heap.h"

#include <stdlib.h>

/* One end of a copy. */
typedef struct {
    bool on_device;
    CUdeviceptr device;
    const void *host;
    size_t offset, pitch;
} endpoint;

bool zk_sim_transfer_uses(const zk_sim_transfer *transfer, const uint8_t *start, size_t size)
{
    return (uintptr_t)transfer->to - (uintptr_t)start < size ||
           (uintptr_t)transfer->from - (uintptr_t)start < size;
}

static CUresult resolve_on_device(uint8_t **bytes, uint64_t address, size_t span)
{
    zk_sim_text why = {0};
    *bytes = zk_sim_heap_resolve(zk_sim_current->index, address, span, &why);
    if (!*bytes) zk_sim_refuse(CUDA_ERROR_INVALID_VALUE, "%s", why.data);
    free(why.data);
    return *bytes ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static CUresult resolve(uint8_t **bytes, bool *is_pinned, const endpoint *end, size_t width, size_t height)
{
    if (height > 1 && (end->pitch < width || end->pitch > INT32_MAX || height > UINT32_MAX))
        return zk_sim_refuse(CUDA_ERROR_INVALID_VALUE,
                             "a pitch of %zu for %zu rows of %zu bytes; the most is %d", end->pitch, height,
                             width, INT32_MAX);
    size_t span = (height - 1) * end->pitch + width;
    if (end->on_device) return resolve_on_device(bytes, end->device + end->offset, span);
    ZK_SIM_TRY(zk_sim_need(end->host));
    if (zk_sim_heap_find((uintptr_t)end->host))
        return zk_sim_refuse(CUDA_ERROR_INVALID_VALUE, "the host pointer %p is a device address", end->host);
    *bytes = (uint8_t *)end->host + end->offset;
    return zk_sim_check_host_range(is_pinned, *bytes, span);
}

static bool rows_overlap(const zk_sim_transfer *rows)
{
    if (rows->height > 1 && rows->to_pitch != rows->from_pitch) return rows->to == rows->from;
    size_t distance = zk_max((uintptr_t)rows->to, (uintptr_t)rows->from) -
                      zk_min((uintptr_t)rows->to, (uintptr_t)rows->from);
    if (rows->height == 1) return distance < rows->width;
    size_t row = distance / rows->to_pitch, column = distance % rows->to_pitch;
    return (row < rows->height && column < rows->width) ||
           (row + 1 < rows->height && rows->to_pitch - column < rows->width);
}

static CUresult queue_copy(endpoint to, endpoint from, size_t width, size_t height, CUstream handle)
{
    zk_sim_stream *stream = zk_sim_find_handle(handle, ZK_SIM_STREAM, zk_sim_current);
    if (!stream) return CUDA_ERROR_INVALID_HANDLE;
    if (!width || !height) return CUDA_SUCCESS;
    if (!to.on_device && !from.on_device)
        return zk_sim_refuse(CUDA_ERROR_NOT_SUPPORTED, "both ends are on the host");
    uint8_t *target = NULL, *source = NULL;
    bool is_pinned = true;
    ZK_SIM_TRY(resolve(&target, &is_pinned, &to, width, height));
    ZK_SIM_TRY(resolve(&source, &is_pinned, &from, width, height));
    zk_sim_operation copy = {
        .kind = !from.on_device ? ZK_SIM_UPLOAD
                : !to.on_device ? ZK_SIM_DOWNLOAD
                                : ZK_SIM_COPY,
        .transfer = {target, source, to.pitch, from.pitch, width, height, 0},
    };
    if (rows_overlap(&copy.transfer))
        return zk_sim_refuse(CUDA_ERROR_INVALID_VALUE, "the two ranges overlap");
    zk_sim_enqueue(stream, &copy);
    if (is_pinned) return CUDA_SUCCESS;
    zk_sim_count(stream->card, NULL, ZK_SIM_PAGEABLE_COPIES, 1);
    return zk_sim_wait_for_mark(zk_sim_enqueue_mark(stream));
}

static endpoint on_device(CUdeviceptr pointer)
{
    return (endpoint){.on_device = true, .device = pointer};
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t size, CUstream stream)
{
    ZK_SIM_ENTER(ZK_SIM_NEEDS_CONTEXT);
    return queue_copy(on_device(to), (endpoint){.host = from}, size, 1, stream);
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t size, CUstream stream)
{
    ZK_SIM_ENTER(ZK_SIM_NEEDS_CONTEXT);
    return queue_copy((endpoint){.host = to}, on_device(from), size, 1, stream);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream)
{
    ZK_SIM_ENTER(ZK_SIM_NEEDS_CONTEXT);
    return queue_copy(on_device(to), on_device(from), size, 1, stream);
}

static bool is_host_or_device(CUmemorytype type)
{
    return type == CU_MEMORYTYPE_HOST || type == CU_MEMORYTYPE_DEVICE;
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D *copy, CUstream stream)
{
    ZK_SIM_ENTER(ZK_SIM_NEEDS_CONTEXT);
    ZK_SIM_TRY(zk_sim_need(copy));
    if (!is_host_or_device(copy->srcMemoryType) || !is_host_or_device(copy->dstMemoryType))
        return zk_sim_refuse(CUDA_ERROR_NOT_SUPPORTED, "a memory type is neither host nor device");
    endpoint to = {copy->dstMemoryType == CU_MEMORYTYPE_DEVICE, copy->dstDevice, copy->dstHost,
                   copy->dstY * copy->dstPitch + copy->dstXInBytes, copy->dstPitch};
    endpoint from = {copy->srcMemoryType == CU_MEMORYTYPE_DEVICE, copy->srcDevice, copy->srcHost,
                     copy->srcY * copy->srcPitch + copy->srcXInBytes, copy->srcPitch};
    return queue_copy(to, from, copy->WidthInBytes, copy->Height, stream);
}

/* The width and height of `rows` count elements of `element_size` bytes, which its pattern repeats. */
static CUresult queue_memset(CUdeviceptr to, zk_sim_transfer rows, size_t element_size, CUstream handle)
{
    zk_sim_stream *stream = zk_sim_find_handle(handle, ZK_SIM_STREAM, zk_sim_current);
    if (!stream) return CUDA_ERROR_INVALID_HANDLE;
    if (!rows.width || !rows.height) return CUDA_SUCCESS;
    if ((to | rows.to_pitch) % element_size)
        return zk_sim_refuse(CUDA_ERROR_INVALID_VALUE, "the address or pitch is not aligned to %zu",
                             element_size);
    rows.width *= element_size;
    endpoint end = {.on_device = true, .device = to, .pitch = rows.to_pitch};
    ZK_SIM_TRY(resolve(&rows.to, NULL, &end, rows.width, rows.height));
    zk_sim_enqueue(stream, &(zk_sim_operation){.kind = ZK_SIM_MEMSET, .transfer = rows});
    return CUDA_SUCCESS;
}

static zk_sim_transfer filling(uint32_t pattern, size_t pitch, size_t width, size_t height)
{
    return (zk_sim_transfer){.pattern = pattern, .to_pitch = pitch, .width = width, .height = height};
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t count, CUstream stream)
{
    ZK_SIM_ENTER(ZK_SIM_NEEDS_CONTEXT);
    return queue_memset(to, filling(value * 0x01010101U, 0, count, 1), 1, stream);
}

CUresult cuMemsetD16Async(CUdeviceptr to, unsigned short value, size_t count, CUstream stream)
{
    ZK_SIM_ENTER(ZK_SIM_NEEDS_CONTEXT);
    return queue_memset(to, filling(value * 0x00010001U, 0, count, 1), 2, stream);
}

CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, size_t count, CUstream stream)
{
    ZK_SIM_ENTER(ZK_SIM_NEEDS_CONTEXT);
    return queue_memset(to, filling(value, 0, count, 1), 4, stream);
}

CUresult cuMemsetD2D8Async(CUdeviceptr to, size_t pitch, unsigned char value, size_t width, size_t height,
                           CUstream stream)
{
    ZK_SIM_ENTER(ZK_SIM_NEEDS_CONTEXT);
    return queue_memset(to, filling(value * 0x01010101U, pitch, width, height), 1, stream);
}

CUresult cuMemsetD2D32Async(CUdeviceptr to, size_t pitch, unsigned value, size_t width, size_t height,
                            CUstream stream)
{
    ZK_SIM_ENTER(ZK_SIM_NEEDS_CONTEXT);
    return queue_memset(to, filling(value, pitch, width, height), 4, stream);
}
