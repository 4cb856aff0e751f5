#include "worker/status/summary.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/sys/clock.h"

static void put_count(zk_json_writer *json, const char *name, uint64_t count)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRIu64, count);
    zk_put_json(json, name, text);
}

static void put_switch(zk_json_writer *json, const char *name, bool is_on)
{
    zk_put_json(json, name, is_on ? "true" : "false");
}

static void put_unless_empty(zk_json_writer *json, const char *name, const char *text)
{
    zk_put_text(json, name, *text ? text : NULL);
}

static void put_rate(zk_json_writer *json, const char *name, double rate)
{
    zk_put_real(json, name, round(rate * 1e4) / 1e4);
}

static const char *algo_of(const zk_tally *tally)
{
    return tally->now.jobs.are_all ? "groth16" : "aleo";
}

/* At a pool with only proof jobs, a hash is a proof. */
static void put_hashrate(zk_json_writer *json, const char *name, const zk_tally *tally, const zk_pace *pace)
{
    const zk_rates *rates = tally->now.jobs.are_all ? &pace->proofs : &pace->attempts;
    zk_put_open(json, name, '[');
    put_rate(json, NULL, zk_rates_recent(rates, ZK_SHORT_WINDOW));
    put_rate(json, NULL, zk_rates_over(rates, ZK_MINUTE_WINDOW));
    put_rate(json, NULL, zk_rates_over(rates, ZK_LONG_WINDOW));
    zk_put_close(json, ']');
}

static void put_answers(zk_json_writer *json, zk_answers answers)
{
    put_count(json, "accepted", answers.accepted);
    put_count(json, "stale", answers.stale);
    put_count(json, "rejected", answers.rejected);
}

static void put_hashrates(zk_json_writer *json, const zk_tally *tally, bool has_threads)
{
    zk_put_open(json, "hashrate", '{');
    put_hashrate(json, "total", tally, &tally->pace);
    put_rate(json, "highest", tally->now.jobs.are_all ? NAN : tally->highest_rate);
    if (has_threads) {
        zk_put_open(json, "threads", '[');
        for (size_t i = 0; i < tally->row_count; i++) put_hashrate(json, NULL, tally, &tally->rows[i]->pace);
        zk_put_close(json, ']');
    }
    zk_put_close(json, '}');
}

static void put_results(zk_json_writer *json, const zk_tally *tally)
{
    const zk_answers answers = zk_all_answers(&tally->all);
    const double pause = answers.accepted ? (zk_now() - tally->started_at) / (double)answers.accepted : 0;
    zk_put_open(json, "results", '{');
    put_count(json, "diff_current", tally->now.shares.target);
    put_count(json, "shares_good", answers.accepted);
    put_count(json, "shares_total", answers.accepted + answers.rejected);
    put_count(json, "shares_stale", answers.stale);
    put_count(json, "shares_wrong", zk_all_wrong(&tally->all));
    put_count(json, "shares_dropped", zk_dropped_shares(tally));
    zk_put_real(json, "avg_time", floor(pause));
    zk_put_real(json, "avg_time_ms", floor(1000 * pause));
    zk_put_real(json, "hashes_total", tally->now.shares.credited);
    zk_put_open(json, "best", '[');
    put_count(json, NULL, tally->now.best_share);
    zk_put_close(json, ']');
    zk_put_close(json, '}');
}

static void put_link_failures(zk_json_writer *json, const zk_client_status *link)
{
    zk_put_open(json, "error_log", '[');
    for (const zk_link_failure *it = link->recent; it < link->recent + link->recent_count; it++) {
        char cause[sizeof it->cause.message];
        zk_put_open(json, NULL, '{');
        zk_put_integer(json, "timestamp", it->when);
        zk_put_text(json, "pool", zk_endpoint_format(&it->pool).text);
        zk_put_text(json, "text",
                    zk_escape(cause, sizeof cause, it->cause.message, strlen(it->cause.message)));
        zk_put_close(json, '}');
    }
    zk_put_close(json, ']');
}

