/* The part of the seam that every backend shares: argument checks, budgets and the sticky error. */
#include "core/backend_impl.h"

#include <stdlib.h>

#include "core/op_check.h"
#include "core/sys/threads.h"

/* More bases than any memory holds, and few enough that no backend's size for them overflows. */
#define MAX_BASES (UINT64_C(1) << 40)

/* Devices */

void zk_device_init(zk_device *device, const zk_backend *backend, const zk_device_info *info)
{
    device->backend = backend;
    device->info = *info;
    pthread_mutex_init(&device->fault_lock, NULL);
    atomic_init(&device->failed, false);
}

const zk_device_info *zk_device_describe(const zk_device *device)
{
    return &device->info;
}

void zk_device_close(zk_device *device)
{
    if (!device) return;
    pthread_mutex_destroy(&device->fault_lock);
    device->backend->close(device);
}

zk_status zk_device_check_health(const zk_device *device, zk_error *err)
{
    if (!atomic_load_explicit(&device->failed, memory_order_acquire)) return ZK_OK;
    if (err) *err = device->fault;
    return ZK_E_DEVICE;
}

/* Hands a backend's answer to the caller, and keeps it if it is the device's first fault. */
static zk_status pass_on(zk_device *device, zk_status status, const zk_error *reason, zk_error *err)
{
    if (status == ZK_OK) return ZK_OK;
    if (status != ZK_E_DEVICE) return zk_fail(err, status, "%s", reason->message);
    pthread_mutex_lock(&device->fault_lock);
    if (!atomic_load(&device->failed)) {
        device->fault = *reason;
        atomic_store(&device->failed, true);
    }
    pthread_mutex_unlock(&device->fault_lock);
    if (err) *err = device->fault;
    return ZK_E_DEVICE;
}

static zk_status no_memory(const char *what, zk_error *err)
{
    return zk_fail(err, ZK_E_NOMEM, "the system has no memory left for %s", what);
}

/* Buffers */

static zk_budget *budget_of(const zk_buffer *buffer)
{
    const zk_device_info *info = &buffer->device->info;
    return buffer->kind == ZK_MEMORY_DEVICE ? info->memory : info->host_memory;
}

static zk_status allocate(zk_buffer *buffer, const char *purpose, zk_error *err)
{
    zk_status status = zk_budget_take(budget_of(buffer), buffer->bytes, purpose, err);
    if (status != ZK_OK) return status;
    zk_error reason;
    status = pass_on(buffer->device, buffer->device->backend->buffer_new(buffer, &reason), &reason, err);
    if (status != ZK_OK) zk_budget_give(budget_of(buffer), buffer->bytes);
    return status;
}

static zk_status buffer_new(zk_buffer **out, zk_buffer wanted, const char *purpose, zk_error *err)
{
    *out = NULL;
    zk_status status = zk_device_check_health(wanted.device, err);
    if (status != ZK_OK) return status;
    zk_buffer *buffer = malloc(sizeof *buffer);
    if (!buffer) return no_memory(purpose, err);
    *buffer = wanted;
    if (buffer->kind != ZK_MEMORY_WRAPPED) status = allocate(buffer, purpose, err);
    if (status == ZK_OK)
        *out = buffer;
    else
        free(buffer);
    return status;
}

static zk_status device_buffer_new(zk_buffer **out, zk_device *device, uint64_t bytes, const char *purpose,
                                   zk_error *err)
{
    return buffer_new(out, (zk_buffer){device, ZK_MEMORY_DEVICE, bytes, NULL}, purpose, err);
}

zk_status zk_buffer_new(zk_buffer **out, zk_device *device, uint64_t bytes, zk_error *err)
{
    return device_buffer_new(out, device, bytes, "a buffer", err);
}

zk_status zk_buffer_new_host(zk_buffer **out, zk_device *device, uint64_t bytes, zk_error *err)
{
    return buffer_new(out, (zk_buffer){device, ZK_MEMORY_HOST, bytes, NULL}, "a host buffer", err);
}

zk_status zk_buffer_wrap(zk_buffer **out, zk_device *device, void *memory, uint64_t bytes, zk_error *err)
{
    *out = NULL;
    if ((uintptr_t)memory % sizeof(uint64_t) != 0 || (!memory && bytes != 0))
        return zk_fail(err, ZK_E_MISUSE, "cannot wrap address %p, expected memory aligned to 8", memory);
    return buffer_new(out, (zk_buffer){device, ZK_MEMORY_WRAPPED, bytes, memory}, "a wrapped buffer", err);
}

void *zk_buffer_host(const zk_buffer *buffer)
{
    return buffer->kind == ZK_MEMORY_DEVICE ? NULL : buffer->address;
}

void zk_buffer_free(zk_buffer *buffer)
{
    if (!buffer) return;
    if (buffer->kind != ZK_MEMORY_WRAPPED) {
        buffer->device->backend->buffer_free(buffer);
        zk_budget_give(budget_of(buffer), buffer->bytes);
    }
    free(buffer);
}

/* Bases */

uint64_t zk_bases_bytes(const zk_device *device, const zk_bases_shape *shape)
{
    return shape->count > MAX_BASES ? UINT64_MAX : device->backend->bases_bytes(device, shape);
}

