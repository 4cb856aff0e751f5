/* A stream on one device, with the memory that one piece of a call needs. It is kept between calls, since
 * allocating costs more than a small transform. For one thread at a time, which holds no compute slot.
 *
 * The CPU works on the caller's memory in place. A GPU is given copies through pinned memory of our own, so a
 * card that hangs can never touch the caller's memory after the call has returned. */
#pragma once

#include "core/backend.h"
#include "core/sys/threads.h"

#define ZK_WORKSPACE_LOANS 3

typedef struct {
    uint64_t lent_bytes; /* the sum over one piece's calls of zk_workspace_lend */
    uint64_t scratch_bytes;
    zk_bases_shape bases; /* a count of 0 for none */
} zk_workspace_needs;

typedef struct {
    zk_buffer *pinned;
    zk_event *copied;
} zk_staging;

/* Set the first three, and zero the rest. */
typedef struct {
    zk_device *device;
    zk_threads *threads;
    double patience; /* seconds that a wait may take */

    zk_workspace_needs held;
    zk_stream *stream;
    zk_bases *bases;
    zk_buffer *copies;     /* on a GPU: of the memory that is lent */
    uint64_t copies_end;   /* how much of it this piece has taken */
    zk_staging staging[2]; /* one is filled while the other crosses the bus */
    zk_buffer *wraps[ZK_WORKSPACE_LOANS];
    unsigned loans;
} zk_workspace;

/* Whether the device's budget could meet the needs, with what the workspace has of it already. */
bool zk_workspace_could_fit(const zk_workspace *space, const zk_workspace_needs *needs);

/* Begins a piece of work. */
zk_status zk_workspace_reserve(zk_workspace *space, const zk_workspace_needs *needs, zk_error *err);

/* Gives the stream a view of the caller's memory, until the piece ends. Only operations write to it. */
zk_status zk_workspace_lend(zk_view *view, zk_workspace *space, const void *memory, uint64_t bytes,
                            zk_error *err);

/* Brings what the queued operations leave in a lent view back to its memory, by the time the piece ends. */
zk_status zk_workspace_collect(void *memory, zk_workspace *space, zk_view view, uint64_t bytes,
                               zk_error *err);

/* Ends a piece whose outcome so far is `status`: waits for what was queued, and gives the first failure. */
zk_status zk_workspace_finish(zk_workspace *space, zk_status status, zk_error *err);

/* Frees all that it keeps. It may be used again. */
void zk_workspace_empty(zk_workspace *space);
