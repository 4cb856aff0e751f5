#include "lib/halo2_bench.h"

#include <inttypes.h>

#include "core/sys/clock.h"
#include "proofs/halo2/practice.h"
#include "proofs/halo2/stage.h"
#include "runtime/scheduler.h"

typedef struct {
    const zk_bench_settings *settings;
    zk_threads *threads;
    zk_device *const *devices;
    size_t device_count;
    zk_halo2_practice *practice;
    zk_halo2_stage *stage;
    _Atomic uint64_t columns_done[ZK_MAX_DEVICES]; /* in this round */
} bench;

/* All of a column's calls come from its lane's thread. */
static _Thread_local size_t device_at_work;

static zk_status check(const bench *run, bool is_right, const char *result, uint64_t column, zk_error *err)
{
    const zk_bench_settings *settings = run->settings;
    if (!is_right)
        return zk_fail(err, ZK_E_DEVICE, "%s gave column %" PRIu64 " %s: try `zkrig selftest`",
                       zk_device_describe(run->devices[device_at_work])->id, column, result);
    if (settings->interrupted && settings->interrupted(settings->context))
        return zk_fail(err, ZK_E_CANCELLED, "the benchmark was stopped");
    return ZK_OK;
}

static zk_status fill(void *context, uint64_t column, zk_scalar *values, zk_error *err)
{
    (void)err;
    const bench *run = context;
    zk_threads_enter(run->threads);
    zk_halo2_practice_fill(values, run->practice, column);
    zk_threads_leave(run->threads);
    return ZK_OK;
}

static zk_status take_commitment(void *context, uint64_t column, const zk_bn254_g1_affine *commitment,
                                 size_t device_index, zk_error *err)
{
    bench *run = context;
    device_at_work = device_index;
    run->columns_done[device_index]++;
    bool is_right = zk_halo2_practice_has_commitment(run->practice, column, commitment);
    return check(run, is_right, "a wrong commitment", column, err);
}

static zk_status take_coefficients(void *context, uint64_t column, const zk_scalar *coefficients,
                                   zk_error *err)
{
    const bench *run = context;
    bool is_right = zk_halo2_practice_has_coefficients(run->practice, column, coefficients);
    return check(run, is_right, "wrong coefficients", column, err);
}

static zk_status take_part(void *context, uint64_t column, uint64_t part, const zk_scalar *values,
                           zk_error *err)
{
    const bench *run = context;
    bool is_right = zk_halo2_practice_has_part(run->practice, column, part, values);
    return check(run, is_right, "a wrong extension", column, err);
}

static zk_status run_round(bench *run, uint64_t columns, zk_error *err)
{
    for (size_t i = 0; i < run->device_count; i++) run->columns_done[i] = 0;
    const zk_halo2_client client = {fill, take_commitment, take_coefficients, take_part, run};
    return zk_halo2_stage_run(run->stage, columns, &client, err);
}

static void count_round(zk_bench_report *report, const bench *run, double seconds, double seconds_in_all)
{
    const double columns = (double)run->settings->options.columns;
    report->rate = 0;
    for (size_t i = 0; i < run->device_count; i++) {
        zk_bench_figures *figures = &report->devices[i];
        figures->operations++;
        figures->checked += run->columns_done[i];
        figures->rate = (double)figures->checked / columns / seconds_in_all;
        report->rate += figures->rate;
        if (run->columns_done[i] > 0)
            zk_bench_count_round(figures, seconds * columns / (double)run->columns_done[i]);
    }
}

static zk_status measure(zk_bench_report *report, bench *run, zk_error *err)
{
    zk_status status = zk_halo2_stage_load(run->stage, zk_halo2_practice_bases(run->practice), err);
    if (status == ZK_OK) status = run_round(run, zk_halo2_stage_lanes(run->stage), err);
    for (size_t i = 0; i < run->device_count; i++) zk_bench_begin(&report->devices[i], run->settings, i);
    const double began = zk_now();
    for (double last = began; status == ZK_OK && last <= began + run->settings->seconds;) {
        status = run_round(run, run->settings->options.columns, err);
        const double now = zk_now();
        if (status == ZK_OK) count_round(report, run, now - last, now - began);
        last = now;
    }
    return status;
}

zk_status zk_bench_halo2(zk_bench_report *report, const zk_bench_settings *settings, bool small,
                         const zk_host *host, zk_device *const *devices, size_t device_count, zk_error *err)
{
    *report = (zk_bench_report){0};
    if (device_count > ZK_MAX_DEVICES)
        return zk_fail(err, ZK_E_MISUSE, "%zu devices, expected at most %d", device_count, ZK_MAX_DEVICES);
    if (settings->request.batch > 1)
        return zk_fail(err, ZK_E_SETTING,
                       "--batch is set, but a stream takes one column at a time: leave it out");
    const unsigned log_n = settings->options.log_n;
    const zk_halo2_settings wanted = {
        .shape = {log_n, ZK_HALO2_PRACTICE_LOG_EXTENSION},
        .columns = settings->options.columns,
        .threads = host->threads,
        .devices = devices,
        .device_count = device_count,
        .streams = settings->request.streams,
        .watchdog = settings->watchdog > 0 ? settings->watchdog : ZK_DEFAULT_WATCHDOG_SECONDS,
        .other_host_bytes = zk_halo2_practice_bytes(log_n, small),
    };
    bench run = {settings, host->threads, devices, .device_count = device_count};
    zk_status status = zk_halo2_stage_new(&run.stage, &wanted, err);
    if (status == ZK_OK) status = zk_halo2_practice_new(&run.practice, log_n, small, host, err);
    if (status == ZK_OK) status = measure(report, &run, err);
    zk_halo2_stage_free(run.stage);
    zk_halo2_practice_free(run.practice);
    report->interrupted = status == ZK_E_CANCELLED;
    return report->interrupted ? ZK_OK : status;
}
