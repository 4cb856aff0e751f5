/* Reads circom-witnesscalc's graph files, of versions 001 and 002, a few KiB at a time:
 *
 *     "wtns.graph.001"     or 002
 *     the count of nodes   8 bytes, little-endian
 *     the nodes            protobuf messages, each after its length
 *     the metadata         one more: the node of each wire, the prime, and the input signals
 *     its offset           8 bytes, little-endian
 *
 * Nothing in a file is trusted, and every function fails as a format's `describe` does (format.h). */
#pragma once

#include "core/algebra/pairing_curve.h"
#include "core/sys/source.h"
#include "proofs/groth16/circom/graph/operators.h"

#define ZK_GRAPH_MAGIC "wtns.graph."
#define ZK_GRAPH_MAX_NODES (UINT32_C(1) << 28)
#define ZK_GRAPH_MAX_WIRES (UINT32_C(1) << 28)

typedef struct {
    uint64_t start, end;
} zk_graph_extent;

typedef struct {
    const zk_source *source;
    unsigned version;
    zk_curve_id curve;               /* BN254 unless the file says otherwise */
    uint32_t node_count, wire_count; /* at least 1 each */
    zk_graph_extent nodes, metadata;
} zk_graph_file;

/* Checks the header, the prime and the wires. The source outlives it, and there is nothing to close. */
zk_status zk_graph_open(zk_graph_file *out, const zk_source *source, zk_error *err);

/* The nodes of the first `count` wires, of which there are that many. */
zk_status zk_graph_read_wires(uint32_t *nodes, uint32_t count, const zk_graph_file *file, zk_error *err);

typedef zk_status zk_graph_extent_visitor(void *context, zk_graph_extent extent, zk_error *err);

/* Visits each field of the metadata that describes inputs, in the way of the file's version. */
zk_status zk_graph_visit_inputs(const zk_graph_file *file, zk_graph_extent_visitor *visit, void *context,
                                zk_error *err);

/* The file's input 0 is given as the constant 1, and the others are counted from 0. */
typedef struct {
    zk_graph_kind kind;
    uint32_t operands[3]; /* earlier nodes, and then zeros; of an input, the first is its number */
    zk_scalar constant;   /* below r */
} zk_graph_node;

typedef zk_status zk_graph_node_visitor(void *context, uint32_t index, const zk_graph_node *node,
                                        zk_error *err);

/* Checks and visits every node in turn, for a circuit with so many input values. */
zk_status zk_graph_visit_nodes(const zk_graph_file *file, uint32_t inputs, zk_graph_node_visitor *visit,
                               void *context, zk_error *err);
