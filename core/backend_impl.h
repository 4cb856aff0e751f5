/* What a backend implements. core/backend.c checks every argument, charges the budgets and keeps the
 * sticky error, so a backend sees only valid calls, and after a failure only the destructors. */
#pragma once

#include <pthread.h>

#include "core/backend.h"

/* A backend's device starts with this. */
struct zk_device {
    const struct zk_backend *backend;
    zk_device_info info;
    pthread_mutex_t fault_lock;
    atomic_bool failed;
    zk_error fault; /* constant once `failed` is set */
};

typedef enum { ZK_MEMORY_DEVICE, ZK_MEMORY_HOST, ZK_MEMORY_WRAPPED } zk_memory_kind;

struct zk_buffer {
    zk_device *device;
    zk_memory_kind kind;
    uint64_t bytes;
    void *address; /* of device memory, it means something to the backend alone */
};

struct zk_stream {
    zk_device *device;
    zk_buffer *scratch;
    zk_event *end; /* for zk_stream_wait */
    void *handle;
};

struct zk_event {
    zk_device *device;
    void *handle;
};

/* Entries do what their namesakes in core/backend.h do. Constructors set `address` or `handle` and find
 * the other fields filled in. Giving ZK_E_DEVICE from any of them fails the device for good. */
typedef struct zk_backend {
    void (*close)(zk_device *device);

    /* Neither of these two is called for wrapped memory. */
    zk_status (*buffer_new)(zk_buffer *buffer, zk_error *err);
    void (*buffer_free)(zk_buffer *buffer);
    uint64_t (*bases_bytes)(const zk_device *device, const zk_bases_shape *shape);
    uint64_t (*op_scratch)(const zk_device *device, const zk_op *op);
    uint64_t (*op_twiddle_bytes)(const zk_op *op); /* NULL if its streams keep none */

    zk_status (*stream_new)(zk_stream *stream, zk_error *err);
    zk_status (*stream_enqueue)(zk_stream *stream, const zk_op *op, zk_error *err);
    zk_status (*stream_follow)(zk_stream *stream, zk_event *event, zk_error *err);
    void (*stream_free)(zk_stream *stream);

    zk_status (*event_new)(zk_event *event, zk_error *err);
    zk_status (*event_record)(zk_event *event, zk_stream *stream, zk_error *err);
    zk_status (*event_wait)(zk_event *event, double seconds, zk_error *err);
    void (*event_free)(zk_event *event);
} zk_backend;

void zk_device_init(zk_device *device, const zk_backend *backend, const zk_device_info *info);
