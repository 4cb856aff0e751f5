/* What a graph's file is found to say, and how a bad one is refused. */
#include <stdlib.h>

#include "core/algebra/bn254.h"
#include "tests/circom_graph/writer.h"

#define NO_BUS (-1)

static void assert_source_refused(zk_source file, const char *text)
{
    zk_error err;
    zk_circom_interface interface = {0};
    ZK_ASSERT_FAILS(zk_circom_graph.describe(&interface, &file, 3, &err), ZK_E_INPUT, text);
    zk_circom_interface_destroy(&interface);
    zk_source_close(&file);
}

/* Node 0 is made a wire first. */
static void assert_refused(zk_test_graph *graph, const char *text)
{
    zk_test_graph_wire(graph, 0);
    assert_source_refused(zk_test_graph_end(graph), text);
}

static zk_circom_interface describe(zk_source file, uint32_t public_count)
{
    zk_error err;
    zk_circom_interface interface = {0};
    ZK_ASSERT_OK(zk_circom_graph.describe(&interface, &file, public_count, &err));
    ZK_ASSERT_OK(zk_circom_interface_index(&interface, &err));
    zk_source_close(&file);
    return interface;
}

static void assert_signal(const zk_circom_interface *interface, const char *name, uint32_t first,
                          uint32_t count)
{
    const zk_circom_signal *signal = zk_circom_signal_named(interface, name, strlen(name));
    ck_assert_msg(signal && signal->first == first && signal->count == count, "%s is missing or misplaced",
                  name);
    ck_assert_str_eq(signal->name, name);
}

static zk_source open_fixture(const char *name)
{
    zk_error err;
    zk_source file;
    ZK_ASSERT_OK(zk_source_open(&file, zk_test_path(ZK_CUBIC, name), &err));
    return file;
}

START_TEST(the_crates_file_gives_circoms_witness)
{
    zk_error err;
    zk_circom_interface interface = describe(open_fixture("circuit.graph"), 3);
    ck_assert(interface.wires == 7 && interface.inputs == 2 && interface.signal_count == 2);
    assert_signal(&interface, "slope", 0, 1);
    assert_signal(&interface, "x", 1, 1);
    const uint32_t public_inputs[] = {ZK_CIRCOM_NO_INPUT, ZK_CIRCOM_NO_INPUT, 0};
    ck_assert(memcmp(interface.public_inputs, public_inputs, sizeof public_inputs) == 0);
    zk_circom_interface_destroy(&interface);

    zk_source file = open_fixture("circuit.graph"), witness = open_fixture("witness.wtns");
    zk_test_generator *generator = zk_test_generator_new(&file);
    zk_test_generator_compile(generator, &file);
    zk_source_close(&file);
    zk_scalar wires[7], expected[7];
    const zk_scalar inputs[] = {{{2}}, {{3}}};
    ZK_ASSERT_OK(zk_circom_graph.run(wires, generator->program, inputs, (zk_canceller){0}, &err));
    ZK_ASSERT_OK(zk_source_read(expected, &witness, witness.size - sizeof expected, sizeof expected, &err));
    ck_assert_mem_eq(wires, expected, sizeof wires);
    zk_source_close(&witness);
    zk_test_generator_free(generator);
}
END_TEST

START_TEST(public_wires_are_matched_to_inputs_in_any_order)
{
    zk_test_graph *graph = zk_test_graph_with_inputs(3);
    const uint32_t one = zk_test_graph_node(graph, ZK_GRAPH_INPUT, 0, 0, 0);
    const uint32_t wires[] = {one, 2, zk_test_graph_node(graph, ZK_GRAPH_ADD, 0, 1, 0), 0, 2, one};
    for (size_t i = 0; i < ZK_COUNT_OF(wires); i++) zk_test_graph_wire(graph, wires[i]);
    zk_test_put(&graph->metadata, "\x30\x07\x3dxxxx\x41xxxxxxxx\x4a\x01x", 19); /* a later version's fields */
    zk_circom_interface interface = describe(zk_test_graph_end(graph), 100);
    const uint32_t expected[] = {2, ZK_CIRCOM_NO_INPUT, 0, 2, ZK_CIRCOM_NO_INPUT};
    ck_assert_uint_eq(interface.public_count, ZK_COUNT_OF(expected));
    ck_assert(memcmp(interface.public_inputs, expected, sizeof expected) == 0);
    zk_circom_interface_destroy(&interface);
}
END_TEST

