/* circom's input, read against a generator's interface. The values are those of JavaScript's BigInt. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "proofs/groth16/circom/input.h"
#include "proofs/groth16/circom/public_inputs.h"
#include "proofs/groth16/json.h"
#include "tests/groth16_formats/fixture.h"

#define R_LESS_5 "21888242871839275222246405745257275088548364400416034343698204186575808495612"
#define INPUTS 9

/* x, then grid[2][2], then two buses of two fields. Wire 1 is an output, 2 and 4 are x, and 3 is path[1].a.
 */
static const struct {
    const char *name;
    uint32_t first, count;
} layout[] = {
    {"x", 0, 1},         {"grid", 1, 4},    {"path", 5, 4},      {"path[0]", 5, 2},   {"path[0].a", 5, 1},
    {"path[0].b", 6, 1}, {"path[1]", 7, 2}, {"path[1].a", 7, 1}, {"path[1].b", 8, 1},
};

static zk_circom_interface interface;
static zk_scalar values[INPUTS];
static zk_error err;

static void describe(bool has_names)
{
    static const uint32_t public_inputs[] = {ZK_CIRCOM_NO_INPUT, 0, 7, 0};
    interface = (zk_circom_interface){20,
                                      INPUTS,
                                      ZK_COUNT_OF(layout),
                                      calloc(ZK_COUNT_OF(layout), sizeof(zk_circom_signal)),
                                      ZK_COUNT_OF(public_inputs),
                                      malloc(sizeof public_inputs),
                                      ZK_CURVE_BN254};
    memcpy(interface.public_inputs, public_inputs, sizeof public_inputs);
    for (size_t i = 0; i < ZK_COUNT_OF(layout); i++)
        interface.signals[i] =
            (zk_circom_signal){zk_circom_hash(layout[i].name, strlen(layout[i].name)),
                               has_names ? strdup(layout[i].name) : NULL, layout[i].first, layout[i].count};
    ZK_ASSERT_OK(zk_circom_interface_index(&interface, &err));
}

static void forget(void)
{
    zk_circom_interface_destroy(&interface);
}

static void store(void *context, uint32_t index, const zk_scalar *value)
{
    (void)context;
    ck_assert_uint_lt(index, INPUTS);
    values[index] = *value;
}

static zk_status read_blob(zk_blob input)
{
    const zk_source source = zk_source_of_memory(input.data, input.size, "the input");
    return zk_circom_input_read(&source, &interface, store, NULL, &err);
}

static zk_status read_text(const char *text)
{
    return read_blob((zk_blob){(char *)text, strlen(text)});
}

static zk_status read_x(const char *value)
{
    zk_blob text = zk_blob_new(strlen(value) + 64);
    sprintf(text.data, "{\"x\": %s, \"grid\": [0,0,0,0], \"path\": [0,0,0,0]}", value);
    return read_text(text.data);
}

static const struct {
    const char *text, *value;
} numbers[] = {
    {"7", "7"},
    {"-5", R_LESS_5},
    {"\"-5\"", R_LESS_5},
    {"\"+5\"", "5"},
    {"-0", "0"},
    {"\"007\"", "7"},
    {"\" 12\\n\"", "12"},
    {"\"\\u00312\"", "12"},
    {"\"\"", "0"},
    {"\"0xfF\"", "255"},
    {"\"0X0b1\"", "177"},
    {"\"-0x5\"", R_LESS_5},
    {"\"0b101\"", "5"},
    {"\"0o17\"", "15"},
    {"true", "1"},
    {"false", "0"},
    {"[[3]]", "3"},
    {"2.5e1", "25"},
    {"-5.0", R_LESS_5},
    {"9007199254740993", "9007199254740993"},
    {"\"0xffffffffffffffffffffffffffffffff\"", "340282366920938463463374607431768211455"},
    {R_LESS_5, R_LESS_5},
    {"-" R_LESS_5, "5"},
    {"21888242871839275222246405745257275088548364400416034343698204186575808495617000000000000000000000042",
     "42"},
};

START_TEST(numbers_are_exact_residues)
{
    char decimal[ZK_DECIMAL_SIZE];
    describe(false);
    ZK_ASSERT_OK(read_x(numbers[_i].text));
    ck_assert_str_eq(zk_decimal(decimal, values[0].word), numbers[_i].value);
}
END_TEST

