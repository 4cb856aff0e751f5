/* Prometheus's text format. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "pool/server/http/acceptor.h"
#include "pool/server/http/routes.h"

#define PREFIX "zkrig_pool_"
#define MAX_ACCOUNTS 1000 /* miners choose their own names, and each name is four series */
#define WORKER_PAGE 128

static void describe(FILE *out, const char *name, const char *type, const char *help)
{
    fprintf(out, "# HELP " PREFIX "%s %s\n# TYPE " PREFIX "%s %s\n", name, help, name, type);
}

static void put_single(FILE *out, const char *name, const char *type, const char *help, uint64_t value)
{
    describe(out, name, type, help);
    fprintf(out, PREFIX "%s %" PRIu64 "\n", name, value);
}

/* Leaves the braces open. The store's text has no line breaks. */
static void start_series(FILE *out, const char *name, const char *label, const char *value)
{
    fprintf(out, PREFIX "%s{%s=\"", name, label);
    for (; *value; value++) {
        if (*value == '"' || *value == '\\') fputc('\\', out);
        fputc(*value, out);
    }
    fputc('"', out);
}

static void put_states(FILE *out, const char *name, const zk_circuit_figures *figures, size_t count,
                       zk_stored_state first, zk_stored_state end)
{
    for (size_t i = 0; i < count; i++) {
        for (zk_stored_state state = first; state < end; state++) {
            start_series(out, name, "circuit", figures[i].circuit);
            fprintf(out, ",state=\"%s\"} %" PRIu64 "\n", zk_stored_state_name(state), figures[i].jobs[state]);
        }
    }
}

static void put_latency(FILE *out, const zk_circuit_figures *figures)
{
    uint64_t seen = 0;
    for (size_t i = 0; i < ZK_LATENCY_BUCKETS; i++) {
        seen += figures->latency[i];
        start_series(out, "job_duration_seconds_bucket", "circuit", figures->circuit);
        if (isinf(zk_latency_bounds[i]))
            fprintf(out, ",le=\"+Inf\"} %" PRIu64 "\n", seen);
        else
            fprintf(out, ",le=\"%g\"} %" PRIu64 "\n", zk_latency_bounds[i], seen);
    }
    start_series(out, "job_duration_seconds_sum", "circuit", figures->circuit);
    fprintf(out, "} %.3f\n", figures->latency_seconds);
    start_series(out, "job_duration_seconds_count", "circuit", figures->circuit);
    fprintf(out, "} %" PRIu64 "\n", seen);
}

static zk_status put_circuits(FILE *out, zk_store *store, zk_error *err)
{
    int64_t now;
    zk_circuit_figures *figures;
    size_t count;
    zk_status status = zk_store_now(&now, store, err);
    if (status == ZK_OK) status = zk_store_get_figures(&figures, &count, store, err);
    if (status != ZK_OK) return status;
    describe(out, "jobs", "gauge", "Jobs that have not ended.");
    put_states(out, "jobs", figures, count, 0, ZK_STORED_DONE);
    describe(out, "jobs_ended_total", "counter", "Jobs that have ended.");
    put_states(out, "jobs_ended_total", figures, count, ZK_STORED_DONE, ZK_STORED_STATES);
    describe(out, "oldest_queued_job_seconds", "gauge", "The age of the oldest queued job, or 0.");
    for (size_t i = 0; i < count; i++) {
        int64_t since = figures[i].oldest_queued_at;
        start_series(out, "oldest_queued_job_seconds", "circuit", figures[i].circuit);
        fprintf(out, "} %.3f\n", since && since < now ? (double)(now - since) / 1000 : 0);
    }
    describe(out, "job_duration_seconds", "histogram", "The time from a job's submission to its proof.");
    for (size_t i = 0; i < count; i++) put_latency(out, &figures[i]);
    free(figures);
    return ZK_OK;
}

