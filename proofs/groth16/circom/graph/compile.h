/* Turns a graph into a straight-line program whose outputs are its wires. A slot is free again after its
 * value's last use, and nodes that no wire needs are dropped. */
#pragma once

#include "core/algebra/straight_line.h"
#include "core/sys/cancel.h"
#include "core/sys/memory.h"
#include "core/sys/threads.h"
#include "proofs/groth16/circom/graph/file.h"

typedef struct {
    zk_straight_line line;
    zk_budget *budget;
    uint32_t node_count, wire_count, constant_capacity, factor_capacity;
} zk_graph_code;

/* Keeps 16 bytes a node and 4 a wire, besides the constants, and meanwhile takes 4 more for each. The caller
 * holds a compute slot, and destroys *out whatever the outcome.
 * Fails:  as file.h says; ZK_E_CANCELLED. */
zk_status zk_graph_compile(zk_graph_code *out, const zk_graph_file *file, uint32_t inputs, zk_budget *budget,
                           zk_threads *threads, zk_canceller canceller, zk_error *err);

/* All zero is allowed. */
void zk_graph_code_destroy(zk_graph_code *code);
