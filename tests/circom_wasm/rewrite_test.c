/* A module of circom's, as it is rewritten, against the same module with its own arithmetic. */
#include <stdlib.h>

#include "core/algebra/bn254.h"
#include "proofs/groth16/circom/wasm/rewrite.h"
#include "tests/circom_wasm/module.h"

#define MOST_WIRES (FORMS_RESULTS + 16)
#define FR_INT_SQUARE_OLD 11 /* which nothing calls; it starts with no locals and `local.get 0` */

/* Gives the number of sources that rewriting finds, which is 0 for a library that it does not know. */
static uint32_t count_sources(zk_source file, bool spoil_library)
{
    zk_wasm_module module;
    zk_wasm_reader reader = {.file = &file};
    zk_wasm_module_read(&module, &reader);
    ck_assert_int_eq(reader.status, ZK_OK);
    if (spoil_library) ((uint8_t *)file.memory)[module.bodies[FR_INT_SQUARE_OLD].at + 2] = 1;
    uint8_t *out = malloc(zk_wasm_rewritten_bytes(&module));
    zk_wasm_sources sources = {.addresses = calloc(zk_wasm_most_sources(&module), sizeof(uint32_t))};
    zk_wasm_rewrite(out, &sources, file.memory, &module, ZK_CURVE_BN254);
    free(out);
    free(sources.addresses);
    zk_wasm_module_destroy(&module);
    return sources.count;
}

static zk_status run_forms(zk_scalar *wires, zk_scalar a, zk_scalar b, uint64_t divisor, zk_error *err)
{
    const zk_scalar inputs[FORMS_INPUTS] = {
        [FORMS_A] = a, [FORMS_B] = b, [FORMS_LONG] = {{5, 6}}, [FORMS_DIVISOR] = {{divisor}}};
    ck_assert_uint_le(bench.interface.wires, MOST_WIRES);
    return zk_circom_wasm.run(wires, bench.program, inputs, NO_CANCELLER, err);
}

/* Each also comes negated, and the last two are replaced by random ones. */
static zk_scalar operands[] = {
    {{0}},         {{1}},          {{2}},          {{30}},   {{31}},      {{254}},
    {{INT32_MAX}}, {{1ULL << 31}}, {{UINT32_MAX}}, {{0, 1}}, {{3, 0, 1}}, {{0, 0, 0, 1ULL << 60}},
    {{0}},         {{0}},
};

#define OPERANDS (2 * ZK_COUNT_OF(operands))

static zk_scalar operand(size_t i)
{
    return i % 2 ? zk_bn254_fr_neg(operands[i / 2]) : operands[i / 2];
}

/* The edits change the forms that values take, so no result may depend on those either. */
START_TEST(every_operator_gives_what_circoms_library_gives)
{
    zk_error err;
    static zk_scalar expected[OPERANDS * OPERANDS][MOST_WIRES];
    zk_scalar *random = &operands[ZK_COUNT_OF(operands) - 2], wires[MOST_WIRES];
    zk_test_random_bytes(&random[0], sizeof *random - 1);
    zk_test_random_bytes(&random[1], 3);
    /* A seeded sample of the pairs, as circom's own powers and inverses are slow. */
    const size_t step = zk_test_small() ? 45 : 9, first = zk_test_random_below(step);

    zk_source file = zk_forms_module();
    ck_assert_uint_eq(count_sources(file, true), 0);
    ZK_ASSERT_OK(zk_bench_compile(file, NO_CANCELLER, &err));
    for (size_t i = first; i < ZK_COUNT_OF(expected); i += step)
        ZK_ASSERT_OK(run_forms(expected[i], operand(i / OPERANDS), operand(i % OPERANDS), 1, &err));

    file = zk_forms_module();
    ck_assert_uint_ge(count_sources(file, false), 12);
    ZK_ASSERT_OK(zk_bench_compile(file, NO_CANCELLER, &err));
    for (size_t i = first; i < ZK_COUNT_OF(expected); i += step) {
        ZK_ASSERT_OK(run_forms(wires, operand(i / OPERANDS), operand(i % OPERANDS), 1, &err));
        for (size_t j = 0; j < FORMS_RESULTS; j++)
            if (!zk_bn254_fr_equal(wires[1 + j], expected[i][1 + j]) ||
                !zk_bn254_fr_equal(wires[1 + j], wires[1 + j % FORMS_OPERATORS]))
                ck_abort_msg("operator %zu differs on operands %zu and %zu, in forms %zu and %zu",
                             j % FORMS_OPERATORS, i / OPERANDS, i % OPERANDS, j / FORMS_OPERATORS / 4,
                             j / FORMS_OPERATORS % 4);
    }
}
END_TEST

