#include "cuda/stream.h"

#include <math.h>
#include <stdlib.h>

#include "core/sys/clock.h"

/* How often an event is asked about while its call thread is still held up at the event's earlier place. */
#define RECHECK_SECONDS 0.005

#define WAITING "finish the card's work"
#define ORDERING "order two streams"

typedef struct {
    CUevent marker;
    zk_call_thread *call_thread; /* made by the first wait that has to sleep */
    bool watched;                /* the call thread may be waiting for the marker */
    bool moved;                  /* the marker was recorded again after the call thread began */
} gpu_event;

/* Streams */

zk_status zk_gpu_stream_new(zk_stream *stream, zk_error *err)
{
    zk_gpu *gpu = zk_gpu_of(stream->device);
    zk_gpu_stream *state = calloc(1, sizeof *state);
    if (!state) return zk_fail(err, ZK_E_NOMEM, "the system has no memory left for a stream");
    zk_status status = zk_gpu_enter(gpu, err);
    if (status == ZK_OK) {
        status = zk_gpu_check_making(gpu, zk_driver.cuStreamCreate(&state->queue, CU_STREAM_NON_BLOCKING),
                                     "make a stream", err);
        zk_gpu_leave();
    }
    if (status != ZK_OK) {
        free(state);
        return status;
    }
    stream->handle = state;
    pthread_mutex_init(&state->queueing, NULL);
    pthread_mutex_lock(&gpu->listing);
    LIST_INSERT_HEAD(&gpu->streams, state, link);
    pthread_mutex_unlock(&gpu->listing);
    return ZK_OK;
}

zk_status zk_gpu_stream_follow(zk_stream *stream, zk_event *event, zk_error *err)
{
    zk_gpu *gpu = zk_gpu_of(stream->device);
    const gpu_event *state = event->handle;
    zk_status status = zk_gpu_enter(gpu, err);
    if (status != ZK_OK) return status;
    const CUresult result = zk_driver.cuStreamWaitEvent(zk_gpu_queue_of(stream), state->marker, 0);
    zk_gpu_leave();
    return zk_gpu_check_work(gpu, result, ORDERING, err);
}

typedef struct {
    CUstream queue;
    CUevent end;
} ending;

/* A failed device is drained too: unless its fault was the card's own, its work is still running. Waiting for
 * a stream spins unless the context's flags say otherwise, so it first sleeps on an event. */
static CUresult drain_and_destroy(const void *arguments)
{
    const ending *it = arguments;
    if (zk_driver.cuEventRecord(it->end, it->queue) == CUDA_SUCCESS) zk_driver.cuEventSynchronize(it->end);
    CUresult drained = zk_driver.cuStreamSynchronize(it->queue);
    CUresult destroyed = zk_driver.cuStreamDestroy(it->queue);
    return drained != CUDA_SUCCESS ? drained : destroyed;
}

void zk_gpu_stream_free(zk_stream *stream)
{
    zk_gpu_stream *state = stream->handle;
    const gpu_event *end = stream->end->handle;
    zk_gpu *gpu = zk_gpu_of(stream->device);
    pthread_mutex_lock(&gpu->listing);
    LIST_REMOVE(state, link);
    pthread_mutex_unlock(&gpu->listing);
    zk_gpu_release(gpu, drain_and_destroy, &(ending){state->queue, end->marker}, sizeof(ending));
    zk_call_thread_free(state->call_thread);
    pthread_mutex_destroy(&state->queueing);
    free(state);
}

/* Having the card to oneself */

/* Unlocks the other streams that come before `end` in the list, and then the list. */
static void unlock_others(zk_gpu *gpu, const zk_gpu_stream *own, const zk_gpu_stream *end)
{
    for (zk_gpu_stream *other = LIST_FIRST(&gpu->streams); other != end; other = LIST_NEXT(other, link))
        if (other != own) pthread_mutex_unlock(&other->queueing);
    pthread_mutex_unlock(&gpu->listing);
}

static void order(zk_launcher *launcher, CUstream earlier, CUstream later, CUevent marker)
{
    if (launcher->status != ZK_OK) return;
    CUresult result = zk_driver.cuEventRecord(marker, earlier);
    if (result == CUDA_SUCCESS && later != earlier) result = zk_driver.cuStreamWaitEvent(later, marker, 0);
    launcher->status =
        zk_gpu_check_work(zk_gpu_of(launcher->stream->device), result, ORDERING, launcher->err);
}

