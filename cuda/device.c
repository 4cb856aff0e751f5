/* A card as a device: its context, its memory, and which function runs each operation. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/sys/text.h"
#include "cuda/gpu.h"
#include "cuda/kernels/column_parameters.h"
#include "cuda/pcie.h"
#include "cuda/stream.h"
#include "cuda/transfer.h"

/* Free memory that is kept out of the budget, for kernels, streams and the rounding of allocations. */
#define RESERVE_BYTES (UINT64_C(128) << 20)

/* Memory */

static zk_status buffer_new(zk_buffer *buffer, zk_error *err)
{
    zk_gpu *gpu = zk_gpu_of(buffer->device);
    zk_status status = zk_gpu_enter(gpu, err);
    if (status != ZK_OK) return status;

    size_t bytes = zk_max(buffer->bytes, 1); /* the driver refuses 0 */
    bool pinned = buffer->kind == ZK_MEMORY_HOST;
    CUdeviceptr address = 0;
    CUresult result =
        pinned ? zk_driver.cuMemHostAlloc(&buffer->address, bytes, 0) : zk_driver.cuMemAlloc(&address, bytes);
    zk_gpu_leave();
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the host never follows it */
    if (!pinned) buffer->address = (void *)(uintptr_t)address;
    if (result == CUDA_SUCCESS) return ZK_OK;

    char action[160];
    snprintf(action, sizeof action, pinned ? "pin %s of the host's memory" : "allocate %s on the card",
             zk_bytes_text(bytes).text);
    return zk_gpu_check_making(gpu, result, action, err);
}

static CUresult free_memory(const void *arguments)
{
    const zk_buffer *buffer = arguments;
    return buffer->kind == ZK_MEMORY_HOST ? zk_driver.cuMemFreeHost(buffer->address)
                                          : zk_driver.cuMemFree((uintptr_t)buffer->address);
}

/* The driver may first wait for every stream of the card. */
static void buffer_free(zk_buffer *buffer)
{
    zk_gpu_release(zk_gpu_of(buffer->device), free_memory, buffer, sizeof *buffer);
}

/* Operations */

static const struct {
    zk_gpu_launch_fn *launch;
    zk_gpu_scratch_fn *scratch;
    zk_gpu_twiddle_bytes_fn *twiddle_bytes;
} operations[ZK_OP_KINDS] = {
    [ZK_OP_COPY] = {.launch = zk_gpu_copy},
    [ZK_OP_ZERO] = {.launch = zk_gpu_zero},
    [ZK_OP_HASH] = {.launch = zk_gpu_hash},
    [ZK_OP_VECTOR] = {.launch = zk_gpu_vector},
    [ZK_OP_DIVIDE] = {zk_gpu_divide, .scratch = zk_gpu_divide_scratch},
    [ZK_OP_WIDEN] = {.launch = zk_gpu_widen},
    [ZK_OP_PROGRAM] = {.launch = zk_gpu_program},
    [ZK_OP_INVERT] = {.launch = zk_gpu_invert},
    [ZK_OP_SCAN] = {zk_gpu_scan, .scratch = zk_gpu_scan_scratch},
    [ZK_OP_TALLY] = {zk_gpu_tally, .scratch = zk_gpu_tally_scratch},
    [ZK_OP_ARRANGE] = {zk_gpu_arrange, .scratch = zk_gpu_arrange_scratch},
    [ZK_OP_SPARSE] = {zk_gpu_sparse, .scratch = zk_gpu_sparse_scratch},
    [ZK_OP_NTT] = {zk_gpu_ntt, zk_gpu_ntt_scratch, zk_gpu_ntt_twiddle_bytes},
    [ZK_OP_PREPARE] = {zk_gpu_prepare, .scratch = zk_gpu_prepare_scratch},
    [ZK_OP_MSM] = {zk_gpu_msm, .scratch = zk_gpu_msm_scratch},
    [ZK_OP_GL_NTT] = {zk_gpu_gl_ntt, .twiddle_bytes = zk_gpu_gl_ntt_twiddle_bytes},
    [ZK_OP_ABSORB] = {.launch = zk_gpu_absorb},
    [ZK_OP_JOIN] = {.launch = zk_gpu_join},
};

static uint64_t op_twiddle_bytes(const zk_op *op)
{
    zk_gpu_twiddle_bytes_fn *bytes =
        (unsigned)op->kind < ZK_OP_KINDS ? operations[op->kind].twiddle_bytes : NULL;
    return bytes ? bytes(op) : 0;
}