START_TEST(a_damaged_frame_is_refused)
{
    zk_error err;
    uint8_t bytes[512];
    zk_source file = open_fixture("circuit.graph");
    const size_t size = file.size;
    ck_assert_uint_le(size, sizeof bytes);
    ZK_ASSERT_OK(zk_source_read(bytes, &file, 0, size, &err));
    zk_source_close(&file);
    for (size_t cut = 0; cut < size; cut++)
        assert_source_refused(zk_source_of_memory(bytes, cut, ""), "cut short");

    const struct {
        size_t at;
        uint8_t change;
        const char *text;
    } changes[] = {
        {13, 1, "begins with \"wtns.graph.003\""}, {14, 1, "node 10 of the graph is damaged"},
        {14, 100, "too short for its 110 nodes"},  {14, 246, "has 0 nodes"},
        {18, 1, "expected 1 to 268435456"},        {size - 8, 1, "does not lead to its metadata"},
    };
    for (size_t i = 0; i < ZK_COUNT_OF(changes); i++) {
        bytes[changes[i].at] += changes[i].change;
        assert_source_refused(zk_source_of_memory(bytes, size, ""), changes[i].text);
        bytes[changes[i].at] -= changes[i].change;
    }

    zk_test_graph *graph = zk_test_graph_with_inputs(2);
    graph->nodes--;
    assert_refused(graph, "more than the 1 nodes that it declares");
}
END_TEST

START_TEST(a_bad_node_is_refused_by_its_number)
{
    static const struct {
        const char *message, *text;
    } nodes[] = {
        {"\x0a\x02\x08\x03", "is an input that no signal has"},
        {"\x1a\x02\x08\x05", "has an unknown operator"},
        {"\x22\x02\x08\x14", "has an unknown operator"},
        {"\x2a\x02\x08\x01", "has an unknown operator"},
        {"\x1a\x02\x10\x02", "uses a node that is not before it"},
        {"\x22\x06\x18\x80\x80\x80\x80\x10", "uses a node that is not before it"},
        {"\x2a\x02\x20\x03", "uses a node that is not before it"},
        {"\x32\x02\x08\x01", "is of an unknown kind"},
        {"\x1a\x02\x18\x01", "is damaged"},
        {"\x22\x03\x10\x01", "is damaged"},
        {"\x22\x02\x10\x81", "is damaged"},
        {"\x22\x02\x10\x01\x01", "is damaged"},
        {"\x12\x05\x0a\x03\x0a\x02\x01", "is damaged"},
    };
    for (size_t i = 0; i < ZK_COUNT_OF(nodes); i++) {
        zk_test_graph *graph = zk_test_graph_with_inputs(2);
        zk_test_graph_raw_node(graph, nodes[i].message, strlen(nodes[i].message));
        char text[80];
        snprintf(text, sizeof text, "node 2 of the graph %s", nodes[i].text);
        assert_refused(graph, text);
    }
    zk_scalar outside[2] = {{{0, 0, 0, UINT64_C(1) << 62}}};
    memcpy(&outside[1], zk_bn254_fr_modulus.p, sizeof outside[1]);
    for (size_t i = 0; i < ZK_COUNT_OF(outside); i++) {
        zk_test_graph *graph = zk_test_graph_with_inputs(0);
        zk_test_graph_constant(graph, outside[i]);
        assert_refused(graph, "is a constant outside the field");
    }
}
END_TEST

START_TEST(bad_metadata_is_refused)
{
    assert_source_refused(zk_test_graph_end(zk_test_graph_with_inputs(1)), "has no wires");

    zk_test_graph *graph = zk_test_graph_with_inputs(1);
    zk_test_graph_wire(graph, 1);
    assert_refused(graph, "wire 0 of the graph is node 1, but there are only 1");

    graph = zk_test_graph_with_inputs(1);
    zk_test_put_field(&graph->metadata, 3, "\x0a\x08\x01\0\0\0\xff\xff\xff\xff", 10);
    assert_refused(graph, "over another field");

    graph = zk_test_graph_with_inputs(1);
    zk_test_put(&graph->metadata, "\x22\x03", 2);
    assert_refused(graph, "metadata is damaged");

    static const struct {
        uint32_t offset, count;
        const char *text;
    } signals[] = {
        {0, 1, "list of inputs is damaged"},
        {2, 1, "overlap, or have gaps"},
        {4, 1, "overlap, or have gaps"},
        {3, ZK_CIRCOM_MAX_INPUTS - 1, "the limit of 67108864 input values"},
    };
    for (size_t i = 0; i < ZK_COUNT_OF(signals); i++) {
        graph = zk_test_graph_with_inputs(2);
        zk_test_graph_signal(graph, "more", signals[i].offset, signals[i].count);
        assert_refused(graph, signals[i].text);
    }
}
END_TEST

/* Buses */

static void put_number(zk_test_bytes *out, uint32_t number)
{
    zk_test_put(out, &number, sizeof number);
}

