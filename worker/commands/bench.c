#include <string.h>

#include "core/sys/log.h"
#include "lib/commit_bench.h"
#include "lib/prove_bench.h"
#include "lib/tuner.h"
#include "lib/tuning.h"
#include "proofs/aleo/miner.h"
#include "proofs/boojum/practice.h"
#include "proofs/groth16/practice.h"
#include "proofs/halo2/practice.h"
#include "proofs/halo2/prover/practice_files.h"
#include "worker/bench/results.h"
#include "worker/commands/commands.h"
#include "worker/stop.h"

#define DEFAULT_SECONDS 5
#define SAMPLE_SECONDS 0.1

typedef struct {
    const zk_devices *devices;
    zk_bench_settings settings;
    zk_bench_circuit circuit;
    zk_bench_report report;
    zk_sensors *sensors[ZK_MAX_DEVICES];
    zk_request suggestions[ZK_MAX_DEVICES];
    zk_tuning *tuning; /* that is to be searched for and saved; else NULL */
} benchmark;

static bool is_of_proofs(const benchmark *bench)
{
    return zk_groth16_workload_curve(bench->settings.workload) != NULL;
}

static zk_short_text describe(const benchmark *bench)
{
    const zk_workload_options *options = &bench->settings.options;
    const char *name = bench->settings.workload->name, *table = options->table ? " with a table" : "";
    zk_short_text out;
    if (bench->circuit.zkey)
        snprintf(out.text, sizeof out.text, "%s on the given circuit%s", name, table);
    else if (is_of_proofs(bench))
        snprintf(out.text, sizeof out.text, "%s at 2^%u (%s)%s", name, options->log_n,
                 bench->circuit.witness == ZK_WITNESS_BITS ? "a witness of bits" : "a dense witness", table);
    else if (options->columns > 0)
        snprintf(out.text, sizeof out.text, "%s of %u column%s at 2^%u", name, options->columns,
                 options->columns == 1 ? "" : "s", options->log_n);
    else
        snprintf(out.text, sizeof out.text, "%s at 2^%u%s%s", name, options->log_n, table,
                 options->natural_order ? " in natural order" : "");
    return out;
}

static zk_status measure(void *context, zk_error *err)
{
    benchmark *bench = context;
    const zk_devices *devices = bench->devices;
    if (bench->tuning)
        return zk_tune(bench->suggestions, &bench->report, &bench->settings, devices->executor, err);
    if (is_of_proofs(bench))
        return zk_bench_proofs(&bench->report, &bench->settings, &bench->circuit, &devices->host,
                               devices->workers, devices->count, err);
    if (bench->settings.workload == &zk_halo2_workload)
        return zk_bench_halo2(&bench->report, &bench->settings, bench->circuit.save, devices->executor, err);
    if (bench->settings.workload == &zk_halo2_commit_workload)
        return zk_bench_halo2_commit(&bench->report, &bench->settings,
                                     bench->circuit.witness == ZK_WITNESS_BITS, devices->executor, err);
    if (bench->settings.workload == &zk_boojum_workload)
        return zk_bench_boojum(&bench->report, &bench->settings, devices->executor, err);
    return zk_bench(&bench->report, &bench->settings, devices->executor, err);
}

static void log_early_stop(void *unused)
{
    (void)unused;
    zk_log(ZK_LOG_INFO, "stopped before the results were checked, so there are no figures");
}

static void open_sensors(benchmark *bench)
{
    const zk_devices *devices = bench->devices;
    for (size_t i = 0; i < devices->count; i++) {
        for (const zk_gpu_card *card = devices->gpus.cards; card < devices->gpus.cards + devices->gpus.count;
             card++) {
            zk_error cause;
            if (strcmp(card->id, zk_device_describe(devices->workers[i])->id) != 0 ||
                zk_sensors_open(&bench->sensors[i], card->uuid, SAMPLE_SECONDS, &cause) == ZK_OK)
                continue;
            zk_log(ZK_LOG_WARNING, "there will be no watts: %s", cause.message);
            return;
        }
    }
}

