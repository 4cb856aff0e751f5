/* Fails the Nth call of the driver, for every N, each in a process of its own.
 *
 * A worker's start is a series of stages that leave nothing behind on the card: opening it, each
 * known-answer test, and then mining. So each stage is swept by itself, straight after the opening, which
 * reaches every call at a fraction of the cost. */
#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/devices.h"
#include "lib/scheduler.h"
#include "lib/selftest.h"
#include "proofs/aleo/miner.h"
#include "tests/aleo/examples.h"
#include "tests/devices/gpu.h"
#include "tests/support/test.h"

#define DEGREE 3
#define BATCH 2
#define HANG_SECONDS 120

enum { OPENING, MINING, FIRST_SELFTEST };

/* What a trial leaves for the sweep, in memory that they share. */
typedef struct {
    uint64_t calls_to_open, calls, leaks, memory_used;
    zk_error failure;
} report;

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
        .host = devices->host,
        .devices = devices->workers,
        .device_count = 1,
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

static void run_stage(report *out, int stage)
{
    zk_devices *devices;
    zk_device_choice choice = {.list = "0", .threads = 1, .watchdog = INFINITY, .untested = true};
    if (zk_devices_open(&devices, &choice, &out->failure) != ZK_OK) return;
    out->calls_to_open = zk_test_gpu_counter("driver_calls");
    zk_device *gpu = devices->workers[0];
    size_t selftest = (size_t)(stage - FIRST_SELFTEST);
    if (stage == MINING)
        mine(devices, &out->failure);
    else if (stage != OPENING && zk_selftest_applies(selftest, gpu))
        zk_selftest_run(selftest, gpu, &devices->host, &out->failure);
    ck_assert_uint_eq(atomic_load(&zk_device_describe(gpu)->memory->used), 0);
    ck_assert_uint_eq(atomic_load(&devices->memory.used), 0);
    zk_devices_close(devices);
}

/* Gives the driver's messages, which name the call that failed. */
static const char *run_trial(report *out, int stage, uint64_t calls_that_pass)
{
    static char messages[2048];
    *out = (report){0};
    int file = memfd_create("messages", 0);
    ck_assert_int_ge(file, 0);
    int error = zk_test_random_below(2) ? 999 : 2;
    pid_t trial = fork();
    ck_assert_int_ge(trial, 0);
    if (trial == 0) {
        /* An unknown error is fatal, and a shortage of memory need not be. */
        snprintf(messages, sizeof messages, "call:after=%" PRIu64 ":code=%d", calls_that_pass, error);
        setenv("GPUSIM_FAULTS", messages, true);
        dup2(file, STDERR_FILENO);
        signal(SIGALRM, SIG_DFL);
        alarm(HANG_SECONDS);
        run_stage(out, stage);
        out->calls = zk_test_gpu_counter("driver_calls");
        out->leaks = zk_test_gpu_counter("leaks");
        out->memory_used = zk_test_gpu_counter("memory_used");
        exit(EXIT_SUCCESS);
    }

    int status;
    ck_assert_int_eq(waitpid(trial, &status, 0), trial);
    ssize_t length = pread(file, messages, sizeof messages - 1, 0);
    messages[length > 0 ? length : 0] = '\0';
    close(file);
    ck_assert_msg(status == 0, "after %" PRIu64 " calls, status %#x: %s", calls_that_pass, status, messages);
    return messages;
}

static bool names_any(const char *messages, const char *const *calls)
{
    for (; *calls; calls++)
        if (strstr(messages, *calls)) return true;
    return false;
}

static void judge(const report *trial, const char *messages)
{
    /* Nothing can be given back by a call that fails, and each is made with a cuCtxSetCurrent before it. */
    static const char *const releases[] = {"Free", "Destroy", "Unload", "Release", "cuCtxSetCurrent", NULL};
    static const char *const work[] = {"cuLaunchKernel", "cuMemcpy", "cuMemset", "cuStreamWaitEvent", NULL};
    const char *failure = trial->failure.message;

    ck_assert_msg(!strstr(messages, "gpusim: error"), "%s", messages);
    ck_assert_msg(names_any(messages, releases) || trial->leaks + trial->memory_used == 0, "a leak after: %s",
                  messages);
    ck_assert_msg(*failure || !names_any(messages, work), "no error after: %s", messages);
    ck_assert_msg(trial->leaks <= 1, "leaks after: %s", messages);
    ck_assert_msg(!*failure || strstr(failure, "(CUDA_ERROR_"), "\"%s\" hides: %s", failure, messages);
}

START_TEST(a_failed_call_gives_an_error_or_a_recovery)
{
    report *trial = mmap(NULL, sizeof *trial, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    ck_assert_ptr_ne(trial, MAP_FAILED);
    ck_assert_str_eq(run_trial(trial, _i, UINT32_MAX), "");
    ck_assert_str_eq(trial->failure.message, "");

    uint64_t first = _i == OPENING ? 0 : trial->calls_to_open, end = trial->calls, errors = 0;
    for (uint64_t n = first; n < end; n++) {
        const char *messages = run_trial(trial, _i, n);
        judge(trial, messages);
        errors += trial->failure.status != ZK_OK;
    }
    printf("stage %d: %" PRIu64 " calls failed in turn, and %" PRIu64 " gave errors\n", _i, end - first,
           errors);
    fflush(stdout);
    munmap(trial, sizeof *trial);
}

Suite *zk_test_suite(void)
{
    int stages = FIRST_SELFTEST;
    while (zk_selftest_name((size_t)(stages - FIRST_SELFTEST))) stages++;
    Suite *suite = suite_create("every driver call");
    TCase *tcase = tcase_create("every call");
    tcase_set_timeout(tcase, 0); /* each trial has an alarm */
    tcase_add_loop_test(tcase, a_failed_call_gives_an_error_or_a_recovery, 0, stages);
    suite_add_tcase(suite, tcase);
    return suite;
}