static zk_status put_workers(FILE *out, zk_store *store, zk_error *err)
{
    zk_stored_worker page[WORKER_PAGE];
    char after[ZK_STORE_ID_SIZE] = "";
    uint64_t present = 0, benched = 0;
    for (size_t count = WORKER_PAGE; count == WORKER_PAGE; present += count) {
        zk_status status = zk_store_list_workers(page, &count, WORKER_PAGE, store, NULL, after, err);
        if (status != ZK_OK) return status;
        for (size_t i = 0; i < count; i++) {
            benched += page[i].benched_until != 0;
            memcpy(after, page[i].session, sizeof after);
            zk_stored_worker_destroy(&page[i]);
        }
    }
    put_single(out, "workers", "gauge", "Workers that take proof jobs, on all servers.", present);
    put_single(out, "workers_benched", "gauge", "Those of them that are benched.", benched);
    return ZK_OK;
}

static void put_credit(FILE *out, const zk_stored_account *accounts, size_t count)
{
    static const struct {
        const char *name, *help;
    } counters[] = {
        {"worker_jobs_total", "Proofs credited to a name."},
        {"worker_work_total", "The work of those proofs."},
        {"worker_shares_total", "Shares credited to a name."},
        {"worker_bad_proofs_total", "False proofs sent under a name."},
    };
    for (size_t which = 0; which < ZK_COUNT_OF(counters); which++) {
        describe(out, counters[which].name, "counter", counters[which].help);
        for (const zk_stored_account *it = accounts; it < accounts + count; it++) {
            const uint64_t values[] = {it->earned.jobs, it->earned.work, it->earned.shares, it->bad_proofs};
            start_series(out, counters[which].name, "worker", it->name);
            if (!zk_is_default_principal(it->owner)) fprintf(out, ",owner=\"%s\"", it->owner);
            fprintf(out, "} %" PRIu64 "\n", values[which]);
        }
    }
}

static zk_status put_accounts(FILE *out, zk_store *store, zk_error *err)
{
    size_t count;
    zk_stored_account *accounts = calloc(MAX_ACCOUNTS, sizeof *accounts);
    zk_status status = accounts
                           ? zk_store_list_accounts(accounts, &count, MAX_ACCOUNTS, store, NULL, NULL, err)
                           : zk_fail(err, ZK_E_NOMEM, "no memory for the accounts");
    if (status == ZK_OK) put_credit(out, accounts, count);
    free(accounts);
    return status;
}

static void put_server(FILE *out, zk_http_shared *shared)
{
    const zk_http_hooks *hooks = &shared->settings.hooks;
    zk_http_stratum_totals stratum =
        hooks->stratum_totals ? hooks->stratum_totals(hooks->context) : (zk_http_stratum_totals){0};
    put_single(out, "stratum_connections", "gauge", "Workers and miners logged in to this server.",
               stratum.connections);
    describe(out, "shares_total", "counter", "Shares that this server has judged.");
    fprintf(out, PREFIX "shares_total{verdict=\"accepted\"} %" PRIu64 "\n", stratum.shares_accepted);
    fprintf(out, PREFIX "shares_total{verdict=\"stale\"} %" PRIu64 "\n", stratum.shares_stale);
    fprintf(out, PREFIX "shares_total{verdict=\"rejected\"} %" PRIu64 "\n", stratum.shares_rejected);
    put_single(out, "http_connections", "gauge", "Connections to this server's HTTP port.",
               zk_acceptor_connections(shared->acceptor));
    put_single(out, "http_refusals_total", "counter", "HTTP requests that this server has refused.",
               shared->refusals);
}

void zk_get_metrics(zk_exchange *exchange)
{
    zk_json_writer *text = zk_reply_begin(exchange);
    if (!text) return;
    zk_error err;
    put_server(text->out, exchange->shared);
    if (put_circuits(text->out, exchange->store, &err) == ZK_OK &&
        put_workers(text->out, exchange->store, &err) == ZK_OK &&
        put_accounts(text->out, exchange->store, &err) == ZK_OK)
        zk_reply_end(exchange, MHD_HTTP_OK, "text/plain; version=0.0.4; charset=utf-8");
    else
        zk_refuse_for_error(exchange, &err);
}
