#include "runtime/column_queue.h"

#include "runtime/column_store.h"

#define BYTES_AN_ITEM (256 << 10)

static bool is_on_host(const zk_column_queue *queue)
{
    return zk_device_describe(queue->space->device)->is_host;
}

void zk_queue_op(zk_column_queue *queue, zk_op op)
{
    if (!zk_queue_has_failed(queue)) zk_stream_enqueue(queue->space->stream, &op, 1, &queue->failure);
}

void zk_queue_wait(zk_column_queue *queue)
{
    if (!zk_queue_has_failed(queue)) zk_workspace_wait(queue->space, queue->space->stream, &queue->failure);
    if (!zk_queue_has_failed(queue) && zk_watchdog_is_cancelled(&queue->space->watchdog))
        zk_error_set(&queue->failure, ZK_E_CANCELLED, "the work was cancelled");
}

void zk_queue_zero(zk_column_queue *queue, zk_view to, uint64_t bytes)
{
    if (bytes > 0) zk_queue_op(queue, (zk_op){ZK_OP_ZERO, .zero = {to, bytes, 1}});
}

/* Between host memory and an extent, on all threads */

typedef struct {
    uint8_t *memory;
    zk_extent extent;
    uint64_t bytes;
    bool is_write;
    atomic_bool has_failed;
    zk_error *err;
} transfer;

static void transfer_item(void *context, uint64_t item, unsigned runner)
{
    (void)runner;
    transfer *it = context;
    const uint64_t at = item * BYTES_AN_ITEM, bytes = zk_min(BYTES_AN_ITEM, it->bytes - at);
    zk_error reason;
    const zk_status status = it->is_write
                                 ? zk_column_store_write(it->extent, at, it->memory + at, bytes, &reason)
                                 : zk_extent_read(it->memory + at, it->extent, at, bytes, &reason);
    if (status != ZK_OK && !atomic_exchange(&it->has_failed, true)) *it->err = reason;
}

/* Needs a compute slot. A file takes one writer at a time, and more would only wait for it. */
static void run_transfer(zk_column_queue *queue, transfer it)
{
    if (zk_queue_has_failed(queue)) return;
    it.err = &queue->failure;
    if (it.is_write && it.extent.file)
        zk_column_store_write(it.extent, 0, it.memory, it.bytes, it.err);
    else
        zk_parallel_for(queue->space->threads, zk_div_ceil(it.bytes, BYTES_AN_ITEM), transfer_item, &it);
}

static void transfer_on_host(zk_column_queue *queue, zk_view view, zk_extent extent, uint64_t bytes,
                             bool is_write)
{
    zk_queue_wait(queue);
    zk_threads_enter(queue->space->threads);
    run_transfer(queue, (transfer){zk_view_host(view), extent, bytes, .is_write = is_write});
    zk_threads_leave(queue->space->threads);
}

static zk_extent extent_after(zk_extent extent, uint64_t bytes)
{
    extent.offset += bytes;
    return extent;
}

/* Transfers */

void zk_queue_copy(zk_column_queue *queue, zk_view to, zk_view from, uint64_t bytes)
{
    if (is_on_host(queue))
        transfer_on_host(queue, to, zk_extent_of(zk_view_host(from)), bytes, false);
    else
        zk_queue_op(queue, (zk_op){ZK_OP_COPY, .copy = {to, from, bytes, 1}});
}

/* NULL after a failure. */
static zk_buffer *claim_pinned(zk_column_queue *queue, uint64_t bytes)
{
    zk_buffer *pinned = NULL;
    if (!zk_queue_has_failed(queue))
        zk_staging_claim(&pinned, &queue->space->staging, bytes, &queue->failure);
    return zk_queue_has_failed(queue) ? NULL : pinned;
}

static void upload_from_file(zk_column_queue *queue, zk_view to, zk_extent from, uint64_t bytes)
{
    zk_workspace *space = queue->space;
    const uint64_t step = space->staging.shape.slot_bytes;
    zk_buffer *pinned;
    for (uint64_t at = 0; at < bytes && (pinned = claim_pinned(queue, zk_min(step, bytes - at)));
         at += step) {
        const uint64_t size = zk_min(step, bytes - at);
        run_transfer(queue, (transfer){zk_buffer_host(pinned), extent_after(from, at), .bytes = size});
        zk_queue_copy(queue, zk_view_after(to, at), (zk_view){.buffer = pinned}, size);
        if (!zk_queue_has_failed(queue)) zk_staging_release(&space->staging, space->stream, &queue->failure);
    }
}

void zk_queue_upload(zk_column_queue *queue, zk_view to, zk_extent from, uint64_t bytes)
{
    if (is_on_host(queue)) return transfer_on_host(queue, to, from, bytes, false);
    zk_workspace *space = queue->space;
    zk_threads_enter(space->threads);
    if (from.file)
        upload_from_file(queue, to, from, bytes);
    else if (bytes > 0 && !zk_queue_has_failed(queue))
        zk_staging_upload(&space->staging, space->stream, to, (const uint8_t *)from.memory + from.offset,
                          bytes, &queue->failure);
    zk_threads_leave(space->threads);
}

static void download_to_file(zk_column_queue *queue, zk_extent to, zk_view from, uint64_t bytes)
{
    const uint64_t step = queue->space->staging.shape.slot_bytes;
    zk_buffer *pinned;
    for (uint64_t at = 0; at < bytes && (pinned = claim_pinned(queue, zk_min(step, bytes - at)));
         at += step) {
        const uint64_t size = zk_min(step, bytes - at);
        zk_queue_copy(queue, (zk_view){.buffer = pinned}, zk_view_after(from, at), size);
        zk_queue_wait(queue);
        run_transfer(queue, (transfer){zk_buffer_host(pinned), extent_after(to, at), size, .is_write = true});
    }
}

void zk_queue_download(zk_column_queue *queue, zk_extent to, zk_view from, uint64_t bytes)
{
    if (zk_queue_has_failed(queue)) return;
    if (is_on_host(queue)) return transfer_on_host(queue, from, to, bytes, true);
    zk_workspace *space = queue->space;
    zk_threads_enter(space->threads);
    if (to.file)
        download_to_file(queue, to, from, bytes);
    else if (zk_staging_download(&space->staging, space->stream, (uint8_t *)to.memory + to.offset, from,
                                 bytes, &queue->failure) == ZK_OK)
        zk_staging_flush(&space->staging, &queue->failure);
    zk_threads_leave(space->threads);
}
