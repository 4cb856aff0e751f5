/* A card computes on the workspace's stream and copies on its side stream. The host's copies set the pace, so
 * the next group's columns go up between the last downloads of this one, and the ring is never empty. */
#include "proofs/boojum/share.h"

#include "core/algebra/goldilocks.h"
#include "runtime/plan.h"

#define GROUP ZK_POSEIDON2_RATE

/* The workspace's memory has the coefficients of one group of columns, unless the blocks are given. On a
 * card, there follow one block of each of them, and 2n digests for each of its committed blocks. The CPU has
 * those in the caller's memory. */
typedef struct {
    const zk_boojum_share *share;
    const zk_boojum_shape *shape;
    zk_workspace *space;
    bool is_host;
    zk_buffer *wrapped_columns[GROUP], *wrapped_blocks[GROUP], *wrapped_tree;
} run;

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

static uint64_t coefficients_bytes(const zk_boojum_share *share)
{
    return share->memory.columns ? group_bytes(&share->shape) : 0;
}

static uint64_t committed_blocks(const zk_boojum_share *share)
{
    return share->memory.tree ? UINT64_C(1) << share->shape.log_committed : 0;
}

static uint64_t trees_bytes(const zk_boojum_share *share)
{
    const uint64_t own = (committed_blocks(share) + share->count - 1 - share->index) / share->count;
    return own * 2 * sizeof(zk_gl_digest) << share->shape.log_n;
}

static zk_op transform(const zk_boojum_shape *shape, zk_view out, zk_view in)
{
    return (zk_op){ZK_OP_GL_NTT, .gl_ntt = {out, in, shape->log_n, .batch = 1, .scale = 1, .shift = 1}};
}

static zk_status reserve(const run *self, zk_error *err)
{
    const zk_device *device = self->space->device;
    const zk_op op = transform(self->shape, (zk_view){0}, (zk_view){0});
    zk_workspace_needs needs = {.bytes = coefficients_bytes(self->share)};
    const uint64_t blocks = zk_div_ceil(UINT64_C(1) << self->shape->log_extension, self->share->count);
    const uint64_t transforms =
        self->share->memory.columns ? 1 + blocks : 0; /* the inverse, and each coset */
    for (uint64_t i = 0; i < zk_min(transforms, ZK_MAX_KEPT_TWIDDLES); i++)
        zk_workspace_needs_add(&needs, device, &op);
    if (!self->is_host) {
        needs.bytes += group_bytes(self->shape) + trees_bytes(self->share);
        needs.has_side_stream = true;
        needs.staging = (zk_staging_shape){4, zk_clamp(column_bytes(self->shape), 4096, 8 << 20)};
    }
    if (zk_workspace_could_fit(self->space, &needs)) return zk_workspace_reserve(self->space, &needs, err);
    const zk_footprint footprint = zk_workspace_footprint(device, &needs);
    return zk_plan_refuse(&(zk_plan){.device_bytes = footprint.device, .host_bytes = footprint.host}, device,
                          "Boojum's commit stage at this size", err);
}

/* Where things are */

static zk_view coefficients(const run *self, unsigned member)
{
    return (zk_view){self->space->memory, member * column_stride(self->shape), 0};
}

static zk_view given_column(const run *self, unsigned member)
{
    return self->is_host ? (zk_view){.buffer = self->wrapped_columns[member]} : coefficients(self, member);
}

static zk_view values(const run *self, unsigned member)
{
    if (self->is_host) return (zk_view){.buffer = self->wrapped_blocks[member]};
    return (zk_view){self->space->memory,
                     coefficients_bytes(self->share) + member * column_stride(self->shape), 0};
}

/* Where a block's part of a layer is in the whole tree. */
static uint64_t first_node(const zk_boojum_shape *shape, uint64_t block, unsigned layer)
{
    return zk_boojum_layer_start(shape, layer) + (block << (shape->log_n - layer));
}

static zk_view nodes(const run *self, uint64_t block, unsigned layer)
{
    const zk_boojum_shape *shape = self->shape;
    if (self->is_host)
        return (zk_view){self->wrapped_tree, first_node(shape, block, layer) * sizeof(zk_gl_digest), 0};
    const uint64_t each = UINT64_C(2) << shape->log_n, end = (block / self->share->count + 1) * each;
    const uint64_t start = coefficients_bytes(self->share) + group_bytes(shape);
    return (zk_view){self->space->memory, start + (end - (each >> layer)) * sizeof(zk_gl_digest), 0};
}

/* The caller's memory */

