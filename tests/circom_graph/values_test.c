/* Random graphs, full of edge values, give the reference's wires on every evaluator, in both fields. */
#include <stdlib.h>

#include "core/algebra/scalar.h"
#include "cpu_fallback/cpu.h"
#include "proofs/groth16/circom/graph/compile.h"
#include "tests/circom_graph/reference.h"
#include "tests/circom_graph/writer.h"

#define JOBS ZK_LINE_MAX_LANES
#define INPUTS 24
#define LEAVES (2 * INPUTS) /* the inputs, and as many constants */
#define NODES 6000          /* more than a window */
#define STEPS_AT_A_TIME 97

static const zk_modulus *field;

/* A graph as it is written, with each node's value in each job. */
typedef struct {
    zk_test_graph *graph;
    zk_scalar values[JOBS][NODES + 8];
    uint32_t wires[2 * NODES], wire_count;
} model;

static zk_scalar small(uint64_t value)
{
    return (zk_scalar){{value}};
}

static zk_scalar apply(zk_graph_kind kind, zk_scalar a, zk_scalar b)
{
    return zk_test_graph_operator(kind, a, b, b, field);
}

/* Next to 0, to r / 2, to a power of two or to the width of a shift, of either sign; or of any length. */
static zk_scalar edge_value(void)
{
    zk_scalar value;
    zk_test_random_bytes(&value, sizeof value);
    const zk_scalar places = small(zk_test_random_below(field->bits));
    const zk_scalar centres[] = {
        small(0),
        small(0),
        places,
        small(field->bits),
        apply(ZK_GRAPH_DIV, small(1), small(2)),
        apply(ZK_GRAPH_SHL, small(1), places),
        apply(ZK_GRAPH_SHL, small(1), small(64 * zk_test_random_below(4))),
        apply(ZK_GRAPH_SHR, value, places),
        apply(ZK_GRAPH_ID, value, value),
    };
    value = centres[zk_test_random_below(ZK_COUNT_OF(centres))];
    value =
        apply(zk_test_random_below(2) ? ZK_GRAPH_ADD : ZK_GRAPH_SUB, value, small(zk_test_random_below(2)));
    return zk_test_random_below(4) ? value : apply(ZK_GRAPH_NEG, value, value);
}

static uint32_t add_constant(model *self, zk_scalar value)
{
    const uint32_t node = zk_test_graph_constant(self->graph, value);
    for (size_t job = 0; job < JOBS; job++) self->values[job][node] = apply(ZK_GRAPH_ID, value, value);
    return node;
}

static uint32_t add_node(model *self, zk_graph_kind kind, uint32_t a, uint32_t b, uint32_t c)
{
    for (size_t job = 0; job < JOBS; job++)
        if (kind == ZK_GRAPH_MOD && zk_scalar_is_zero(self->values[job][b])) kind = ZK_GRAPH_IDIV;
    const uint32_t node = zk_test_graph_node(self->graph, kind, a, b, c);
    for (size_t job = 0; job < JOBS; job++) {
        zk_scalar *values = self->values[job];
        values[node] = zk_test_graph_operator(kind, values[a], values[b], values[c], field);
    }
    return node;
}

static void add_wire(model *self, uint32_t node)
{
    zk_test_graph_wire(self->graph, self->wires[self->wire_count++] = node);
}

/* A leaf, a recent node or any node. */
static uint32_t pick(const model *self)
{
    const uint32_t count = self->graph->nodes, spans[] = {count, 4};
    const uint64_t way = zk_test_random_below(4);
    return (uint32_t)(way < 2 ? count - 1 - zk_test_random_below(spans[way]) : zk_test_random_below(LEAVES));
}

/* Any operator, or one of the shapes that become a single step unless the inner node has another use. */
static uint32_t grow(model *self, uint32_t one)
{
    const uint32_t a = pick(self), b = pick(self);
    switch (zk_test_random_below(12)) {
    case 0: {
        const uint32_t places = add_constant(self, small(zk_test_random_below(270)));
        return add_node(self, ZK_GRAPH_BAND, add_node(self, ZK_GRAPH_SHR, a, places, 0), one, 0);
    }
    case 1:
        return add_node(self, ZK_GRAPH_ADD, add_node(self, ZK_GRAPH_MUL, a, b, 0), pick(self), 0);
    case 2:
        return add_node(self, ZK_GRAPH_ADD, a, add_node(self, ZK_GRAPH_MUL, b, pick(self), 0), 0);
    case 3:
        return add_node(self, ZK_GRAPH_DIV, a, b, 0);
    case 4:
        return add_node(self, ZK_GRAPH_MUL, a, a, 0);
    default:
        return add_node(self, (zk_graph_kind)zk_test_random_below(ZK_GRAPH_TERNARY + 1), a, b, pick(self));
    }
}

