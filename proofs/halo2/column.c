#include "proofs/halo2/column.h"

#include <string.h>

#include "proofs/halo2/domain.h"
#include "runtime/plan.h"

/* A longer column is summed in slices, which bounds a GPU's scratch. */
#define LOG_SLICE 22
#define MOST_SLICES (1 << (ZK_MAX_LOG_DOMAIN - LOG_SLICE))
#define SUMS_BYTES (MOST_SLICES * sizeof(zk_bn254_g1_affine))

/* An extension with more parts makes their twiddles again for each column. */
#define MOST_PARTS_WITH_TWIDDLES 8

#define LOG_TILE_SIDE 3
#define TILES_AN_ITEM 256
#define BYTES_AN_ITEM (256 << 10)

static bool is_on_host(const zk_device *device)
{
    return zk_device_describe(device)->is_host;
}

static uint64_t column_bytes(zk_halo2_shape shape)
{
    return sizeof(zk_scalar) << shape.log_n;
}

/* Memory. The workspace's two buffers each have the slices' sums and then a column. On a card a second column
 * follows, for a part, which the CPU computes in the pinned buffer. */

static zk_view sums_in(zk_buffer *buffer)
{
    return (zk_view){.buffer = buffer};
}

static zk_view column_in(zk_buffer *buffer)
{
    return (zk_view){buffer, SUMS_BYTES, 0};
}

zk_scalar *zk_halo2_column_elements(const zk_halo2_column *column)
{
    return zk_view_host(column_in(column->space->pinned));
}

/* The operations */

static uint64_t slice_count(zk_halo2_shape shape)
{
    return zk_div_ceil(UINT64_C(1) << shape.log_n, UINT64_C(1) << LOG_SLICE);
}

static zk_op sum_slice(zk_halo2_shape shape, const zk_bases *g_lagrange, zk_buffer *memory, uint64_t slice)
{
    const uint64_t count = (UINT64_C(1) << shape.log_n) / slice_count(shape);
    const zk_view out = {memory, slice * sizeof(zk_bn254_g1_affine), 0};
    const zk_msm_range range = {g_lagrange, slice * count, slice * count, count, out};
    return (zk_op){ZK_OP_MSM,
                   .msm = {.scalars = column_in(memory), .batch = 1, .range_count = 1, .ranges = {range}}};
}

/* From coefficients to values. The CPU keeps the coefficients in bit-reversed order, which spares every
 * transform a pass. A GPU's passes cost little beside the bus, and its host would have to sort them. */
static zk_ntt_op evaluation(zk_halo2_shape shape, const zk_device *device, zk_view data)
{
    zk_ntt_op op = zk_ntt_forward(ZK_FIELD_BN254_FR, shape.log_n);
    op.data = data;
    op.root = zk_halo2_root(shape.log_n);
    op.input_order = is_on_host(device) ? ZK_ORDER_BIT_REVERSED : ZK_ORDER_NATURAL;
    op.output_order = ZK_ORDER_NATURAL;
    return op;
}

static zk_op interpolation(zk_halo2_shape shape, const zk_device *device, zk_view data)
{
    const zk_ntt_op forward = evaluation(shape, device, data);
    return (zk_op){ZK_OP_NTT, .ntt = zk_ntt_inverse(&forward)};
}

static zk_op extension(zk_halo2_shape shape, const zk_device *device, zk_view data, uint64_t part)
{
    zk_op op = {ZK_OP_NTT, .ntt = evaluation(shape, device, data)};
    op.ntt.input_shift = zk_halo2_part_shift(shape.log_n, shape.log_extension, part);
    return op;
}

zk_bases_shape zk_halo2_bases_shape(zk_halo2_shape shape)
{
    return (zk_bases_shape){.group = ZK_GROUP_BN254_G1, .count = UINT64_C(1) << shape.log_n};
}

zk_workspace_needs zk_halo2_column_needs(const zk_device *device, zk_halo2_shape shape)
{
    const zk_bases bases = {.shape = zk_halo2_bases_shape(shape)};
    zk_workspace_needs needs = {
        .bytes = SUMS_BYTES + (is_on_host(device) ? 1 : 2) * column_bytes(shape),
        .pinned_bytes = SUMS_BYTES + column_bytes(shape),
    };
    const zk_op sum = sum_slice(shape, &bases, NULL, 0),
                interpolate = interpolation(shape, device, (zk_view){0}),
                extend = extension(shape, device, (zk_view){0}, 0);
    zk_workspace_needs_add(&needs, device, &sum);
    zk_workspace_needs_add(&needs, device, &interpolate);
    for (uint64_t part = 0; part < zk_min(UINT64_C(1) << shape.log_extension, MOST_PARTS_WITH_TWIDDLES);
         part++)
        zk_workspace_needs_add(&needs, device, &extend);
    return needs;
}

/* Work */

static zk_status enqueue(const zk_workspace *space, zk_op op, zk_error *err)
{
    return zk_stream_enqueue(space->stream, &op, 1, err);
}

