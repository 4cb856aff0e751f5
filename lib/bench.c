#include "lib/bench.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "core/sys/clock.h"
#include "core/sys/file.h"
#include "core/sys/text.h"
#include "proofs/workloads.h"
#include "runtime/scheduler.h"

#define POLL_SECONDS 0.02
#define ROUND_SECONDS 0.24 /* of queueing; the steps then in flight bring a round to about 0.3 s */
#define LEAST_ROUNDS 3

/* How long to wait for work that is still queued when the benchmark is cut short. */
#define DRAIN_SECONDS_IF_INTERRUPTED 2.0
#define DRAIN_SECONDS 10.0

typedef struct {
    const zk_bench_settings *settings;
    zk_bench_report *report;
    zk_executor *executor;
    size_t device_count;
    void *shared;
    zk_scheduler *scheduler;

    double round_ends;
    zk_device_stats before[ZK_MAX_DEVICES]; /* the present round */
    double timed_seconds[ZK_MAX_DEVICES];

    zk_status status;
    zk_error *err;
} bench;

zk_status zk_bench_check_disk(const char *what, const char *save, uint64_t needed, zk_error *err)
{
    const char *folder = save ? save : zk_scratch_folder();
    const uint64_t left = zk_disk_free_bytes(folder);
    if (needed <= left) return ZK_OK;
    return zk_fail(err, ZK_E_SYSTEM,
                   "%s needs %s of disk (%" PRIu64 " bytes), but %s has %s free (%" PRIu64
                   " bytes): lower --log-n, or name a folder on a larger disk with %s",
                   what, zk_bytes_text(needed).text, needed, zk_excerpt(folder, strlen(folder)).text,
                   zk_bytes_text(left).text, left, save ? "--save" : "TMPDIR");
}

void zk_bench_begin(zk_bench_figures *figures, const zk_bench_settings *settings, size_t device)
{
    figures->sensors = settings->sensors ? settings->sensors[device] : NULL;
    figures->began_joules = zk_sensors_read(figures->sensors).joules;
    figures->began_at = zk_now();
    figures->spread = figures->watts = NAN;
}

void zk_bench_count_round(zk_bench_figures *figures, double seconds_each)
{
    const double joules = zk_sensors_read(figures->sensors).joules;
    figures->watts = (joules - figures->began_joules) / (zk_now() - figures->began_at);
    figures->best_seconds = figures->rounds++ == 0 ? seconds_each : fmin(figures->best_seconds, seconds_each);

    /* Welford's running variance. */
    const double rounds = (double)figures->rounds, rate = 1 / seconds_each,
                 deviation = rate - figures->mean_rate;
    figures->mean_rate += deviation / rounds;
    figures->squared_deviations += deviation * (rate - figures->mean_rate);
    figures->spread =
        rounds > 1 ? sqrt(figures->squared_deviations / (rounds - 1)) / figures->mean_rate : NAN;
}

/* False once a device has failed or been wrong, or the user has had enough. */
static bool may_go_on(bench *run)
{
    for (size_t i = 0; i < run->device_count && run->status == ZK_OK; i++) {
        zk_device_stats stats = zk_scheduler_stats(run->scheduler, i);
        const char *id = zk_device_describe(zk_executor_device(run->executor, i))->id;
        run->report->devices[i].checked = stats.verified;
        if (stats.fault)
            run->status = zk_fail(run->err, ZK_E_DEVICE, "%s failed: %s", id, stats.fault);
        else if (stats.wrong > 0)
            run->status = zk_fail(run->err, ZK_E_DEVICE,
                                  "%s was wrong in %" PRIu64 " of %" PRIu64 " results: try `zkrig selftest`",
                                  id, stats.wrong, stats.wrong + stats.verified);
    }
    if (run->settings->interrupted && run->settings->interrupted(run->settings->context))
        run->report->interrupted = true;
    return run->status == ZK_OK && !run->report->interrupted;
}

static bool wait_until(bench *run, bool (*condition)(bench *))
{
    while (may_go_on(run)) {
        if (condition(run)) return true;
        zk_scheduler_wait_end(run->scheduler, POLL_SECONDS);
    }
    return false;
}

static void hold_all(bench *run, bool held)
{
    for (size_t i = 0; i < run->device_count; i++) zk_scheduler_hold(run->scheduler, i, held);
}

