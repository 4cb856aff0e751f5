#include "proofs/boojum/station.h"

#include <math.h>
#include <stdlib.h>

#include "core/algebra/goldilocks.h"
#include "proofs/boojum/ferry.h"

#define GROUP ZK_POSEIDON2_RATE

/* The CPU works on the caller's memory, through the wraps. A GPU works on copies of it. */
struct zk_boojum_station {
    zk_boojum_order order;
    zk_device *device;
    bool is_host;
    zk_buffer *coefficients; /* of one group of columns */

    zk_buffer *wrapped_columns[GROUP], *wrapped_blocks[GROUP], *wrapped_tree;

    zk_buffer *values; /* one block of each column of the group */
    zk_buffer *trees;  /* 2n digests for each of its committed blocks */
    zk_ferry ferry;

    /* Of the present run. */
    zk_stream *stream;
    const zk_boojum_memory *memory;
};

/* Sizes */

static uint64_t column_bytes(const zk_boojum_shape *shape)
{
    return sizeof(uint64_t) << shape->log_n;
}

static uint64_t column_stride(const zk_boojum_shape *shape)
{
    return zk_round_up(column_bytes(shape), ZK_VIEW_ALIGNMENT);
}

static uint64_t group_bytes(const zk_boojum_shape *shape)
{
    return zk_min(GROUP, shape->columns) * column_stride(shape);
}

static uint64_t committed_blocks(const zk_boojum_order *order)
{
    return order->has_tree ? UINT64_C(1) << order->shape.log_committed : 0;
}

static uint64_t trees_bytes(const zk_boojum_order *order)
{
    const uint64_t own = (committed_blocks(order) + order->shares - 1 - order->share) / order->shares;
    return own * 2 * sizeof(zk_gl_digest) << order->shape.log_n;
}

static zk_op transform(const zk_boojum_shape *shape, zk_view out, zk_view in)
{
    return (zk_op){ZK_OP_GL_NTT, .gl_ntt = {out, in, shape->log_n, .batch = 1, .scale = 1, .shift = 1}};
}

zk_plan zk_boojum_station_plan(const zk_boojum_order *order, const zk_device *device)
{
    const zk_op op = transform(&order->shape, (zk_view){0}, (zk_view){0});
    zk_plan plan = {.streams = 1,
                    .max_batch = 1,
                    .one_stream_will_do = true,
                    .scratch_bytes = zk_op_scratch(device, &op)};
    plan.device_bytes = plan.scratch_bytes + group_bytes(&order->shape);
    if (zk_device_describe(device)->is_host) return plan;
    plan.device_bytes += group_bytes(&order->shape) + trees_bytes(order);
    plan.host_bytes = zk_ferry_bytes(column_bytes(&order->shape));
    return plan;
}

zk_status zk_boojum_station_new(zk_boojum_station **out, const zk_boojum_order *order, zk_device *device,
                                zk_error *err)
{
    *out = NULL;
    zk_boojum_station *self = calloc(1, sizeof *self);
    if (!self) return zk_fail(err, ZK_E_NOMEM, "the system has no memory left for Boojum's commit stage");
    *self = (zk_boojum_station){*order, device, zk_device_describe(device)->is_host,
                                .ferry = {order->threads, .patience = order->patience}};
    zk_status status = zk_buffer_new(&self->coefficients, device, group_bytes(&order->shape), err);
    if (!self->is_host) {
        if (status == ZK_OK) status = zk_buffer_new(&self->values, device, group_bytes(&order->shape), err);
        if (status == ZK_OK) status = zk_buffer_new(&self->trees, device, trees_bytes(order), err);
        if (status == ZK_OK) status = zk_ferry_open(&self->ferry, device, column_bytes(&order->shape), err);
    }
    if (status == ZK_OK)
        *out = self;
    else
        zk_boojum_station_free(self);
    return status;
}

