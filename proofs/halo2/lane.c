#include "proofs/halo2/lane.h"

#include "proofs/halo2/domain.h"
#include "runtime/plan.h"

/* A longer column is summed in slices, which bounds a GPU's scratch. */
#define LOG_SLICE 22
#define MOST_SLICES (1 << (ZK_MAX_LOG_DOMAIN - LOG_SLICE))
#define SUMS_BYTES (MOST_SLICES * sizeof(zk_bn254_g1_affine))

#define LOG_TILE_SIDE 3
#define TILES_AN_ITEM 256

static bool is_on_host(const zk_device *device)
{
    return zk_device_describe(device)->is_host;
}

static uint64_t column_bytes(zk_halo2_shape shape)
{
    return sizeof(zk_scalar) << shape.log_n;
}

/* The bases pass through the same buffers, and one of them is larger than the shortest column. */
static uint64_t buffer_bytes(zk_halo2_shape shape)
{
    return zk_max(column_bytes(shape), sizeof(zk_bn254_g1_affine));
}

static zk_view start_of(zk_buffer *buffer)
{
    return (zk_view){buffer, 0, 0};
}

/* The operations */

static uint64_t slice_count(zk_halo2_shape shape)
{
    return zk_div_ceil(UINT64_C(1) << shape.log_n, UINT64_C(1) << LOG_SLICE);
}

static zk_op sum_slice(const zk_halo2_lane *lane, uint64_t slice)
{
    const uint64_t count = (UINT64_C(1) << lane->shape.log_n) / slice_count(lane->shape);
    const zk_view out = {lane->sums, slice * sizeof(zk_bn254_g1_affine), 0};
    const zk_msm_range range = {lane->g_lagrange, slice * count, slice * count, count, out};
    return (zk_op){
        ZK_OP_MSM,
        .msm = {.scalars = start_of(lane->column), .batch = 1, .range_count = 1, .ranges = {range}}};
}

/* From coefficients to values. The CPU keeps the coefficients in bit-reversed order, which spares every
 * transform a pass. A GPU's passes cost little beside the bus, and its host would have to sort them. */
static zk_ntt_op evaluation(const zk_halo2_lane *lane, zk_buffer *data)
{
    zk_ntt_op op = zk_ntt_forward(ZK_FIELD_BN254_FR, lane->shape.log_n);
    op.data = start_of(data);
    op.root = zk_halo2_root(lane->shape.log_n);
    op.input_order = is_on_host(lane->device) ? ZK_ORDER_BIT_REVERSED : ZK_ORDER_NATURAL;
    op.output_order = ZK_ORDER_NATURAL;
    return op;
}

static zk_op interpolation(const zk_halo2_lane *lane)
{
    const zk_ntt_op forward = evaluation(lane, lane->column);
    return (zk_op){ZK_OP_NTT, .ntt = zk_ntt_inverse(&forward)};
}

static zk_op extension(const zk_halo2_lane *lane, zk_buffer *data, uint64_t part)
{
    zk_op op = {ZK_OP_NTT, .ntt = evaluation(lane, data)};
    op.ntt.input_shift = zk_halo2_part_shift(lane->shape.log_n, lane->shape.log_extension, part);
    return op;
}

/* Memory */

zk_bases_shape zk_halo2_bases_shape(zk_halo2_shape shape)
{
    return (zk_bases_shape){.group = ZK_GROUP_BN254_G1, .count = UINT64_C(1) << shape.log_n};
}

zk_plan zk_halo2_lane_plan(const zk_device *device, zk_halo2_shape shape)
{
    zk_bases bases = {.shape = zk_halo2_bases_shape(shape)};
    const zk_halo2_lane lane = {(zk_device *)device, shape, .g_lagrange = &bases};
    zk_op_list list = {0};
    zk_op_list_add(&list, (zk_op){ZK_OP_PREPARE, .prepare = {&bases, .count = bases.shape.count}});
    zk_op_list_add(&list, sum_slice(&lane, 0));
    zk_op_list_add(&list, interpolation(&lane));
    zk_op_list_add(&list, extension(&lane, NULL, 0));

    zk_plan plan = {.streams = 1, .scratch_bytes = zk_op_list_scratch(&list, device)};
    plan.host_bytes = buffer_bytes(shape) + SUMS_BYTES;
    plan.device_bytes = plan.scratch_bytes + buffer_bytes(shape) + SUMS_BYTES;
    if (!is_on_host(device)) plan.device_bytes += buffer_bytes(shape);
    return plan;
}