static void copy_item(void *context, uint64_t item, unsigned runner)
{
    (void)runner;
    const zk_copy_op *op = context;
    const uint64_t start = item * BYTES_AN_ITEM;
    memcpy((char *)zk_view_host(op->to) + start, (char *)zk_view_host(op->from) + start,
           zk_min(BYTES_AN_ITEM, op->bytes - start));
}

/* In the stream's order. ZK_OP_COPY does not go between two host buffers, which both of the CPU's are. */
static zk_status copy(zk_workspace *space, zk_view to, zk_view from, uint64_t bytes, zk_error *err)
{
    zk_copy_op op = {to, from, bytes, 1};
    if (!is_on_host(space->device)) return enqueue(space, (zk_op){ZK_OP_COPY, .copy = op}, err);
    const zk_status status = zk_workspace_wait(space, space->stream, err);
    if (status != ZK_OK) return status;
    zk_threads_enter(space->threads);
    zk_parallel_for(space->threads, zk_div_ceil(bytes, BYTES_AN_ITEM), copy_item, &op);
    zk_threads_leave(space->threads);
    return ZK_OK;
}

zk_status zk_halo2_column_commit(zk_bn254_g1_affine *out, const zk_halo2_column *column, bool interpolate,
                                 zk_error *err)
{
    zk_workspace *space = column->space;
    const zk_halo2_shape shape = column->shape;
    const uint64_t slices = slice_count(shape);
    zk_status status =
        copy(space, column_in(space->memory), column_in(space->pinned), column_bytes(shape), err);
    for (uint64_t slice = 0; slice < slices && status == ZK_OK; slice++)
        status = enqueue(space, sum_slice(shape, column->g_lagrange, space->memory, slice), err);
    if (status == ZK_OK)
        status = copy(space, sums_in(space->pinned), sums_in(space->memory), slices * sizeof *out, err);
    if (status == ZK_OK && interpolate)
        status = enqueue(space, interpolation(shape, space->device, column_in(space->memory)), err);
    if (status == ZK_OK) status = zk_workspace_wait(space, space->stream, err);
    if (status != ZK_OK) return status;

    const zk_bn254_g1_affine *sums = zk_view_host(sums_in(space->pinned));
    zk_bn254_g1 total = zk_bn254_g1_infinity();
    for (uint64_t slice = 0; slice < slices; slice++) total = zk_bn254_g1_add_affine(total, sums[slice]);
    *out = zk_bn254_g1_to_affine(total);
    return ZK_OK;
}

static unsigned log_tile_side(unsigned log_n)
{
    return (unsigned)zk_min(LOG_TILE_SIDE, log_n / 2);
}

static uint64_t tile_count(unsigned log_n)
{
    return UINT64_C(1) << (log_n - 2 * log_tile_side(log_n));
}

/* A tile is the indices that differ only in their top and bottom bits: it uses whole cache lines both ways.
 */
static void unreverse_tiles(void *context, uint64_t item, unsigned runner)
{
    (void)runner;
    const zk_halo2_column *column = context;
    zk_scalar *values = zk_halo2_column_elements(column);
    const unsigned log_n = column->shape.log_n, log_side = log_tile_side(log_n);
    const uint64_t side = UINT64_C(1) << log_side,
                   end = zk_min((item + 1) * TILES_AN_ITEM, tile_count(log_n));
    for (uint64_t tile = item * TILES_AN_ITEM; tile < end; tile++) {
        for (uint64_t top = 0; top < side; top++) {
            const uint64_t row = top << (log_n - log_side) | tile << log_side;
            for (uint64_t i = row; i < row + side; i++) {
                const uint64_t partner = zk_reverse_bits(i, log_n);
                if (partner <= i) continue;
                const zk_scalar held = values[i];
                values[i] = values[partner];
                values[partner] = held;
            }
        }
    }
}

zk_status zk_halo2_column_coefficients(const zk_halo2_column *column, zk_error *err)
{
    zk_workspace *space = column->space;
    const zk_status status =
        copy(space, column_in(space->pinned), column_in(space->memory), column_bytes(column->shape), err);
    if (status != ZK_OK) return status;
    if (!is_on_host(space->device)) return zk_workspace_wait(space, space->stream, err);
    zk_threads_enter(space->threads);
    zk_parallel_for(space->threads, zk_div_ceil(tile_count(column->shape.log_n), TILES_AN_ITEM),
                    unreverse_tiles, (void *)column);
    zk_threads_leave(space->threads);
    return ZK_OK;
}

zk_status zk_halo2_column_part(const zk_halo2_column *column, uint64_t part, zk_error *err)
{
    zk_workspace *space = column->space;
    const bool is_host = is_on_host(space->device);
    const uint64_t bytes = column_bytes(column->shape);
    const zk_view out = column_in(space->pinned),
                  work = is_host ? out : (zk_view){space->memory, SUMS_BYTES + bytes, 0};
    zk_status status = copy(space, work, column_in(space->memory), bytes, err);
    if (status == ZK_OK) status = enqueue(space, extension(column->shape, space->device, work, part), err);
    if (status == ZK_OK && !is_host) status = copy(space, out, work, bytes, err);
    return status == ZK_OK ? zk_workspace_wait(space, space->stream, err) : status;
}
