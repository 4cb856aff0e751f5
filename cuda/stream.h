/* Streams and events: the entries of the backend's table that order work. */
#pragma once

#include "cuda/context.h"
#include "cuda/twiddles.h"

/* The handle of a zk_stream. */
typedef struct zk_gpu_stream {
    CUstream queue;
    pthread_mutex_t queueing; /* held while an operation is queued */
    LIST_ENTRY(zk_gpu_stream) link;
    zk_call_thread *call_thread; /* for copies of wrapped memory; made by the first */
    zk_gpu_twiddles twiddles;
} zk_gpu_stream;

zk_status zk_gpu_stream_new(zk_stream *stream, zk_error *err);
zk_status zk_gpu_stream_follow(zk_stream *stream, zk_event *event, zk_error *err);
void zk_gpu_stream_free(zk_stream *stream);

/* What a launcher queues between these two has the card to itself: it follows all that the other streams have
 * been given, and they then follow it. Neither waits for the card. `marker` is an event to do that with, and
 * is left at the end of that work. The first gives false, having done nothing, if another stream is being
 * given an operation; only if it gives true must the second be called. */
bool zk_gpu_hold_other_streams(zk_launcher *launcher, CUevent marker);
void zk_gpu_resume_other_streams(zk_launcher *launcher, CUevent marker);

zk_status zk_gpu_event_new(zk_event *event, zk_error *err);
zk_status zk_gpu_event_record(zk_event *event, zk_stream *stream, zk_error *err);
zk_status zk_gpu_event_wait(zk_event *event, double seconds, zk_error *err);
void zk_gpu_event_free(zk_event *event);

static inline CUstream zk_gpu_queue_of(const zk_stream *stream)
{
    return ((const zk_gpu_stream *)stream->handle)->queue;
}
