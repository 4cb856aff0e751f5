/* What is read from a module without running it. */
#include "tests/circom_wasm/module.h"

static void check_signal(const char *name, uint32_t first, uint32_t count)
{
    for (uint32_t i = 0; i < bench.interface.signal_count; i++) {
        const zk_circom_signal *signal = &bench.interface.signals[i];
        if (signal->hash != zk_circom_hash(name, strlen(name))) continue;
        ck_assert_uint_eq(signal->first, first);
        ck_assert_uint_eq(signal->count, count);
        return;
    }
    ck_abort_msg("there is no signal %s", name);
}

START_TEST(a_real_module_shows_its_inputs_and_public_wires)
{
    zk_error err;
    ZK_ASSERT_OK(zk_bench_describe(zk_forms_module(), FORMS_RESULTS + 1, &err));
    ck_assert_uint_eq(bench.interface.inputs, FORMS_INPUTS);
    ck_assert_uint_eq(bench.interface.signal_count, 5);
    check_signal("divisor", FORMS_DIVISOR, 1);
    check_signal("pair", FORMS_A, 2);
    check_signal("pair.a", FORMS_A, 1);
    check_signal("pair.b", FORMS_B, 1);
    check_signal("long", FORMS_LONG, 1);
    ck_assert_uint_eq(bench.interface.public_count, FORMS_RESULTS + 1);
    for (int i = 0; i < FORMS_RESULTS; i++)
        ck_assert_uint_eq(bench.interface.public_inputs[i], ZK_CIRCOM_NO_INPUT);
    ck_assert_uint_eq(bench.interface.public_inputs[FORMS_RESULTS], FORMS_DIVISOR);
}
END_TEST

START_TEST(both_forms_of_the_table_of_inputs_are_read)
{
    zk_error err;
    ZK_ASSERT_OK(zk_bench_describe(zk_tiny_module(&(zk_tiny){.has_early_table = _i}), UINT32_MAX, &err));
    check_signal("x", 0, 1);
    ck_assert_uint_eq(bench.interface.wires, TINY_WIRES);
    ck_assert_uint_eq(bench.interface.public_count, 2);
    ck_assert(bench.interface.public_inputs[0] == ZK_CIRCOM_NO_INPUT &&
              bench.interface.public_inputs[1] == 0);
}
END_TEST

static const struct {
    zk_tiny tiny;
    const char *message;
} refusals[] = {
    {{.import_from = "wasi_snapshot_preview1", .import_name = "fd_write"},
     "imports wasi_snapshot_preview1.fd_write"},
    {{.import_from = "env"}, "imports env.showSharedRWMemory"},
    {{.import_name = "system\x1b[2J"}, "imports runtime.system\\x1b[2J"},
    {{.import_kind = KIND_MEMORY}, "may import only circom 2's functions"},
    {{.import_from = "env", .import_name = "memory", .import_kind = KIND_MEMORY}, "as those of circom 1 do"},
    {{.import_type = 3}, "its showSharedRWMemory has the wrong type"},
    {{.import_type = 100}, "its showSharedRWMemory has the wrong type"},
    {{.has_wrong_set_input = true}, "its setInputSignal has the wrong type"},
    {{.hidden_export = "init"}, "does not export init"},
    {{.hidden_export = "memory"}, "does not export its memory"},
    {{.section = CODE(SECTION_GLOBAL, 6, 1, TYPE_I32, 1, OP_I32_CONST, 0, OP_END)}, "it has globals"},
    {{.section = CODE(SECTION_MEMORY, 3, 1, 0, 1)}, "damaged"},
    {{.has_other_prime = true}, "another field than that of BN254 or BLS12-381"},
    {{.constants[ZK_WASM_FIELD_WORDS] = 2}, "another field than that of BN254 or BLS12-381"},
    {{.constants[ZK_WASM_VERSION] = 3}, "is from circom 3"},
    {{.constants[ZK_WASM_SHARED_BUFFER] = 65535}, "does not have its data as circom"},
    {{.constants[ZK_WASM_WIRE_COUNT] = 4}, "the list of its wires"},
    {{.constants[ZK_WASM_INPUT_COUNT] = 2}, "the table of its inputs"},
    {{.x_count = 2}, "the table of its inputs"},
    {{.constants[ZK_WASM_INPUT_COUNT] = ZK_CIRCOM_MAX_INPUTS + 1}, "inputs; the limit is"},
    {{.pages = 65537}, "65537 pages of memory; the limit is 65536"},
};

START_TEST(a_module_that_is_not_circoms_is_refused)
{
    zk_error err;
    ZK_ASSERT_FAILS(zk_bench_describe(zk_tiny_module(&refusals[_i].tiny), 2, &err), ZK_E_INPUT,
                    refusals[_i].message);
}
END_TEST

START_TEST(a_module_that_is_cut_anywhere_is_refused)
{
    zk_error err;
    zk_source file = zk_tiny_module(&(zk_tiny){0});
    while (file.size-- > 0) ZK_ASSERT_FAILS(zk_bench_describe(file, 2, &err), ZK_E_INPUT, "cut short");
}
END_TEST

START_TEST(a_huge_module_is_refused_unread)
{
    zk_error err;
    const zk_source file = zk_source_of_memory("", ZK_WASM_MAX_BYTES + 1, "huge.wasm");
    ZK_ASSERT_FAILS(zk_bench_describe(file, 0, &err), ZK_E_INPUT, "the limit is 1 GiB");
}
END_TEST

Suite *zk_test_suite(void)
{
    TCase *tests = tcase_create("describe");
    tcase_add_checked_fixture(tests, zk_bench_open, zk_bench_close);
    tcase_add_test(tests, a_real_module_shows_its_inputs_and_public_wires);
    tcase_add_loop_test(tests, both_forms_of_the_table_of_inputs_are_read, 0, 2);
    tcase_add_loop_test(tests, a_module_that_is_not_circoms_is_refused, 0, ZK_COUNT_OF(refusals));
    tcase_add_test(tests, a_module_that_is_cut_anywhere_is_refused);
    tcase_add_test(tests, a_huge_module_is_refused_unread);
    Suite *suite = suite_create("circom_wasm_describe");
    suite_add_tcase(suite, tests);
    return suite;
}