static const char *const not_numbers[] = {
    "\"4711n\"",       "\"4711.0\"", "\"47 11\"",  "\"0x\"",     "\"-\"",     "\"- 4711\"",
    "\"00x4711\"",     "\"4711e2\"", "\"0b4711\"", "\"--4711\"", "\"4_711\"", "\"0x-4711\"",
    "\"\\u01314711\"", "4711.5",     "4711e30",    "null",
};

START_TEST(what_is_no_integer_is_refused_and_not_quoted)
{
    describe(false);
    ZK_ASSERT_FAILS(read_x(not_numbers[_i]), ZK_E_INPUT, "signal \"x\"");
    ck_assert_ptr_null(strstr(err.message, "711"));
}
END_TEST

static const char *const shapes[] = {
    "{\"x\":1,\"grid\":[[2,3],[4,5]],\"path\":[{\"a\":6,\"b\":7},{\"a\":8,\"b\":9}]}",
    "{\"path\":[{\"b\":7,\"a\":[6]},{\"b\":9,\"a\":8}],\"grid\":[2,\"3\",[4],[[5]],[]],\"x\":[1]}",
    "{\"x\":1,\"grid\":[2,3,4,5],\"path\":[[6,7],[8,9]],\"none\":[],\"nothing\":{}}",
    "{\"\\u0078\":1,\"grid\":[2,3,4,5],\"path[0]\":[6,7],\"path[1]\":{\"a\":8},\"path[1].b\":9}",
};

START_TEST(arrays_are_flattened_and_buses_named)
{
    static const char *const encodings[] = {"UTF-8", "UTF-16"};
    describe(false);
    for (size_t i = 0; i < ZK_COUNT_OF(encodings); i++) {
        memset(values, 0, sizeof values);
        ZK_ASSERT_OK(read_blob(zk_blob_encode(shapes[_i], encodings[i])));
        for (uint64_t k = 0; k < INPUTS; k++)
            ck_assert_mem_eq(&values[k], &(zk_scalar){{k + 1}}, sizeof *values);
    }
}
END_TEST

#define GRID "\"grid\":[2,3,4,5]"
#define PATH "\"path\":[6,7,8,9]"

static const struct {
    const char *text, *named, *nameless; /* the second, if it differs */
} faults[] = {
    {"{\"x\":1," PATH "}", "signal \"grid\" is missing: it takes 4 values",
     "a signal of 4 values is missing: it comes after \"x\""},
    {"{" GRID "," PATH "}", "signal \"x\" is missing", "a signal of 1 value is missing: it comes first"},
    {"{\"x\":1," GRID "}", "signal \"path\" is missing", "4 values is missing: it comes after \"grid\""},
    {"{\"x\":1," GRID ",\"path\":[{\"a\":6},{\"a\":8,\"b\":9}]}", "\"path[0].b\" is missing",
     "after \"path[0].a\""},
    {"{\"gird\":[2,3,4,5]}", "no input signal \"gird\": did you mean \"grid\"?",
     "no input signal \"gird\": check"},
    {"{\"path\":[{\"a\":6},{\"cc\":1}]}", "no input signal \"path[1].cc\"", NULL},
    {"{\"path\":[[{\"a\":6}]]}", "no input signal \"path[0][0].a\"", NULL},
    {"{\"x\":{\"value\":1}}", "no input signal \"x.value\"", NULL},
    {"{\n\"grid\":[2,3,4],\"x\":1}",
     "line 2, column 15: signal \"grid\" has 3 values, but the circuit takes 4", NULL},
    {"{\"grid\":[2,3,4,5,6,7]}", "signal \"grid\" has 6 values, but", NULL},
    {"{\"grid\":[]}", "signal \"grid\" has 0 values, but", NULL},
    {"{\"x\":1,\"x\":1}", "signal \"x\" is given twice", NULL},
    {"{" PATH ",\"path[1].a\":8}", "signal \"path[1].a\" is given twice", NULL},
    {"{\"path\":[6,{\"a\":8}]}", "signal \"path\" has both numbers and objects", NULL},
    {"{\"path\":[{\"a\":6},8]}", "signal \"path\" has both numbers and objects", NULL},
    {"{\"x\":1,", "check that it is not cut short", NULL},
    {"[1]", "expected a JSON object", NULL},
    {"", "it is empty", NULL},
};

START_TEST(a_fault_names_its_signal)
{
    describe(true);
    ZK_ASSERT_FAILS(read_text(faults[_i].text), ZK_E_INPUT, faults[_i].named);
    forget();
    describe(false);
    ZK_ASSERT_FAILS(read_text(faults[_i].text), ZK_E_INPUT,
                    faults[_i].nameless ? faults[_i].nameless : faults[_i].named);
}
END_TEST

