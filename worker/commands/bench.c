#include <inttypes.h>
#include <json.h>

#include "core/sys/log.h"
#include "lib/halo2_bench.h"
#include "lib/prove_bench.h"
#include "proofs/groth16/workload.h"
#include "proofs/halo2/practice.h"
#include "worker/commands/commands.h"
#include "worker/status/lines.h"
#include "worker/stop.h"

#define DEFAULT_SECONDS 5

/* Takes the value. False if either it or the member could not be allocated. */
static bool add(json_object *object, const char *key, json_object *value)
{
    if (object && value && json_object_object_add(object, key, value) == 0) return true;
    json_object_put(value);
    return false;
}

static json_object *figure(double value)
{
    char text[32];
    snprintf(text, sizeof text, "%.6g", value);
    return json_object_new_double_s(value, text);
}

static bool add_device(json_object *list, const zk_device_info *device, const zk_bench_figures *figures)
{
    json_object *entry = json_object_new_object();
    if (add(entry, "id", json_object_new_string(device->id)) &&
        add(entry, "name", json_object_new_string(device->name)) &&
        add(entry, "tier", json_object_new_string(device->tier)) &&
        add(entry, "rate", figure(figures->rate)) &&
        add(entry, "best_seconds", figure(figures->best_seconds)) &&
        (figures->cold_seconds == 0 || add(entry, "cold_seconds", figure(figures->cold_seconds))) &&
        json_object_array_add(list, entry) == 0)
        return true;
    json_object_put(entry);
    return false;
}

static zk_status print_json(const zk_bench_report *report, const zk_bench_settings *bench,
                            const zk_devices *devices, zk_error *err)
{
    json_object *root = json_object_new_object();
    bool built = add(root, "workload", json_object_new_string(bench->workload->name)) &&
                 add(root, "log_n", json_object_new_int64(bench->options.log_n)) &&
                 (bench->options.columns == 0 ||
                  add(root, "columns", json_object_new_int64(bench->options.columns))) &&
                 add(root, "rate", figure(report->rate)) && add(root, "devices", json_object_new_array());
    for (size_t i = 0; built && i < devices->count; i++)
        built = add_device(json_object_object_get(root, "devices"), zk_device_describe(devices->workers[i]),
                           &report->devices[i]);
    const char *text = built ? json_object_to_json_string_ext(root, JSON_C_TO_STRING_NOSLASHESCAPE) : NULL;
    if (text) puts(text);
    zk_status status = text ? ZK_OK : zk_fail(err, ZK_E_NOMEM, "out of memory for the JSON report");
    json_object_put(root);
    return status;
}

static void print_table(const zk_bench_report *report, const zk_devices *devices)
{
    const bool has_cold = report->devices[0].cold_seconds > 0;
    const int cold_width = has_cold ? 13 : 0;
    printf("%-7s %-9s %12s %12s%*s %8s  %s\n", "DEVICE", "TIER", "PER SECOND", "BEST (ms)", cold_width,
           has_cold ? "COLD (ms)" : "", "CHECKED", "NAME");
    for (size_t i = 0; i < devices->count; i++) {
        const zk_device_info *device = zk_device_describe(devices->workers[i]);
        const zk_bench_figures *figures = &report->devices[i];
        printf("%-7s %-9s %12s %12s%*s %8" PRIu64 "  %s\n", device->id, device->tier,
               zk_rate_text(figures->rate).text, zk_rate_text(figures->best_seconds * 1e3).text, cold_width,
               has_cold ? zk_rate_text(figures->cold_seconds * 1e3).text : "", figures->checked,
               device->name);
    }
    if (devices->count > 1) printf("%-7s %-9s %12s\n", "all", "", zk_rate_text(report->rate).text);
}

typedef struct {
    const zk_devices *devices;
    zk_bench_settings settings;
    zk_bench_circuit circuit;
    zk_bench_report report;
} benchmark;

static bool is_of_proofs(const benchmark *bench)
{
    return bench->settings.workload == &zk_groth16_workload;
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
    if (is_of_proofs(bench))
        return zk_bench_proofs(&bench->report, &bench->settings, &bench->circuit, &devices->host,
                               devices->workers, devices->count, err);
    if (bench->settings.workload == &zk_halo2_workload)
        return zk_bench_halo2(&bench->report, &bench->settings, bench->circuit.witness == ZK_WITNESS_BITS,
                              &devices->host, devices->workers, devices->count, err);
    return zk_bench(&bench->report, &bench->settings, &devices->host, devices->workers, devices->count, err);
}

static void log_early_stop(void *unused)
{
    (void)unused;
    zk_log(ZK_LOG_INFO, "stopped before the results were checked, so there are no figures");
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
        .interrupted = zk_stop_callback,
    };
    zk_log(ZK_LOG_INFO, "timing %s for %g s after its warm-up; an operation is %s", describe(&bench).text,
           bench.settings.seconds, settings->workload->summary);
    zk_status status = zk_run_until_stopped(&(zk_task){measure, log_early_stop, &bench}, err);
    rig->is_busy = bench.report.device_busy;
    if (status != ZK_OK) return status;
    if (bench.report.interrupted) {
        log_early_stop(NULL);
        return ZK_OK;
    }
    if (settings->json) return print_json(&bench.report, &bench.settings, rig->devices, err);
    printf("%s: %s\n", describe(&bench).text, settings->workload->summary);
    print_table(&bench.report, rig->devices);
    return ZK_OK;
}
