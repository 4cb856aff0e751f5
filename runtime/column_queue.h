/* A workspace's stream, with transfers to and from columns outside the device. It keeps its first failure and
 * does nothing after it, so that a long chain of work is checked once. For one thread, which holds no compute
 * slot.
 *
 * A card's transfers pass through the workspace's ring, and the CPU's go straight to its memory. */
#pragma once

#include "runtime/column.h"
#include "runtime/workspace.h"

typedef struct {
    zk_workspace *space;
    zk_error failure; /* its status is ZK_OK until there is one */
} zk_column_queue;

static inline bool zk_queue_has_failed(const zk_column_queue *queue)
{
    return queue->failure.status != ZK_OK;
}

/* Of the workspace's memory. */
static inline zk_view zk_view_after(zk_view view, uint64_t bytes)
{
    view.offset += bytes;
    return view;
}

void zk_queue_op(zk_column_queue *queue, zk_op op);
void zk_queue_wait(zk_column_queue *queue); /* and fails it if the workspace's canceller says so */
void zk_queue_zero(zk_column_queue *queue, zk_view to, uint64_t bytes);
void zk_queue_copy(zk_column_queue *queue, zk_view to, zk_view from, uint64_t bytes);

/* The extent has been read when this returns. */
void zk_queue_upload(zk_column_queue *queue, zk_view to, zk_extent from, uint64_t bytes);

/* Waits for the bytes. The extent is memory, or a zk_column_store's. */
void zk_queue_download(zk_column_queue *queue, zk_extent to, zk_view from, uint64_t bytes);

static inline zk_extent zk_extent_of(const void *memory)
{
    return (zk_extent){.memory = memory};
}
