/* The backend seam: all that a proof system knows of a GPU or a CPU.
 *
 * A device has buffers, prepared bases and streams. A stream runs its operations (core/ops.h) in order
 * and later than they are queued; only events order one stream against another or against the host. So
 * nothing that a queued operation uses may be read, written or freed until an event recorded after it
 * has been waited for. A device's first fault is sticky: every later call on it gives that error.
 *
 * A device may be used from many threads, but each stream and event from one at a time. Constructors
 * leave *out NULL on failure, and destructors allow NULL. Backends implement core/backend_impl.h. */
#pragma once

#include "core/ops.h"
#include "core/sys/memory.h"

typedef struct zk_device zk_device;
typedef struct zk_stream zk_stream;
typedef struct zk_event zk_event;

/* Devices */

typedef struct {
    char id[16];       /* "cpu", "gpu0"... */
    char name[64];     /* the maker's */
    char tier[16];     /* the code that it runs: "ifma", "sm_86"... */
    bool is_host;      /* its memory is the host's: it takes host buffers and the CPU-only operations */
    zk_budget *memory; /* charged for device buffers, bases and scratch */
    zk_budget *host_memory;
    unsigned row_registers;   /* the most that a ZK_OP_PROGRAM may have */
    unsigned multiprocessors; /* of a card */
    double bus_bandwidth;     /* of a card's link: bytes a second each way, or 0 if that is not known */
} zk_device_info;

const zk_device_info *zk_device_describe(const zk_device *device);

/* Fails:  ZK_E_DEVICE, with its first fault, if it has had one. It does not ask the hardware. */
zk_status zk_device_check_health(const zk_device *device, zk_error *err);

/* Needs everything made on the device to have been freed. */
void zk_device_close(zk_device *device);

/* Buffers. New memory holds junk. */

zk_status zk_buffer_new(zk_buffer **out, zk_device *device, uint64_t bytes, zk_error *err);

/* Host memory that the device can copy from and to while it computes (pinned, on a GPU). */
zk_status zk_buffer_new_host(zk_buffer **out, zk_device *device, uint64_t bytes, zk_error *err);

/* A host buffer over the caller's memory, which is aligned to 8 and outlives it. Nothing is charged.
 * A GPU may copy it more slowly than its own. */
zk_status zk_buffer_wrap(zk_buffer **out, zk_device *device, void *memory, uint64_t bytes, zk_error *err);

/* The memory of a host buffer; NULL for a device buffer, on the CPU too. */
void *zk_buffer_host(const zk_buffer *buffer);

static inline void *zk_view_host(zk_view host_view)
{
    return (char *)zk_buffer_host(host_view.buffer) + host_view.offset;
}

void zk_buffer_free(zk_buffer *buffer);

/* Bases: points kept on the device in its own layout, filled by ZK_OP_PREPARE. */

typedef struct {
    zk_group_id group;
    uint64_t count;
    bool table; /* also keep multiples of each point: many times the memory, for MSMs that reuse them */
} zk_bases_shape;

/* Planning may pass zk_op_scratch a zk_bases that has only its shape. */
struct zk_bases {
    zk_bases_shape shape;
    zk_buffer *storage;
};

/* What zk_bases_new charges to the device. */
uint64_t zk_bases_bytes(const zk_device *device, const zk_bases_shape *shape);

zk_status zk_bases_new(zk_bases **out, zk_device *device, const zk_bases_shape *shape, zk_error *err);
void zk_bases_free(zk_bases *bases);

/* Streams */

/* The scratch that an operation needs. Only its sizes are read: its views may be empty. The figure never
 * falls as the batch grows (or the count, in ZK_OP_PREPARE and the two operations over points), so
 * planning can ask about the largest. A shorter MSM may need more. */
uint64_t zk_op_scratch(const zk_device *device, const zk_op *op);

#define ZK_MAX_KEPT_TWIDDLES 32

/* The part of that figure which holds a transform's tables of twiddle factors. It depends on log_n alone.
 *
 * A stream keeps the tables of up to ZK_MAX_KEPT_TWIDDLES transforms at the end of its scratch, and makes
 * them again if other work has needed their room. Transforms that differ only in data and batch share them.
 * To have each made only once, give the stream their sum on top of the scratch that it needs otherwise. */
uint64_t zk_op_twiddle_bytes(const zk_device *device, const zk_op *op);

/* A stream owns the scratch that its operations share. */
zk_status zk_stream_new(zk_stream **out, zk_device *device, uint64_t scratch_bytes, zk_error *err);

/* That scratch, so that a ZK_OP_ZERO on the same stream can clear the secrets that operations left there.
 * Twiddles are not secret. Nothing else may write to it. */
zk_view zk_stream_scratch(const zk_stream *stream);

/* Queues operations in order. The descriptions are copied. It does not block, except that a GPU loads the
 * kernels of a field or a group when they are first used, and after many MSMs in a group waits for a trial of
 * its tensor cores.
 * Fails:  ZK_E_MISUSE if one is out of bounds or misaligned, names another device's memory, is not for
 *         this device or needs more scratch than the stream has; none is then queued. */
zk_status zk_stream_enqueue(zk_stream *stream, const zk_op *ops, size_t count, zk_error *err);

/* Waits as zk_event_wait does, for all that has been queued. */
zk_status zk_stream_wait(zk_stream *stream, double seconds, zk_error *err);

/* Lets queued work finish, unless the device has failed. */
void zk_stream_free(zk_stream *stream);

/* Events. One that was never recorded counts as reached. */

zk_status zk_event_new(zk_event **out, zk_device *device, zk_error *err);

/* Moves the event to the present end of the stream. */
zk_status zk_event_record(zk_event *event, zk_stream *stream, zk_error *err);

/* Holds back what is queued on the stream from now on, until the event's present place is reached. */
zk_status zk_stream_follow(zk_stream *stream, zk_event *event, zk_error *err);

/* Sleeps until the event is reached, without the caller's compute slot. seconds may be 0 or INFINITY.
 * Fails:  ZK_E_TIMEOUT, after which the work is still queued and may be waited for again. */
zk_status zk_event_wait(zk_event *event, double seconds, zk_error *err);

void zk_event_free(zk_event *event);
