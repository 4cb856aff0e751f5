#include "proofs/boojum/tree.h"

#include <inttypes.h>

#include "core/algebra/goldilocks.h"
#include "core/ops.h"

static zk_status check_at_most(const char *name, unsigned value, uint64_t most, zk_error *err)
{
    if (value <= most) return ZK_OK;
    return zk_fail(err, ZK_E_MISUSE, "%s is %u, expected at most %" PRIu64, name, value, most);
}

zk_status zk_boojum_check_shape(const zk_boojum_shape *shape, zk_error *err)
{
    if (shape->columns < 1 || shape->columns > ZK_BOOJUM_MAX_COLUMNS)
        return zk_fail(err, ZK_E_MISUSE, "columns is %" PRIu64 ", expected 1 to %d", shape->columns,
                       ZK_BOOJUM_MAX_COLUMNS);
    zk_status status = check_at_most("log_n", shape->log_n, ZK_MAX_LOG_DOMAIN, err);
    if (status == ZK_OK)
        status = check_at_most("log_extension", shape->log_extension,
                               zk_min(ZK_BOOJUM_MAX_LOG_EXTENSION, ZK_GL_TWO_ADICITY - shape->log_n), err);
    if (status == ZK_OK)
        status = check_at_most("log_committed", shape->log_committed, shape->log_extension, err);
    if (status == ZK_OK)
        status = check_at_most("log_cap", shape->log_cap, shape->log_n + shape->log_committed, err);
    return status;
}

void zk_boojum_join_blocks(zk_gl_digest *tree, const zk_boojum_shape *shape)
{
    for (unsigned layer = shape->log_n; layer < zk_boojum_depth(shape); layer++) {
        zk_gl_digest *const parents = tree + zk_boojum_layer_start(shape, layer + 1), *parent = parents;
        for (const zk_gl_digest *child = tree + zk_boojum_layer_start(shape, layer); child < parents;
             child += 2)
            *parent++ = zk_poseidon2_join(child[0], child[1]);
    }
}

void zk_boojum_path(zk_gl_digest *path, const zk_gl_digest *tree, const zk_boojum_shape *shape, uint64_t leaf)
{
    for (unsigned layer = 0; layer < zk_boojum_depth(shape); layer++)
        path[layer] = tree[zk_boojum_layer_start(shape, layer) + (leaf >> layer ^ 1)];
}

zk_gl_digest zk_boojum_follow_path(zk_gl_digest digest, uint64_t leaf, const zk_gl_digest *path,
                                   unsigned depth)
{
    for (unsigned layer = 0; layer < depth; layer++)
        digest = leaf >> layer & 1 ? zk_poseidon2_join(path[layer], digest)
                                   : zk_poseidon2_join(digest, path[layer]);
    return digest;
}
