/* Carries ordinary memory to and from a GPU through a ring of pinned buffers, so that the host copies one
 * part while another crosses the bus or the card computes. The card never sees the memory itself, so one that
 * hangs cannot write to it later.
 *
 * For one thread, which holds a compute slot and gives it up to wait. */
#pragma once

#include "core/backend.h"
#include "core/sys/threads.h"

#define ZK_FERRY_BERTHS 8

typedef struct {
    zk_buffer *pinned;
    zk_event *crossed;
    void *destination; /* of a download that has yet to be unloaded */
    uint64_t bytes;
} zk_berth;

/* Set the first two, and zero the rest. */
typedef struct {
    zk_threads *threads;
    double patience; /* the seconds that one wait may take */

    zk_berth berths[ZK_FERRY_BERTHS];
    uint64_t berth_bytes, trips;
} zk_ferry;

/* What a ferry takes of the host's memory, if most of its loads have this size. */
uint64_t zk_ferry_bytes(uint64_t load_bytes);

/* The ferry is to be closed even if this fails. */
zk_status zk_ferry_open(zk_ferry *ferry, zk_device *device, uint64_t load_bytes, zk_error *err);

/* Needs the stream to be idle, or its device to have failed. */
void zk_ferry_close(zk_ferry *ferry);

/* The memory has been read when this returns. */
zk_status zk_ferry_upload(zk_ferry *ferry, zk_stream *stream, zk_view to, const void *from, uint64_t bytes,
                          zk_error *err);

/* The memory is written during later calls, and at the latest by zk_ferry_unload. */
zk_status zk_ferry_download(zk_ferry *ferry, zk_stream *stream, void *to, zk_view from, uint64_t bytes,
                            zk_error *err);

zk_status zk_ferry_unload(zk_ferry *ferry, zk_error *err);