void zk_boojum_station_free(zk_boojum_station *station)
{
    if (!station) return;
    for (unsigned i = 0; i < GROUP; i++) {
        zk_buffer_free(station->wrapped_columns[i]);
        zk_buffer_free(station->wrapped_blocks[i]);
    }
    zk_buffer_free(station->wrapped_tree);
    zk_buffer_free(station->coefficients);
    zk_buffer_free(station->values);
    zk_buffer_free(station->trees);
    zk_ferry_close(&station->ferry);
    free(station);
}

/* The caller's memory */

/* Needs nothing that is queued to use what the buffer wrapped before. */
static zk_status wrap(const zk_boojum_station *self, zk_buffer **buffer, const void *memory, uint64_t bytes,
                      zk_error *err)
{
    zk_buffer_free(*buffer);
    return zk_buffer_wrap(buffer, self->device, (void *)memory, bytes, err);
}

/* Lets the CPU's wraps be used again. */
static zk_status settle(const zk_boojum_station *self, zk_error *err)
{
    return self->is_host ? zk_stream_wait(self->stream, INFINITY, err) : ZK_OK;
}

static zk_status deliver(zk_boojum_station *self, void *to, zk_view from, uint64_t bytes, zk_error *err)
{
    return self->is_host ? ZK_OK : zk_ferry_download(&self->ferry, self->stream, to, from, bytes, err);
}

static zk_view place_in(const zk_boojum_station *self, zk_buffer *group, unsigned member)
{
    return (zk_view){group, member * column_stride(&self->order.shape), 0};
}

/* Where a block's part of a layer is in the whole tree. */
static uint64_t first_node(const zk_boojum_shape *shape, uint64_t block, unsigned layer)
{
    return zk_boojum_layer_start(shape, layer) + (block << (shape->log_n - layer));
}

static zk_view nodes(const zk_boojum_station *self, uint64_t block, unsigned layer)
{
    const zk_boojum_shape *shape = &self->order.shape;
    if (self->is_host)
        return (zk_view){self->wrapped_tree, first_node(shape, block, layer) * sizeof(zk_gl_digest), 0};
    const uint64_t each = UINT64_C(2) << shape->log_n, end = (block / self->order.shares + 1) * each;
    return (zk_view){self->trees, (end - (each >> layer)) * sizeof(zk_gl_digest), 0};
}

/* The stage */

typedef struct {
    uint64_t first;
    unsigned count;
    zk_view polynomials[GROUP]; /* times n, unless they were given */
} column_group;

static zk_status interpolate(zk_boojum_station *self, column_group *group, unsigned member, zk_error *err)
{
    const zk_boojum_shape *shape = &self->order.shape;
    const uint64_t *column = self->memory->columns[group->first + member];
    const zk_view place = place_in(self, self->coefficients, member);
    const zk_status status =
        self->is_host ? wrap(self, &self->wrapped_columns[member], column, column_bytes(shape), err)
                      : zk_ferry_upload(&self->ferry, self->stream, place, column, column_bytes(shape), err);
    const zk_view given = self->is_host ? (zk_view){self->wrapped_columns[member], 0, 0} : place;
    group->polynomials[member] = shape->is_coefficients ? given : place;
    if (status != ZK_OK || shape->is_coefficients) return status;
    zk_op op = transform(shape, place, given);
    op.gl_ntt.inverse_root = true;
    return zk_stream_enqueue(self->stream, &op, 1, err);
}