static model *random_model(bool only_divides)
{
    model *self = calloc(1, sizeof *self);
    ck_assert_ptr_nonnull(self);
    self->graph = zk_test_graph_with_inputs(INPUTS);
    zk_test_graph_prime(self->graph, field);
    for (size_t i = 0; i < INPUTS; i++) {
        for (size_t job = 0; job < JOBS; job++) self->values[job][i] = edge_value();
        add_constant(self, edge_value());
    }
    const uint32_t one = add_constant(self, small(1));
    add_wire(self,
             add_constant(self, (zk_scalar){{5, 0, 0, UINT64_MAX >> (256 - field->bits)}})); /* above r */
    while (self->graph->nodes < (only_divides ? NODES / 20 : NODES)) {
        const uint32_t node =
            only_divides ? add_node(self, ZK_GRAPH_DIV, pick(self), pick(self), 0) : grow(self, one);
        if (zk_test_random_below(4)) add_wire(self, node);
        if (zk_test_random_below(8) == 0) add_wire(self, pick(self));
    }
    return self;
}

static zk_graph_code compile(const zk_source *source, zk_test_device *cpu)
{
    zk_error err;
    zk_graph_file file;
    zk_graph_code code;
    ZK_ASSERT_OK(zk_graph_open(&file, source, &err));
    zk_threads_enter(cpu->threads);
    ZK_ASSERT_OK(
        zk_graph_compile(&code, &file, INPUTS, &cpu->host_memory, cpu->threads, (zk_canceller){0}, &err));
    zk_threads_leave(cpu->threads);
    return code;
}

static void check_pass(const model *self, const zk_straight_line *line, const zk_line_evaluator *evaluator,
                       size_t first_job)
{
    zk_error err;
    void *factors;
    zk_line_pass pass = {0};
    const size_t slot_bytes = line->slot_count * evaluator->slot_bytes;
    ZK_ASSERT_OK(zk_allocate(&pass.slots, slot_bytes, "slots", &err));
    ZK_ASSERT_OK(zk_allocate(&factors, line->factor_count * evaluator->factor_bytes, "factors", &err));
    evaluator->prepare_factors(factors, line->factors, line->factor_count);
    pass.factors = factors;
    for (size_t lane = 0; lane < evaluator->lanes; lane++) {
        pass.inputs[lane] = self->values[first_job + lane];
        pass.outputs[lane] = calloc(self->wire_count, sizeof(zk_scalar));
    }
    while (pass.step < line->step_count)
        evaluator->advance(&pass, line, (uint32_t)zk_min(pass.step + STEPS_AT_A_TIME, line->step_count));
    ck_assert_uint_eq(pass.refused, 0);
    for (size_t lane = 0; lane < evaluator->lanes; lane++) {
        for (uint32_t wire = 0; wire < self->wire_count; wire++)
            if (!zk_scalar_equal(pass.outputs[lane][wire], pass.inputs[lane][self->wires[wire]]))
                ck_abort_msg("node %u is wrong in lane %zu of %zu", self->wires[wire], lane,
                             evaluator->lanes);
        free(pass.outputs[lane]);
    }
    zk_deallocate(factors, line->factor_count * evaluator->factor_bytes);
    zk_deallocate(pass.slots, slot_bytes);
}

/* The portable tier's evaluator is the scalar one. In the second graph, divisions that depend on each other
 * become neighbours. */
START_TEST(every_tier_agrees_with_the_reference)
{
    field = zk_scalar_field_of(_i / 2);
    model *self = random_model(_i % 2);
    zk_source source = zk_test_graph_end(self->graph);
    for (int i = 0; i < zk_test_device_count(); i++) {
        if (!zk_test_device_at(i)->is_host) continue;
        zk_test_device *cpu = zk_test_device_open(zk_test_device_at(i), 1);
        zk_graph_code code = compile(&source, cpu);
        const zk_line_evaluator *evaluator = zk_cpu_line_evaluator(cpu->device, code.line.field);
        for (size_t job = 0; job < JOBS; job += evaluator->lanes)
            check_pass(self, &code.line, evaluator, job);
        zk_graph_code_destroy(&code);
        zk_test_device_close(cpu);
    }
    zk_source_close(&source);
    free(self);
}
END_TEST

START_TEST(independent_divisions_share_an_inversion)
{
    zk_test_graph *graph = zk_test_graph_with_inputs(INPUTS);
    for (uint32_t i = 0; i < INPUTS; i++) {
        const uint32_t quotient = zk_test_graph_node(graph, ZK_GRAPH_DIV, 0, i, 0);
        zk_test_graph_wire(graph, zk_test_graph_node(graph, ZK_GRAPH_MUL, quotient, i, 0));
    }
    zk_source source = zk_test_graph_end(graph);
    zk_test_device *cpu = zk_test_device_open(zk_test_device_named("cpu"), 1);
    zk_graph_code code = compile(&source, cpu);
    const zk_line_step first = code.line.steps[INPUTS];
    ck_assert(first.kind == ZK_LINE_DIV && first.c == INPUTS - 1);
    zk_graph_code_destroy(&code);
    zk_test_device_close(cpu);
    zk_source_close(&source);
}
END_TEST

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("graph values");
    TCase *tests = tcase_create("values");
    tcase_add_loop_test(tests, every_tier_agrees_with_the_reference, 0, 2 * ZK_CURVE_IDS);
    tcase_add_test(tests, independent_divisions_share_an_inversion);
    suite_add_tcase(suite, tests);
    return suite;
}