static void put_connection(zk_json_writer *json, const zk_tally *tally)
{
    const zk_client_status *link = &tally->now.link;
    zk_put_open(json, "connection", '{');
    zk_put_text(json, "pool", zk_endpoint_format(&link->pool).text);
    put_unless_empty(json, "ip", link->address);
    put_switch(json, "connected", tally->now.shares.is_up);
    zk_put_real(json, "uptime", floor(link->uptime_seconds));
    zk_put_real(json, "uptime_ms", floor(1000 * link->uptime_seconds));
    zk_put_real(json, "ping", round(1000 * link->ping_seconds));
    put_count(json, "failures", tally->now.shares.failures);
    put_unless_empty(json, "tls", link->tls_version);
    put_unless_empty(json, "tls-fingerprint",
                     link->fingerprint.is_set ? zk_fingerprint_format(&link->fingerprint).text : "");
    zk_put_text(json, "algo", algo_of(tally));
    put_count(json, "diff", tally->now.shares.target);
    put_answers(json, zk_all_answers(&tally->all));
    put_link_failures(json, link);
    zk_put_close(json, '}');
}

static void put_host(zk_json_writer *json, const zk_tally *tally)
{
    const long processors = sysconf(_SC_NPROCESSORS_ONLN), page = sysconf(_SC_PAGESIZE);
    zk_put_open(json, "cpu", '{');
    put_unless_empty(json, "brand", tally->now.cpu_name);
    zk_put_integer(json, "threads", processors);
    zk_put_close(json, '}');

    zk_put_open(json, "resources", '{');
    zk_put_open(json, "memory", '{');
    zk_put_integer(json, "free", sysconf(_SC_AVPHYS_PAGES) * page);
    zk_put_integer(json, "total", sysconf(_SC_PHYS_PAGES) * page);
    zk_put_close(json, '}');
    double loads[3] = {NAN, NAN, NAN};
    getloadavg(loads, ZK_COUNT_OF(loads));
    zk_put_open(json, "load_average", '[');
    for (size_t i = 0; i < ZK_COUNT_OF(loads); i++) put_rate(json, NULL, loads[i]);
    zk_put_close(json, ']');
    zk_put_integer(json, "hardware_concurrency", processors);
    zk_put_close(json, '}');
}

static void put_credit(zk_json_writer *json, const zk_job_credit *credit)
{
    if (!credit->is_known) {
        zk_put_json(json, "credit", "null");
        return;
    }
    zk_put_open(json, "credit", '{');
    zk_put_text(json, "owner", credit->owner);
    put_count(json, "jobs", credit->jobs);
    put_count(json, "work", credit->work);
    zk_put_close(json, '}');
}

static void put_jobs(zk_json_writer *json, const zk_job_progress *jobs)
{
    zk_put_open(json, "jobs", '{');
    put_count(json, "accepted", jobs->accepted);
    put_count(json, "rejected", jobs->rejected);
    put_count(json, "failed", jobs->failed);
    put_count(json, "returned", jobs->returned);
    put_count(json, "withdrawn", jobs->withdrawn);
    put_count(json, "in_hand", jobs->in_hand);
    put_credit(json, &jobs->credit);
    zk_put_close(json, '}');
}

/* Leaves the object open. */
static void start_device(zk_json_writer *json, const zk_tally *tally, const zk_row *row)
{
    zk_put_open(json, NULL, '{');
    zk_put_text(json, "id", row->now.id);
    zk_put_text(json, "name", row->now.name);
    zk_put_text(json, "bus_id", zk_row_bus(row));
    put_hashrate(json, "hashrate", tally, &row->pace);
}

