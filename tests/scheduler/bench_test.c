#include "lib/bench.h"

#include <math.h>

#include "core/algebra/scalar.h"
#include "proofs/primitives/ntt.h"
#include "proofs/workloads.h"
#include "runtime/selftest/reference.h"
#include "tests/scheduler/rig.h"

static zk_error err;
static zk_bench_report report;

static zk_bench_settings settings_for(const char *name, unsigned log_n)
{
    zk_bench_settings settings = {.options.log_n = log_n, .watchdog = INFINITY};
    ZK_ASSERT_OK(zk_workload_named(&settings.workload, name, &err));
    return settings;
}

static zk_status bench(const zk_bench_settings *settings, const zk_test_rig *rig)
{
    return zk_bench(&report, settings, rig->executor, &err);
}

static const struct {
    const char *workload;
    zk_workload_options options;
    zk_request request;
} runs[] = {
    {"aleo", {.log_n = 3}, {0}},
    {"msm-bls12-377", {.log_n = 0}, {0}},
    {"msm-bls12-377", {.log_n = 9}, {.streams = 3, .batch = 3}},
    {"msm-bls12-377", {.log_n = 4, .table = true}, {.batch = 70}},
    {"msm-bn254-g1", {.log_n = 6}, {0}},
    {"msm-bn254-g2", {.log_n = 6}, {.streams = 2, .batch = 3}},
    {"msm-bls12-381-g1", {.log_n = 5}, {0}},
    {"msm-bls12-381-g2", {.log_n = 4}, {0}},
    {"ntt-bls12-381", {.log_n = 8}, {0}},
    {"ntt-bn254", {.log_n = 8}, {0}},
    {"ntt-bls12-377", {.log_n = 0}, {.batch = 300}},
    {"ntt-bls12-377", {.log_n = 10}, {.streams = 3, .batch = 5}},
    {"ntt-bls12-377", {.log_n = 5, .natural_order = true}, {0}},
    {"ntt-goldilocks", {.log_n = 1}, {.batch = 300}},
    {"ntt-goldilocks", {.log_n = 11, .natural_order = true}, {0}},
};

START_TEST(each_workload_is_timed_and_checked_on_each_device)
{
    zk_test_rig *rig = zk_test_rig_open(1, true, 2);
    zk_bench_settings settings = settings_for(runs[_i].workload, 0);
    settings.options = runs[_i].options;
    settings.request = runs[_i].request;
    ZK_ASSERT_OK(bench(&settings, rig));
    for (const zk_bench_figures *figures = report.devices; figures < report.devices + rig->count; figures++) {
        ck_assert_uint_eq(figures->rounds, 3);
        ck_assert_uint_gt(figures->checked, 0);
        ck_assert_double_gt(figures->best_seconds, 0);
        ck_assert_double_le(figures->best_seconds * figures->rate, 1 + 1e-9);
        if (settings.request.batch) ck_assert_uint_eq(figures->operations % settings.request.batch, 0);
    }
    ck_assert_double_eq(report.rate, report.devices[0].rate + report.devices[1].rate);
    ck_assert(!report.interrupted);
    ck_assert(!report.device_busy);
    zk_test_rig_close(rig);
}

START_TEST(a_wrong_or_failed_device_fails_the_benchmark)
{
    zk_test_rig *rig = zk_test_rig_open(1, false, 2);
    zk_bench_settings settings = settings_for(_i == 0 ? "aleo" : "msm-bls12-377", 3);
    settings.request.batch = 2;
    zk_deferred_spoil_msms(rig->devices[0], UINT64_MAX);
    ZK_ASSERT_FAILS(bench(&settings, rig), ZK_E_DEVICE, "deferred was wrong in");
    zk_deferred_fail_after(rig->devices[0], 4);
    ZK_ASSERT_FAILS(bench(&settings, rig), ZK_E_DEVICE, "deferred failed: the test injected a fault");
    zk_test_rig_close(rig);
}

