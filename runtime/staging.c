#include "runtime/staging.h"

#include <string.h>

#define BYTES_AN_ITEM (256 << 10) /* one core cannot copy as fast as the bus */

zk_status zk_staging_open(zk_staging *ring, zk_device *device, zk_staging_shape shape, zk_error *err)
{
    ring->shape = shape;
    zk_status status = ZK_OK;
    for (zk_staging_slot *slot = ring->slots; slot < ring->slots + shape.slots && status == ZK_OK; slot++) {
        status = zk_buffer_new_host(&slot->pinned, device, shape.slot_bytes, err);
        if (status == ZK_OK) status = zk_event_new(&slot->used, device, err);
    }
    return status;
}

void zk_staging_close(zk_staging *ring)
{
    for (zk_staging_slot *slot = ring->slots; slot < ring->slots + ring->shape.slots; slot++) {
        zk_event_free(slot->used);
        zk_buffer_free(slot->pinned);
    }
    *ring = (zk_staging){ring->threads, .watchdog = ring->watchdog};
}

typedef struct {
    char *to;
    const char *from;
    uint64_t bytes, item_bytes;
    const zk_upload_check *check;
    atomic_bool is_refused;
} host_copy;

static void copy_item(void *context, uint64_t item, unsigned runner)
{
    (void)runner;
    host_copy *copy = context;
    const zk_upload_check *check = copy->check;
    const uint64_t start = item * copy->item_bytes, bytes = zk_min(copy->item_bytes, copy->bytes - start);
    if (check && !check->accepts(check->kind, copy->from + start, bytes / check->element_bytes))
        copy->is_refused = true;
    else
        zk_copy_streaming(copy->to + start, copy->from + start, bytes);
}

static uint64_t in_whole_elements(uint64_t bytes, const zk_upload_check *check)
{
    return check ? bytes - bytes % check->element_bytes : bytes;
}

/* On all threads. Gives false if the check refuses. */
static bool copy_on_host(const zk_staging *ring, void *to, const void *from, uint64_t bytes,
                         const zk_upload_check *check)
{
    host_copy copy = {to, from, bytes, in_whole_elements(check ? check->run_bytes : BYTES_AN_ITEM, check),
                      .check = check};
    zk_parallel_for(ring->threads, zk_div_ceil(bytes, copy.item_bytes), copy_item, &copy);
    return !copy.is_refused;
}

/* The one that was claimed last. */
static zk_staging_slot *current_slot(zk_staging *ring)
{
    return &ring->slots[ring->turns % ring->shape.slots];
}

zk_status zk_staging_claim(zk_buffer **out, zk_staging *ring, uint64_t bytes, zk_error *err)
{
    ring->turns++;
    zk_staging_slot *slot = current_slot(ring);
    const zk_status status = zk_watchdog_wait(ring->watchdog, slot->used, err);
    if (status == ZK_OK && slot->destination)
        copy_on_host(ring, slot->destination, zk_buffer_host(slot->pinned), slot->bytes, NULL);
    slot->destination = NULL;
    slot->dirty_bytes = zk_max(slot->dirty_bytes, bytes);
    *out = slot->pinned;
    return status;
}

zk_status zk_staging_release(zk_staging *ring, zk_stream *stream, zk_error *err)
{
    return zk_event_record(current_slot(ring)->used, stream, err);
}

static zk_status transfer(zk_staging *ring, zk_stream *stream, zk_copy_op copy, zk_error *err)
{
    const zk_status status = zk_stream_enqueue(stream, &(zk_op){ZK_OP_COPY, .copy = copy}, 1, err);
    return status == ZK_OK ? zk_staging_release(ring, stream, err) : status;
}

zk_status zk_staging_upload_checked(zk_staging *ring, zk_stream *stream, zk_view to, const void *from,
                                    uint64_t bytes, const zk_upload_check *check, zk_error *err)
{
    const uint64_t step = in_whole_elements(ring->shape.slot_bytes, check);
    zk_status status = ZK_OK;
    for (uint64_t done = 0; done < bytes && status == ZK_OK; done += step) {
        zk_copy_op copy = {{to.buffer, to.offset + done, 0}, .bytes = zk_min(step, bytes - done), 1};
        status = zk_staging_claim(&copy.from.buffer, ring, copy.bytes, err);
        if (status != ZK_OK) break;
        if (!copy_on_host(ring, zk_buffer_host(copy.from.buffer), (const char *)from + done, copy.bytes,
                          check))
            return zk_fail(err, ZK_E_INPUT, "an element of the input is not valid");
        status = transfer(ring, stream, copy, err);
    }
    return status;
}

zk_status zk_staging_upload(zk_staging *ring, zk_stream *stream, zk_view to, const void *from, uint64_t bytes,
                            zk_error *err)
{
    return zk_staging_upload_checked(ring, stream, to, from, bytes, NULL, err);
}

zk_status zk_staging_download(zk_staging *ring, zk_stream *stream, void *to, zk_view from, uint64_t bytes,
                              zk_error *err)
{
    zk_status status = ZK_OK;
    for (uint64_t done = 0; done < bytes && status == ZK_OK; done += ring->shape.slot_bytes) {
        zk_copy_op copy = {
            .from = {from.buffer, from.offset + done, 0}, zk_min(ring->shape.slot_bytes, bytes - done), 1};
        status = zk_staging_claim(&copy.to.buffer, ring, copy.bytes, err);
        if (status != ZK_OK) break;
        current_slot(ring)->destination = (char *)to + done;
        current_slot(ring)->bytes = copy.bytes;
        status = transfer(ring, stream, copy, err);
    }
    return status;
}

zk_status zk_staging_flush(zk_staging *ring, zk_error *err)
{
    zk_status status = ZK_OK;
    zk_buffer *unused;
    for (unsigned i = 0; i < ring->shape.slots && status == ZK_OK; i++)
        status = zk_staging_claim(&unused, ring, 0, err);
    zk_staging_abandon(ring);
    return status;
}

void zk_staging_abandon(zk_staging *ring)
{
    for (unsigned i = 0; i < ring->shape.slots; i++) ring->slots[i].destination = NULL;
}

static void wipe_slot(zk_staging_slot *slot)
{
    const uint64_t awaited = slot->destination ? slot->bytes : 0;
    explicit_bzero((char *)zk_buffer_host(slot->pinned) + awaited, slot->dirty_bytes - awaited);
    slot->dirty_bytes = awaited;
}

zk_status zk_staging_wipe_sent(zk_staging *ring, zk_error *err)
{
    zk_status status = ZK_OK;
    for (zk_staging_slot *slot = ring->slots; slot < ring->slots + ring->shape.slots && status == ZK_OK;
         slot++) {
        if (!slot->destination && slot->dirty_bytes > 0)
            status = zk_watchdog_wait(ring->watchdog, slot->used, err);
        if (status == ZK_OK) wipe_slot(slot);
    }
    return status;
}

void zk_staging_wipe(zk_staging *ring)
{
    for (unsigned i = 0; i < ring->shape.slots; i++) wipe_slot(&ring->slots[i]);
    ring->turns = 0;
}
