/* The commit stage and its benchmark, on the CPU and on devices that stand in for cards. */
#include <stdlib.h>

#include "core/sys/text.h"
#include "lib/commit_bench.h"
#include "proofs/halo2/practice.h"
#include "proofs/halo2/stage.h"
#include "tests/halo2/setup.h"
#include "tests/scheduler/rig.h"

#define COLUMNS 11

static zk_test_rig *rig;
static zk_test_setup *setup;
static zk_replicas g_lagrange;
static zk_halo2_settings settings;
static zk_test_column columns[COLUMNS];
static uint64_t calls[COLUMNS]; /* after each column's fill */
static atomic_uint columns_on[ZK_TEST_MAX_CARDS + 1];

static void begin(size_t cards, bool cpu_works, zk_halo2_shape shape)
{
    rig = zk_test_rig_open(cards, cpu_works, 2);
    setup = zk_test_setup_new(shape.log_n);
    settings = (zk_halo2_settings){shape, COLUMNS, .g_lagrange = &g_lagrange};
    for (size_t i = 0; i < COLUMNS; i++) columns[i] = zk_test_column_new(setup, shape.log_extension, i);
}

static void end(void)
{
    for (size_t i = 0; i < COLUMNS; i++) zk_test_column_free(&columns[i]);
    free(setup);
    ck_assert(zk_executor_drain(rig->executor));
    zk_replicas_free(&g_lagrange);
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

/* The cards also pass the NTT's test, and then hold nothing but the bases. */
static void load_bases(void)
{
    zk_error err;
    ZK_ASSERT_OK(
        zk_replicas_allocate(&g_lagrange, rig->executor, zk_halo2_bases_shape(settings.shape), &err));
    ZK_ASSERT_OK(zk_replicas_fill(&g_lagrange, rig->executor, setup->g_lagrange, &err));
    ZK_ASSERT_OK(zk_halo2_commit(rig->executor, &settings, &whole, &err));
    zk_executor_shed(rig->executor);
}

static void check_whole_run(const zk_halo2_client *client)
{
    zk_error err;
    memset(calls, 0, sizeof calls);
    memset(columns_on, 0, sizeof columns_on);
    ZK_ASSERT_OK(zk_halo2_commit(rig->executor, &settings, client, &err));
    for (size_t i = 0; i < COLUMNS; i++)
        ck_assert_uint_eq(calls[i], 2 + (1U << settings.shape.log_extension));
}

static const zk_halo2_shape shapes[] = {{0, 0}, {0, 2}, {1, 3}, {2, 0}, {5, 3}, {7, 1}};

START_TEST(every_device_takes_columns_and_gives_halo2s_results)
{
    begin(3, true, shapes[_i]);
    load_bases();
    check_whole_run(&whole);
    for (size_t i = 0; i < rig->count; i++) ck_assert_uint_ge(columns_on[i], 2);
    end();
}
END_TEST

START_TEST(results_that_nobody_takes_are_not_computed)
{
    zk_error err;
    begin(1, false, (zk_halo2_shape){4, 3});
    load_bases();
    memset(calls, 0, sizeof calls);
    const zk_deferred_counts before = zk_deferred_count(rig->devices[0]);
    ZK_ASSERT_OK(zk_halo2_commit(rig->executor, &settings,
                                 &(zk_halo2_client){fill, .take_commitment = take_commitment}, &err));
    const zk_deferred_counts after = zk_deferred_count(rig->devices[0]);
    ck_assert_uint_eq(after.ops[ZK_OP_MSM] - before.ops[ZK_OP_MSM], COLUMNS);
    ck_assert_uint_eq(after.ops[ZK_OP_NTT], before.ops[ZK_OP_NTT]);
    ck_assert_uint_eq(after.bytes_to_host - before.bytes_to_host, COLUMNS * sizeof(zk_bn254_g1_affine));
    end();
}
END_TEST

/* The context is a budget, which must have been charged all that it will be. */
static atomic_ullong used_at_first_fill;

static zk_status fill_and_note_memory(void *context, uint64_t column, zk_scalar *values, zk_error *err)
{
    const zk_budget *budget = context;
    atomic_compare_exchange_strong(&used_at_first_fill, &(unsigned long long){0}, budget->used);
    return fill(NULL, column, values, err);
}

/* Each time, the budget is one byte less than the last run took. */
START_TEST(a_short_budget_costs_streams_and_is_then_refused)
{
    zk_error err;
    begin(_i, _i == 0, (zk_halo2_shape){4, 3});
    load_bases();
    zk_budget *budget = _i == 0 ? &rig->cpu->host_memory : &rig->card_memory[0];
    const zk_halo2_client client = {fill_and_note_memory, take_commitment, take_coefficients, take_part,
                                    budget};
    const uint64_t of_bases = budget->used;
    uint64_t taken[2];
    for (int run = 0; run < 2; run++) {
        used_at_first_fill = 0;
        check_whole_run(&client);
        ck_assert_uint_eq(budget->used, used_at_first_fill);
        taken[run] = budget->used - of_bases;
        zk_executor_shed(rig->executor);
        budget->limit = of_bases + taken[run] - 1;
    }
    ck_assert_uint_eq(taken[0], 2 * taken[1]);
    used_at_first_fill = 0;
    ZK_ASSERT_FAILS(zk_halo2_commit(rig->executor, &settings, &client, &err), ZK_E_NOMEM,
                    "commit stage at k = 4");
    ZK_ASSERT_CONTAINS(err.message, zk_bytes_text(taken[1]).text);
    ck_assert_uint_eq(used_at_first_fill, 0);
    end();
}
END_TEST

START_TEST(a_card_that_is_too_small_is_left_out)
{
    begin(2, false, (zk_halo2_shape){4, 1});
    load_bases();
    zk_test_log_capture();
    rig->card_memory[0].limit = rig->card_memory[0].used + 1000;
    check_whole_run(&whole);
    ck_assert_uint_eq(columns_on[1], COLUMNS);
    ZK_ASSERT_LOGGED("of device memory");
    end();
}
END_TEST

static zk_status do_nothing(zk_task *task, zk_workspace *space, zk_error *err)
{
    (void)task, (void)space, (void)err;
    return ZK_OK;
}

static zk_status fill_after_a_task(void *context, uint64_t column, zk_scalar *values, zk_error *err)
{
    const zk_status status = zk_executor_run(rig->executor, &(zk_task){.run = do_nothing}, err);
    return status == ZK_OK ? fill(context, column, values, err) : status;
}

START_TEST(a_callback_can_use_the_device_that_calls_it)
{
    begin(1, false, (zk_halo2_shape){2, 1});
    load_bases();
    check_whole_run(
        &(zk_halo2_client){fill_after_a_task, take_commitment, take_coefficients, take_part, NULL});
    end();
}
END_TEST

static zk_status fill_and_hang(void *context, uint64_t column, zk_scalar *values, zk_error *err)
{
    zk_deferred_hang(rig->devices[0], true);
    return fill(context, column, values, err);
}

START_TEST(a_card_that_fails_or_hangs_ends_the_run_and_is_taken_out)
{
    zk_error err;
    begin(1, false, (zk_halo2_shape){4, 3});
    load_bases();
    memset(calls, 0, sizeof calls);
    if (_i == 0)
        zk_deferred_fail_after(rig->devices[0], zk_test_random_below(100));
    else
        zk_test_rig_set_watchdog(rig, 0.05);
    const zk_halo2_client hanging = {fill_and_hang, .take_commitment = take_commitment};
    ZK_ASSERT_FAILS(zk_halo2_commit(rig->executor, &settings, _i ? &hanging : &whole, &err), ZK_E_DEVICE,
                    _i ? "seems to have hung" : "");
    ck_assert_ptr_nonnull(zk_executor_status(rig->executor, 0).fault);
    zk_deferred_hang(rig->devices[0], false);
    end();
}
END_TEST

/* The benchmark */

static zk_status run_bench(zk_bench_report *report, unsigned log_n, bool small, zk_error *err)
{
    const zk_bench_settings bench = {&zk_halo2_commit_workload,
                                     .options = {.log_n = log_n, .columns = COLUMNS}};
    return zk_bench_halo2_commit(report, &bench, small, rig->executor, err);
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
    tcase_add_loop_test(tcase, a_short_budget_costs_streams_and_is_then_refused, 0, 2);
    tcase_add_test(tcase, a_card_that_is_too_small_is_left_out);
    tcase_add_test(tcase, a_callback_can_use_the_device_that_calls_it);
    tcase_add_loop_test(tcase, a_card_that_fails_or_hangs_ends_the_run_and_is_taken_out, 0, 2);
    tcase_add_loop_test(tcase, the_benchmark_shares_out_the_columns_and_checks_them, 0, 4);
    tcase_add_test(tcase, the_benchmarks_checks_refuse_wrong_transforms);
    Suite *suite = suite_create("halo2_stage");
    suite_add_tcase(suite, tcase);
    return suite;
}
