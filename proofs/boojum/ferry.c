#include "proofs/boojum/ferry.h"

#include <string.h>

#define LEAST_BERTH_BYTES 4096
#define MOST_BERTH_BYTES (4 << 20)
#define BYTES_AN_ITEM (256 << 10) /* one core cannot copy as fast as the bus */

static uint64_t berth_bytes(uint64_t load_bytes)
{
    return zk_clamp(load_bytes, LEAST_BERTH_BYTES, MOST_BERTH_BYTES);
}

uint64_t zk_ferry_bytes(uint64_t load_bytes)
{
    return ZK_FERRY_BERTHS * berth_bytes(load_bytes);
}

zk_status zk_ferry_open(zk_ferry *ferry, zk_device *device, uint64_t load_bytes, zk_error *err)
{
    ferry->berth_bytes = berth_bytes(load_bytes);
    zk_status status = ZK_OK;
    for (zk_berth *berth = ferry->berths; berth < ferry->berths + ZK_FERRY_BERTHS && status == ZK_OK;
         berth++) {
        status = zk_buffer_new_host(&berth->pinned, device, ferry->berth_bytes, err);
        if (status == ZK_OK) status = zk_event_new(&berth->crossed, device, err);
    }
    return status;
}

void zk_ferry_close(zk_ferry *ferry)
{
    for (zk_berth *berth = ferry->berths; berth < ferry->berths + ZK_FERRY_BERTHS; berth++) {
        zk_event_free(berth->crossed);
        zk_buffer_free(berth->pinned);
    }
}

typedef struct {
    char *to;
    const char *from;
    uint64_t bytes;
} host_copy;

static void copy_item(void *context, uint64_t item, unsigned runner)
{
    (void)runner;
    const host_copy *copy = context;
    const uint64_t start = item * BYTES_AN_ITEM;
    memcpy(copy->to + start, copy->from + start, zk_min(BYTES_AN_ITEM, copy->bytes - start));
}

static void copy_on_host(const zk_ferry *ferry, host_copy copy)
{
    zk_parallel_for(ferry->threads, zk_div_ceil(copy.bytes, BYTES_AN_ITEM), copy_item, &copy);
}

/* Empties the berth that was used longest ago. */
static zk_status next_berth(zk_berth **out, zk_ferry *ferry, zk_error *err)
{
    zk_berth *berth = *out = &ferry->berths[ferry->trips++ % ZK_FERRY_BERTHS];
    const zk_status status = zk_event_wait(berth->crossed, ferry->patience, err);
    if (status == ZK_OK && berth->destination)
        copy_on_host(ferry, (host_copy){berth->destination, zk_buffer_host(berth->pinned), berth->bytes});
    berth->destination = NULL;
    return status;
}

static zk_status cross(const zk_berth *berth, zk_stream *stream, zk_view to, zk_view from, zk_error *err)
{
    const zk_op op = {ZK_OP_COPY, .copy = {to, from, berth->bytes, 1}};
    const zk_status status = zk_stream_enqueue(stream, &op, 1, err);
    return status == ZK_OK ? zk_event_record(berth->crossed, stream, err) : status;
}

zk_status zk_ferry_upload(zk_ferry *ferry, zk_stream *stream, zk_view to, const void *from, uint64_t bytes,
                          zk_error *err)
{
    zk_status status = ZK_OK;
    for (uint64_t done = 0; done < bytes && status == ZK_OK; done += ferry->berth_bytes) {
        zk_berth *berth;
        status = next_berth(&berth, ferry, err);
        if (status != ZK_OK) break;
        berth->bytes = zk_min(ferry->berth_bytes, bytes - done);
        copy_on_host(ferry,
                     (host_copy){zk_buffer_host(berth->pinned), (const char *)from + done, berth->bytes});
        status = cross(berth, stream, (zk_view){to.buffer, to.offset + done, 0},
                       (zk_view){berth->pinned, 0, 0}, err);
    }
    return status;
}

zk_status zk_ferry_download(zk_ferry *ferry, zk_stream *stream, void *to, zk_view from, uint64_t bytes,
                            zk_error *err)
{
    zk_status status = ZK_OK;
    for (uint64_t done = 0; done < bytes && status == ZK_OK; done += ferry->berth_bytes) {
        zk_berth *berth;
        status = next_berth(&berth, ferry, err);
        if (status != ZK_OK) break;
        berth->bytes = zk_min(ferry->berth_bytes, bytes - done);
        berth->destination = (char *)to + done;
        status = cross(berth, stream, (zk_view){berth->pinned, 0, 0},
                       (zk_view){from.buffer, from.offset + done, 0}, err);
    }
    return status;
}

zk_status zk_ferry_unload(zk_ferry *ferry, zk_error *err)
{
    zk_status status = ZK_OK;
    zk_berth *berth;
    for (unsigned i = 0; i < ZK_FERRY_BERTHS && status == ZK_OK; i++) status = next_berth(&berth, ferry, err);
    return status;
}