static void put_name(zk_test_bytes *out, const char *name)
{
    put_number(out, (uint32_t)strlen(name));
    zk_test_put(out, name, strlen(name));
}

/* A dimension of 0 is left out. */
static void put_dimensions(zk_test_bytes *out, uint32_t rows, uint32_t columns)
{
    put_number(out, (rows > 0) + (columns > 0));
    if (rows > 0) put_number(out, rows);
    if (columns > 0) put_number(out, columns);
}

static void put_input(zk_test_bytes *out, const char *name, uint32_t offset, uint32_t rows, uint32_t columns,
                      const char *bus)
{
    put_name(out, name);
    put_number(out, offset);
    put_dimensions(out, rows, columns);
    zk_test_put(out, &(uint8_t){bus != NULL}, 1);
    if (bus) put_name(out, bus);
}

static void put_field(zk_test_bytes *out, const char *name, int bus, uint32_t length)
{
    put_name(out, name);
    zk_test_put(out, &(uint8_t){bus != NO_BUS}, 1);
    if (bus != NO_BUS) put_number(out, (uint32_t)bus);
    zk_test_put(out, &(uint64_t){0}, sizeof(uint64_t));
    put_dimensions(out, length, 0);
}

/* Has a Line whose ends are of bus number `end_bus`, and then so many rows of three of the named bus. */
static zk_test_graph *graph_of_buses(const char *grid_bus, uint32_t rows, int end_bus, size_t missing_bytes)
{
    zk_test_bytes block = {0};
    put_number(&block, 2);
    put_input(&block, "grid", 16, rows, 3, grid_bus);
    put_input(&block, "line", 9, 0, 0, "Line");
    put_number(&block, 2);
    put_name(&block, "Line");
    put_number(&block, 2);
    put_field(&block, "tag", NO_BUS, 0);
    put_field(&block, "ends", end_bus, 2);
    put_name(&block, "Point");
    put_number(&block, 2);
    put_field(&block, "y", NO_BUS, 2);
    put_field(&block, "x", NO_BUS, 0);
    zk_test_graph *graph = zk_test_graph_begin(2);
    zk_test_graph_node(graph, ZK_GRAPH_INPUT, 0, 0, 0);
    zk_test_put_field(&graph->metadata, 5, block.data, block.size - missing_bytes);
    return graph;
}

START_TEST(buses_are_named_whole_and_by_their_parts)
{
    zk_test_graph *graph = graph_of_buses("Point", 2, 1, 0);
    zk_test_graph_wire(graph, 0);
    zk_circom_interface interface = describe(zk_test_graph_end(graph), 0);
    ck_assert_uint_eq(interface.inputs, 25);
    ck_assert_uint_eq(interface.signal_count, 28);
    assert_signal(&interface, "line", 0, 7);
    assert_signal(&interface, "line.tag", 0, 1);
    assert_signal(&interface, "line.ends", 1, 6);
    assert_signal(&interface, "line.ends[1].y", 4, 2);
    assert_signal(&interface, "grid", 7, 18);
    assert_signal(&interface, "grid[0][2]", 13, 3);
    assert_signal(&interface, "grid[1][0].x", 18, 1);
    zk_circom_interface_destroy(&interface);
}
END_TEST

START_TEST(bad_buses_are_refused)
{
    assert_refused(graph_of_buses("Circle", 2, 1, 0), "a type of bus that is not described");
    assert_refused(graph_of_buses("Point", 2, 2, 0), "a type of bus that is not described");
    assert_refused(graph_of_buses("Point", 2, 0, 0), "a name of more than 512 bytes");
    assert_refused(graph_of_buses("Point", UINT32_MAX, 1, 0), "the limit of 1048576 names");
    assert_refused(graph_of_buses(NULL, UINT32_MAX, 1, 0), "the limit of 67108864 input values");
    for (size_t missing = 1; missing < 180; missing += 7)
        assert_refused(graph_of_buses("Point", 2, 1, missing), "list of inputs is damaged");
}
END_TEST

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("graph reader");
    TCase *tests = tcase_create("reader");
    tcase_add_test(tests, the_crates_file_gives_circoms_witness);
    tcase_add_test(tests, public_wires_are_matched_to_inputs_in_any_order);
    tcase_add_test(tests, a_damaged_frame_is_refused);
    tcase_add_test(tests, a_bad_node_is_refused_by_its_number);
    tcase_add_test(tests, bad_metadata_is_refused);
    tcase_add_test(tests, buses_are_named_whole_and_by_their_parts);
    tcase_add_test(tests, bad_buses_are_refused);
    suite_add_tcase(suite, tests);
    return suite;
}
