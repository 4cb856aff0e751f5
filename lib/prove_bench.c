#include "lib/prove_bench.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/sys/clock.h"
#include "core/sys/file.h"
#include "core/sys/log.h"
#include "core/sys/text.h"
#include "proofs/groth16/prover.h"
#include "proofs/groth16/zkey.h"
#include "runtime/pieces.h"

#define LEAST_ROUNDS 3
#define SECONDS_BETWEEN_NOTES 10
#define SPARE_DISK_BYTES (64 << 10) /* for the verifying key, and the files' last blocks */

typedef struct {
    const zk_bench_settings *settings;
    const zk_host *host;
    zk_prover_settings proving;
    zk_nameless_file key_file, witness_file;
    zk_groth16_key *key;
    double next_note;
    atomic_bool failed;
} bench;

/* One device's part. */
typedef struct {
    bench *run;
    zk_device *device;
    size_t index;
    zk_bench_figures *figures;
    zk_executor *executor; /* of this device alone, so that each has figures of its own */
    zk_prover *prover;
    _Atomic uint64_t proofs;
    double load_ends;
    pthread_t thread;
    zk_error error;
} runner;

static bool must_stop(void *context)
{
    bench *run = context;
    const zk_bench_settings *settings = run->settings;
    return atomic_load(&run->failed) || (settings->interrupted && settings->interrupted(settings->context));
}

/* The practice circuit */

static bool keep_making(void *context, double fraction)
{
    bench *run = context;
    if (zk_now() >= run->next_note) {
        zk_log(ZK_LOG_INFO, "the practice key is %.0f%% made", 100 * fraction);
        run->next_note = zk_now() + SECONDS_BETWEEN_NOTES;
    }
    return !must_stop(run);
}

/* Files that --save replaces stay until the new ones are whole, so their room does not count. */
static zk_status check_disk(zk_practice_shape shape, const char *save, zk_error *err)
{
    char what[48];
    snprintf(what, sizeof what, "a practice circuit of 2^%u rows", shape.log_n);
    return zk_bench_check_disk(what, save, zk_practice_bytes(shape) + SPARE_DISK_BYTES, err);
}

static zk_status check_memory(zk_practice_shape shape, zk_device *const *devices, size_t count, zk_error *err)
{
    const uint64_t n = UINT64_C(1) << shape.log_n;
    const zk_groth16_header key =
        zk_zkey_outline(zk_curve_of(shape.curve), n, ZK_PRACTICE_SIGNALS, shape.log_n);
    zk_status status = ZK_OK;
    for (size_t i = 0; i < count && status == ZK_OK; i++) {
        const zk_device_info *info = zk_device_describe(devices[i]);
        const zk_footprint room = {zk_budget_left(info->memory), zk_budget_left(info->host_memory)};
        status = zk_prover_check_fit(&key, devices[i], room, err);
        if (status != ZK_OK) zk_error_context(err, "%s", info->id);
    }
    return status;
}

static zk_status make_practice_files(bench *run, const zk_bench_circuit *circuit, zk_device *const *devices,
                                     size_t device_count, zk_error *err)
{
    /* A large key takes many minutes to make, so what can be refused is refused first. */
    const zk_practice_shape shape = {run->settings->options.log_n, circuit->witness,
                                     zk_groth16_workload_curve(run->settings->workload)->id};
    zk_status status = check_disk(shape, circuit->save, err);
    if (status == ZK_OK) status = check_memory(shape, devices, device_count, err);
    if (status != ZK_OK) return status;

    const zk_practice_watcher watcher = {keep_making, run};
    zk_nameless_file *key = &run->key_file, *witness = &run->witness_file;
    zk_log(ZK_LOG_INFO, "making a practice key, which is INSECURE: anyone can forge proofs for it");
    run->next_note = zk_now() + SECONDS_BETWEEN_NOTES;
    if (circuit->save) {
        status = zk_path_join(key->path, sizeof key->path, circuit->save, ZK_PRACTICE_ZKEY, err);
        if (status == ZK_OK)
            status = zk_path_join(witness->path, sizeof witness->path, circuit->save, ZK_PRACTICE_WTNS, err);
        return status == ZK_OK ? zk_practice_save(circuit->save, shape, run->host, &watcher, err) : status;
    }
    status = zk_nameless_open(key, err);
    if (status == ZK_OK) status = zk_nameless_open(witness, err);
    if (status == ZK_OK)
        status = zk_practice_write(key->file, witness->file, shape, run->host, &watcher, err);
    return status;
}

