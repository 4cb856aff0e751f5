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
    zk_buffer *in, *out, *points[ZK_TRIAL_BASE_SETS];
    zk_bases *bases[ZK_TRIAL_BASE_SETS];
    zk_stream *stream;
} bench;

static zk_status new_buffer(zk_buffer **out, const bench *on, bool on_host, uint64_t bytes, zk_error *err)
{
    return (on_host ? zk_buffer_new_host : zk_buffer_new)(out, on->device, bytes, err);
}

static uint64_t distinct_points(const zk_trial *trial, unsigned set)
{
    return zk_min(trial->count, trial->points[zk_group_of_set(trial, set)].count);
}

static uint64_t point_bytes(const zk_trial *trial, unsigned set)
{
    return zk_group_of(zk_group_of_set(trial, set))->point_bytes;
}

/* A table changes no result, so the CPU is spared making one. */
static zk_status allocate(bench *on, zk_error *err)
{
    const zk_trial *trial = on->trial;
    const zk_trial_kind *kind = trial->kind;
    zk_status status = new_buffer(&on->in, on, kind->route == ZK_FROM_HOST, zk_input_bytes(trial), err);
    if (status == ZK_OK && !zk_is_in_place(kind))
        status = new_buffer(&on->out, on, kind->route == ZK_TO_HOST, zk_output_bytes(trial), err);

    const bool table = kind->bases == ZK_TABLE_BASES && !zk_device_describe(on->device)->is_host;
    for (unsigned set = 0; set < zk_base_sets(trial) && status == ZK_OK; set++) {
        const zk_bases_shape shape = {zk_group_of_set(trial, set), trial->count, table};
        const uint64_t bytes = distinct_points(trial, set) * point_bytes(trial, set);
        status = zk_bases_new(&on->bases[set], on->device, &shape, err);
        if (status == ZK_OK) status = zk_buffer_new(&on->points[set], on->device, bytes, err);
    }
    return status;
}

static zk_op operation_of(const bench *on)
{
    const zk_trial *trial = on->trial;
    return trial->kind->describe(&(zk_operands){
        .field = zk_group_of(trial->group)->scalar_field,
        .in = {on->in, 0, zk_vector_bytes(trial, trial->kind->in)},
        .out = {on->out, 0, zk_vector_bytes(trial, trial->kind->out)},
        .bases = on->bases,
        .log_n = trial->log_n,
        .count = trial->count,
        .batch = trial->batch,
    });
}

static zk_op preparation_from(const bench *on, unsigned set, uint64_t first)
{
    const uint64_t count = zk_min(distinct_points(on->trial, set), on->trial->count - first);
    return (zk_op){ZK_OP_PREPARE, .prepare = {on->bases[set], {.buffer = on->points[set]}, first, count}};
}

static zk_status open_stream(bench *on, zk_trial_cost *cost, zk_error *err)
{
    const zk_op op = operation_of(on);
    uint64_t scratch_bytes = cost->scratch_bytes = zk_op_scratch(on->device, &op);
    for (unsigned set = 0; set < zk_base_sets(on->trial); set++) {
        const zk_op prepare = preparation_from(on, set, 0);
        scratch_bytes = zk_max(scratch_bytes, zk_op_scratch(on->device, &prepare));
    }
    return zk_stream_new(&on->stream, on->device, scratch_bytes, err);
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

static zk_status zero_rows(const bench *on, zk_view rows, uint64_t bytes, uint64_t count, zk_error *err)
{
    return zk_stream_enqueue(on->stream, &(zk_op){ZK_OP_ZERO, .zero = {rows, bytes, count}}, 1, err);
}

static zk_status prepare_bases(const bench *on, unsigned set, zk_trial_cost *cost, zk_error *err)
{
    const zk_trial *trial = on->trial;
    const uint64_t distinct = distinct_points(trial, set), bytes = point_bytes(trial, set);
    void *points = trial->points[zk_group_of_set(trial, set)].points;
    zk_status status = move(on, LOAD, on->points[set], points, distinct * bytes, err);
    if (status == ZK_OK && set > 0)
        status = zero_rows(on, (zk_view){on->points[set], 0, 3 * bytes}, bytes, distinct / 3, err);
    const double start = zk_now();
    for (uint64_t first = 0; first < trial->count && status == ZK_OK; first += distinct) {
        const zk_op op = preparation_from(on, set, first);
        status = zk_stream_enqueue(on->stream, &op, 1, err);
    }
    if (status == ZK_OK) status = zk_stream_wait(on->stream, HANG_SECONDS, err);
    cost->prepare += zk_now() - start;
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
    for (unsigned set = 0; set < ZK_TRIAL_BASE_SETS; set++) {
        zk_bases_free(on->bases[set]);
        zk_buffer_free(on->points[set]);
    }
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
    for (unsigned set = 0; set < zk_base_sets(trial) && status == ZK_OK; set++)
        status = prepare_bases(&on, set, cost, err);
    if (status == ZK_OK && trial->kind->bases != ZK_NO_BASES) /* a point may not fill its room */
        status = zero_rows(&on, (zk_view){.buffer = on.out}, zk_output_bytes(trial), 1, err);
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
