/* The shape of a Boojum commitment, and its Merkle tree in the host's memory: the leaves' digests, then each
 * layer in turn, and last the cap. */
#pragma once

#include "core/hash/poseidon2.h"
#include "core/sys/error.h"

#define ZK_BOOJUM_MAX_LOG_EXTENSION 8
#define ZK_BOOJUM_MAX_COLUMNS 65536

typedef struct {
    unsigned log_n; /* a column has n = 2^log_n words */
    uint64_t columns;
    unsigned log_extension; /* each is extended to so many blocks of n... */
    unsigned log_committed; /* ...and the rows of the first so many are the leaves */
    unsigned log_cap;
    bool is_coefficients; /* the columns are not values */
} zk_boojum_shape;

/* Fails:  ZK_E_MISUSE, naming the field. Everything else here needs a shape that has passed. */
zk_status zk_boojum_check_shape(const zk_boojum_shape *shape, zk_error *err);

/* The layers above the leaves, and so the length of a path. */
static inline unsigned zk_boojum_depth(const zk_boojum_shape *shape)
{
    return shape->log_n + shape->log_committed - shape->log_cap;
}

/* The digests before a layer. The leaves are layer 0. */
static inline uint64_t zk_boojum_layer_start(const zk_boojum_shape *shape, unsigned layer)
{
    const uint64_t twice_leaves = UINT64_C(2) << (shape->log_n + shape->log_committed);
    return twice_leaves - (twice_leaves >> layer);
}

static inline uint64_t zk_boojum_tree_size(const zk_boojum_shape *shape)
{
    return zk_boojum_layer_start(shape, zk_boojum_depth(shape)) + (UINT64_C(1) << shape->log_cap);
}

/* Computes the few nodes, if any, that span several blocks. Needs all the others. */
void zk_boojum_join_blocks(zk_gl_digest *tree, const zk_boojum_shape *shape);

/* Writes the leaf's siblings, from the bottom up. */
void zk_boojum_path(zk_gl_digest *path, const zk_gl_digest *tree, const zk_boojum_shape *shape,
                    uint64_t leaf);

/* What the path makes of the leaf's digest: node `leaf >> depth` of the cap, if both are right. */
zk_gl_digest zk_boojum_follow_path(zk_gl_digest digest, uint64_t leaf, const zk_gl_digest *path,
                                   unsigned depth);