/* Needs nothing that is queued to use what the buffer wrapped before. */
static zk_status wrap(const run *self, zk_buffer **buffer, const void *memory, uint64_t bytes, zk_error *err)
{
    zk_buffer_free(*buffer);
    return zk_buffer_wrap(buffer, self->space->device, (void *)memory, bytes, err);
}

/* Gives a card a column, if there is such a one. The download before it has waited for all that read its
 * place.
 */
static zk_status upload(const run *self, uint64_t column, zk_error *err)
{
    if (self->is_host || column >= self->shape->columns) return ZK_OK;
    zk_workspace *space = self->space;
    return zk_staging_upload(&space->staging, space->side_stream, coefficients(self, column % GROUP),
                             self->share->memory.columns[column], column_bytes(self->shape), err);
}

/* Holds a card's further copies back until its kernels so far have run. */
static zk_status await_kernels(const run *self, zk_error *err)
{
    zk_workspace *space = self->space;
    return self->is_host ? ZK_OK : zk_workspace_order(space, space->side_stream, space->stream, err);
}

static zk_status download(const run *self, void *to, zk_view from, uint64_t bytes, zk_error *err)
{
    zk_workspace *space = self->space;
    return self->is_host ? ZK_OK
                         : zk_staging_download(&space->staging, space->side_stream, to, from, bytes, err);
}

/* Lets a group's places be used again: the CPU's wraps, or what a card's copies read and write. */
static zk_status await_places(const run *self, zk_error *err)
{
    zk_workspace *space = self->space;
    return self->is_host ? zk_workspace_wait(space, space->stream, err)
                         : zk_workspace_order(space, space->stream, space->side_stream, err);
}

/* The stage */

static zk_status enqueue(const run *self, zk_op op, zk_error *err)
{
    return zk_stream_enqueue(self->space->stream, &op, 1, err);
}

/* It leaves the coefficients times n. */
static zk_status interpolate(run *self, uint64_t column, zk_error *err)
{
    const unsigned member = column % GROUP;
    const zk_status status = self->is_host
                                 ? wrap(self, &self->wrapped_columns[member],
                                        self->share->memory.columns[column], column_bytes(self->shape), err)
                                 : ZK_OK;
    if (status != ZK_OK || self->shape->is_coefficients) return status;
    zk_op op = transform(self->shape, coefficients(self, member), given_column(self, member));
    op.gl_ntt.inverse_root = true;
    return enqueue(self, op, err);
}

/* From a column's coefficients to this block of it, with the views left out. */
static zk_op evaluation(const zk_boojum_shape *shape, uint64_t block)
{
    const uint64_t root = zk_gl_root_of_unity(shape->log_n + shape->log_extension);
    zk_op op = transform(shape, (zk_view){0}, (zk_view){0});
    op.gl_ntt.output_order = ZK_ORDER_BIT_REVERSED;
    op.gl_ntt.scale = shape->is_coefficients ? 1 : zk_gl_invert(UINT64_C(1) << shape->log_n);
    op.gl_ntt.shift =
        zk_gl_mul(ZK_GL_GENERATOR, zk_gl_pow(root, zk_reverse_bits(block, shape->log_extension)));
    return op;
}

static unsigned group_size(const zk_boojum_shape *shape, uint64_t first)
{
    return (unsigned)zk_min(GROUP, shape->columns - first);
}

/* Takes the values of the group of columns that begins at `first` into the block's leaves. */
static zk_status absorb(const run *self, uint64_t first, uint64_t block, zk_error *err)
{
    zk_absorb_op op = {.sponges = nodes(self, block, 0),
                       .column_count = group_size(self->shape, first),
                       .rows = UINT64_C(1) << self->shape->log_n,
                       .is_first = first == 0,
                       .is_last = first + GROUP >= self->shape->columns};
    for (unsigned i = 0; i < op.column_count; i++) op.columns[i] = values(self, i);
    return enqueue(self, (zk_op){ZK_OP_ABSORB, .absorb = op}, err);
}

/* One block of such a group, when it is given. */
static zk_status absorb_given(run *self, uint64_t first, uint64_t block, zk_error *err)
{
    const zk_boojum_shape *shape = self->shape;
    zk_workspace *space = self->space;
    zk_status status = self->is_host ? await_places(self, err) : await_kernels(self, err);
    for (unsigned i = 0; i < group_size(shape, first) && status == ZK_OK; i++) {
        const uint64_t *in = self->share->memory.blocks[((first + i) << shape->log_extension) + block];
        status = self->is_host ? wrap(self, &self->wrapped_blocks[i], in, column_bytes(shape), err)
                               : zk_staging_upload(&space->staging, space->side_stream, values(self, i), in,
                                                   column_bytes(shape), err);
    }
    if (status == ZK_OK) status = await_places(self, err);
    return status == ZK_OK ? absorb(self, first, block, err) : status;
}

