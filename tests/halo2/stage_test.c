/* The commit stage and its benchmark, on the CPU and on devices that stand in for cards. */
#include <stdlib.h>

#include "core/sys/text.h"
#include "lib/halo2_bench.h"
#include "proofs/halo2/practice.h"
#include "proofs/halo2/stage.h"
#include "tests/halo2/setup.h"
#include "tests/scheduler/rig.h"

#define COLUMNS 11

static zk_test_rig *rig;
static zk_test_setup *setup;
static zk_halo2_settings settings;
static zk_test_column columns[COLUMNS];
static uint64_t calls[COLUMNS]; /* after each column's fill */
static atomic_uint columns_on[ZK_TEST_MAX_CARDS + 1];

static void begin(size_t cards, bool cpu_works, zk_halo2_shape shape)
{
    rig = zk_test_rig_open(cards, cpu_works, 2);
    setup = zk_test_setup_new(shape.log_n);
    settings =
        (zk_halo2_settings){shape, COLUMNS, rig->host.threads, rig->devices, rig->count, .watchdog = 600};
    for (size_t i = 0; i < COLUMNS; i++) columns[i] = zk_test_column_new(setup, shape.log_extension, i);
}

static void end(void)
{
    for (size_t i = 0; i < COLUMNS; i++) zk_test_column_free(&columns[i]);
    free(setup);
    zk_test_rig_close(rig);
}

static zk_status expect(bool is_right, uint64_t column, uint64_t turn, const char *what, zk_error *err)
{
    if (is_right && calls[column]++ == turn) return ZK_OK;
    return zk_fail(err, ZK_E_INPUT, "column %u: %s is wrong or out of turn", (unsigned)column, what);
}

static zk_status fill(void *context, uint64_t column, zk_scalar *values, zk_error *err)
{
    (void)context, (void)err;
    memcpy(values, columns[column].values, setup->n * sizeof *values);
    return ZK_OK;
}

static zk_status take_commitment(void *context, uint64_t column, const zk_bn254_g1_affine *commitment,
                                 size_t device_index, zk_error *err)
{
    (void)context;
    columns_on[device_index]++;
    bool is_right = memcmp(commitment, &columns[column].commitment, sizeof *commitment) == 0;
    return expect(is_right, column, 0, "the commitment", err);
}

static zk_status take_coefficients(void *context, uint64_t column, const zk_scalar *coefficients,
                                   zk_error *err)
{
    (void)context;
    bool is_right = memcmp(coefficients, columns[column].coefficients, setup->n * sizeof *coefficients) == 0;
    return expect(is_right, column, 1, "a coefficient", err);
}

static zk_status take_part(void *context, uint64_t column, uint64_t part, const zk_scalar *values,
                           zk_error *err)
{
    (void)context;
    bool is_right =
        zk_test_column_has_part(&columns[column], setup->n, settings.shape.log_extension, part, values);
    return expect(is_right, column, 2 + part, "a part", err);
}

static const zk_halo2_client whole = {fill, take_commitment, take_coefficients, take_part, NULL};

static zk_halo2_stage *open_stage(void)
{
    zk_error err;
    zk_halo2_stage *stage;
    ZK_ASSERT_OK(zk_halo2_stage_new(&stage, &settings, &err));
    ZK_ASSERT_OK(zk_halo2_stage_load(stage, setup->g_lagrange, &err));
    return stage;
}

/* Gives the number of lanes. */
static size_t check_whole_run(void)
{
    zk_error err;
    zk_halo2_stage *stage = open_stage();
    const size_t lanes = zk_halo2_stage_lanes(stage);
    memset(calls, 0, sizeof calls);
    ZK_ASSERT_OK(zk_halo2_stage_run(stage, COLUMNS, &whole, &err));
    for (size_t i = 0; i < COLUMNS; i++)
        ck_assert_uint_eq(calls[i], 2 + (1U << settings.shape.log_extension));
    zk_halo2_stage_free(stage);
    return lanes;
}

static const zk_halo2_shape shapes[] = {{0, 0}, {0, 2}, {1, 3}, {2, 0}, {5, 3}, {7, 1}};

START_TEST(every_device_takes_columns_and_gives_halo2s_results)
{
    begin(3, true, shapes[_i]);
    ck_assert_uint_eq(check_whole_run(), 8);
    for (size_t i = 0; i < rig->count; i++) ck_assert_uint_ge(columns_on[i], 2);
    end();
}
END_TEST

START_TEST(results_that_nobody_takes_are_not_computed)
{
    zk_error err;
    begin(1, false, (zk_halo2_shape){4, 3});
    zk_halo2_stage *stage = open_stage();
    ZK_ASSERT_OK(zk_halo2_stage_run(stage, COLUMNS,
                                    &(zk_halo2_client){fill, .take_commitment = take_commitment}, &err));
    const zk_deferred_counts counts = zk_deferred_count(rig->devices[0]);
    ck_assert_uint_eq(counts.ops[ZK_OP_MSM], COLUMNS);
    ck_assert_uint_eq(counts.ops[ZK_OP_NTT], 0);
    ck_assert_uint_eq(counts.bytes_to_host, COLUMNS * sizeof(zk_bn254_g1_affine));
    zk_halo2_stage_free(stage);
    end();
}
END_TEST