START_TEST(a_real_circuit_gives_known_answers_and_names_its_failures)
{
    zk_error err;
    zk_scalar wires[MOST_WIRES];
    const zk_scalar a = {{6}}, b = {{9}};
    zk_test_log_capture();
    ZK_ASSERT_OK(zk_bench_compile(zk_forms_module(), NO_CANCELLER, &err));
    ck_assert_int_eq(run_forms(wires, a, b, 7, &err), ZK_E_INPUT);
    ck_assert_str_eq(err.message,
                     "the circuit refuses the input: an assertion failed in template Divide_0, line 54, "
                     "called from template Forms_1, line 68");
    ZK_ASSERT_FAILS(run_forms(wires, a, b, 0, &err), ZK_E_INPUT, "it divides by zero");
    ZK_ASSERT_OK(run_forms(wires, a, b, 3, &err));
    for (const zk_scalar *results = wires + 1; results <= wires + FORMS_RESULTS; results += FORMS_OPERATORS) {
        ck_assert(zk_bn254_fr_equal(results[1], zk_bn254_fr_neg((zk_scalar){{3}})));
        ck_assert(zk_bn254_fr_equal(results[2], (zk_scalar){{54}}));
        ck_assert(zk_bn254_fr_equal(results[23], (zk_scalar){{13}}));
    }
    ck_assert_uint_eq(zk_test_log_count(""), 0);
}
END_TEST

/* Rewriting drops the library's products, which are several KiB. */
START_TEST(the_library_of_bls12_381_is_known_only_in_its_field)
{
    zk_error err;
    static uint8_t bytes[1 << 16], out[2 << 16];
    static uint32_t addresses[1 << 14];
    zk_source file;
    ZK_ASSERT_OK(zk_source_open(&file, BLS381_WASM, &err));
    ck_assert_uint_le(file.size, sizeof bytes);
    ZK_ASSERT_OK(zk_source_read(bytes, &file, 0, file.size, &err));
    zk_wasm_module module;
    zk_wasm_module_read(&module, &(zk_wasm_reader){.file = &file});
    uint64_t sizes[ZK_CURVE_IDS];
    for (zk_curve_id id = 0; id < ZK_CURVE_IDS; id++)
        sizes[id] =
            zk_wasm_rewrite(out, &(zk_wasm_sources){.addresses = addresses}, bytes, &module, id).bytes;
    ck_assert_uint_lt(sizes[ZK_CURVE_BLS381] + 4096, sizes[ZK_CURVE_BN254]);
    zk_wasm_module_destroy(&module);
    zk_source_close(&file);
}
END_TEST

START_TEST(an_array_is_filled_only_from_and_into_the_memory)
{
    static uint8_t memory[1024];
    const zk_wasm_sources sources = {(uint32_t[]){0, sizeof memory - 40, sizeof memory - 39}, 3};
    static const uint32_t requests[][4] = {
        {sizeof memory - 80, 0, 2, true},
        {sizeof memory - 79, 0, 2, false},
        {0, 2, 1, false},
        {0, 3, 1, false},
        {0, UINT32_MAX, 2, false},
        {UINT32_MAX, 0, 1, false},
    };
    for (size_t i = 0; i < ZK_COUNT_OF(requests); i++) {
        memcpy(memory + ZK_WASM_REQUEST_ADDRESS, requests[i], ZK_WASM_REQUEST_WORDS * sizeof(uint32_t));
        ck_assert_int_eq(zk_wasm_serve(memory, sizeof memory, ZK_WASM_FILL_ARRAY, NULL, &sources),
                         requests[i][3]);
    }
}
END_TEST

Suite *zk_test_suite(void)
{
    TCase *tests = tcase_create("rewrite");
    tcase_set_timeout(tests, 120);
    tcase_add_checked_fixture(tests, zk_bench_open, zk_bench_close);
    tcase_add_test(tests, every_operator_gives_what_circoms_library_gives);
    tcase_add_test(tests, a_real_circuit_gives_known_answers_and_names_its_failures);
    tcase_add_test(tests, the_library_of_bls12_381_is_known_only_in_its_field);
    tcase_add_test(tests, an_array_is_filled_only_from_and_into_the_memory);
    Suite *suite = suite_create("circom_wasm_rewrite");
    suite_add_tcase(suite, tests);
    return suite;
}
