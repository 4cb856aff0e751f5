#include "tests/gpu_check/trial.h"

#include <math.h>
#include <string.h>

#include "core/sys/clock.h"

#define HANG_SECONDS 600
#define ENOUGH_SECONDS 0.3 /* no round starts after the others have taken this long */

/* What one trial holds on one device. */
typedef struct {
    const zk_trial *trial;
    zk_device *device;
    zk_buffer *in, *out, *points;
    zk_bases *bases;
    zk_stream *stream;
} bench;

static zk_status new_buffer(zk_buffer **out, const bench *on, bool on_host, uint64_t bytes, zk_error *err)
{
    return (on_host ? zk_buffer_new_host : zk_buffer_new)(out, on->device, bytes, err);
}

static uint64_t distinct_points(const zk_trial *trial)
{
    return zk_min(trial->count, trial->point_count);
}

static uint64_t point_bytes(const zk_trial *trial)
{
    return distinct_points(trial) * zk_group_of(ZK_TRIAL_GROUP)->point_bytes;
}

/* A table changes no result, so the CPU is spared making one. */
static zk_status allocate(bench *on, zk_error *err)
{
    const zk_trial *trial = on->trial;
    const zk_trial_kind *kind = trial->kind;
    zk_status status = new_buffer(&on->in, on, kind->route == ZK_FROM_HOST, zk_input_bytes(trial), err);
    if (status == ZK_OK && !zk_is_in_place(kind))
        status = new_buffer(&on->out, on, kind->route == ZK_TO_HOST, zk_output_bytes(trial), err);
    if (status != ZK_OK || kind->bases == ZK_NO_BASES) return status;

    const bool table = kind->bases == ZK_TABLE_BASES && !zk_device_describe(on->device)->is_host;
    status =
        zk_bases_new(&on->bases, on->device, &(zk_bases_shape){ZK_TRIAL_GROUP, trial->count, table}, err);
    return status == ZK_OK ? zk_buffer_new(&on->points, on->device, point_bytes(trial), err) : status;
}

static zk_op operation_of(const bench *on)
{
    const zk_trial *trial = on->trial;
    return trial->kind->describe(&(zk_operands){
        .in = {on->in, 0, zk_vector_bytes(trial, trial->kind->in)},
        .out = {on->out, 0, zk_vector_bytes(trial, trial->kind->out)},
        .bases = on->bases,
        .log_n = trial->log_n,
        .count = trial->count,
        .batch = trial->batch,
    });
}

static zk_op preparation_from(const bench *on, uint64_t first)
{
    const uint64_t count = zk_min(distinct_points(on->trial), on->trial->count - first);
    return (zk_op){ZK_OP_PREPARE, .prepare = {on->bases, {.buffer = on->points}, first, count}};
}

static zk_status open_stream(bench *on, zk_trial_cost *cost, zk_error *err)
{
    const zk_op op = operation_of(on), prepare = preparation_from(on, 0);
    cost->scratch_bytes = zk_op_scratch(on->device, &op);
    const uint64_t to_prepare = on->bases ? zk_op_scratch(on->device, &prepare) : 0;
    return zk_stream_new(&on->stream, on->device, zk_max(cost->scratch_bytes, to_prepare), err);
}

typedef enum { LOAD, STORE } direction;

static zk_status move(const bench *on, direction way, zk_buffer *buffer, void *memory, uint64_t bytes,
                      zk_error *err)
{
    void *own = zk_buffer_host(buffer);
    if (own) {
        memcpy(way == LOAD ? own : memory, way == LOAD ? memory : own, bytes);
        return ZK_OK;
    }
    zk_buffer *wrapped;
    zk_status status = zk_buffer_wrap(&wrapped, on->device, memory, bytes, err);
    const zk_view there = {.buffer = buffer}, here = {.buffer = wrapped};
    const zk_op op = {ZK_OP_COPY, .copy = {way == LOAD ? there : here, way == LOAD ? here : there, bytes, 1}};
    if (status == ZK_OK) status = zk_stream_enqueue(on->stream, &op, 1, err);
    if (status == ZK_OK) status = zk_stream_wait(on->stream, HANG_SECONDS, err);
    if (status != ZK_E_TIMEOUT) zk_buffer_free(wrapped);
    return status;
}

static zk_status prepare_bases(const bench *on, zk_trial_cost *cost, zk_error *err)
{
    const zk_trial *trial = on->trial;
    zk_status status = move(on, LOAD, on->points, trial->points, point_bytes(trial), err);
    const double start = zk_now();
    for (uint64_t first = 0; first < trial->count && status == ZK_OK; first += distinct_points(trial)) {
        const zk_op op = preparation_from(on, first);
        status = zk_stream_enqueue(on->stream, &op, 1, err);
    }
    if (status == ZK_OK) status = zk_stream_wait(on->stream, HANG_SECONDS, err);
    cost->prepare = zk_now() - start;
    return status;
}

static zk_status time_round(const bench *on, zk_trial_cost *cost, zk_error *err)
{
    const zk_op op = operation_of(on);
    const double start = zk_now();
    zk_status status = zk_stream_enqueue(on->stream, &op, 1, err);
    const double queued = zk_now();
    if (status == ZK_OK) status = zk_stream_wait(on->stream, HANG_SECONDS, err);
    const double taken = zk_now() - start;
    if (taken < cost->run) {
        cost->run = taken;
        cost->queue = queued - start;
    }
    return status;
}

static void release(bench *on)
{
    zk_stream_free(on->stream);
    zk_bases_free(on->bases);
    zk_buffer_free(on->points);
    zk_buffer_free(on->out);
    zk_buffer_free(on->in);
}

zk_status zk_trial_run(void *output, zk_trial_cost *cost, const zk_trial *trial, zk_device *device,
                       unsigned rounds, zk_error *err)
{
    bench on = {.trial = trial, .device = device};
    *cost = (zk_trial_cost){.run = INFINITY};
    zk_status status = allocate(&on, err);
    if (status == ZK_OK) status = open_stream(&on, cost, err);
    if (status == ZK_OK && on.bases) status = prepare_bases(&on, cost, err);
    if (status == ZK_OK) status = move(&on, LOAD, on.in, trial->input, zk_input_bytes(trial), err);
    if (status == ZK_OK) status = time_round(&on, cost, err);
    if (status == ZK_OK)
        status = move(&on, STORE, on.out ? on.out : on.in, output, zk_output_bytes(trial), err);

    const double enough = zk_now() + ENOUGH_SECONDS;
    for (unsigned round = 1; round < rounds && status == ZK_OK && zk_now() < enough; round++)
        status = time_round(&on, cost, err);
    if (status == ZK_OK || status == ZK_E_NOMEM) release(&on);
    return status;
}
