#include "proofs/groth16/circom/graph/divisions.h"

#include <string.h>

#include "proofs/groth16/circom/graph/operators.h"

/* A node that has k divisions on its longest path within the window has rank 2k, or 2k - 1 if it is the last
 * of them itself. Nodes of one odd rank are therefore independent, and a stable sort by rank keeps operands
 * first. */
void zk_graph_group_divisions(zk_line_step *nodes, uint32_t *places, uint32_t first, uint32_t count,
                              zk_graph_window_scratch *scratch)
{
    uint16_t *ranks = scratch->ranks, *starts = scratch->starts;
    memcpy(scratch->nodes, nodes + first, count * sizeof *nodes);
    memset(starts, 0, (2 * count + 1) * sizeof *starts);
    for (uint32_t i = 0; i < count; i++) {
        const zk_line_step node = scratch->nodes[i];
        const uint32_t operands[] = {node.a, node.b, node.c};
        uint64_t rank = 0;
        for (unsigned k = 0; k < zk_graph_arity(node.kind); k++)
            if (operands[k] >= first) rank = zk_max(rank, zk_round_up(ranks[operands[k] - first], 2));
        ranks[i] = (uint16_t)(rank + (node.kind == ZK_GRAPH_DIV));
        starts[ranks[i] + 1]++;
    }
    for (uint32_t rank = 1; rank < 2 * count; rank++) starts[rank] += starts[rank - 1];
    for (uint32_t i = 0; i < count; i++) {
        zk_line_step node = scratch->nodes[i];
        const unsigned arity = zk_graph_arity(node.kind);
        if (arity > 0) node.a = places[node.a];
        if (arity > 1) node.b = places[node.b];
        if (arity > 2) node.c = places[node.c];
        places[first + i] = first + starts[ranks[i]]++;
        nodes[places[first + i]] = node;
    }
}

void zk_graph_count_divisions(zk_straight_line *line)
{
    uint32_t most = 0; /* divisions from the next step on that can share an inversion */
    for (zk_line_step *step = line->steps + line->step_count; step > line->steps;) {
        if ((--step)->kind != ZK_LINE_DIV) {
            most = 0;
            continue;
        }
        step->c = 0;
        while (step->c < most && step[step->c + 1].b != 2 * (uint32_t)step->slot) step->c++;
        most = (uint32_t)zk_min(step->c + 1, ZK_LINE_MAX_DIVISIONS - 1);
    }
}
