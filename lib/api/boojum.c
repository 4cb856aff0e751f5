/* Boojum's commit stage (proofs/boojum). */
#include <inttypes.h>

#include "lib/api/engine.h"
#include "proofs/boojum/stage.h"

#define FIRST_SHAPE_SIZE (offsetof(zkrig_boojum_shape, log_cap) + sizeof(uint32_t))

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

/* Needs all but the blocks to have been checked. */
static zk_status run(zkrig_engine *engine, zk_boojum_commitment *it, zk_error *err)
{
    const uint64_t blocks = it->shape.columns << it->shape.log_extension;
    const zk_status status = check_list((const uint64_t *const *)it->memory.blocks, blocks, "blocks", err);
    it->may_use_cpu = zk_api_may_use_cpu(engine);
    return status == ZK_OK ? zk_boojum_commit(zk_api_executor(engine), it, err) : status;
}

zkrig_status zkrig_boojum_commit(zkrig_engine *engine, uint64_t *const *blocks, void *tree,
                                 const uint64_t *const *columns, const zkrig_boojum_shape *shape,
                                 uint32_t flags, zkrig_error *err)
{
    zk_error reason;
    zk_boojum_commitment it = {.memory = {columns, blocks, tree}};
    zk_boojum_shape *ours = &it.shape;
    zk_status status = zk_api_check_engine(engine, &reason);
    if (status == ZK_OK) status = read_shape(ours, shape, &reason);
    if (status == ZK_OK) status = zk_api_check_flags(flags, ZKRIG_BOOJUM_COEFFICIENTS, &reason);
    if (status == ZK_OK) status = check_list(columns, ours->columns, "columns", &reason);
    if (status == ZK_OK && tree) status = zk_api_check_pointer(tree, "tree", &reason);
    ours->is_coefficients = flags & ZKRIG_BOOJUM_COEFFICIENTS;
    if (status == ZK_OK) status = run(engine, &it, &reason);
    return zk_api_answer(status, &reason, err);
}

zkrig_status zkrig_boojum_tree(zkrig_engine *engine, void *tree, const uint64_t *const *blocks,
                               const zkrig_boojum_shape *shape, zkrig_error *err)
{
    zk_error reason;
    zk_boojum_commitment it = {.memory = {NULL, (uint64_t *const *)blocks, tree}};
    zk_status status = zk_api_check_engine(engine, &reason);
    if (status == ZK_OK) status = read_shape(&it.shape, shape, &reason);
    if (status == ZK_OK) status = zk_api_check_pointer(tree, "tree", &reason);
    if (status == ZK_OK) status = run(engine, &it, &reason);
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
