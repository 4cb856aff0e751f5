/* Streams and events: the entries of the backend's table that order work. */
#pragma once

#include "cuda/context.h"

/* The handle of a zk_stream. */
typedef struct {
    CUstream queue;
    zk_sitter *sitter; /* for copies of wrapped memory; made by the first */
} zk_gpu_stream;

zk_status zk_gpu_stream_new(zk_stream *stream, zk_error *err);
zk_status zk_gpu_stream_follow(zk_stream *stream, zk_event *event, zk_error *err);
void zk_gpu_stream_free(zk_stream *stream);

zk_status zk_gpu_event_new(zk_event *event, zk_error *err);
zk_status zk_gpu_event_record(zk_event *event, zk_stream *stream, zk_error *err);
zk_status zk_gpu_event_wait(zk_event *event, double seconds, zk_error *err);
void zk_gpu_event_free(zk_event *event);

static inline CUstream zk_gpu_queue_of(const zk_stream *stream)
{
    return ((const zk_gpu_stream *)stream->handle)->queue;
}
