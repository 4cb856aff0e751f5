/* Boojum's commit stage (proofs/boojum). Each GPU takes a share of the extension's blocks. */
#include <inttypes.h>

#include "lib/api/engine.h"
#include "proofs/boojum/station.h"
#include "runtime/plan.h"

#define FIRST_SHAPE_SIZE (offsetof(zkrig_boojum_shape, log_cap) + sizeof(uint32_t))

typedef struct {
    zk_boojum_order order;
    zk_boojum_memory memory;
} commitment;

static zk_status read_shape(zk_boojum_shape *out, const zkrig_boojum_shape *given, zk_error *err)
{
    zkrig_boojum_shape shape;
    const zk_status status = zk_api_read_struct(&shape, sizeof shape, FIRST_SHAPE_SIZE, given, "shape", err);
    if (status != ZK_OK) return status;
    *out = (zk_boojum_shape){shape.log_n,         shape.columns, shape.log_extension,
                             shape.log_committed, shape.log_cap, false};
    return zk_boojum_check_shape(out, err);
}

static zk_status check_list(const uint64_t *const *list, uint64_t count, const char *name, zk_error *err)
{
    zk_status status = zk_api_check_pointer((const void *)list, name, err);
    for (uint64_t i = 0; i < count && status == ZK_OK; i++) {
        status = zk_api_check_pointer(list[i], "the entry", err);
        if (status != ZK_OK) zk_error_context(err, "%s[%" PRIu64 "]", name, i);
    }
    return status;
}

static zk_status run_share(void *context, uint64_t share, size_t device_index, zk_workspace *space,
                           zk_error *err)
{
    (void)device_index;
    const commitment *it = context;
    zk_boojum_order order = it->order;
    order.share = (unsigned)share;
    const zk_plan plan = zk_boojum_station_plan(&order, space->device);
    if (!zk_plan_fits(&plan, space->device))
        return zk_plan_refuse(&plan, space->device, "Boojum's commit stage at this size", err);

    zk_boojum_station *station = NULL;
    zk_stream *stream = NULL;
    zk_status status = zk_stream_new(&stream, space->device, plan.scratch_bytes, err);
    if (status == ZK_OK) status = zk_boojum_station_new(&station, &order, space->device, err);
    if (status == ZK_OK) {
        zk_threads_enter(order.threads);
        status = zk_boojum_station_run(station, stream, &it->memory, err);
        zk_threads_leave(order.threads);
    }
    zk_stream_free(stream);
    zk_boojum_station_free(station);
    return status;
}

/* Every share repeats the inverse transforms, so a device should have only one. */
static unsigned count_shares(const zkrig_engine *engine, const zk_boojum_shape *shape)
{
    const zk_devices *devices = zk_api_devices(engine);
    unsigned cards = 0;
    for (size_t i = 0; i < devices->count; i++)
        cards += !zk_device_describe(devices->workers[i])->is_host &&
                 zk_dispatch_check_device(zk_api_dispatch(engine), i, NULL) == ZK_OK;
    return (unsigned)zk_clamp(cards, 1, UINT64_C(1) << shape->log_extension);
}

static zk_status compute(const zkrig_engine *engine, commitment *it, zk_error *err)
{
    zk_boojum_order *order = &it->order;
    order->has_tree = it->memory.tree != NULL;
    order->shares = count_shares(engine, &order->shape);
    order->threads = zk_api_devices(engine)->host.threads;
    order->patience = zk_api_patience(engine);
    const uint32_t hashes = order->has_tree ? ZK_OP_BIT(ZK_OP_ABSORB) | ZK_OP_BIT(ZK_OP_JOIN) : 0;
    const zk_op_set ops = {.kinds = ZK_OP_BIT(ZK_OP_GL_NTT) | hashes};
    const zk_pieces work = {it, order->shares, ops, .run = run_share, .repeatable = true};
    const zk_status status = zk_dispatch_run(zk_api_dispatch(engine), &work, err);
    if (status == ZK_OK && order->has_tree) zk_boojum_join_blocks(it->memory.tree, &order->shape);
    return status;
}

zkrig_status zkrig_boojum_commit(zkrig_engine *engine, uint64_t *const *blocks, void *tree,
                                 const uint64_t *const *columns, const zkrig_boojum_shape *shape,
                                 uint32_t flags, zkrig_error *err)
{
    zk_error reason;
    commitment it = {.memory = {columns, blocks, tree}};
    zk_boojum_shape *ours = &it.order.shape;
    zk_status status = zk_api_check_engine(engine, &reason);
    if (status == ZK_OK) status = read_shape(ours, shape, &reason);
    if (status == ZK_OK) status = zk_api_check_flags(flags, ZKRIG_BOOJUM_COEFFICIENTS, &reason);
    if (status == ZK_OK) status = check_list(columns, ours->columns, "columns", &reason);
    if (status == ZK_OK)
        status = check_list((const uint64_t *const *)blocks, ours->columns << ours->log_extension, "blocks",
                            &reason);
    if (status == ZK_OK && tree) status = zk_api_check_pointer(tree, "tree", &reason);
    ours->is_coefficients = flags & ZKRIG_BOOJUM_COEFFICIENTS;
    if (status == ZK_OK) status = compute(engine, &it, &reason);
    return zk_api_answer(status, &reason, err);
}

zkrig_status zkrig_boojum_path(void *path, const void *tree, const zkrig_boojum_shape *shape, uint64_t leaf,
                               zkrig_error *err)
{
    zk_error reason;
    zk_boojum_shape ours;
    zk_status status = read_shape(&ours, shape, &reason);
    if (status == ZK_OK && zk_boojum_depth(&ours) > 0) status = zk_api_check_pointer(path, "path", &reason);
    if (status == ZK_OK) status = zk_api_check_pointer(tree, "tree", &reason);
    if (status == ZK_OK && leaf >> (ours.log_n + ours.log_committed) != 0)
        status = zk_fail(&reason, ZK_E_MISUSE, "leaf is %" PRIu64 ", expected less than 2^%u", leaf,
                         ours.log_n + ours.log_committed);
    if (status == ZK_OK) zk_boojum_path(path, tree, &ours, leaf);
    return zk_api_answer(status, &reason, err);
}
