/* The pool at a glance: for the page, and for a health check. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/sys/text.h"
#include "pool/server/http/history.h"
#include "pool/server/http/routes.h"

#define RECENT_FAILURES 20

void zk_put_waiting(zk_json_writer *json, const zk_exchange *exchange, bool is_queued, const char *reason)
{
    const zk_http_hooks *hooks = &exchange->shared->settings.hooks;
    zk_error fault =
        is_queued && hooks->dispatch_fault ? hooks->dispatch_fault(hooks->context) : (zk_error){0};
    char text[sizeof fault.message];
    if (fault.status != ZK_OK) {
        if (!zk_is_operator(exchange)) zk_error_set(&fault, fault.status, "its log has the cause");
        zk_error_context(&fault, "the pool's database is failing");
        reason = zk_escape(text, sizeof text, fault.message, strlen(fault.message));
    }
    zk_put_text(json, "waiting", is_queued && *reason ? reason : NULL);
}

/* The bound of the bucket that holds this quantile. */
static double latency_bound(const zk_circuit_figures *figures, double quantile)
{
    uint64_t done = figures->jobs[ZK_STORED_DONE], seen = 0;
    for (size_t i = 0; done > 0 && i < ZK_LATENCY_BUCKETS; i++) {
        seen += figures->latency[i];
        if ((double)seen >= quantile * (double)done) return zk_latency_bounds[i];
    }
    return NAN;
}

static void put_figures(zk_json_writer *json, const zk_exchange *exchange, const zk_circuit_figures *figures)
{
    double done = figures->jobs[ZK_STORED_DONE] ? (double)figures->jobs[ZK_STORED_DONE] : NAN;
    zk_put_open(json, NULL, '{');
    zk_put_text(json, "name", figures->circuit);
    for (zk_stored_state state = 0; state < ZK_STORED_STATES; state++)
        zk_put_integer(json, zk_stored_state_name(state), (int64_t)figures->jobs[state]);
    zk_put_time(json, "oldest_queued_at", figures->oldest_queued_at);
    zk_put_waiting(json, exchange, figures->jobs[ZK_STORED_QUEUED] > 0, figures->waiting);
    zk_put_real(json, "mean_seconds", figures->latency_seconds / done);
    zk_put_real(json, "mean_queue_seconds", figures->waiting_seconds / done);
    zk_put_real(json, "p50_within_seconds", latency_bound(figures, 0.5));
    zk_put_real(json, "p95_within_seconds", latency_bound(figures, 0.95));
    zk_put_close(json, '}');
}

static void put_history(zk_json_writer *json, zk_history *history)
{
    zk_sample samples[ZK_HISTORY_SAMPLES];
    size_t count = zk_history_read(samples, history);
    zk_put_open(json, "history", '[');
    for (size_t i = 0; i < count; i++) {
        zk_put_open(json, NULL, '{');
        zk_put_time(json, "at", samples[i].at);
        zk_put_integer(json, "proofs", (int64_t)samples[i].proofs);
        zk_put_integer(json, "queued", (int64_t)samples[i].queued);
        zk_put_close(json, '}');
    }
    zk_put_close(json, ']');
}

/* A reason may tell of a witness, so a monitor is not shown it. */
static void put_failure(zk_json_writer *json, const zk_exchange *exchange, const zk_stored_job *job)
{
    const bool is_shown = exchange->roles & ZK_AS_ADMIN ||
                          (exchange->roles & ZK_AS_CLIENT &&
                           strcmp(zk_circuit_client(job->circuit).text, exchange->client.text) == 0);
    zk_put_open(json, NULL, '{');
    zk_put_text(json, "id", is_shown ? job->id : NULL);
    zk_put_text(json, "circuit", job->circuit);
    zk_put_text(json, "failure", zk_failure_cause_name(job->cause));
    zk_put_text(json, "reason", is_shown ? job->reason : NULL);
    zk_put_time(json, "finished_at", job->finished_at);
    zk_put_close(json, '}');
}

void zk_get_status(zk_exchange *exchange)
{
    int64_t now;
    zk_circuit_figures *figures;
    zk_stored_job failures[RECENT_FAILURES];
    size_t count, failure_count;
    zk_error err;
    if (zk_store_now(&now, exchange->store, &err) != ZK_OK ||
        zk_store_list_jobs(failures, &failure_count, RECENT_FAILURES, exchange->store,
                           &(zk_job_filter){.has_state = true, .state = ZK_STORED_FAILED}, &err) != ZK_OK ||
        zk_store_get_figures(&figures, &count, exchange->store, &err) != ZK_OK) {
        zk_refuse_for_error(exchange, &err);
        return;
    }
    zk_json_writer *json = zk_reply_begin(exchange);
    if (json) {
        zk_put_open(json, NULL, '{');
        zk_put_text(json, "version", ZK_VERSION);
        zk_put_time(json, "now", now);
        zk_put_open(json, "circuits", '[');
        for (size_t i = 0; i < count; i++) put_figures(json, exchange, &figures[i]);
        zk_put_close(json, ']');
        zk_put_open(json, "failures", '[');
        for (size_t i = 0; i < failure_count; i++) put_failure(json, exchange, &failures[i]);
        zk_put_close(json, ']');
        put_history(json, exchange->shared->history);
        zk_put_close(json, '}');
    }
    zk_reply_end_json(exchange, MHD_HTTP_OK);
    free(figures);
}

/* Anyone may ask, so the cause of a failure is not given. */
void zk_get_health(zk_exchange *exchange)
{
    int64_t now;
    zk_error err;
    if (zk_store_now(&now, exchange->store, &err) != ZK_OK)
        zk_refuse(exchange, ZK_REFUSE_UNAVAILABLE, "the pool's database does not answer, or is read-only");
    zk_json_writer *json = zk_reply_begin(exchange);
    if (json) zk_put_json(json, NULL, "{\"status\":\"ok\"}");
    zk_reply_end_json(exchange, MHD_HTTP_OK);
}