/* Saves the file as it is, so that a place that cannot be written is found before the search. */
static zk_status prepare_to_tune(benchmark *bench, const char *path, zk_error *err)
{
    if (zk_device_describe(bench->devices->workers[0])->is_host)
        return zk_fail(err, ZK_E_SETTING, "--tune is for GPUs, and none is in use: see `zkrig devices`");
    zk_error cause;
    if (zk_tuning_load(&bench->tuning, path, &cause) != ZK_OK)
        return zk_fail(err, cause.status, "%s; remove the file, or name another with --tuning",
                       cause.message);
    return zk_tuning_save(bench->tuning, err);
}

static zk_status save_tuning(const benchmark *bench, zk_error *err)
{
    zk_status status = ZK_OK;
    for (size_t i = 0; i < bench->devices->count && status == ZK_OK; i++) {
        const zk_device_info *device = zk_device_describe(bench->devices->workers[i]);
        if (device->is_host) continue;
        const zk_tuning_key key = {device->name, bench->settings.workload->name,
                                   bench->settings.options.log_n};
        zk_log(ZK_LOG_INFO, "%s is best with %s", device->id, zk_request_text(bench->suggestions[i]).text);
        status = zk_tuning_set(bench->tuning, &key, bench->suggestions[i], err);
    }
    if (status == ZK_OK) status = zk_tuning_save(bench->tuning, err);
    if (status == ZK_OK) zk_log(ZK_LOG_INFO, "saved in %s, for `zkrig run`", zk_tuning_path(bench->tuning));
    return status;
}

static zk_status time_and_print(benchmark *bench, bool as_json, zk_error *err)
{
    const zk_bench_settings *settings = &bench->settings;
    /* A given key's curve is not known yet. */
    const char *operation = bench->circuit.zkey ? "one Groth16 proof, verified" : settings->workload->summary;
    zk_log(ZK_LOG_INFO, "timing %s for %g s after its warm-up%s; an operation is %s", describe(bench).text,
           settings->seconds, bench->tuning ? ", up to 8 times" : "", operation);
    zk_status status = zk_run_until_stopped(&(zk_stoppable){measure, log_early_stop, bench}, err);
    if (status == ZK_OK && bench->report.interrupted) {
        log_early_stop(NULL);
        return ZK_OK;
    }
    if (status == ZK_OK && bench->tuning) status = save_tuning(bench, err);
    if (status != ZK_OK) return status;
    const zk_bench_results results = {settings, &bench->report, bench->devices};
    if (as_json) return zk_bench_print_json(&results, err);
    printf("%s: %s\n", describe(bench).text, settings->workload->summary);
    zk_bench_print_table(&results);
    return ZK_OK;
}

zk_status zk_command_bench(zk_rig *rig, zk_error *err)
{
    const zk_settings *settings = rig->settings;
    benchmark bench = {
        .devices = rig->devices,
        .circuit = {settings->zkey, settings->wtns, settings->witness, settings->save},
    };
    bench.settings = (zk_bench_settings){
        .workload = settings->workload,
        .options = zk_settings_workload_options(settings),
        .request = zk_settings_request(settings),
        .watchdog = settings->watchdog,
        .seconds = settings->seconds > 0 ? settings->seconds : DEFAULT_SECONDS,
        .suggestions = bench.suggestions,
        .sensors = bench.sensors,
        .interrupted = zk_stop_callback,
    };
    zk_status status = settings->tune ? prepare_to_tune(&bench, settings->tuning, err) : ZK_OK;
    if (!settings->tune && settings->workload == &zk_aleo_workload)
        zk_tuning_suggest(bench.suggestions, settings->tuning, settings->workload->name,
                          bench.settings.options.log_n, rig->devices->workers, rig->devices->count);
    if (status == ZK_OK) {
        open_sensors(&bench);
        status = time_and_print(&bench, settings->json, err);
    }
    rig->is_busy = bench.report.device_busy;
    for (size_t i = 0; i < rig->devices->count; i++) zk_sensors_close(bench.sensors[i]);
    zk_tuning_free(bench.tuning);
    return status;
}
