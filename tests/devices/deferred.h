/* A backend that takes every liberty that the seam allows, so that code which is right only on the CPU
 * fails without a GPU.
 *
 * Its memory is its own, has addresses that fault on the host, and starts as junk, as does scratch before
 * each operation. Nothing runs until someone waits; then runs what that wait needs and a random part of
 * the other streams' work, in a random order that respects only events. A wait of 0 seconds runs only a
 * random part of what it needs. Host buffers are read and written when their copy runs.
 *
 * Freeing a buffer or bases that queued work uses fails the device, and closing a device that was so
 * misused aborts. Every function here is safe from any thread. */
#pragma once

#include "core/backend.h"
#include "core/sys/threads.h"

/* The arithmetic runs on `threads`. They and the budgets outlive the device. The seed decides the junk
 * and the order of work. */
zk_status zk_deferred_open(zk_device **out, uint64_t seed, zk_threads *threads, zk_budget *memory,
                           zk_budget *host_memory, zk_error *err);

/* What has run so far. */
typedef struct {
    uint64_t bytes_to_device, bytes_to_host;
    uint64_t ops[ZK_OP_KINDS];
} zk_deferred_counts;

zk_deferred_counts zk_deferred_count(zk_device *device);

/* Lets `ops` more operations run, and fails the device on the next. */
void zk_deferred_fail_after(zk_device *device, uint64_t ops);

/* While the device hangs nothing runs, so waits time out. zk_stream_free drops the stream's work. */
void zk_deferred_hang(zk_device *device, bool hangs);

/* The next `ops` MSMs (UINT64_MAX for all, 0 for none) give wrong points, which are still in the group. */
void zk_deferred_spoil_msms(zk_device *device, uint64_t ops);

/* Whether memory was freed under queued work. Asking forgives it: the device then closes quietly. */
bool zk_deferred_take_misuse(zk_device *device);
