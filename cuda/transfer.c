#include "cuda/transfer.h"

#include "cuda/stream.h"

typedef struct {
    uint64_t address, stride;
    bool on_host;
} side;

typedef struct {
    side to, from;
    uint64_t bytes, rows, max_pitch;
    CUstream queue;
} transfer;

_Static_assert(sizeof(transfer) <= ZK_CALL_ARGUMENT_BYTES, "a call thread can make a transfer");

static side side_of(zk_view view)
{
    return (side){zk_gpu_view_of(view).address, view.stride, view.buffer->kind != ZK_MEMORY_DEVICE};
}

static void *on_host(uint64_t address)
{
    return (void *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr): it was a pointer */
}

/* Copies */

static CUresult copy_row(const transfer *it, uint64_t row, uint64_t bytes)
{
    uint64_t to = it->to.address + row * it->to.stride, from = it->from.address + row * it->from.stride;
    if (it->to.on_host) return zk_driver.cuMemcpyDtoHAsync(on_host(to), from, bytes, it->queue);
    if (it->from.on_host) return zk_driver.cuMemcpyHtoDAsync(to, on_host(from), bytes, it->queue);
    return zk_driver.cuMemcpyDtoDAsync(to, from, bytes, it->queue);
}

static CUresult copy_rectangle(const transfer *it)
{
    CUDA_MEMCPY2D copy = {
        .srcMemoryType = it->from.on_host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE,
        .srcHost = it->from.on_host ? on_host(it->from.address) : NULL,
        .srcDevice = it->from.on_host ? 0 : it->from.address,
        .srcPitch = it->from.stride,
        .dstMemoryType = it->to.on_host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE,
        .dstHost = it->to.on_host ? on_host(it->to.address) : NULL,
        .dstDevice = it->to.on_host ? 0 : it->to.address,
        .dstPitch = it->to.stride,
        .WidthInBytes = it->bytes,
        .Height = it->rows,
    };
    return zk_driver.cuMemcpy2DAsync(&copy, it->queue);
}

static bool is_pitch(const transfer *it, uint64_t stride)
{
    return stride >= it->bytes && stride <= it->max_pitch;
}

static CUresult copy_rows(const transfer *it)
{
    if (it->rows == 1 || (it->to.stride == it->bytes && it->from.stride == it->bytes))
        return copy_row(it, 0, it->rows * it->bytes);
    if (is_pitch(it, it->to.stride) && is_pitch(it, it->from.stride)) {
        /* Within a card, the driver may refuse pitches that it did not choose itself. */
        CUresult result = copy_rectangle(it);
        if (result != CUDA_ERROR_INVALID_VALUE) return result;
    }
    CUresult result = CUDA_SUCCESS;
    for (uint64_t row = 0; row < it->rows && result == CUDA_SUCCESS; row++)
        result = copy_row(it, row, it->bytes);
    return result;
}

/* One row fills many: it crosses the bus once, and each further copy doubles what is there. */
static CUresult broadcast(const transfer *it)
{
    CUresult result = copy_row(it, 0, it->bytes);
    transfer doubling = *it;
    doubling.from = it->to;
    for (uint64_t filled = 1; filled < it->rows && result == CUDA_SUCCESS; filled *= 2) {
        doubling.to.address = it->to.address + filled * it->to.stride;
        doubling.rows = zk_min(filled, it->rows - filled);
        result = copy_rows(&doubling);
    }
    return result;
}

static CUresult copy(const void *arguments)
{
    const transfer *it = arguments;
    return it->from.stride == 0 && !it->to.on_host ? broadcast(it) : copy_rows(it);
}

/* With memory that is not pinned, the driver may block until the stream has reached the copy. */
static zk_status copy_wrapped(zk_gpu *gpu, zk_gpu_stream *stream, const transfer *it, zk_error *err)
{
    if (!stream->call_thread && zk_call_thread_new(&stream->call_thread, gpu->context, err) != ZK_OK) {
        zk_error_context(err, "%s", gpu->device.info.id);
        return err->status = ZK_E_DEVICE;
    }
    zk_call_thread_begin(stream->call_thread, copy, it, sizeof *it);
    return zk_gpu_await_call(gpu, stream->call_thread, "copy", err);
}

void zk_gpu_copy(zk_launcher *launcher, const zk_op *op)
{
    const zk_copy_op *wanted = &op->copy;
    if (wanted->bytes == 0 || wanted->batch == 0) return;
    zk_gpu *gpu = zk_gpu_of(launcher->stream->device);
    transfer it = {
        .to = side_of(wanted->to),
        .from = side_of(wanted->from),
        .bytes = wanted->bytes,
        .rows = wanted->batch,
        .max_pitch = gpu->max_pitch,
        .queue = zk_gpu_queue_of(launcher->stream),
    };
    if (wanted->to.buffer->kind == ZK_MEMORY_WRAPPED || wanted->from.buffer->kind == ZK_MEMORY_WRAPPED)
        launcher->status = copy_wrapped(gpu, launcher->stream->handle, &it, launcher->err);
    else
        launcher->status = zk_gpu_check_work(gpu, copy(&it), "copy", launcher->err);
}

void zk_launch_copy(zk_launcher *launcher, zk_gpu_address to, zk_gpu_address from, uint64_t bytes)
{
    if (launcher->status != ZK_OK || bytes == 0) return;
    CUresult result = zk_driver.cuMemcpyDtoDAsync(to, from, bytes, zk_gpu_queue_of(launcher->stream));
    launcher->status = zk_gpu_check_work(zk_gpu_of(launcher->stream->device), result, "copy", launcher->err);
}

/* Zeros */

void zk_launch_zero(zk_launcher *launcher, zk_gpu_address to, uint64_t bytes)
{
    if (launcher->status != ZK_OK || bytes == 0) return;
    CUresult result = zk_driver.cuMemsetD8Async(to, 0, bytes, zk_gpu_queue_of(launcher->stream));
    launcher->status =
        zk_gpu_check_work(zk_gpu_of(launcher->stream->device), result, "clear memory", launcher->err);
}

void zk_gpu_zero(zk_launcher *launcher, const zk_op *op)
{
    const zk_gpu *gpu = zk_gpu_of(launcher->stream->device);
    zk_gpu_view to = zk_gpu_view_of(op->zero.to);
    uint64_t bytes = op->zero.bytes, rows = op->zero.batch;
    if (bytes == 0 || rows <= 1 || to.stride == bytes) {
        zk_launch_zero(launcher, to.address, rows * bytes);
    } else if (to.stride <= gpu->max_pitch) {
        CUresult result = zk_driver.cuMemsetD2D8Async(to.address, to.stride, 0, bytes, rows,
                                                      zk_gpu_queue_of(launcher->stream));
        launcher->status = zk_gpu_check_work(gpu, result, "clear memory", launcher->err);
    } else {
        for (uint64_t row = 0; row < rows; row++)
            zk_launch_zero(launcher, to.address + row * to.stride, bytes);
    }
}
