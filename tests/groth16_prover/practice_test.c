/* The practice circuit, and the benchmark of proofs. */
#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "core/sys/file.h"
#include "lib/prove_bench.h"
#include "proofs/groth16/json.h"
#include "proofs/groth16/practice.h"
#include "proofs/groth16/practice_setup.h"
#include "tests/groth16_prover/proving.h"

static const zk_prover_settings on_cpu = {.devices.cpu_only = true};

static size_t count_files(const char *folder)
{
    DIR *listing = opendir(folder);
    ck_assert_ptr_nonnull(listing);
    size_t count = 0;
    for (const struct dirent *entry; (entry = readdir(listing));) count += entry->d_name[0] != '.';
    closedir(listing);
    return count;
}

static uint64_t count_at_infinity(const zk_test_circuit *circuit, uint32_t section, uint64_t points)
{
    const uint8_t *bytes = zk_test_section(circuit->key_file, section);
    const zk_bn254_g1_affine infinity = {0};
    uint64_t count = 0;
    for (uint64_t i = 0; i < points; i++)
        count += memcmp(bytes + i * sizeof infinity, &infinity, sizeof infinity) == 0;
    return count;
}

START_TEST(every_wire_is_constrained)
{
    zk_test_circuit circuit = zk_test_circuit_practice(ZK_PRACTICE_LEAST_LOG_N, _i);
    zk_test_rig *rig = zk_test_rig_open(0, true, 1);
    zk_prover *prover = zk_test_prover_open(rig, &circuit, on_cpu);
    zk_test_prove(prover, &circuit);
    for (uint64_t wire = 1; wire < circuit.wires; wire++) {
        circuit.values[wire].word[0] ^= 1;
        zk_test_prove_fails(prover, &circuit, NULL, ZK_E_INPUT, ZK_BLAME_WITNESS, "does not satisfy");
        circuit.values[wire].word[0] ^= 1;
    }
    zk_prover_close(prover);
    zk_test_rig_close(rig);
    zk_test_circuit_free(&circuit);
}
END_TEST

/* The dense one is made in two pieces, where that is quick. */
START_TEST(it_is_shaped_like_a_real_circuit)
{
    const bool in_pieces = _i == ZK_WITNESS_DENSE && zk_test_device_named("cpu")->size == ZK_TEST_LARGE;
    zk_test_circuit circuit = zk_test_circuit_practice(in_pieces ? zk_bit_length(ZK_PRACTICE_PIECE) : 9, _i);
    const uint64_t n = circuit.wires;
    zk_test_prove_once(&circuit, on_cpu);
    ck_assert_uint_eq(zk_groth16_header_of(circuit.key)->rows, n);
    ck_assert_uint_ge(zk_groth16_header_of(circuit.key)->terms, 4 * n - 9);
    ck_assert_uint_le(count_at_infinity(&circuit, ZK_TEST_A, n), ZK_PRACTICE_FIRST_DEFINED);
    ck_assert_double_eq_tol((double)count_at_infinity(&circuit, ZK_TEST_B1, n), (double)n / 3, 3);
    ck_assert_uint_eq(count_at_infinity(&circuit, ZK_TEST_H, n), 0);

    const uint8_t *terms = zk_test_section(circuit.key_file, ZK_TEST_TERMS) + sizeof(uint32_t);
    uint64_t far = 0;
    for (uint64_t i = 0; i < zk_groth16_header_of(circuit.key)->terms; i++) {
        zk_sparse_term term;
        memcpy(&term, terms + i * sizeof term, sizeof term);
        far += term.column > term.row + n / 4;
    }
    ck_assert_uint_ge(far, n / 8);

    uint64_t zeros = 0, ones = 0, wide = 0;
    for (const zk_scalar *value = circuit.values; value < circuit.values + n; value++) {
        zeros += zk_bn254_fr_is_zero(*value);
        ones += zk_bn254_fr_equal(*value, (zk_scalar){{1}});
        wide += value->word[ZK_SCALAR_WORDS - 1] != 0;
    }
    if (_i == ZK_WITNESS_DENSE) {
        ck_assert_uint_eq(wide, n - 1);
    } else {
        ck_assert_uint_eq(zeros + ones, n);
        ck_assert_double_eq_tol((double)ones, (double)n / 2, (double)n / 10);
    }
    zk_test_circuit_free(&circuit);
}
END_TEST

static zk_test_file read_file(const char *folder, const char *name)
{
    zk_error err;
    zk_test_file file;
    ZK_ASSERT_OK(zk_file_read(&file.bytes, &file.size, zk_test_path(folder, name), 1 << 20, &err));
    return file;
}