/* The caller holds its own stream's lock, so it may only try the others. */
bool zk_gpu_hold_other_streams(zk_launcher *launcher, CUevent marker)
{
    zk_gpu *gpu = zk_gpu_of(launcher->stream->device);
    const zk_gpu_stream *own = launcher->stream->handle;
    if (pthread_mutex_trylock(&gpu->listing) != 0) return false;
    for (zk_gpu_stream *other = LIST_FIRST(&gpu->streams); other; other = LIST_NEXT(other, link)) {
        if (other == own || pthread_mutex_trylock(&other->queueing) == 0) continue;
        unlock_others(gpu, own, other);
        return false;
    }
    for (const zk_gpu_stream *each = LIST_FIRST(&gpu->streams); each; each = LIST_NEXT(each, link))
        order(launcher, each->queue, own->queue, marker);
    return true;
}

void zk_gpu_resume_other_streams(zk_launcher *launcher, CUevent marker)
{
    zk_gpu *gpu = zk_gpu_of(launcher->stream->device);
    const zk_gpu_stream *own = launcher->stream->handle;
    for (const zk_gpu_stream *each = LIST_FIRST(&gpu->streams); each; each = LIST_NEXT(each, link))
        order(launcher, own->queue, each->queue, marker);
    unlock_others(gpu, own, NULL);
}

/* Events */

zk_status zk_gpu_event_new(zk_event *event, zk_error *err)
{
    zk_gpu *gpu = zk_gpu_of(event->device);
    gpu_event *state = calloc(1, sizeof *state);
    if (!state) return zk_fail(err, ZK_E_NOMEM, "the system has no memory left for an event");
    unsigned flags = CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING;
    zk_status status = zk_gpu_enter(gpu, err);
    if (status == ZK_OK) {
        status =
            zk_gpu_check_making(gpu, zk_driver.cuEventCreate(&state->marker, flags), "make an event", err);
        zk_gpu_leave();
    }
    if (status == ZK_OK)
        event->handle = state;
    else
        free(state);
    return status;
}

zk_status zk_gpu_event_record(zk_event *event, zk_stream *stream, zk_error *err)
{
    zk_gpu *gpu = zk_gpu_of(event->device);
    gpu_event *state = event->handle;
    zk_status status = zk_gpu_enter(gpu, err);
    if (status != ZK_OK) return status;
    state->moved = true;
    const CUresult result = zk_driver.cuEventRecord(state->marker, zk_gpu_queue_of(stream));
    zk_gpu_leave();
    return zk_gpu_check_work(gpu, result, "record an event", err);
}

static CUresult synchronize(const void *marker)
{
    return zk_driver.cuEventSynchronize(*(const CUevent *)marker);
}

/* Sleeps until the deadline at most. Gives CUDA_ERROR_NOT_READY unless the event's present place is
 * reached, or something failed. */
static CUresult sleep_on(gpu_event *state, double deadline)
{
    if (!state->watched) {
        zk_call_thread_begin(state->call_thread, synchronize, (const void *)&state->marker, sizeof(CUevent));
        state->watched = true;
        state->moved = false;
    }
    if (state->moved) deadline = fmin(deadline, zk_now() + RECHECK_SECONDS);
    CUresult result = CUDA_ERROR_NOT_READY;
    if (zk_call_thread_await(state->call_thread, deadline, &result)) state->watched = false;
    bool says_nothing = state->moved && (result == CUDA_SUCCESS || result == CUDA_ERROR_NOT_READY);
    return says_nothing ? zk_driver.cuEventQuery(state->marker) : result;
}

zk_status zk_gpu_event_wait(zk_event *event, double seconds, zk_error *err)
{
    zk_gpu *gpu = zk_gpu_of(event->device);
    gpu_event *state = event->handle;
    double deadline = zk_now() + seconds;
    zk_status status = zk_gpu_enter(gpu, err);
    if (status != ZK_OK) return status;

    CUresult result = zk_driver.cuEventQuery(state->marker);
    while (result == CUDA_ERROR_NOT_READY && zk_now() < deadline) {
        if (!state->call_thread) status = zk_call_thread_new(&state->call_thread, gpu->context, err);
        if (status != ZK_OK) break;
        result = sleep_on(state, deadline);
    }
    zk_gpu_leave();
    if (status != ZK_OK) return status;
    if (result != CUDA_ERROR_NOT_READY) return zk_gpu_check_work(gpu, result, WAITING, err);
    return zk_fail(err, ZK_E_TIMEOUT, "%s: the card has not finished its work in %g s", gpu->device.info.id,
                   seconds);
}

void zk_gpu_event_free(zk_event *event)
{
    zk_gpu *gpu = zk_gpu_of(event->device);
    gpu_event *state = event->handle;
    if (state->watched) zk_gpu_await_call(gpu, state->call_thread, WAITING, NULL);
    zk_call_thread_free(state->call_thread);
    if (zk_gpu_enter(gpu, NULL) == ZK_OK) {
        zk_driver.cuEventDestroy(state->marker);
        zk_gpu_leave();
    }
    free(state);
}