static void put_device(zk_json_writer *json, const zk_tally *tally, const zk_row *row)
{
    const zk_sensor_reading *sensors = &row->now.sensors;
    start_device(json, tally, row);
    put_unless_empty(json, "uuid", row->now.uuid);
    zk_put_text(json, "state", zk_duty_name(row->now.duty));
    put_unless_empty(json, "reason", zk_row_reason(tally, row));
    put_answers(json, zk_all_answers(&row->now.counts));
    put_count(json, "wrong", zk_all_wrong(&row->now.counts));
    put_count(json, "faults", row->faults);
    put_unless_empty(json, "last_fault", row->last_fault);
    zk_put_real(json, "temperature", sensors->celsius);
    zk_put_real(json, "fan_speed", sensors->fan_percent);
    zk_put_real(json, "power", sensors->watts);
    zk_put_real(json, "utilization", sensors->busy_percent);
    zk_put_close(json, '}');
}

void zk_put_summary(zk_json_writer *json, const char *name, const zk_tally *tally, zk_summary_form form)
{
    zk_put_open(json, name, '{');
    zk_put_text(json, "id", tally->rig_id);
    zk_put_text(json, "worker_id", tally->rig_id);
    zk_put_real(json, "uptime", floor(zk_now() - tally->started_at));
    put_switch(json, "restricted", form.is_restricted);
    zk_put_text(json, "version", ZK_VERSION);
    zk_put_text(json, "kind", "miner");
    zk_put_text(json, "ua", "zkrig/" ZK_VERSION);
    zk_put_text(json, "algo", algo_of(tally));
    zk_put_json(json, "algorithms", "[\"aleo\",\"groth16\"]");
    zk_put_json(json, "features", "[\"api\",\"http\",\"tls\"]");
    put_switch(json, "paused", tally->is_paused);
    put_unless_empty(json, "idle", tally->now.idle);
    put_count(json, "restarts", tally->restarts);
    put_host(json, tally);
    put_hashrates(json, tally, form.has_threads);
    put_results(json, tally);
    put_connection(json, tally);
    put_jobs(json, &tally->now.jobs);
    zk_put_open(json, "devices", '[');
    for (size_t i = 0; i < tally->row_count; i++) put_device(json, tally, tally->rows[i]);
    zk_put_close(json, ']');
    zk_put_close(json, '}');
}

static void put_health(zk_json_writer *json, const zk_sensor_reading *sensors)
{
    zk_put_open(json, "health", '{');
    zk_put_real(json, "temperature", sensors->celsius);
    zk_put_real(json, "power", round(sensors->watts));
    zk_put_real(json, "clock", sensors->core_megahertz);
    zk_put_real(json, "mem_clock", sensors->memory_megahertz);
    zk_put_open(json, "fan_speed", '[');
    if (!isnan(sensors->fan_percent)) zk_put_real(json, NULL, sensors->fan_percent);
    zk_put_close(json, ']');
    zk_put_close(json, '}');
}

static void put_backend(zk_json_writer *json, const zk_tally *tally, bool is_cpu)
{
    bool is_enabled = false;
    zk_put_open(json, NULL, '{');
    zk_put_text(json, "type", is_cpu ? "cpu" : "cuda");
    zk_put_text(json, "algo", algo_of(tally));
    zk_put_open(json, "threads", '[');
    for (size_t i = 0; i < tally->row_count; i++) {
        const zk_row *row = tally->rows[i];
        if ((row->now.number == ZK_CPU_NUMBER) != is_cpu) continue;
        is_enabled = true;
        start_device(json, tally, row);
        if (!is_cpu) put_health(json, &row->now.sensors);
        zk_put_close(json, '}');
    }
    zk_put_close(json, ']');
    put_switch(json, "enabled", is_enabled);
    zk_put_close(json, '}');
}

void zk_put_backends(zk_json_writer *json, const zk_tally *tally)
{
    zk_put_open(json, NULL, '[');
    put_backend(json, tally, true);
    put_backend(json, tally, false);
    zk_put_close(json, ']');
}
