/* A graph that is accepted is also compiled, and gives the wires that its nodes do when taken one by one. */
#include "core/algebra/scalar.h"
#include "proofs/groth16/circom/graph/compile.h"
#include "proofs/groth16/circom/graph/describe.h"
#include "proofs/groth16/circom/interface.h"
#include "tests/fuzz/fuzz.h"

#define MOST 4096 /* nodes, inputs and wires of a graph that is run */

static const zk_modulus *field;
static zk_scalar inputs[MOST], values[MOST], wires[MOST];

static zk_status evaluate_node(void *is_refused, uint32_t index, const zk_graph_node *node, zk_error *err)
{
    (void)err;
    const uint32_t *operands = node->operands;
    const zk_scalar a = (node->kind == ZK_GRAPH_INPUT ? inputs : values)[operands[0]];
    zk_scalar b = values[operands[1]], *out = &values[index];
    switch (node->kind) {
    case ZK_GRAPH_CONSTANT:
        *out = node->constant;
        break;
    case ZK_GRAPH_INPUT:
    case ZK_GRAPH_ID:
        *out = a;
        break;
    case ZK_GRAPH_NEG:
        *out = zk_scalar_neg(a, field);
        break;
    case ZK_GRAPH_ADD:
    case ZK_GRAPH_SUB:
        *out = node->kind == ZK_GRAPH_ADD ? zk_scalar_add(a, b, field) : zk_scalar_sub(a, b, field);
        break;
    case ZK_GRAPH_MUL:
    case ZK_GRAPH_DIV:
        b = zk_scalar_from_integer(b, field);
        *out = zk_scalar_mul(a, node->kind == ZK_GRAPH_MUL ? b : zk_scalar_invert(b, field), field);
        break;
    case ZK_GRAPH_TERNARY:
        *out = zk_scalar_is_zero(a) ? values[operands[2]] : b;
        break;
    default:
        *(bool *)is_refused |= !zk_graph_apply(out, node->kind, &a, &b, field);
    }
    return ZK_OK;
}

/* Gives whether the program refuses the inputs. */
static bool run(const zk_straight_line *line)
{
    const zk_line_evaluator *evaluator = zk_scalar_line_evaluator(line->field);
    void *factors = malloc(line->factor_count * evaluator->factor_bytes + 1);
    evaluator->prepare_factors(factors, line->factors, line->factor_count);
    zk_line_pass pass = {{inputs}, {wires}, calloc(line->slot_count, sizeof(zk_scalar)), .factors = factors};
    evaluator->advance(&pass, line, line->step_count);
    free(pass.slots);
    free(factors);
    return pass.refused;
}

static void check_wires(const zk_source *source, const zk_circom_interface *interface, zk_threads *threads)
{
    zk_graph_file file;
    REQUIRE(zk_graph_open(&file, source, NULL) == ZK_OK);
    if (file.node_count > MOST || file.wire_count > MOST || interface->inputs > MOST) return;
    field = zk_scalar_field_of(file.curve);
    for (uint32_t i = 0; i < interface->inputs; i++)
        inputs[i] = i % 2 ? zk_scalar_from_integer((zk_scalar){{i}}, field) : (zk_scalar){{i}};

    zk_budget budget = {.limit = 1 << 20};
    zk_graph_code code;
    REQUIRE(zk_graph_compile(&code, &file, interface->inputs, &budget, threads, (zk_canceller){0}, NULL) ==
            ZK_OK);
    bool is_refused = false;
    REQUIRE(zk_graph_visit_nodes(&file, interface->inputs, evaluate_node, &is_refused, NULL) == ZK_OK);
    REQUIRE(run(&code.line) == is_refused);
    zk_graph_code_destroy(&code);
    REQUIRE(budget.used == 0);

    static uint32_t nodes[MOST];
    REQUIRE(zk_graph_read_wires(nodes, file.wire_count, &file, NULL) == ZK_OK);
    for (uint32_t i = 0; i < file.wire_count; i++) REQUIRE(zk_scalar_equal(wires[i], values[nodes[i]]));
    for (uint32_t i = 0; i < interface->public_count; i++) {
        const uint32_t input = interface->public_inputs[i];
        REQUIRE(input == ZK_CIRCOM_NO_INPUT || zk_scalar_equal(wires[i + 1], inputs[input]));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static zk_threads *threads;
    if (!threads) {
        REQUIRE(zk_threads_new(&threads, 1, NULL) == ZK_OK);
        zk_threads_enter(threads);
    }
    zk_error err = {0};
    zk_circom_interface interface = {0};
    const zk_source source = zk_source_of_memory(data, size, "the graph");
    if (accepted(zk_graph_describe(&interface, &source, 4, &err), &err)) {
        for (uint32_t i = 0; i < interface.signal_count; i++)
            REQUIRE((uint64_t)interface.signals[i].first + interface.signals[i].count <= interface.inputs);
        check_wires(&source, &interface, threads);
    }
    zk_circom_interface_destroy(&interface);
    return 0;
}