static void check_saved(const char *folder, const zk_test_circuit *circuit)
{
    zk_error err;
    zk_test_file key = read_file(folder, ZK_PRACTICE_ZKEY), witness = read_file(folder, ZK_PRACTICE_WTNS),
                 json = read_file(folder, ZK_PRACTICE_VKEY);
    ck_assert(key.size == circuit->key_file.size &&
              memcmp(key.bytes, circuit->key_file.bytes, key.size) == 0);
    ck_assert(witness.size == circuit->witness_file.size &&
              memcmp(witness.bytes, circuit->witness_file.bytes, witness.size) == 0);
    ck_assert_ptr_nonnull(memmem(key.bytes, key.size, "INSECURE", strlen("INSECURE")));
    zk_groth16_vkey vkey;
    ZK_ASSERT_OK(zk_groth16_vkey_from_json(&vkey, (char *)json.bytes, json.size, &err));
    ck_assert_mem_eq(vkey.ic, zk_test_section(key, ZK_TEST_IC),
                     (ZK_PRACTICE_SIGNALS + 1) * zk_g1_bytes(vkey.curve));
    ck_assert_uint_eq(count_files(folder), 3);
    free(vkey.ic);
    free(key.bytes);
    free(witness.bytes);
    free(json.bytes);
}

static bool for_a_while(void *calls_left, double fraction)
{
    (void)fraction;
    return --*(int *)calls_left > 0;
}

START_TEST(saved_files_are_replaced_only_by_whole_ones)
{
    zk_error err;
    zk_test_circuit circuit = zk_test_circuit_practice(4, ZK_WITNESS_BITS);
    zk_test_rig *rig = zk_test_rig_open(0, true, 1);
    const char *folder = zk_test_path(zk_test_temp_dir(), "new/folder");
    ZK_ASSERT_OK(zk_practice_save(folder, (zk_practice_shape){4, ZK_WITNESS_BITS, ZK_CURVE_BN254}, &rig->host,
                                  NULL, &err));
    check_saved(folder, &circuit);

    int calls_left = 10;
    const zk_practice_shape other = {5, ZK_WITNESS_DENSE, ZK_CURVE_BN254};
    ZK_ASSERT_FAILS(
        zk_practice_save(folder, other, &rig->host, &(zk_practice_watcher){for_a_while, &calls_left}, &err),
        ZK_E_CANCELLED, "cancelled");
    check_saved(folder, &circuit);

    const int full = open("/dev/full", O_WRONLY | O_CLOEXEC);
    ZK_ASSERT_FAILS(zk_practice_write(full, full, other, &rig->host, NULL, &err), ZK_E_SYSTEM,
                    "No space left");
    close(full);
    zk_test_rig_close(rig);
    zk_test_circuit_free(&circuit);
}
END_TEST

START_TEST(the_files_take_the_bytes_that_were_foretold)
{
    const zk_practice_shape shape = {5, _i % 2, _i / 2};
    zk_test_circuit circuit = zk_test_circuit_of_practice(shape);
    ck_assert_uint_eq(zk_practice_bytes(shape), circuit.key_file.size + circuit.witness_file.size);
    zk_test_circuit_free(&circuit);
}
END_TEST

START_TEST(another_circuits_files_are_not_replaced)
{
    static const char *const names[] = {ZK_PRACTICE_ZKEY, ZK_PRACTICE_WTNS, ZK_PRACTICE_VKEY};
    static const char content[256] = "the only copy";
    zk_error err;
    zk_test_rig *rig = zk_test_rig_open(0, true, 1);
    const char *folder = zk_test_temp_dir(), *path = zk_test_path(folder, names[_i]);
    ZK_ASSERT_OK(zk_file_write(path, content, sizeof content, &err));
    ZK_ASSERT_FAILS(zk_practice_save(folder, (zk_practice_shape){4, ZK_WITNESS_BITS, ZK_CURVE_BN254},
                                     &rig->host, NULL, &err),
                    ZK_E_SETTING, names[_i]);
    uint8_t *kept;
    size_t size;
    ZK_ASSERT_OK(zk_file_read(&kept, &size, path, sizeof content, &err));
    ck_assert_str_eq((const char *)kept, content);
    ck_assert_uint_eq(count_files(folder), 1);
    free(kept);
    zk_test_rig_close(rig);
}
END_TEST