zk_status zk_halo2_lane_open(zk_halo2_lane *lane, zk_error *err)
{
    zk_device *device = lane->device;
    const uint64_t bytes = buffer_bytes(lane->shape);
    zk_status status =
        zk_stream_new(&lane->stream, device, zk_halo2_lane_plan(device, lane->shape).scratch_bytes, err);
    if (status == ZK_OK) status = zk_buffer_new_host(&lane->window, device, bytes, err);
    if (status == ZK_OK) status = zk_buffer_new_host(&lane->mailbox, device, SUMS_BYTES, err);
    if (status == ZK_OK) status = zk_buffer_new(&lane->column, device, bytes, err);
    if (status == ZK_OK) status = zk_buffer_new(&lane->sums, device, SUMS_BYTES, err);
    if (status == ZK_OK && !is_on_host(device)) status = zk_buffer_new(&lane->work, device, bytes, err);
    return status;
}

void zk_halo2_lane_close(zk_halo2_lane *lane)
{
    zk_stream_free(lane->stream);
    zk_buffer_free(lane->window);
    zk_buffer_free(lane->mailbox);
    zk_buffer_free(lane->column);
    zk_buffer_free(lane->work);
    zk_buffer_free(lane->sums);
}

/* Work */

static zk_status run(zk_halo2_lane *lane, const zk_op_list *list, zk_error *err)
{
    zk_status status = zk_op_list_enqueue(list, lane->stream, err);
    if (status == ZK_OK) status = zk_stream_wait(lane->stream, lane->patience, err);
    if (status != ZK_E_TIMEOUT) return status;
    return zk_fail(err, ZK_E_DEVICE, "%s seems hung: a step of the commit stage has taken over %g s",
                   zk_device_describe(lane->device)->id, lane->patience);
}

zk_scalar *zk_halo2_lane_window(const zk_halo2_lane *lane)
{
    return zk_buffer_host(lane->window);
}

zk_status zk_halo2_lane_prepare(zk_halo2_lane *lane, zk_bases *bases, const zk_bn254_g1_affine *points,
                                zk_error *err)
{
    const uint64_t bytes = buffer_bytes(lane->shape), piece = bytes / sizeof *points;
    zk_status status = ZK_OK;
    for (uint64_t first = 0; first < bases->shape.count && status == ZK_OK; first += piece) {
        memcpy(zk_halo2_lane_window(lane), points + first, bytes);
        zk_op_list list = {0};
        zk_op_list_copy(&list, start_of(lane->column), start_of(lane->window), bytes);
        zk_op_list_add(&list,
                       (zk_op){ZK_OP_PREPARE, .prepare = {bases, start_of(lane->column), first, piece}});
        status = run(lane, &list, err);
    }
    return status;
}

zk_status zk_halo2_lane_commit(zk_bn254_g1_affine *out, zk_halo2_lane *lane, bool interpolate, zk_error *err)
{
    const uint64_t slices = slice_count(lane->shape);
    zk_op_list before = {0}, after = {0};
    zk_op_list_copy(&before, start_of(lane->column), start_of(lane->window), column_bytes(lane->shape));
    zk_op_list_copy(&after, start_of(lane->mailbox), start_of(lane->sums), slices * sizeof *out);
    if (interpolate) zk_op_list_add(&after, interpolation(lane));

    zk_status status = zk_op_list_enqueue(&before, lane->stream, err);
    for (uint64_t slice = 0; slice < slices && status == ZK_OK; slice++) {
        const zk_op sum = sum_slice(lane, slice);
        status = zk_stream_enqueue(lane->stream, &sum, 1, err);
    }
    if (status == ZK_OK) status = run(lane, &after, err);
    if (status != ZK_OK) return status;

    const zk_bn254_g1_affine *sums = zk_buffer_host(lane->mailbox);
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
    const zk_halo2_lane *lane = context;
    zk_scalar *values = zk_halo2_lane_window(lane);
    const unsigned log_n = lane->shape.log_n, log_side = log_tile_side(log_n);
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

zk_status zk_halo2_lane_coefficients(zk_halo2_lane *lane, zk_error *err)
{
    zk_op_list list = {0};
    zk_op_list_copy(&list, start_of(lane->window), start_of(lane->column), column_bytes(lane->shape));
    zk_status status = run(lane, &list, err);
    if (status != ZK_OK || !is_on_host(lane->device)) return status;
    zk_threads_enter(lane->threads);
    zk_parallel_for(lane->threads, zk_div_ceil(tile_count(lane->shape.log_n), TILES_AN_ITEM), unreverse_tiles,
                    lane);
    zk_threads_leave(lane->threads);
    return ZK_OK;
}

zk_status zk_halo2_lane_part(zk_halo2_lane *lane, uint64_t part, zk_error *err)
{
    zk_buffer *work = lane->work ? lane->work : lane->window;
    zk_op_list list = {0};
    zk_op_list_copy(&list, start_of(work), start_of(lane->column), column_bytes(lane->shape));
    zk_op_list_add(&list, extension(lane, work, part));
    if (lane->work) zk_op_list_copy(&list, start_of(lane->window), start_of(work), column_bytes(lane->shape));
    return run(lane, &list, err);
}