/* Timing */

static zk_status prove(runner *self, zk_error *err)
{
    bench *run = self->run;
    zk_wtns *witness;
    zk_status status = zk_wtns_open(&witness, run->witness_file.path, err);
    if (status != ZK_OK) return status;
    if (zk_wtns_is_stream(witness)) {
        zk_error_set(err, ZK_E_SETTING,
                     "%s is a pipe, but a benchmark reads its witness many times: give a file",
                     zk_wtns_name(witness));
        zk_wtns_close(witness);
        return ZK_E_SETTING;
    }
    zk_prove_result result;
    status = zk_prove(&result, self->prover, witness, &(zk_prove_watcher){.cancelled = must_stop, run}, err);
    free(result.signals);
    if (status == ZK_OK && result.blame == ZK_BLAME_DEVICE)
        return zk_fail(err, ZK_E_DEVICE, "%s failed or made a wrong proof: try `zkrig selftest`",
                       zk_device_describe(self->device)->id);
    self->proofs += status == ZK_OK;
    return status;
}

static zk_status time_cold(runner *self)
{
    const bench *run = self->run;
    zk_prover_settings once = run->proving;
    once.is_for_one_proof = true;
    zk_status status =
        zk_executor_new(&self->executor, run->host, &self->device, 1, run->settings->watchdog, &self->error);
    if (status != ZK_OK) return status;
    const double began = zk_now();
    status = zk_prover_open_on(&self->prover, run->key, &once, self->executor, &self->error);
    if (status == ZK_OK) status = prove(self, &self->error);
    zk_prover_close(self->prover);
    self->prover = NULL;
    zk_executor_shed(self->executor);
    self->figures->cold_seconds = zk_now() - began;
    return status;
}

/* Each round is one proof. The time in which a table is built does not count. */
static zk_status time_alone(runner *self, double seconds)
{
    zk_bench_figures *figures = self->figures;
    for (double timed = 0; figures->rounds < LEAST_ROUNDS || timed < seconds;) {
        const double began = zk_now();
        if (prove(self, &self->error) != ZK_OK) return self->error.status;
        const double taken = zk_now() - began;
        zk_bench_count_round(figures, taken);
        timed += taken;
        figures->operations = figures->rounds;
        figures->rate = (double)figures->rounds / timed;
        zk_prover_await_table(self->prover);
    }
    return ZK_OK;
}

static zk_status keep_proving(void *context, uint64_t caller, zk_error *err)
{
    (void)caller;
    runner *self = context;
    zk_status status;
    do status = prove(self, err);
    while (status == ZK_OK && zk_now() < self->load_ends);
    return status;
}

/* The rate is that of as many callers as fill the device, if there is time for so many proofs. */
static zk_status time_under_load(runner *self, double seconds)
{
    zk_bench_figures *figures = self->figures;
    const unsigned callers = (unsigned)fmin(zk_prover_width(self->prover), seconds / figures->best_seconds);
    if (callers < 2) return ZK_OK;
    const uint64_t before = self->proofs;
    const double began = zk_now(), joules = zk_sensors_read(figures->sensors).joules;
    self->load_ends = began + seconds;
    const zk_status status = zk_run_concurrently(callers, callers, keep_proving, self, &self->error);
    figures->operations = self->proofs - before;
    figures->rate = (double)figures->operations / (zk_now() - began);
    figures->watts = (zk_sensors_read(figures->sensors).joules - joules) / (zk_now() - began);
    return status;
}

