/* The CPU's streams and events: the entries of zk_backend that bear those names. */
#pragma once

#include "core/backend_impl.h"

zk_status zk_cpu_stream_new(zk_stream *stream, zk_error *err);
zk_status zk_cpu_stream_enqueue(zk_stream *stream, const zk_op *op, zk_error *err);
zk_status zk_cpu_stream_follow(zk_stream *stream, zk_event *event, zk_error *err);
void zk_cpu_stream_free(zk_stream *stream);

zk_status zk_cpu_event_new(zk_event *event, zk_error *err);
zk_status zk_cpu_event_record(zk_event *event, zk_stream *stream, zk_error *err);
zk_status zk_cpu_event_wait(zk_event *event, double seconds, zk_error *err);
void zk_cpu_event_free(zk_event *event);
