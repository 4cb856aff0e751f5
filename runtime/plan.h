/* What every workload's planning needs. */
#pragma once

#include "runtime/workload.h"

/* Whether the plan's bytes are free in the device's budgets. */
bool zk_plan_fits(const zk_plan *plan, const zk_device *device);

/* For a plan that does not fit. `work` completes "... needs 12 MiB".
 * Gives:  ZK_E_NOMEM, with the bytes needed, the bytes free and the remedy. */
zk_status zk_plan_refuse(const zk_plan *plan, const zk_device *device, const char *work, zk_error *err);

/* The operations of one step. Built over empty views and bases that have only a shape, a list still tells
 * its scratch, so that a workload plans with the code that it runs. */
typedef struct {
    zk_op ops[16];
    size_t count;
} zk_op_list;

static inline void zk_op_list_add(zk_op_list *list, zk_op op)
{
    list->ops[list->count++] = op;
}

/* Adds a copy of one run of bytes. */
void zk_op_list_copy(zk_op_list *list, zk_view to, zk_view from, uint64_t bytes);

/* With room to keep the twiddles of all its transforms. */
uint64_t zk_op_list_scratch(const zk_op_list *list, const zk_device *device);

static inline zk_status zk_op_list_enqueue(const zk_op_list *list, zk_stream *stream, zk_error *err)
{
    return zk_stream_enqueue(stream, list->ops, list->count, err);
}

/* Fails:  ZK_E_SETTING if it is past its limits. */
zk_status zk_request_check(zk_request request, zk_error *err);