zk_status zk_bases_new(zk_bases **out, zk_device *device, const zk_bases_shape *shape, zk_error *err)
{
    *out = NULL;
    if ((unsigned)shape->group >= ZK_GROUP_IDS)
        return zk_fail(err, ZK_E_MISUSE, "the bases' group is %u, expected less than %d",
                       (unsigned)shape->group, ZK_GROUP_IDS);
    const char *purpose = shape->table ? "a table of bases" : "a set of bases";
    zk_bases *bases = malloc(sizeof *bases);
    if (!bases) return no_memory(purpose, err);
    bases->shape = *shape;
    zk_status status =
        device_buffer_new(&bases->storage, device, zk_bases_bytes(device, shape), purpose, err);
    if (status == ZK_OK)
        *out = bases;
    else
        free(bases);
    return status;
}

void zk_bases_free(zk_bases *bases)
{
    if (!bases) return;
    zk_buffer_free(bases->storage);
    free(bases);
}

/* Streams */

uint64_t zk_op_scratch(const zk_device *device, const zk_op *op)
{
    return device->backend->op_scratch(device, op);
}

uint64_t zk_op_twiddle_bytes(const zk_device *device, const zk_op *op)
{
    return device->backend->op_twiddle_bytes ? device->backend->op_twiddle_bytes(op) : 0;
}

/* Frees the front end's part of a stream. */
static void stream_release(zk_stream *stream)
{
    zk_event_free(stream->end);
    zk_buffer_free(stream->scratch);
    free(stream);
}

zk_status zk_stream_new(zk_stream **out, zk_device *device, uint64_t scratch_bytes, zk_error *err)
{
    *out = NULL;
    zk_stream *stream = malloc(sizeof *stream);
    if (!stream) return no_memory("a stream", err);
    *stream = (zk_stream){.device = device};
    zk_error reason;
    zk_status status = device_buffer_new(&stream->scratch, device, scratch_bytes, "a stream's scratch", err);
    if (status == ZK_OK) status = zk_event_new(&stream->end, device, err);
    if (status == ZK_OK) status = pass_on(device, device->backend->stream_new(stream, &reason), &reason, err);
    if (status == ZK_OK)
        *out = stream;
    else
        stream_release(stream);
    return status;
}

zk_view zk_stream_scratch(const zk_stream *stream)
{
    return (zk_view){.buffer = stream->scratch};
}

zk_status zk_stream_enqueue(zk_stream *stream, const zk_op *ops, size_t count, zk_error *err)
{
    zk_device *device = stream->device;
    zk_error reason;
    zk_status status = zk_device_check_health(device, err);
    for (size_t i = 0; i < count && status == ZK_OK; i++) {
        status = zk_op_check(&ops[i], stream, err);
        if (status != ZK_OK && count > 1) zk_error_context(err, "ops[%zu]", i);
    }
    for (size_t i = 0; i < count && status == ZK_OK; i++)
        status = pass_on(device, device->backend->stream_enqueue(stream, &ops[i], &reason), &reason, err);
    return status;
}

zk_status zk_stream_wait(zk_stream *stream, double seconds, zk_error *err)
{
    zk_status status = zk_event_record(stream->end, stream, err);
    return status == ZK_OK ? zk_event_wait(stream->end, seconds, err) : status;
}

void zk_stream_free(zk_stream *stream)
{
    if (!stream) return;
    zk_threads *paused = zk_threads_pause();
    stream->device->backend->stream_free(stream);
    zk_threads_resume(paused);
    stream_release(stream);
}

/* Events */

zk_status zk_event_new(zk_event **out, zk_device *device, zk_error *err)
{
    *out = NULL;
    zk_status status = zk_device_check_health(device, err);
    if (status != ZK_OK) return status;
    zk_event *event = malloc(sizeof *event);
    if (!event) return no_memory("an event", err);
    *event = (zk_event){.device = device};
    zk_error reason;
    status = pass_on(device, device->backend->event_new(event, &reason), &reason, err);
    if (status == ZK_OK)
        *out = event;
    else
        free(event);
    return status;
}

static zk_status check_pair(const zk_stream *stream, const zk_event *event, zk_error *err)
{
    if (event->device != stream->device)
        return zk_fail(err, ZK_E_MISUSE, "the event belongs to another device than the stream");
    return zk_device_check_health(stream->device, err);
}

zk_status zk_event_record(zk_event *event, zk_stream *stream, zk_error *err)
{
    zk_status status = check_pair(stream, event, err);
    if (status != ZK_OK) return status;
    zk_error reason;
    return pass_on(stream->device, stream->device->backend->event_record(event, stream, &reason), &reason,
                   err);
}

zk_status zk_stream_follow(zk_stream *stream, zk_event *event, zk_error *err)
{
    zk_status status = check_pair(stream, event, err);
    if (status != ZK_OK) return status;
    zk_error reason;
    return pass_on(stream->device, stream->device->backend->stream_follow(stream, event, &reason), &reason,
                   err);
}

zk_status zk_event_wait(zk_event *event, double seconds, zk_error *err)
{
    zk_status status = zk_device_check_health(event->device, err);
    if (status != ZK_OK) return status;
    zk_error reason;
    zk_threads *paused = zk_threads_pause();
    status = event->device->backend->event_wait(event, seconds > 0 ? seconds : 0, &reason);
    zk_threads_resume(paused);
    return pass_on(event->device, status, &reason, err);
}

void zk_event_free(zk_event *event)
{
    if (!event) return;
    event->device->backend->event_free(event);
    free(event);
}
