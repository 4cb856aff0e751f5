/* Fails the Nth call of the driver, for one N after another.
 *
 * A worker's start is a series of stages that leave nothing behind on the card: opening it, each
 * known-answer test, and then mining. So each stage is swept by itself, up to the card's closing, which
 * reaches every call at a fraction of the cost. The two calls that start the driver are in choice_test.c.
 *
 * The simulator reads its faults once, and a new process would translate the kernels again. So it is told
 * to fail every PERIOD-th call, and a trial makes idle calls until the next such call is its Nth. */
#include <dlfcn.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cuda/driver.h"
#include "lib/selftest.h"
#include "proofs/aleo/miner.h"
#include "runtime/devices.h"
#include "runtime/scheduler.h"
#include "tests/aleo/examples.h"
#include "tests/devices/gpu.h"
#include "tests/gpusim/gpusim.h"
#include "tests/support/test.h"

#define DEGREE 3
#define BATCH 2
#define PERIOD 2048

/* After the opening, the calls are mostly long runs of launches, and the seed picks one in so many to fail.
 */
#define STRIDE 4
#define STRIDE_UNDER_SANITIZER 16

enum { OPENING, MINING, FIRST_SELFTEST };

/* Two errors take turns, and the seed says which begins. */
static void schedule_faults(void)
{
    const int first = 1 + (int)zk_test_random_below(2);
    char rules[128];
    snprintf(rules, sizeof rules, "call:after=%d:every=%d:code=%d,call:after=%d:every=%d:code=%d",
             first * PERIOD, 2 * PERIOD, CUDA_ERROR_UNKNOWN, (3 - first) * PERIOD, 2 * PERIOD,
             CUDA_ERROR_OUT_OF_MEMORY);
    setenv("GPUSIM_FAULTS", rules, true);
}

static uint64_t calls_made(void)
{
    return zk_test_gpu_counter("driver_calls");
}

/* Makes idle calls until exactly this many are left before one fails. */
static void let_pass(uint64_t calls)
{
    int version;
    uint64_t idle = (2 * PERIOD - calls - calls_made() % PERIOD) % PERIOD;
    while (idle-- > 0) zk_driver.cuDriverGetVersion(&version);
}

/* Gives back a context that a failed release has left, so that the simulator counts what is in it. */
static bool context_was_left(void)
{
    __typeof__(cuDevicePrimaryCtxGetState) *get_state =
        dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuDevicePrimaryCtxGetState");
    unsigned flags;
    int active;
    ck_assert_int_eq(get_state(0, &flags, &active), CUDA_SUCCESS);
    if (active) ck_assert_int_eq(zk_driver.cuDevicePrimaryCtxRelease(0), CUDA_SUCCESS);
    return active;
}

/* Likewise for one that a failed pop has left current in this thread. */
static void pop_any_context(void)
{
    ck_assert_int_eq(zk_driver.cuCtxSetCurrent(NULL), CUDA_SUCCESS);
}

static void check_share(void *context, size_t device, const void *result)
{
    (void)context;
    (void)device;
    const zk_aleo_share *share = result;
    zk_aleo_share expected = *share;
    zk_test_practice_solve(&expected);
    ck_assert_mem_eq(share->commitment, expected.commitment, sizeof expected.commitment);
    ck_assert_mem_eq(share->proof, expected.proof, sizeof expected.proof);
}

static void await_two_batches(zk_scheduler *scheduler, zk_error *failure)
{
    zk_device_stats stats;
    do stats = zk_scheduler_stats(scheduler, 0);
    while (!zk_scheduler_wait_end(scheduler, 0.001) && (stats.operations < 2 * BATCH || stats.verified == 0));
    zk_scheduler_stop(scheduler);
    stats = zk_scheduler_stats(scheduler, 0);
    ck_assert_uint_eq(stats.wrong, 0);
    if (stats.fault) zk_error_set(failure, ZK_E_DEVICE, "%s", stats.fault);
}

static void mine(const zk_devices *devices, zk_error *failure)
{
    zk_error err;
    zk_aleo_setup *setup;
    zk_aleo_miner *miner;
    zk_aleo_address address = zk_aleo_address_for_practice("pool");
    ZK_ASSERT_OK(zk_aleo_setup_practice(&setup, DEGREE, devices->host.cpu, &err));
    ZK_ASSERT_OK(zk_aleo_miner_new(&miner, setup, &devices->host, &err));
    zk_aleo_miner_set_target(miner, 1);
    ZK_ASSERT_OK(zk_aleo_miner_set_job(miner, &(zk_aleo_challenge){.degree = DEGREE}, &address, &err));

    zk_scheduler_settings settings = {
        .workload = &zk_aleo_workload,
        .shared = miner,
        .executor = devices->executor,
        .request = {.streams = 2, .batch = BATCH},
        .watchdog = INFINITY,
        .on_result = check_share,
    };
    zk_scheduler *scheduler = NULL;
    if (zk_scheduler_start(&scheduler, &settings, failure) == ZK_OK) await_two_batches(scheduler, failure);
    ck_assert(zk_scheduler_free(scheduler, INFINITY));
    zk_aleo_miner_free(miner);
    zk_aleo_setup_free(setup);
}