/* The same, when it is to be made. */
static zk_status extend(run *self, uint64_t first, uint64_t block, zk_error *err)
{
    const zk_boojum_shape *shape = self->shape;
    const bool is_first_block = block == self->share->index,
               is_last_block = (block + self->share->count) >> shape->log_extension != 0;
    const unsigned count = group_size(shape, first);
    zk_op evaluate = evaluation(shape, block);

    zk_status status = await_places(self, err);
    for (unsigned i = 0; i < count && status == ZK_OK; i++) {
        uint64_t *out = self->share->memory.blocks[((first + i) << shape->log_extension) + block];
        if (is_first_block) status = interpolate(self, first + i, err);
        if (status == ZK_OK && self->is_host)
            status = wrap(self, &self->wrapped_blocks[i], out, column_bytes(shape), err);
        evaluate.gl_ntt.in = shape->is_coefficients ? given_column(self, i) : coefficients(self, i);
        evaluate.gl_ntt.out = values(self, i);
        if (status == ZK_OK) status = enqueue(self, evaluate, err);
        if (status == ZK_OK) status = await_kernels(self, err);
        /* Before the last copies, since the host takes as long over those as the card does over this. */
        if (status == ZK_OK && i == count - 1 && block < committed_blocks(self->share))
            status = absorb(self, first, block, err);
        if (status == ZK_OK) status = download(self, out, values(self, i), column_bytes(shape), err);
        if (status == ZK_OK && is_last_block) status = upload(self, first + GROUP + i, err);
    }
    return status;
}

static zk_status build_tree(const run *self, uint64_t block, zk_error *err)
{
    const zk_boojum_shape *shape = self->shape;
    zk_status status = ZK_OK;
    for (unsigned layer = 0; layer <= zk_min(shape->log_n, zk_boojum_depth(shape)) && status == ZK_OK;
         layer++) {
        const uint64_t count = UINT64_C(1) << (shape->log_n - layer);
        if (layer > 0) {
            const zk_join_op join = {nodes(self, block, layer), nodes(self, block, layer - 1), count, 1};
            status = enqueue(self, (zk_op){ZK_OP_JOIN, .join = join}, err);
        }
        if (status == ZK_OK) status = await_kernels(self, err);
        if (status == ZK_OK)
            status = download(self, self->share->memory.tree + first_node(shape, block, layer),
                              nodes(self, block, layer), count * sizeof(zk_gl_digest), err);
    }
    return status;
}

static zk_status queue_all(run *self, zk_error *err)
{
    const zk_boojum_share *share = self->share;
    const zk_boojum_shape *shape = self->shape;
    zk_status status = ZK_OK;
    if (self->is_host && share->memory.tree)
        status = wrap(self, &self->wrapped_tree, share->memory.tree,
                      zk_boojum_tree_size(shape) * sizeof(zk_gl_digest), err);
    for (unsigned i = 0; i < GROUP && share->memory.columns && status == ZK_OK; i++)
        status = upload(self, i, err);
    const uint64_t blocks = zk_boojum_shared_blocks(shape, &share->memory);
    for (uint64_t first = 0; first < shape->columns && status == ZK_OK; first += GROUP)
        for (uint64_t block = share->index; block < blocks && status == ZK_OK; block += share->count)
            status = share->memory.columns ? extend(self, first, block, err)
                                           : absorb_given(self, first, block, err);
    for (uint64_t block = share->index; block < committed_blocks(share) && status == ZK_OK;
         block += share->count)
        status = build_tree(self, block, err);
    return status == ZK_OK && !self->is_host ? zk_staging_flush(&self->space->staging, err) : status;
}

zk_status zk_boojum_share_run(const zk_boojum_share *share, zk_workspace *space, zk_error *err)
{
    run self = {share, &share->shape, space, .is_host = zk_device_describe(space->device)->is_host};
    zk_status status = reserve(&self, err);
    if (status != ZK_OK) return status;
    zk_threads_enter(space->threads);
    status = queue_all(&self, err);
    zk_threads_leave(space->threads);
    status = zk_workspace_finish(space, status, err);
    for (unsigned i = 0; i < GROUP; i++) {
        zk_buffer_free(self.wrapped_columns[i]);
        zk_buffer_free(self.wrapped_blocks[i]);
    }
    zk_buffer_free(self.wrapped_tree);
    return status;
}
