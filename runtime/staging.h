/* A ring of pinned buffers, through which ordinary memory passes to and from a device. The host fills or
 * empties one slot while another crosses the bus. The card never sees the caller's memory, so one that hangs
 * cannot write to it later.
 *
 * For one thread, which holds a compute slot and gives it up to wait. */
#pragma once

#include "core/sys/threads.h"
#include "runtime/watchdog.h"

#define ZK_MAX_STAGING_SLOTS 8

typedef struct {
    unsigned slots;
    uint64_t slot_bytes;
} zk_staging_shape;

typedef struct {
    zk_buffer *pinned;
    zk_event *used;    /* reached when the device has finished with it */
    void *destination; /* of a download that has yet to be delivered */
    uint64_t bytes;    /* of that download */
    uint64_t dirty_bytes;
} zk_staging_slot;

/* Set the first two, and zero the rest. */
typedef struct {
    zk_threads *threads;
    zk_watchdog *watchdog;

    zk_staging_shape shape;
    zk_staging_slot slots[ZK_MAX_STAGING_SLOTS];
    uint64_t turns;
} zk_staging;

/* What an upload's elements must pass, as each run of them is about to be copied. */
typedef struct {
    bool (*accepts)(unsigned kind, const void *elements, uint64_t count);
    unsigned kind;
    uint64_t element_bytes;
    uint64_t run_bytes; /* about how many are worth a thread */
} zk_upload_check;

/* memcpy by non-temporal stores, on the calling thread, for data that no core is about to read. Any alignment
 * will do. The stores are visible to other threads and to devices once it returns. */
void zk_copy_streaming(void *to, const void *from, uint64_t bytes);

static inline uint64_t zk_staging_bytes(zk_staging_shape shape)
{
    return shape.slots * shape.slot_bytes;
}

/* The ring is to be closed even if this fails. */
zk_status zk_staging_open(zk_staging *ring, zk_device *device, zk_staging_shape shape, zk_error *err);

/* Needs the streams to be idle, or their device to have failed. It may be opened again. */
void zk_staging_close(zk_staging *ring);

/* For a caller that makes its data in place. Waits for the slot that was used longest ago, and gives it for
 * `bytes` to be written. zk_staging_release follows the last operation on `stream` that reads it. */
zk_status zk_staging_claim(zk_buffer **out, zk_staging *ring, uint64_t bytes, zk_error *err);
zk_status zk_staging_release(zk_staging *ring, zk_stream *stream, zk_error *err);

/* The memory has been read when this returns. */
zk_status zk_staging_upload(zk_staging *ring, zk_stream *stream, zk_view to, const void *from, uint64_t bytes,
                            zk_error *err);

/* The same for whole elements, which are so read from the host's memory only once. `check` may be NULL.
 * Fails:  ZK_E_INPUT if it refuses any, without saying which. */
zk_status zk_staging_upload_checked(zk_staging *ring, zk_stream *stream, zk_view to, const void *from,
                                    uint64_t bytes, const zk_upload_check *check, zk_error *err);

/* The memory is written during later calls, and at the latest by zk_staging_flush. */
zk_status zk_staging_download(zk_staging *ring, zk_stream *stream, void *to, zk_view from, uint64_t bytes,
                              zk_error *err);

/* Waits for every slot. Whatever the outcome, no download is delivered after it. */
zk_status zk_staging_flush(zk_staging *ring, zk_error *err);

/* Forgets the downloads that have not been delivered. */
void zk_staging_abandon(zk_staging *ring);

/* Waits for the uploads and clears them, so that this can be done while the device computes. */
zk_status zk_staging_wipe_sent(zk_staging *ring, zk_error *err);

/* Clears all that has passed through since the last time. Needs a flush first, or the device to have failed.
 */
void zk_staging_wipe(zk_staging *ring);