/* The closed form that checks NTTs is itself held to Horner's rule over the whole input. */
START_TEST(the_ntt_check_takes_right_samples_only)
{
    enum { LOG_N = 9, N = 1 << LOG_N, PERIOD = 127, VECTOR = 3 };
    const zk_modulus *field = zk_field_of(ZK_FIELD_BLS377_FR);
    static zk_scalar input[N];
    for (uint64_t i = 0; i < N; i++) input[i] = zk_sample_scalar(field, 0, (VECTOR * N + i) % PERIOD);
    zk_ntt_result result = {.vector = VECTOR};
    for (unsigned i = 0; i < ZK_NTT_SAMPLES; i++) {
        result.places[i] = i == 0 ? 0 : zk_test_random_below(N);
        zk_scalar point = zk_scalar_pow(zk_scalar_root_of_unity(LOG_N, field),
                                        zk_reverse_bits(result.places[i], LOG_N), field);
        result.values[i] = zk_reference_evaluate(field, input, N, point);
    }

    zk_bench_settings settings = settings_for("ntt-bls12-377", LOG_N);
    const zk_workload *workload = settings.workload;
    void *shared;
    bool valid;
    ZK_ASSERT_OK(workload->load(&shared, workload, &settings.options, &(zk_host){0}, &err));
    ZK_ASSERT_OK(workload->verify(&valid, shared, &result, &err));
    ck_assert(valid);
    for (unsigned i = 0; i < ZK_NTT_SAMPLES; i++) {
        zk_ntt_result changed = result;
        changed.values[i].word[i] ^= 1;
        ZK_ASSERT_OK(workload->verify(&valid, shared, &changed, &err));
        ck_assert(!valid);
    }
    workload->unload(shared);
}

static bool always(void *context)
{
    return context == &report;
}

START_TEST(an_interruption_ends_it)
{
    zk_test_rig *rig = zk_test_rig_open(0, true, 1);
    zk_bench_settings settings = settings_for("ntt-bls12-377", 4);
    settings.seconds = INFINITY;
    settings.interrupted = always;
    settings.context = &report;
    ZK_ASSERT_OK(bench(&settings, rig));
    ck_assert(report.interrupted);
    zk_test_rig_close(rig);
}

START_TEST(bad_requests_are_refused)
{
    zk_test_rig *rig = zk_test_rig_open(1, false, 1);
    const zk_workload *workload;
    ZK_ASSERT_FAILS(zk_workload_named(&workload, "msm", &err), ZK_E_SETTING,
                    "\"msm\", expected one of aleo, groth16, groth16-bls12-381, msm-");
    zk_bench_settings settings = settings_for("aleo", 14);
    ZK_ASSERT_FAILS(bench(&settings, rig), ZK_E_SETTING, "--log-n is 14, expected 1 to 13 for aleo");
    settings = settings_for("ntt-bls12-377", 27);
    ZK_ASSERT_FAILS(bench(&settings, rig), ZK_E_NOMEM, "an NTT of this size needs");
    settings.options.table = true;
    ZK_ASSERT_FAILS(bench(&settings, rig), ZK_E_SETTING, "only for msm- workloads");
    settings = settings_for("msm-bls12-377", 27);
    ZK_ASSERT_FAILS(bench(&settings, rig), ZK_E_NOMEM, "the benchmark's points needs 12");
    settings.options.log_n = 16;
    rig->card_memory[0].limit = 1 << 20;
    ZK_ASSERT_FAILS(bench(&settings, rig), ZK_E_NOMEM, "an MSM of this size needs");
    settings.options.natural_order = true;
    ZK_ASSERT_FAILS(bench(&settings, rig), ZK_E_SETTING, "only for ntt- workloads");
    zk_test_rig_close(rig);
}

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("bench");
    TCase *tcase = tcase_create("bench");
    tcase_add_loop_test(tcase, each_workload_is_timed_and_checked_on_each_device, 0, ZK_COUNT_OF(runs));
    tcase_add_loop_test(tcase, a_wrong_or_failed_device_fails_the_benchmark, 0, 2);
    tcase_add_test(tcase, the_ntt_check_takes_right_samples_only);
    tcase_add_test(tcase, an_interruption_ends_it);
    tcase_add_test(tcase, bad_requests_are_refused);
    suite_add_tcase(suite, tcase);
    return suite;
}
