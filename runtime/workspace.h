/* What one task in flight has of a device: streams, memory, and a ring of pinned buffers. The executor keeps
 * it between tasks of any kind, since allocating costs more than a small proof. For one thread at a time.
 * A "loan" is an array in the caller's memory that the device works on: see zk_workspace_lend. */
#pragma once

#include "runtime/staging.h"

#define ZK_WORKSPACE_LOANS 3

/* Bytes of a device's two budgets. */
typedef struct {
    uint64_t device, host;
} zk_footprint;

/* What a device's workspaces and resident data take, which the executor can free. Bytes are added before they
 * are allocated, so the figures are never too low. */
typedef struct {
    _Atomic uint64_t device, host;
    atomic_bool has_hung; /* the device may still be using them, so nothing is freed */
} zk_reclaimable;

typedef struct {
    uint64_t bytes;      /* of `memory` */
    uint64_t lent_bytes; /* or else the sum over one task's loans */
    uint64_t scratch_bytes;
    uint64_t twiddle_bytes; /* more scratch for the same stream, where its transforms' tables stay */
    bool has_side_stream;
    uint64_t side_scratch_bytes;
    zk_staging_shape staging; /* loans get a ring without asking */
    zk_bases_shape bases;     /* a count of 0 for none */
    uint64_t pinned_bytes;
} zk_workspace_needs;

typedef struct {
    zk_device *device;
    zk_threads *threads;
    zk_reclaimable *reclaimable;
    zk_watchdog watchdog;

    /* Shared by a device's workspaces, for a task to hold while it uploads and queues. Tasks that started
     * together would share the bus, then the card, and end together, leaving each idle in turn. */
    pthread_mutex_t *queueing;

    /* At least what was last reserved. */
    zk_stream *stream, *side_stream;
    zk_buffer *memory; /* on the CPU, a host buffer */
    zk_buffer *pinned; /* a host buffer, for data that is made or used in place */
    zk_bases *bases;
    zk_staging staging;

    /* Its own. */
    zk_workspace_needs held;
    zk_event *marker;
    uint64_t loans_end;
    zk_buffer *wraps[ZK_WORKSPACE_LOANS];
    unsigned loans;
} zk_workspace;

/* The workspace must not move afterwards. The CPU's watchdog is ignored, as it works in the caller's memory.
 */
void zk_workspace_init(zk_workspace *space, zk_device *device, zk_threads *threads,
                       zk_reclaimable *reclaimable, double watchdog);

/* Frees all that it keeps. It may be used again. */
void zk_workspace_empty(zk_workspace *space);

/* Raises the needs for an operation on the main stream. Each different transform is to be added once. */
void zk_workspace_needs_add(zk_workspace_needs *needs, const zk_device *device, const zk_op *op);

zk_footprint zk_workspace_footprint(const zk_device *device, const zk_workspace_needs *needs);

/* Whether a footprint fits the free bytes. Where a device uses the host's budget, its parts are added. */
bool zk_footprint_fits(zk_footprint footprint, zk_footprint room, const zk_device *device);

/* Whether the budgets could meet the needs now, with what the workspace has of them already. */
bool zk_workspace_could_fit(const zk_workspace *space, const zk_workspace_needs *needs);

/* Begins a piece of work. Fails:  ZK_E_NOMEM, naming all the bytes needed; the workspace is then empty. */
zk_status zk_workspace_reserve(zk_workspace *space, const zk_workspace_needs *needs, zk_error *err);

/* Holds back what is queued on one of its streams from now on, until the other has done what it has now. */
zk_status zk_workspace_order(zk_workspace *space, zk_stream *later, zk_stream *earlier, zk_error *err);

/* Waits for one of its streams, under the watchdog. */
zk_status zk_workspace_wait(zk_workspace *space, zk_stream *stream, zk_error *err);

/* Gives the stream a view of the caller's memory, until the piece ends. Only operations write to it. The CPU
 * works on it in place, and a GPU on a copy. The caller of these holds no compute slot. */
zk_status zk_workspace_lend(zk_view *view, zk_workspace *space, const void *memory, uint64_t bytes,
                            zk_error *err);

/* The same in two steps, for a loan that is used a slice at a time. The first copies nothing. The second
 * uploads a slice that nothing has used yet, on the side stream if there is one, so that it crosses the bus
 * while earlier slices are worked on. `check` is as in runtime/staging.h, and the CPU ignores it. */
zk_status zk_workspace_map(zk_view *view, zk_workspace *space, const void *memory, uint64_t bytes,
                           zk_error *err);
zk_status zk_workspace_upload(zk_workspace *space, zk_view slice, const void *memory, uint64_t bytes,
                              const zk_upload_check *check, zk_error *err);

/* Brings what the queued operations leave in a lent view back to its memory. */
zk_status zk_workspace_collect(void *memory, zk_workspace *space, zk_view view, uint64_t bytes,
                               zk_error *err);

/* Ends a piece whose outcome so far is `status`: waits for what was queued, and gives the first failure. */
zk_status zk_workspace_finish(zk_workspace *space, zk_status status, zk_error *err);

/* For finished work on secrets, on the main stream: clears what these needs cover of the memory and the
 * scratch, and the staging ring. Gives `status`, or the first failure. */
zk_status zk_workspace_wipe(zk_workspace *space, const zk_workspace_needs *needs, zk_status status,
                            zk_error *err);