START_TEST(a_string_may_be_longer_than_any_buffer_and_a_name_may_not)
{
    enum { ZEROS = 200000 };
    zk_blob text = zk_blob_new(ZEROS + 16);
    describe(false);
    sprintf(text.data, "\"%0*d\"", ZEROS, 42);
    ZK_ASSERT_OK(read_x(text.data));
    ck_assert_mem_eq(values, &(zk_scalar){{42}}, sizeof *values);
    sprintf(text.data, "{\"%0*d\":1}", ZEROS, 0);
    ZK_ASSERT_FAILS(read_text(text.data), ZK_E_INPUT, "longer than the limit of 1024 bytes");
}
END_TEST

START_TEST(an_input_fixes_its_public_signals)
{
    describe(true);
    char *text, *fixed;
    ZK_ASSERT_OK(zk_circom_interface_to_json(&text, &interface, &err));
    const char *path = zk_blob_save(zk_blob_encode(shapes[0], "UTF-8"), "input.json");
    ZK_ASSERT_FAILS(zk_circom_check_input(&fixed, path, text, "[\"5\",\"1\",\"9\",\"1\"]", &err), ZK_E_INPUT,
                    "public signal 2");
    ZK_ASSERT_FAILS(
        zk_circom_check_input(&fixed, zk_blob_save(zk_blob_encode("{}", "UTF-8"), "i"), text, NULL, &err),
        ZK_E_INPUT, "signal \"x\" is missing");
    ZK_ASSERT_OK(zk_circom_check_input(&fixed, path, text, "[\"5\",\"1\",\"8\",\"1\"]", &err));
    ck_assert_str_eq(fixed, "[null,\"1\",\"8\",\"1\"]");

    uint64_t departure;
    ZK_ASSERT_OK(
        zk_circom_find_departure(&departure, fixed, (zk_scalar[]){{{99}}, {{1}}, {{8}}, {{1}}}, 4, &err));
    ck_assert_uint_eq(departure, UINT64_MAX);
    ZK_ASSERT_OK(
        zk_circom_find_departure(&departure, fixed, (zk_scalar[]){{{99}}, {{1}}, {{8}}, {{1, 1}}}, 4, &err));
    ck_assert_uint_eq(departure, 3);
    ZK_ASSERT_FAILS(zk_circom_find_departure(&departure, fixed, values, 3, &err), ZK_E_INPUT,
                    "for 4 public signals");
    free(fixed);
    free(text);
}
END_TEST

/* As a pool has stored it. The hash is that of "x". */
START_TEST(a_stored_interface_is_read)
{
    ZK_ASSERT_OK(zk_circom_interface_from_json(
        &interface,
        "{\"wires\":3,\"inputs\":1,\"signals\":[[12638214688346347271,0,1,null]],\"public\":[null,0]}",
        &err));
    ZK_ASSERT_OK(read_text("{\"x\":4}"));
    ck_assert_uint_eq(values[0].word[0], 4);
    ck_assert_uint_eq(interface.public_inputs[0], ZK_CIRCOM_NO_INPUT);
    interface.inputs = 0;
    ZK_ASSERT_FAILS(zk_circom_interface_index(&interface, &err), ZK_E_INPUT, "inconsistent");
}
END_TEST

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("circom's input signals");
    TCase *tests = tcase_create("signals");
    tcase_add_checked_fixture(tests, NULL, forget);
    tcase_set_timeout(tests, 120);
    tcase_add_loop_test(tests, numbers_are_exact_residues, 0, ZK_COUNT_OF(numbers));
    tcase_add_loop_test(tests, what_is_no_integer_is_refused_and_not_quoted, 0, ZK_COUNT_OF(not_numbers));
    tcase_add_loop_test(tests, arrays_are_flattened_and_buses_named, 0, ZK_COUNT_OF(shapes));
    tcase_add_loop_test(tests, a_fault_names_its_signal, 0, ZK_COUNT_OF(faults));
    tcase_add_test(tests, a_string_may_be_longer_than_any_buffer_and_a_name_may_not);
    tcase_add_test(tests, an_input_fixes_its_public_signals);
    tcase_add_test(tests, a_stored_interface_is_read);
    suite_add_tcase(suite, tests);
    return suite;
}