/* Each time, the budget is one byte less than the last plan took. */
START_TEST(a_short_budget_costs_lanes_and_is_then_refused)
{
    zk_error err;
    begin(_i, _i == 0, (zk_halo2_shape){4, 3});
    zk_budget *budget = _i == 0 ? &rig->cpu->host_memory : &rig->card_memory[0];
    zk_halo2_stage *stage;
    for (size_t lanes = 2; lanes > 0; lanes--) {
        stage = open_stage();
        budget->limit = budget->used;
        zk_halo2_stage_free(stage);
        ck_assert_uint_eq(check_whole_run(), lanes);
        budget->limit--;
    }
    ZK_ASSERT_FAILS(zk_halo2_stage_new(&stage, &settings, &err), ZK_E_NOMEM, "commit stage at k = 4");
    ZK_ASSERT_CONTAINS(err.message, zk_bytes_text(budget->limit + 1).text);
    ck_assert_ptr_null(stage);
    end();
}
END_TEST

START_TEST(a_card_that_is_too_small_is_left_out)
{
    begin(2, false, (zk_halo2_shape){4, 1});
    zk_test_log_capture();
    rig->card_memory[0].limit = 1000;
    ck_assert_uint_eq(check_whole_run(), 2);
    ck_assert_uint_eq(columns_on[1], COLUMNS);
    ZK_ASSERT_LOGGED("of device memory");
    end();
}
END_TEST

START_TEST(a_card_that_fails_or_hangs_ends_the_run)
{
    zk_error err;
    begin(1, false, (zk_halo2_shape){4, 3});
    zk_halo2_stage *stage = open_stage();
    zk_deferred_fail_after(rig->devices[0], zk_test_random_below(100));
    ZK_ASSERT_FAILS(zk_halo2_stage_run(stage, COLUMNS, &whole, &err), ZK_E_DEVICE, "");
    zk_halo2_stage_free(stage);
    end();

    begin(1, false, (zk_halo2_shape){4, 3});
    settings.watchdog = 0.05;
    ZK_ASSERT_OK(zk_halo2_stage_new(&stage, &settings, &err));
    zk_deferred_hang(rig->devices[0], true);
    ZK_ASSERT_FAILS(zk_halo2_stage_load(stage, setup->g_lagrange, &err), ZK_E_DEVICE, "seems hung");
    zk_halo2_stage_free(stage);
    end();
}
END_TEST

/* The benchmark */

static zk_status run_bench(zk_bench_report *report, unsigned log_n, bool small, zk_error *err)
{
    const zk_bench_settings bench = {
        &zk_halo2_workload, {.log_n = log_n, .columns = COLUMNS}, .watchdog = 600};
    return zk_bench_halo2(report, &bench, small, &rig->host, rig->devices, rig->count, err);
}

START_TEST(the_benchmark_shares_out_the_columns_and_checks_them)
{
    zk_error err;
    zk_bench_report report;
    rig = zk_test_rig_open(1, true, 2);
    ZK_ASSERT_OK(run_bench(&report, _i < 2 ? 1 : 6, _i % 2, &err));
    ck_assert_uint_eq(report.devices[0].checked + report.devices[1].checked, COLUMNS);
    ck_assert(report.devices[0].rate > 0 && report.devices[1].rate > 0);
    ck_assert_double_eq(report.rate, report.devices[0].rate + report.devices[1].rate);

    zk_deferred_spoil_msms(rig->devices[0], 1);
    ZK_ASSERT_FAILS(run_bench(&report, 6, _i % 2, &err), ZK_E_DEVICE, "a wrong commitment");
    zk_test_rig_close(rig);
}
END_TEST

START_TEST(the_benchmarks_checks_refuse_wrong_transforms)
{
    zk_error err;
    zk_halo2_practice *practice;
    zk_scalar values[64];
    rig = zk_test_rig_open(0, true, 2);
    ZK_ASSERT_OK(zk_halo2_practice_new(&practice, 6, false, &rig->host, &err));
    zk_halo2_practice_fill(values, practice, 3);
    ck_assert(!zk_halo2_practice_has_coefficients(practice, 3, values));
    ck_assert(!zk_halo2_practice_has_part(practice, 3, 0, values));
    zk_halo2_practice_free(practice);
    zk_test_rig_close(rig);
}
END_TEST

Suite *zk_test_suite(void)
{
    zk_ref_start();
    TCase *tcase = tcase_create("stage");
    tcase_set_timeout(tcase, 300);
    tcase_add_loop_test(tcase, every_device_takes_columns_and_gives_halo2s_results, 0, ZK_COUNT_OF(shapes));
    tcase_add_test(tcase, results_that_nobody_takes_are_not_computed);
    tcase_add_loop_test(tcase, a_short_budget_costs_lanes_and_is_then_refused, 0, 2);
    tcase_add_test(tcase, a_card_that_is_too_small_is_left_out);
    tcase_add_test(tcase, a_card_that_fails_or_hangs_ends_the_run);
    tcase_add_loop_test(tcase, the_benchmark_shares_out_the_columns_and_checks_them, 0, 4);
    tcase_add_test(tcase, the_benchmarks_checks_refuse_wrong_transforms);
    Suite *suite = suite_create("halo2_stage");
    suite_add_tcase(suite, tcase);
    return suite;
}
