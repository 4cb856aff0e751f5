/* One device's share of Boojum's commitment stage. Columns pass through eight at a time, which is one chunk
 * of every leaf's sponge, so the device's memory does not grow with their number.
 *
 * Block b of a column is its polynomial on the coset 7 * w^bit_reverse(b) of the n-th roots, where w has the
 * extension's order, and is in bit-reversed order. Blocks owe nothing to each other, so devices can share
 * them out.
 *
 * For each of a column's rows, the CPU needs 64 bytes. A GPU needs 129, a half for each block that it takes,
 * and 64 more if that block is committed. For a tree alone it needs 64, and 64 for each committed block. */
#pragma once

#include "proofs/boojum/tree.h"
#include "runtime/workspace.h"

/* No two of these arrays overlap. */
typedef struct {
    const uint64_t *const *columns; /* any words; NULL if the blocks are given, and only read */
    uint64_t *const *blocks;        /* block b of column c is at (c << log_extension) + b */
    zk_gl_digest *tree;             /* NULL to only extend */
} zk_boojum_memory;

typedef struct {
    zk_boojum_shape shape;
    zk_boojum_memory memory;
    unsigned index, count; /* it has the blocks whose number is `index`, modulo `count` */
} zk_boojum_share;

/* The blocks that the shares divide between them: all, or the committed ones if they are given. */
static inline uint64_t zk_boojum_shared_blocks(const zk_boojum_shape *shape, const zk_boojum_memory *memory)
{
    return UINT64_C(1) << (memory->columns ? shape->log_extension : shape->log_committed);
}

/* Writes its blocks, and the nodes that lie within each; zk_boojum_join_blocks does the rest. Once this
 * returns the memory is no longer used, whatever the outcome. Fails:  ZK_E_NOMEM, with the figures, before it
 * reads or writes any; or as the device does. */
zk_status zk_boojum_share_run(const zk_boojum_share *share, zk_workspace *space, zk_error *err);
