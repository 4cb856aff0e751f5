/* A graph's memory, time and failures, through the format's own entries. */
#include <sys/resource.h>

#include "core/algebra/bn254.h"
#include "tests/circom_graph/writer.h"

#define WIDTH 8
#define NODES_A_WIRE 10000

/* Each node is the sum of the one before it and the one WIDTH before it, and every so many is a wire. */
static zk_source long_graph(uint32_t nodes)
{
    zk_test_graph *graph = zk_test_graph_with_inputs(WIDTH);
    for (uint32_t i = WIDTH; i < nodes; i++) {
        zk_test_graph_node(graph, ZK_GRAPH_ADD, i - 1, i - WIDTH, 0);
        if ((i + 1) % NODES_A_WIRE == 0) zk_test_graph_wire(graph, i);
    }
    return zk_test_graph_end(graph);
}

static const zk_scalar long_inputs[WIDTH] = {{{1}}, {{2}}, {{3}}};

START_TEST(ten_million_nodes_run_in_the_memory_of_their_live_values)
{
    zk_error err;
    const uint64_t nodes = zk_test_small() ? 100000 : 10000000, allowance = 64 << 10;
    zk_source file = long_graph((uint32_t)nodes);
    zk_test_generator *generator = zk_test_generator_new(&file);
    zk_budget *budget = &generator->cpu->host_memory;
    budget->limit = 20 * nodes + allowance;
    generator->settings.memory = WIDTH * sizeof(zk_scalar);
    zk_test_generator_compile(generator, &file);
    zk_source_close(&file);
    ck_assert_uint_le(budget->used, 16 * nodes + allowance);

    static zk_scalar wires[1000];
    budget->limit = budget->used + generator->settings.memory;
    ZK_ASSERT_OK(zk_circom_graph.run(wires, generator->program, long_inputs, (zk_canceller){0}, &err));
    struct rusage usage;
    ck_assert_int_eq(getrusage(RUSAGE_SELF, &usage), 0);
    if (!zk_test_small()) ck_assert_uint_le((uint64_t)usage.ru_maxrss << 10, 20 * nodes + (32 << 20));

    zk_scalar recent[WIDTH];
    memcpy(recent, long_inputs, sizeof recent);
    for (uint64_t i = WIDTH; i < nodes; i++) {
        recent[i % WIDTH] = zk_bn254_fr_add(recent[(i - 1) % WIDTH], recent[i % WIDTH]);
        if ((i + 1) % NODES_A_WIRE == 0)
            ck_assert(zk_bn254_fr_equal(wires[i / NODES_A_WIRE], recent[i % WIDTH]));
    }
    zk_test_generator_free(generator);
}
END_TEST

static bool on_second_asking(void *askings)
{
    return ++*(int *)askings > 1;
}

START_TEST(each_limit_has_its_own_failure)
{
    zk_error err;
    zk_scalar wires[4];
    int askings = 0;
    const zk_canceller never = {0}, soon = {on_second_asking, &askings};
    zk_source file = long_graph(4 * NODES_A_WIRE);
    zk_test_generator *self = zk_test_generator_new(&file);
    zk_budget *budget = &self->cpu->host_memory;
    ZK_ASSERT_FAILS(
        zk_circom_graph.compile(&self->program, &file, &self->interface, &self->settings, soon, &err),
        ZK_E_CANCELLED, "cancelled");
    zk_status status = ZK_E_NOMEM;
    for (budget->limit = 0; status == ZK_E_NOMEM; budget->limit += 8192) {
        ck_assert(!self->program && budget->used == 0);
        status =
            zk_circom_graph.compile(&self->program, &file, &self->interface, &self->settings, never, &err);
    }
    ck_assert_int_eq(status, ZK_OK);

    askings = 0;
    ZK_ASSERT_FAILS(zk_circom_graph.run(wires, self->program, long_inputs, soon, &err), ZK_E_CANCELLED,
                    "cancelled");
    budget->limit = budget->used;
    ZK_ASSERT_FAILS(zk_circom_graph.run(wires, self->program, long_inputs, never, &err), ZK_E_NOMEM, "256 B");
    budget->limit = UINT64_MAX;

    zk_circom_graph.free(self->program);
    self->settings.seconds = 1e-6;
    zk_test_generator_compile(self, &file);
    ZK_ASSERT_FAILS(zk_circom_graph.run(wires, self->program, long_inputs, never, &err), ZK_E_TIMEOUT,
                    "1e-06 s");

    zk_circom_graph.free(self->program);
    self->settings.memory = 255;
    zk_test_generator_compile(self, &file);
    ZK_ASSERT_FAILS(zk_circom_graph.run(wires, self->program, long_inputs, never, &err), ZK_E_SETTING,
                    "needs 256 B of memory for its live values, and the limit is 255 B");
    zk_source_close(&file);
    zk_test_generator_free(self);
}
END_TEST

START_TEST(a_remainder_by_zero_fails_even_if_it_is_not_used)
{
    zk_error err;
    zk_test_graph *graph = zk_test_graph_with_inputs(2);
    zk_test_graph_node(graph, ZK_GRAPH_MOD, 0, 1, 0);
    zk_test_graph_wire(graph, 0);
    zk_source file = zk_test_graph_end(graph);
    zk_test_generator *self = zk_test_generator_new(&file);
    zk_test_generator_compile(self, &file);
    zk_source_close(&file);
    const zk_scalar inputs[] = {{{7}}, {{2}}, {{0}}};
    zk_scalar wire;
    ZK_ASSERT_FAILS(zk_circom_graph.run(&wire, self->program, inputs + 1, (zk_canceller){0}, &err),
                    ZK_E_INPUT, "a remainder by zero");
    ZK_ASSERT_OK(zk_circom_graph.run(&wire, self->program, inputs, (zk_canceller){0}, &err));
    ck_assert(zk_bn254_fr_equal(wire, inputs[0]));
    zk_test_generator_free(self);
}
END_TEST

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("graph limits");
    TCase *tests = tcase_create("limits");
    tcase_add_test(tests, ten_million_nodes_run_in_the_memory_of_their_live_values);
    tcase_add_test(tests, each_limit_has_its_own_failure);
    tcase_add_test(tests, a_remainder_by_zero_fails_even_if_it_is_not_used);
    suite_add_tcase(suite, tests);
    return suite;
}
