/* The entry points for events. A wait is for the mark that the event holds at the time of the call. */
#include "tests/gpusim/driver/counters.h"
#include "tests/gpusim/driver/queue.h"

#include <stdlib.h>

#undef cuEventElapsedTime
/* NOLINTBEGIN(readability-redundant-declaration): cuda.h has one or both, by version. */
ZK_SIM_EXPORT CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end);
ZK_SIM_EXPORT CUresult cuEventElapsedTime_v2(float *milliseconds, CUevent start, CUevent end);
/* NOLINTEND(readability-redundant-declaration) */

typedef struct {
    unsigned flags;
    zk_sim_mark *mark; /* NULL until it is recorded */
} event;

static void destroy_event(void *destroyed)
{
    zk_sim_drop_mark(((event *)destroyed)->mark);
    free(destroyed);
}

CUresult cuEventCreate(CUevent *handle, unsigned flags)
{
    ZK_SIM_ENTER(ZK_SIM_NEEDS_CONTEXT);
    ZK_SIM_TRY(zk_sim_need(handle));
    if (flags & ~(unsigned)(CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING))
        return zk_sim_refuse(CUDA_ERROR_INVALID_VALUE, "the simulator does not know the flags %#x", flags);
    event *created = zk_sim_alloc(1, sizeof *created);
    created->flags = flags;
    *handle = zk_sim_open_handle(ZK_SIM_EVENT, created, destroy_event);
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent handle)
{
    ZK_SIM_ENTER(ZK_SIM_NEEDS_CONTEXT);
    if (!zk_sim_find_handle(handle, ZK_SIM_EVENT, zk_sim_current)) return CUDA_ERROR_INVALID_HANDLE;
    zk_sim_close_handle(handle);
    return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent handle, CUstream stream_handle)
{
    ZK_SIM_ENTER(ZK_SIM_NEEDS_CONTEXT);
    event *recorded = zk_sim_find_handle(handle, ZK_SIM_EVENT, zk_sim_current);
    zk_sim_stream *stream = zk_sim_find_handle(stream_handle, ZK_SIM_STREAM, zk_sim_current);
    if (!recorded || !stream) return CUDA_ERROR_INVALID_HANDLE;
    zk_sim_drop_mark(recorded->mark);
    recorded->mark = zk_sim_enqueue_mark(stream);
    return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent handle)
{
    ZK_SIM_ENTER(ZK_SIM_NEEDS_CONTEXT);
    const event *asked = zk_sim_find_handle(handle, ZK_SIM_EVENT, zk_sim_current);
    if (!asked) return CUDA_ERROR_INVALID_HANDLE;
    return asked->mark && !asked->mark->is_reached ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}

CUresult cuEventSynchronize(CUevent handle)
{
    ZK_SIM_ENTER(ZK_SIM_NEEDS_CONTEXT);
    const event *awaited = zk_sim_find_handle(handle, ZK_SIM_EVENT, zk_sim_current);
    if (!awaited) return CUDA_ERROR_INVALID_HANDLE;
    if (!(awaited->flags & CU_EVENT_BLOCKING_SYNC))
        zk_sim_count(zk_sim_current, NULL, ZK_SIM_SPINNING_WAITS, 1);
    return awaited->mark ? zk_sim_wait_for_mark(zk_sim_hold_mark(awaited->mark)) : CUDA_SUCCESS;
}

/* The event may belong to another context. */
CUresult cuStreamWaitEvent(CUstream stream_handle, CUevent handle, unsigned flags)
{
    ZK_SIM_ENTER(ZK_SIM_NEEDS_CONTEXT);
    if (flags) return zk_sim_refuse(CUDA_ERROR_INVALID_VALUE, "the flags must be 0");
    zk_sim_stream *stream = zk_sim_find_handle(stream_handle, ZK_SIM_STREAM, zk_sim_current);
    const event *awaited = zk_sim_find_handle(handle, ZK_SIM_EVENT, NULL);
    if (!stream || !awaited) return CUDA_ERROR_INVALID_HANDLE;
    if (!awaited->mark) return CUDA_SUCCESS;
    awaited->mark->is_awaited_by_stream = true;
    zk_sim_enqueue(stream, &(zk_sim_operation){.kind = ZK_SIM_WAIT, .mark = zk_sim_hold_mark(awaited->mark)});
    return CUDA_SUCCESS;
}

CUresult cuEventElapsedTime_v2(float *milliseconds, CUevent start, CUevent end)
{
    ZK_SIM_ENTER(ZK_SIM_NEEDS_CONTEXT);
    ZK_SIM_TRY(zk_sim_need(milliseconds));
    const event *first = zk_sim_find_handle(start, ZK_SIM_EVENT, zk_sim_current);
    const event *last = zk_sim_find_handle(end, ZK_SIM_EVENT, zk_sim_current);
    if (!first || !last) return CUDA_ERROR_INVALID_HANDLE;
    if (!first->mark || !last->mark || ((first->flags | last->flags) & CU_EVENT_DISABLE_TIMING))
        return zk_sim_refuse(CUDA_ERROR_INVALID_HANDLE,
                             "an event was never recorded, or has timing disabled");
    if (!first->mark->is_reached || !last->mark->is_reached) return CUDA_ERROR_NOT_READY;
    *milliseconds = (float)(int64_t)(last->mark->reached_ns - first->mark->reached_ns) / 1e6F;
    return CUDA_SUCCESS;
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end)
{
    return cuEventElapsedTime_v2(milliseconds, start, end);
}
