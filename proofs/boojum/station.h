/* Boojum's commitment stage on one device. Columns pass through eight at a time, which is one chunk of every
 * leaf's sponge, so the device's memory does not grow with their number.
 *
 * Block b of a column is its polynomial on the coset 7 * w^bit_reverse(b) of the n-th roots, where w has the
 * extension's order, and is in bit-reversed order. Blocks owe nothing to each other, so devices can share
 * them out. */
#pragma once

#include "proofs/boojum/tree.h"
#include "runtime/workload.h"

/* No two of these arrays overlap. */
typedef struct {
    const uint64_t *const *columns; /* any words */
    uint64_t *const *blocks;        /* block b of column c is at (c << log_extension) + b */
    zk_gl_digest *tree;
} zk_boojum_memory;

typedef struct {
    zk_boojum_shape shape;
    bool has_tree;
    unsigned share, shares; /* it takes the blocks whose number is `share`, modulo `shares` */
    zk_threads *threads;
    double patience; /* the seconds that a GPU may keep it waiting at a time */
} zk_boojum_order;

typedef struct zk_boojum_station zk_boojum_station;

/* What a station and its one stream need. */
zk_plan zk_boojum_station_plan(const zk_boojum_order *order, const zk_device *device);

zk_status zk_boojum_station_new(zk_boojum_station **out, const zk_boojum_order *order, zk_device *device,
                                zk_error *err);

/* Needs its stream to be idle, or the device to have failed. NULL is allowed. */
void zk_boojum_station_free(zk_boojum_station *station);

/* Writes its blocks, and the nodes that lie within each; zk_boojum_join_blocks does the rest. The caller
 * holds a compute slot. Once this returns the memory is no longer used, whatever the outcome. */
zk_status zk_boojum_station_run(zk_boojum_station *station, zk_stream *stream, const zk_boojum_memory *memory,
                                zk_error *err);