static uint64_t op_scratch(const zk_device *device, const zk_op *op)
{
    zk_gpu_scratch_fn *scratch = (unsigned)op->kind < ZK_OP_KINDS ? operations[op->kind].scratch : NULL;
    return (scratch ? scratch(&((const zk_gpu *)device)->shape, op) : 0) + op_twiddle_bytes(op);
}

/* How far into the scratch an operation may write, apart from its twiddles. */
static uint64_t scratch_written(const zk_stream *stream, const zk_op *op)
{
    const zk_zero_op *zero = &op->zero;
    if (op->kind == ZK_OP_ZERO && zero->to.buffer == stream->scratch && zero->batch > 0)
        return zero->to.offset + (zero->batch - 1) * zero->to.stride + zero->bytes;
    return op_scratch(stream->device, op) - op_twiddle_bytes(op);
}

static void arrange_scratch(zk_launcher *launcher, const zk_op *op)
{
    zk_gpu_stream *state = launcher->stream->handle;
    const uint64_t written = scratch_written(launcher->stream, op), twiddle_bytes = op_twiddle_bytes(op);
    zk_gpu_twiddles_yield(&state->twiddles, written);
    if (twiddle_bytes > 0) zk_gpu_twiddles_place(&state->twiddles, launcher, op, twiddle_bytes, written);
}

static zk_status stream_enqueue(zk_stream *stream, const zk_op *op, zk_error *err)
{
    zk_gpu *gpu = zk_gpu_of(stream->device);
    zk_launcher launcher = {
        .stream = stream,
        .shape = &gpu->shape,
        .scratch = (uintptr_t)stream->scratch->address,
        .status = zk_gpu_enter(gpu, err),
        .err = err,
    };
    if (launcher.status != ZK_OK) return launcher.status;
    zk_gpu_stream *state = stream->handle;
    pthread_mutex_lock(&state->queueing);
    arrange_scratch(&launcher, op);
    operations[op->kind].launch(&launcher, op);
    pthread_mutex_unlock(&state->queueing);
    zk_gpu_leave();
    return launcher.status;
}

/* Opening and closing */

typedef struct {
    CUdevice handle;
    CUmodule modules[ZK_GPU_MODULES];
} holdings;

static CUresult release_context(const void *arguments)
{
    const holdings *held = arguments;
    for (unsigned i = 0; i < ZK_GPU_MODULES; i++)
        if (held->modules[i]) zk_driver.cuModuleUnload(held->modules[i]);
    return zk_driver.cuDevicePrimaryCtxRelease(held->handle);
}

static void close_device(zk_device *device)
{
    zk_gpu *gpu = zk_gpu_of(device);
    holdings held = {.handle = gpu->handle};
    for (unsigned i = 0; i < ZK_GPU_MODULES; i++) held.modules[i] = gpu->modules[i].handle;
    if (gpu->context) zk_gpu_release(gpu, release_context, &held, sizeof held);
    zk_budget_give(device->info.host_memory, gpu->host_reserve);
    pthread_mutex_destroy(&gpu->loading);
    pthread_mutex_destroy(&gpu->listing);
    free(gpu);
}

static const zk_backend backend = {
    .close = close_device,
    .buffer_new = buffer_new,
    .buffer_free = buffer_free,
    .bases_bytes = zk_gpu_bases_bytes,
    .op_scratch = op_scratch,
    .op_twiddle_bytes = op_twiddle_bytes,
    .stream_new = zk_gpu_stream_new,
    .stream_enqueue = stream_enqueue,
    .stream_follow = zk_gpu_stream_follow,
    .stream_free = zk_gpu_stream_free,
    .event_new = zk_gpu_event_new,
    .event_record = zk_gpu_event_record,
    .event_wait = zk_gpu_event_wait,
    .event_free = zk_gpu_event_free,
};

zk_status zk_gpu_forbid_spinning(const zk_gpu_card *card, zk_error *err)
{
    const CUresult result = zk_driver.cuDevicePrimaryCtxSetFlags(card->handle, CU_CTX_SCHED_BLOCKING_SYNC);
    if (result == CUDA_SUCCESS) return ZK_OK;
    zk_driver_explain(err, ZK_E_DEVICE, result, "could not set how to wait for the card");
    zk_error_context(err, "%s", card->id);
    return ZK_E_DEVICE;
}

