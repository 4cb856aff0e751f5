#include "proofs/groth16/circom/graph/describe.h"

#include <stdlib.h>

#include "proofs/groth16/circom/graph/signals.h"

/* The public wires, each as its node above its own number, in the order of their nodes. */
typedef struct {
    zk_circom_interface *interface;
    const uint64_t *next, *end;
} public_wires;

static int compare_words(const void *left, const void *right)
{
    const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static zk_status match_node(void *context, uint32_t index, const zk_graph_node *node, zk_error *err)
{
    (void)err;
    public_wires *wires = context;
    for (; wires->next < wires->end && *wires->next >> 32 == index; wires->next++)
        wires->interface->public_inputs[(uint32_t)*wires->next] =
            node->kind == ZK_GRAPH_INPUT ? node->operands[0] : ZK_CIRCOM_NO_INPUT;
    return ZK_OK;
}

/* Checks every node on the way. */
static zk_status find_public_inputs(zk_circom_interface *out, const zk_graph_file *file, zk_error *err)
{
    const uint32_t count = out->public_count;
    uint32_t *nodes = out->public_inputs = calloc(count + 1, sizeof *nodes); /* until the visit */
    uint64_t *sorted = calloc(count + 1, sizeof *sorted);
    zk_status status = nodes && sorted
                           ? zk_graph_read_wires(nodes, count + 1, file, err)
                           : zk_fail(err, ZK_E_NOMEM, "the system has no memory left to read a graph");
    if (status == ZK_OK) {
        for (uint32_t i = 0; i < count; i++) sorted[i] = (uint64_t)nodes[i + 1] << 32 | i;
        qsort(sorted, count, sizeof *sorted, compare_words);
        public_wires wires = {out, sorted, sorted + count};
        status = zk_graph_visit_nodes(file, out->inputs, match_node, &wires, err);
    }
    free(sorted);
    return status;
}

zk_status zk_graph_describe(zk_circom_interface *out, const zk_source *source, uint32_t public_count,
                            zk_error *err)
{
    zk_graph_file file;
    zk_status status = zk_graph_open(&file, source, err);
    if (status == ZK_OK) status = zk_graph_read_signals(out, &file, err);
    if (status != ZK_OK) return status;
    out->curve = file.curve;
    out->wires = file.wire_count;
    out->public_count = (uint32_t)zk_min(public_count, file.wire_count - 1);
    return find_public_inputs(out, &file, err);
}
