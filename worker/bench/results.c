#include "worker/bench/results.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "core/sys/json.h"
#include "worker/status/lines.h"

/* NAN unless every device has a sensor, as part of the power would flatter the whole. */
static double total_watts(const zk_bench_results *results)
{
    double watts = 0;
    for (size_t i = 0; i < results->devices->count; i++) watts += results->report->devices[i].watts;
    return watts;
}

static double per_joule(double rate, double watts)
{
    return watts > 0 ? rate / watts : NAN;
}

/* JSON */

/* What was not measured is left out. */
static bool add_figure(json_object *object, const char *name, double value)
{
    char text[32];
    snprintf(text, sizeof text, "%.6g", value);
    return isnan(value) || zk_json_add(object, name, json_object_new_double_s(value, text));
}

static bool add_rate(json_object *object, double rate, double watts)
{
    return add_figure(object, "rate", rate) && add_figure(object, "watts", watts) &&
           add_figure(object, "per_joule", per_joule(rate, watts));
}

static bool add_device(json_object *list, const zk_device_info *device, const zk_bench_figures *figures)
{
    json_object *entry = json_object_new_object();
    if (zk_json_add(entry, "id", json_object_new_string(device->id)) &&
        zk_json_add(entry, "name", json_object_new_string(device->name)) &&
        zk_json_add(entry, "tier", json_object_new_string(device->tier)) &&
        add_rate(entry, figures->rate, figures->watts) && add_figure(entry, "spread", figures->spread) &&
        add_figure(entry, "best_seconds", figures->best_seconds) &&
        (figures->cold_seconds == 0 || add_figure(entry, "cold_seconds", figures->cold_seconds)) &&
        json_object_array_add(list, entry) == 0)
        return true;
    json_object_put(entry);
    return false;
}

zk_status zk_bench_print_json(const zk_bench_results *results, zk_error *err)
{
    const zk_workload_options *options = &results->settings->options;
    json_object *root = json_object_new_object();
    bool built =
        zk_json_add(root, "workload", json_object_new_string(results->settings->workload->name)) &&
        zk_json_add(root, "log_n", json_object_new_int64(options->log_n)) &&
        (options->columns == 0 || zk_json_add(root, "columns", json_object_new_int64(options->columns))) &&
        add_rate(root, results->report->rate, total_watts(results)) &&
        zk_json_add(root, "devices", json_object_new_array());
    for (size_t i = 0; built && i < results->devices->count; i++)
        built = add_device(json_object_object_get(root, "devices"),
                           zk_device_describe(results->devices->workers[i]), &results->report->devices[i]);
    const char *text = built ? json_object_to_json_string_ext(root, JSON_C_TO_STRING_NOSLASHESCAPE) : NULL;
    if (text) puts(text);
    const zk_status status = text ? ZK_OK : zk_fail(err, ZK_E_NOMEM, "out of memory for the JSON report");
    json_object_put(root);
    return status;
}

/* The table */

static zk_short_text percent_text(double fraction)
{
    zk_short_text out = {"-"};
    if (!isnan(fraction)) snprintf(out.text, sizeof out.text, "%.1f%%", 100 * fraction);
    return out;
}

#define ROW "%-7s %-9s %12s %12s%*s %8s %7s %7s %10s%s%s\n"

void zk_bench_print_table(const zk_bench_results *results)
{
    const zk_bench_report *report = results->report;
    const bool has_cold = report->devices[0].cold_seconds > 0;
    const int cold_width = has_cold ? 13 : 0;
    printf(ROW, "DEVICE", "TIER", "PER SECOND", "BEST (ms)", cold_width, has_cold ? "COLD (ms)" : "",
           "CHECKED", "SPREAD", "WATTS", "PER JOULE", "  ", "NAME");
    for (size_t i = 0; i < results->devices->count; i++) {
        const zk_device_info *device = zk_device_describe(results->devices->workers[i]);
        const zk_bench_figures *figures = &report->devices[i];
        char checked[24];
        snprintf(checked, sizeof checked, "%" PRIu64, figures->checked);
        printf(ROW, device->id, device->tier, zk_rate_text(figures->rate).text,
               zk_rate_text(figures->best_seconds * 1e3).text, cold_width,
               has_cold ? zk_rate_text(figures->cold_seconds * 1e3).text : "", checked,
               percent_text(figures->spread).text, zk_rate_text(figures->watts).text,
               zk_rate_text(per_joule(figures->rate, figures->watts)).text, "  ", device->name);
    }
    const double watts = total_watts(results);
    if (results->devices->count > 1)
        printf(ROW, "all", "", zk_rate_text(report->rate).text, "", cold_width, "", "", "",
               zk_rate_text(watts).text, zk_rate_text(per_joule(report->rate, watts)).text, "", "");
}