/* Lets the devices work until the condition holds, and then until they are idle. */
static bool work_until(bench *run, bool (*condition)(bench *))
{
    hold_all(run, false);
    if (!wait_until(run, condition)) return false;
    hold_all(run, true);
    while (!zk_scheduler_wait_quiet(run->scheduler, POLL_SECONDS))
        if (!may_go_on(run)) return false;
    return may_go_on(run);
}

static bool is_at_full_rate(bench *run)
{
    const zk_workload *workload = run->settings->workload;
    return !workload->at_full_rate || workload->at_full_rate(run->shared);
}

static bool round_is_over(bench *run)
{
    for (size_t i = 0; i < run->device_count; i++)
        if (zk_scheduler_stats(run->scheduler, i).operations == run->before[i].operations) return false;
    return zk_now() >= run->round_ends;
}

static bool all_are_checked(bench *run)
{
    for (size_t i = 0; i < run->device_count; i++)
        if (run->report->devices[i].checked == 0) return false;
    return true;
}

static bool run_round(bench *run)
{
    for (size_t i = 0; i < run->device_count; i++) run->before[i] = zk_scheduler_stats(run->scheduler, i);
    run->round_ends = zk_now() + fmin(ROUND_SECONDS, run->settings->seconds / LEAST_ROUNDS);
    return work_until(run, round_is_over);
}

static void count_round(bench *run)
{
    run->report->rate = 0;
    for (size_t i = 0; i < run->device_count; i++) {
        zk_bench_figures *figures = &run->report->devices[i];
        zk_device_stats after = zk_scheduler_stats(run->scheduler, i);
        uint64_t operations = after.operations - run->before[i].operations;
        double seconds = after.busy_seconds - run->before[i].busy_seconds;
        zk_bench_count_round(figures, seconds / (double)operations);
        figures->suggestion_declined = after.suggestion_declined;
        figures->operations += operations;
        run->timed_seconds[i] += seconds;
        figures->rate = (double)figures->operations / run->timed_seconds[i];
        run->report->rate += figures->rate;
    }
}

static void measure(bench *run)
{
    /* The first round sizes the batches and touches the memory, and is not counted. */
    if (!wait_until(run, is_at_full_rate) || !run_round(run)) return;
    for (size_t i = 0; i < run->device_count; i++) zk_bench_begin(&run->report->devices[i], run->settings, i);
    double began = zk_now();
    while (run->report->devices[0].rounds < LEAST_ROUNDS || zk_now() < began + run->settings->seconds) {
        if (!run_round(run)) return;
        count_round(run);
    }
    if (all_are_checked(run)) return;
    if (run->settings->workload->demand_results) run->settings->workload->demand_results(run->shared);
    /* One result from each device will do: a fast rig finds thousands more meanwhile. */
    hold_all(run, false);
    wait_until(run, all_are_checked);
}

zk_status zk_bench(zk_bench_report *report, const zk_bench_settings *settings, zk_executor *executor,
                   zk_error *err)
{
    *report = (zk_bench_report){0};
    const zk_workload *workload = settings->workload;
    if (!workload->load) return zk_fail(err, ZK_E_MISUSE, "%s has a benchmark of its own", workload->name);
    bench run = {.settings = settings,
                 .report = report,
                 .executor = executor,
                 .device_count = zk_executor_count(executor),
                 .err = err};
    run.status = zk_workload_check_options(workload, &settings->options, err);
    if (run.status == ZK_OK)
        run.status =
            workload->load(&run.shared, workload, &settings->options, zk_executor_host(executor), err);
    if (run.status != ZK_OK) return run.status;

    zk_scheduler_settings scheduling = {
        .workload = workload,
        .shared = run.shared,
        .executor = executor,
        .request = settings->request,
        .watchdog = settings->watchdog,
        .suggestions = settings->suggestions,
    };
    run.status = zk_scheduler_start(&run.scheduler, &scheduling, err);
    if (run.status == ZK_OK) measure(&run);
    report->device_busy =
        !zk_scheduler_free(run.scheduler, report->interrupted ? DRAIN_SECONDS_IF_INTERRUPTED : DRAIN_SECONDS);
    if (!report->device_busy) workload->unload(run.shared);
    return run.status;
}