static zk_status extend(zk_boojum_station *self, const column_group *group, uint64_t block, zk_error *err)
{
    const zk_boojum_shape *shape = &self->order.shape;
    const uint64_t root = zk_gl_root_of_unity(shape->log_n + shape->log_extension);
    zk_op evaluate = transform(shape, (zk_view){0}, (zk_view){0});
    evaluate.gl_ntt.output_order = ZK_ORDER_BIT_REVERSED;
    evaluate.gl_ntt.scale = shape->is_coefficients ? 1 : zk_gl_invert(UINT64_C(1) << shape->log_n);
    evaluate.gl_ntt.shift =
        zk_gl_mul(ZK_GL_GENERATOR, zk_gl_pow(root, zk_reverse_bits(block, shape->log_extension)));
    zk_absorb_op absorb = {
        .column_count = group->count,
        .rows = UINT64_C(1) << shape->log_n,
        .is_first = group->first == 0,
        .is_last = group->first + group->count == shape->columns,
    };

    zk_status status = ZK_OK;
    for (unsigned i = 0; i < group->count && status == ZK_OK; i++) {
        uint64_t *out = self->memory->blocks[((group->first + i) << shape->log_extension) + block];
        if (self->is_host) status = wrap(self, &self->wrapped_blocks[i], out, column_bytes(shape), err);
        absorb.columns[i] =
            self->is_host ? (zk_view){self->wrapped_blocks[i], 0, 0} : place_in(self, self->values, i);
        evaluate.gl_ntt.in = group->polynomials[i];
        evaluate.gl_ntt.out = absorb.columns[i];
        if (status == ZK_OK) status = zk_stream_enqueue(self->stream, &evaluate, 1, err);
        if (status == ZK_OK) status = deliver(self, out, absorb.columns[i], column_bytes(shape), err);
    }
    if (status == ZK_OK && block < committed_blocks(&self->order)) {
        absorb.sponges = nodes(self, block, 0);
        status = zk_stream_enqueue(self->stream, &(zk_op){ZK_OP_ABSORB, .absorb = absorb}, 1, err);
    }
    return status == ZK_OK ? settle(self, err) : status;
}

static zk_status take_group(zk_boojum_station *self, uint64_t first, zk_error *err)
{
    const zk_boojum_order *order = &self->order;
    column_group group = {.first = first, .count = (unsigned)zk_min(GROUP, order->shape.columns - first)};
    zk_status status = ZK_OK;
    for (unsigned i = 0; i < group.count && status == ZK_OK; i++) status = interpolate(self, &group, i, err);
    for (uint64_t block = order->share; block >> order->shape.log_extension == 0 && status == ZK_OK;
         block += order->shares)
        status = extend(self, &group, block, err);
    return status;
}

static zk_status build_tree(zk_boojum_station *self, uint64_t block, zk_error *err)
{
    const zk_boojum_shape *shape = &self->order.shape;
    zk_status status = ZK_OK;
    for (unsigned layer = 0; layer <= zk_min(shape->log_n, zk_boojum_depth(shape)) && status == ZK_OK;
         layer++) {
        const uint64_t count = UINT64_C(1) << (shape->log_n - layer);
        if (layer > 0) {
            const zk_op op = {ZK_OP_JOIN,
                              .join = {nodes(self, block, layer), nodes(self, block, layer - 1), count, 1}};
            status = zk_stream_enqueue(self->stream, &op, 1, err);
        }
        if (status == ZK_OK)
            status = deliver(self, self->memory->tree + first_node(shape, block, layer),
                             nodes(self, block, layer), count * sizeof(zk_gl_digest), err);
    }
    return status;
}

zk_status zk_boojum_station_run(zk_boojum_station *station, zk_stream *stream, const zk_boojum_memory *memory,
                                zk_error *err)
{
    const zk_boojum_order *order = &station->order;
    station->stream = stream;
    station->memory = memory;
    zk_status status = ZK_OK;
    if (station->is_host && order->has_tree)
        status = wrap(station, &station->wrapped_tree, memory->tree,
                      zk_boojum_tree_size(&order->shape) * sizeof(zk_gl_digest), err);
    for (uint64_t first = 0; first < order->shape.columns && status == ZK_OK; first += GROUP)
        status = take_group(station, first, err);
    for (uint64_t block = order->share; block < committed_blocks(order) && status == ZK_OK;
         block += order->shares)
        status = build_tree(station, block, err);

    if (status == ZK_OK)
        return station->is_host ? settle(station, err) : zk_ferry_unload(&station->ferry, err);
    settle(station, NULL);
    return status;
}
