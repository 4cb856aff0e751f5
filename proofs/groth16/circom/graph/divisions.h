/* Brings a graph's divisions together, since an inversion costs about a hundred products and many can share
 * one. */
#pragma once

#include "core/algebra/straight_line.h"

/* Nodes move only within windows of this many, so no more values than that are kept for longer. */
#define ZK_GRAPH_WINDOW 4096

typedef struct {
    zk_line_step nodes[ZK_GRAPH_WINDOW];
    uint16_t ranks[ZK_GRAPH_WINDOW], starts[2 * ZK_GRAPH_WINDOW + 1];
} zk_graph_window_scratch;

/* Reorders `count` nodes from `first`, which are steps with a node's kind and operands, so that divisions
 * which do not depend on each other are neighbours. Sets their entries of `places`, each node's new index,
 * and needs those of all earlier nodes. Operands are renumbered. */
void zk_graph_group_divisions(zk_line_step *nodes, uint32_t *places, uint32_t first, uint32_t count,
                              zk_graph_window_scratch *scratch);

/* Sets the c of each ZK_LINE_DIV in a finished program. */
void zk_graph_count_divisions(zk_straight_line *line);