START_TEST(a_budget_that_is_too_small_is_refused_before_the_key_is_made)
{
    zk_error err;
    zk_devices *devices;
    ZK_ASSERT_OK(
        zk_devices_open(&devices, &(zk_device_choice){.cpu_only = true, .max_memory = 64 << 20}, &err));
    const char *folder = zk_test_temp_dir();
    zk_bench_report report;
    zk_bench_settings settings = {.workload = &zk_groth16_workloads[ZK_CURVE_BN254], .options.log_n = 20};
    ZK_ASSERT_FAILS(zk_bench_proofs(&report, &settings, &(zk_bench_circuit){.save = folder}, &devices->host,
                                    devices->workers, devices->count, &err),
                    ZK_E_NOMEM, "as with --max-memory");
    ck_assert_uint_eq(count_files(folder), 0);
    zk_devices_close(devices);
}
END_TEST

static zk_status run_bench(zk_bench_report *report, const zk_test_rig *rig, zk_bench_circuit circuit,
                           zk_error *err)
{
    zk_bench_settings settings = {.workload = &zk_groth16_workloads[ZK_CURVE_BN254],
                                  .options.log_n = circuit.zkey ? 16 : 4};
    zk_status status =
        zk_bench_proofs(report, &settings, &circuit, &rig->host, rig->devices, rig->count, err);
    ck_assert_uint_eq(settings.options.log_n, 4);
    return status;
}

START_TEST(the_benchmark_times_each_device_cold_and_warm)
{
    zk_error err;
    const char *temporary = zk_test_temp_dir();
    setenv("TMPDIR", temporary, true);
    zk_test_log_capture();
    zk_test_rig *rig = zk_test_rig_open(2, true, 2);
    zk_bench_report report;
    ZK_ASSERT_OK(run_bench(&report, rig, (zk_bench_circuit){0}, &err));
    ZK_ASSERT_LOGGED("INSECURE");
    ck_assert_uint_eq(count_files(temporary), 0);
    double rate = 0;
    for (const zk_bench_figures *figures = report.devices; figures < report.devices + rig->count; figures++) {
        ck_assert_uint_eq(figures->rounds, 3);
        ck_assert_uint_eq(figures->checked, 5);
        ck_assert_double_gt(figures->cold_seconds, 0);
        ck_assert_double_le(figures->best_seconds, 1 / figures->rate);
        rate += figures->rate;
    }
    ck_assert_double_eq(report.rate, rate);
    ck_assert_uint_eq(zk_deferred_count(rig->devices[1]).ops[ZK_OP_MSM], UINT64_C(2) * 5);
    zk_test_rig_close(rig);
}
END_TEST

START_TEST(the_benchmark_takes_files_and_does_not_time_the_cpu_for_a_card)
{
    zk_error err;
    zk_test_rig *rig = zk_test_rig_open(1, false, 2);
    const char *folder = zk_test_temp_dir();
    zk_bench_report report;
    ZK_ASSERT_OK(run_bench(&report, rig, (zk_bench_circuit){.save = folder}, &err));
    const zk_bench_circuit files = {zk_test_path(folder, ZK_PRACTICE_ZKEY),
                                    .wtns = zk_test_path(folder, ZK_PRACTICE_WTNS)};
    ZK_ASSERT_OK(run_bench(&report, rig, files, &err));
    ck_assert_uint_eq(report.devices[0].checked, 5);
    zk_deferred_spoil_msms(rig->devices[0], 1);
    ZK_ASSERT_FAILS(run_bench(&report, rig, files, &err), ZK_E_DEVICE,
                    "deferred failed or made a wrong proof");
    zk_test_rig_close(rig);
}
END_TEST

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("groth16_practice");
    TCase *cases = tcase_create("practice");
    tcase_add_loop_test(cases, every_wire_is_constrained, ZK_WITNESS_DENSE, ZK_WITNESS_BITS + 1);
    tcase_add_loop_test(cases, it_is_shaped_like_a_real_circuit, ZK_WITNESS_DENSE, ZK_WITNESS_BITS + 1);
    tcase_add_test(cases, saved_files_are_replaced_only_by_whole_ones);
    tcase_add_loop_test(cases, the_files_take_the_bytes_that_were_foretold, 0, 2 * ZK_CURVE_IDS);
    tcase_add_loop_test(cases, another_circuits_files_are_not_replaced, 0, 3);
    tcase_add_test(cases, a_budget_that_is_too_small_is_refused_before_the_key_is_made);
    tcase_add_test(cases, the_benchmark_times_each_device_cold_and_warm);
    tcase_add_test(cases, the_benchmark_takes_files_and_does_not_time_the_cpu_for_a_card);
    suite_add_tcase(suite, cases);
    return suite;
}