/* The first proof loads the key, and is not counted. */
static void *time_warm(void *argument)
{
    runner *self = argument;
    const double seconds = self->run->settings->seconds,
                 loaded = zk_prover_width(self->prover) > 1 ? seconds / 2 : 0;
    zk_status status = prove(self, &self->error);
    zk_bench_begin(self->figures, self->run->settings, self->index);
    if (status == ZK_OK) status = time_alone(self, seconds - loaded);
    if (status == ZK_OK) status = time_under_load(self, loaded);
    if (status != ZK_OK) atomic_store(&self->run->failed, true);
    return NULL;
}

/* Leaves each runner's failure in its error. */
static void measure(bench *run, runner *runners, size_t count)
{
    runner *const end = runners + count, *started = runners;
    for (runner *it = runners; it < end; it++)
        if (time_cold(it) != ZK_OK) return;

    bool ready = true;
    for (runner *it = runners; it < end && ready; it++)
        ready = zk_prover_open_on(&it->prover, run->key, &run->proving, it->executor, &it->error) == ZK_OK;
    while (ready && started < end &&
           zk_thread_start(&started->thread, "bench", time_warm, started, &started->error) == ZK_OK)
        started++;
    if (started < end) atomic_store(&run->failed, true);
    for (runner *it = runners; it < started; it++) pthread_join(it->thread, NULL);
    for (runner *it = runners; it < end; it++) zk_prover_close(it->prover);
}

static zk_status time_devices(zk_bench_report *report, bench *run, zk_device *const *devices, size_t count,
                              zk_error *err)
{
    runner runners[ZK_MAX_DEVICES];
    for (size_t i = 0; i < count; i++)
        runners[i] = (runner){run, devices[i], .index = i, .figures = &report->devices[i]};
    measure(run, runners, count);

    /* One runner's failure cancels the others. */
    zk_error first = {0};
    for (size_t i = 0; i < count; i++) {
        report->device_busy |= !zk_executor_free(runners[i].executor);
        report->devices[i].checked = runners[i].proofs;
        report->rate += report->devices[i].rate;
        if (runners[i].error.status != ZK_OK && (first.status == ZK_OK || first.status == ZK_E_CANCELLED))
            first = runners[i].error;
    }
    if (first.status != ZK_OK && err) *err = first;
    return first.status;
}

static zk_status name_input(zk_nameless_file *out, const char *path, zk_error *err)
{
    if ((size_t)snprintf(out->path, sizeof out->path, "%s", path) < sizeof out->path) return ZK_OK;
    return zk_fail(err, ZK_E_SETTING, "a path has %zu bytes, expected fewer than %d", strlen(path), PATH_MAX);
}

zk_status zk_bench_proofs(zk_bench_report *report, zk_bench_settings *settings,
                          const zk_bench_circuit *circuit, const zk_host *host, zk_device *const *devices,
                          size_t device_count, zk_error *err)
{
    *report = (zk_bench_report){0};
    if (device_count > ZK_MAX_DEVICES)
        return zk_fail(err, ZK_E_MISUSE, "%zu devices, expected at most %d", device_count, ZK_MAX_DEVICES);
    bench run = {
        .settings = settings,
        .host = host,
        .proving = {.request = settings->request,
                    settings->options.table ? ZK_TABLE_AT_ONCE : ZK_TABLE_ONCE_USED},
        .key_file.file = -1,
        .witness_file.file = -1,
    };
    zk_status status = circuit->zkey ? name_input(&run.key_file, circuit->zkey, err)
                                     : make_practice_files(&run, circuit, devices, device_count, err);
    if (status == ZK_OK && circuit->zkey) status = name_input(&run.witness_file, circuit->wtns, err);
    if (status == ZK_OK) status = zk_zkey_open(&run.key, run.key_file.path, err);
    if (status == ZK_OK) {
        settings->options.log_n = zk_groth16_header_of(run.key)->log_rows;
        settings->workload = &zk_groth16_workloads[zk_groth16_header_of(run.key)->curve->id];
        status = time_devices(report, &run, devices, device_count, err);
    }
    zk_groth16_key_close(run.key);
    if (run.key_file.file >= 0) close(run.key_file.file);
    if (run.witness_file.file >= 0) close(run.witness_file.file);
    report->interrupted = status == ZK_E_CANCELLED;
    return report->interrupted ? ZK_OK : status;
}