static zk_status open_context(zk_gpu *gpu, zk_error *err)
{
    CUcontext context;
    const CUresult result = zk_driver.cuDevicePrimaryCtxRetain(&context, gpu->handle);
    if (result == CUDA_SUCCESS) gpu->context = context;
    return zk_gpu_check_making(gpu, result, "open the card", err);
}

static zk_status read_limits(zk_gpu *gpu, zk_error *err)
{
    int max_pitch = 0;
    CUresult result = zk_driver.cuDeviceGetAttribute(&max_pitch, CU_DEVICE_ATTRIBUTE_MAX_PITCH, gpu->handle);
    gpu->max_pitch = (uint64_t)max_pitch;
    return zk_gpu_check_making(gpu, result, "read the card's limits", err);
}

static uint64_t reserve_of(uint64_t free_bytes)
{
    return zk_min(RESERVE_BYTES, free_bytes / 8);
}

/* cuMemGetInfo would count the host's free memory a second time. */
static zk_status share_host_budget(zk_gpu *gpu, zk_error *err)
{
    zk_budget *budget = gpu->device.info.host_memory;
    const uint64_t reserve = reserve_of(zk_budget_left(budget));
    const zk_status status = zk_budget_take(budget, reserve, "the driver", err);
    if (status == ZK_OK) gpu->host_reserve = reserve;
    return status;
}

/* Comes last, when the context has taken its share. */
static zk_status set_budget(zk_gpu *gpu, zk_error *err)
{
    const zk_status status = zk_gpu_enter(gpu, err);
    if (status != ZK_OK) return status;
    size_t free_bytes = 0, total_bytes;
    CUresult result = zk_driver.cuMemGetInfo(&free_bytes, &total_bytes);
    zk_gpu_leave();
    snprintf(gpu->memory_source, sizeof gpu->memory_source, "the free memory on %s", gpu->device.info.id);
    gpu->memory.limit = free_bytes - reserve_of(free_bytes);
    gpu->memory.source = gpu->memory_source;
    return zk_gpu_check_making(gpu, result, "ask how much memory is free", err);
}

/* The driver writes an address in capitals, and Linux does not. */
static double read_bus_bandwidth(const zk_gpu_card *card)
{
    char folder[64];
    snprintf(folder, sizeof folder, "/sys/bus/pci/devices/%s", card->pci);
    for (char *letter = folder; *letter; letter++) *letter = (char)tolower(*letter);
    return card->is_integrated ? 0 : zk_pcie_bandwidth(folder);
}

zk_status zk_gpu_open(zk_device **out, const zk_gpu_card *card, zk_budget *host_memory, double patience,
                      zk_error *err)
{
    *out = NULL;
    if (card->unusable.status != ZK_OK) return zk_fail(err, ZK_E_DEVICE, "%s", card->unusable.message);
    zk_gpu *gpu = calloc(1, sizeof *gpu);
    if (!gpu) return zk_fail(err, ZK_E_NOMEM, "%s: the system has no memory left to open it", card->id);

    zk_device_info info = {.memory = card->is_integrated ? host_memory : &gpu->memory,
                           .host_memory = host_memory,
                           .row_registers = ZK_GPU_ROW_REGISTERS,
                           .multiprocessors = card->multiprocessors,
                           .bus_bandwidth = read_bus_bandwidth(card)};
    snprintf(info.id, sizeof info.id, "%s", card->id);
    snprintf(info.name, sizeof info.name, "%s", card->name);
    snprintf(info.tier, sizeof info.tier, "%s", card->tier);
    zk_device_init(&gpu->device, &backend, &info);
    gpu->handle = card->handle;
    gpu->shape = (zk_gpu_shape){card->multiprocessors, card->architecture, card->block_shared_bytes,
                                card->resident_shared_bytes};
    gpu->patience = patience;
    pthread_mutex_init(&gpu->loading, NULL);
    pthread_mutex_init(&gpu->listing, NULL);

    zk_status status = open_context(gpu, err);
    if (status == ZK_OK) status = read_limits(gpu, err);
    if (status == ZK_OK) status = card->is_integrated ? share_host_budget(gpu, err) : set_budget(gpu, err);
    if (status == ZK_OK)
        *out = &gpu->device;
    else
        zk_device_close(&gpu->device);
    return status;
}