/* Gives the number of calls from the stage's start to the card's closing. */
static uint64_t run_stage(int stage, uint64_t calls_that_pass, zk_error *failure)
{
    zk_devices *devices;
    zk_device_choice choice = {.list = "0", .threads = 1, .watchdog = INFINITY, .untested = true};
    if (stage == OPENING) let_pass(calls_that_pass);
    uint64_t start = calls_made();
    if (zk_devices_open(&devices, &choice, failure) != ZK_OK) return calls_made() - start;

    zk_device *gpu = devices->workers[0];
    if (stage != OPENING) {
        let_pass(calls_that_pass);
        start = calls_made();
    }
    size_t selftest = (size_t)(stage - FIRST_SELFTEST);
    if (stage == MINING)
        mine(devices, failure);
    else if (stage != OPENING && zk_selftest_applies(selftest, gpu))
        zk_selftest_run(selftest, gpu, &devices->host, failure);
    ck_assert_uint_eq(atomic_load(&zk_device_describe(gpu)->memory->used), 0);
    ck_assert_uint_eq(atomic_load(&devices->memory.used), 0);
    zk_devices_close(devices);
    return calls_made() - start;
}

/* Gives whether there was an error. The simulator's last line names the call that failed. */
static bool try_failing(int stage, uint64_t calls_that_pass)
{
    zk_error failure = {0};
    uint64_t leaks = zk_test_gpu_counter("leaks");
    run_stage(stage, calls_that_pass, &failure);
    if (calls_made() % PERIOD == 0 || calls_made() % PERIOD > PERIOD / 2) let_pass(PERIOD - 1);
    pop_any_context();
    bool left = context_was_left();
    leaks = zk_test_gpu_counter("leaks") - leaks;
    ck_assert_uint_eq(zk_test_gpu_counter("violations"), 0);

    /* Only a call that gives something back may fail unreported, and only that thing may stay. */
    if (failure.status == ZK_OK) {
        ck_assert_uint_le(leaks,
                          left ? ZK_FIELD_IDS + ZK_GROUP_IDS + 1 : 1); /* with the context, its modules */
        return false;
    }
    ck_assert_msg(leaks == 0 && !left, "a leak after: %s", failure.message);
    ZK_ASSERT_CONTAINS(failure.message, "(CUDA_ERROR_");
    return true;
}

static bool is_about(int stage, const char *word)
{
    return stage >= FIRST_SELFTEST && strstr(zk_selftest_name((size_t)(stage - FIRST_SELFTEST)), word);
}

/* A known-answer test goes on from BLS12-377 to BN254 and BLS12-381 with the same calls, which need no second
 * sweep. But BLS12-377 does not have two groups to share a sort. */
static uint64_t repeated_launches(int stage)
{
    if (stage < FIRST_SELFTEST) return 0;
    __typeof__(zk_gpusim_counter) *counter = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "zk_gpusim_counter");
    return counter("launches", ZK_GPUSIM_ALL_DEVICES,
                   is_about(stage, "witness") ? "*_bls381_*" : "*_bn254_*");
}

START_TEST(a_failed_call_gives_an_error_or_a_recovery)
{
    zk_error err = {0};
    schedule_faults();
    ZK_ASSERT_OK(zk_driver_load(&err));
    uint64_t calls = run_stage(_i, PERIOD - 1, &err), errors = 0;
    ck_assert_str_eq(err.message, "");
    ck_assert_uint_lt(calls, PERIOD / 2);

    const uint64_t stride = _i == OPENING ? 1 : zk_test_small() ? STRIDE_UNDER_SANITIZER : STRIDE;
    for (uint64_t n = zk_test_random_below(stride); n < calls; n += stride) {
        const uint64_t before = repeated_launches(_i);
        if (!try_failing(_i, n)) continue;
        errors++;
        if (repeated_launches(_i) > before) calls = n + 1;
    }
    printf("stage %d: %" PRIu64 " calls failed in turn, %" PRIu64 " with an error\n", _i, calls / stride,
           errors);
    if (_i < FIRST_SELFTEST) ck_assert_uint_gt(errors, 0);
}

Suite *zk_test_suite(void)
{
    int stages = FIRST_SELFTEST;
    while (zk_selftest_name((size_t)(stages - FIRST_SELFTEST))) stages++;
    Suite *suite = suite_create("every driver call");
    TCase *tcase = tcase_create("every call");
    tcase_set_timeout(tcase, 900);
    for (int stage = 0; stage < stages; stage++)
        if (!is_about(stage, "table")) /* it makes the calls of the plain MSM's test, with slower kernels */
            tcase_add_loop_test(tcase, a_failed_call_gives_an_error_or_a_recovery, stage, stage + 1);
    suite_add_tcase(suite, tcase);
    return suite;
}
