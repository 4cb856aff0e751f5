/* Showing, awaiting, cancelling and deleting jobs. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/sys/clock.h"
#include "core/sys/text.h"
#include "pool/server/http/routes.h"
#include "pool/server/http/waiters.h"

static double seconds_between(int64_t start, int64_t end)
{
    return start && end ? (double)(end - start) / 1000 : NAN;
}

void zk_put_job(zk_json_writer *json, const char *name, const zk_exchange *exchange, const zk_stored_job *job)
{
    static const char *const missing_names[] = {
        [ZK_MISSING_KEY] = "key", [ZK_MISSING_GENERATOR] = "generator", [ZK_MISSING_WITNESS] = "witness"};
    bool is_done = job->state == ZK_STORED_DONE;
    char key[2 * ZK_SHA256_BYTES + 1];
    zk_put_open(json, name, '{');
    zk_put_text(json, "id", job->id);
    zk_put_text(json, "client", zk_circuit_client(job->circuit).text);
    zk_put_text(json, "circuit", zk_circuit_own_name(job->circuit));
    zk_put_text(json, "key_sha256", zk_hex_encode(key, job->key, sizeof job->key));
    zk_put_text(json, "kind", job->is_input ? "input" : "witness");
    zk_put_text(json, "state", zk_stored_state_name(job->state));
    zk_put_integer(json, "priority", job->priority);
    zk_put_integer(json, "work", (int64_t)job->work);
    zk_put_integer(json, "attempts", job->attempts);
    zk_put_text(json, "worker", job->worker[0] ? job->worker : NULL);
    zk_put_text(json, "owner", job->worker[0] ? job->owner : NULL);
    zk_put_text(json, "failure", job->cause ? zk_failure_cause_name(job->cause) : NULL);
    zk_put_text(json, "reason", job->reason[0] ? job->reason : NULL);
    zk_put_waiting(json, exchange, job->state == ZK_STORED_QUEUED, job->waiting);
    zk_put_text(json, "missing", missing_names[job->missing]);
    zk_put_time(json, "submitted_at", job->submitted_at);
    zk_put_time(json, "deadline_at", job->deadline_at);
    zk_put_time(json, "started_at", job->started_at);
    zk_put_time(json, "finished_at", job->finished_at);
    zk_put_real(json, "queue_seconds", seconds_between(job->submitted_at, job->started_at));
    zk_put_real(json, "run_seconds", is_done ? seconds_between(job->started_at, job->finished_at) : NAN);
    zk_put_real(json, "download_seconds", is_done ? job->times.download_seconds : NAN);
    zk_put_real(json, "witness_seconds", is_done ? job->times.witness_seconds : NAN);
    zk_put_real(json, "prove_seconds", is_done ? job->times.prove_seconds : NAN);
    zk_put_real(json, "check_seconds", is_done ? job->times.check_seconds : NAN);
    if (is_done && job->proof) {
        zk_put_json(json, "proof", job->proof);
        zk_put_json(json, "public", job->signals);
    }
    zk_put_close(json, '}');
}

static bool refuse_unknown(zk_exchange *exchange, const char *id)
{
    return zk_refuse(exchange, ZK_REFUSE_NOT_FOUND, "there is no job \"%s\": " ZK_UNKNOWN_JOB,
                     zk_excerpt(id, strlen(id)).text);
}

static bool require_job(zk_stored_job *out, zk_exchange *exchange, const char *id)
{
    *out = (zk_stored_job){0};
    zk_store_outcome outcome = ZK_STORE_MISSING;
    zk_error err;
    if (zk_is_id(id) &&
        zk_store_get_job(&outcome, out, exchange->store, id, zk_client_scope(exchange), &err) != ZK_OK)
        return zk_refuse_for_error(exchange, &err);
    return outcome == ZK_STORE_DONE || refuse_unknown(exchange, id);
}

static bool await_job(zk_stored_job *out, zk_exchange *exchange, const char *id, double seconds)
{
    zk_waiters *waiters = exchange->shared->waiters;
    zk_waiter waiter;
    double deadline = zk_now() + seconds;
    bool is_found;
    zk_waiter_join(&waiter, waiters, &id, &(bool){false}, 1);
    while ((is_found = require_job(out, exchange, id)) && out->state < ZK_STORED_DONE &&
           zk_now() < deadline && !zk_client_is_gone(exchange)) {
        zk_stored_job_destroy(out);
        for (bool has_news = false; !has_news && !zk_client_is_gone(exchange);)
            zk_waiter_sleep(&has_news, &waiter, waiters, deadline);
    }
    zk_waiter_leave(&waiter, waiters);
    return is_found;
}

void zk_reply_with_record(zk_exchange *exchange, unsigned status, const zk_stored_job *job)
{
    zk_json_writer *json = zk_reply_begin(exchange);
    if (json) zk_put_job(json, NULL, exchange, job);
    zk_reply_end_json(exchange, status);
}

void zk_reply_with_job(zk_exchange *exchange, unsigned status, const char *id, double seconds)
{
    zk_stored_job job;
    if (!await_job(&job, exchange, id, seconds)) return;
    zk_reply_with_record(exchange, status, &job);
    zk_stored_job_destroy(&job);
}

void zk_get_job(zk_exchange *exchange)
{
    double seconds = 0;
    if (zk_query_seconds(&seconds, exchange, "wait", ZK_MAX_POLL_SECONDS))
        zk_reply_with_job(exchange, MHD_HTTP_OK, exchange->subject, seconds);
}

static bool read_filter(zk_job_filter *filter, zk_circuit_name *room, zk_exchange *exchange)
{
    const char *state = zk_query(exchange, "state");
    *filter =
        (zk_job_filter){zk_client_scope(exchange), zk_query(exchange, "circuit"), .has_state = state != NULL};
    while (state && strcmp(state, zk_stored_state_name(filter->state)) != 0)
        if (++filter->state == ZK_STORED_STATES)
            return zk_refuse(exchange, ZK_REFUSE_BAD_REQUEST,
                             "state is \"%s\": expected queued, running, done, failed or cancelled",
                             zk_excerpt(state, strlen(state)).text);
    if (filter->circuit && !zk_is_circuit_name(filter->circuit))
        return zk_refuse(exchange, ZK_REFUSE_BAD_REQUEST, "circuit is \"%s\": expected a circuit's name",
                         zk_excerpt(filter->circuit, strlen(filter->circuit)).text);
    if (filter->circuit) {
        *room = zk_circuit_full_name(exchange->client.text, filter->circuit);
        filter->circuit = room->text;
    }
    return zk_page_serial(&filter->before, exchange);
}

void zk_list_jobs(zk_exchange *exchange)
{
    zk_job_filter filter;
    zk_circuit_name circuit;
    size_t limit, count = 0;
    zk_error err;
    zk_stored_job *jobs =
        read_filter(&filter, &circuit, exchange) ? zk_page_new(&limit, exchange, sizeof *jobs) : NULL;
    if (!jobs) return;
    if (zk_store_list_jobs(jobs, &count, limit, exchange->store, &filter, &err) != ZK_OK)
        zk_refuse_for_error(exchange, &err);
    zk_json_writer *json = zk_page_begin(exchange, "jobs");
    for (size_t i = 0; json && i < count; i++) zk_put_job(json, NULL, exchange, &jobs[i]);
    zk_page_end(exchange, count == limit ? zk_page_next(exchange, jobs[limit - 1].serial).text : NULL);
    free(jobs);
}

static void announce_cancellation(const zk_exchange *exchange, const char *id)
{
    const zk_http_hooks *hooks = &exchange->shared->settings.hooks;
    if (hooks->job_cancelled) hooks->job_cancelled(hooks->context, id);
    zk_waiters_wake(exchange->shared->waiters, id);
}

void zk_cancel_job(zk_exchange *exchange)
{
    const char *id = exchange->subject;
    zk_store_outcome outcome = ZK_STORE_MISSING;
    zk_error err;
    if (zk_is_id(id) &&
        zk_store_cancel(&outcome, exchange->store, id, zk_client_scope(exchange), &err) != ZK_OK) {
        zk_refuse_for_error(exchange, &err);
    } else if (outcome == ZK_STORE_MISSING) {
        refuse_unknown(exchange, id);
    } else if (outcome == ZK_STORE_CONFLICT) {
        zk_refuse(exchange, ZK_REFUSE_CONFLICT, "the job %s has ended already, so it cannot be cancelled",
                  id);
    } else {
        announce_cancellation(exchange, id);
        zk_reply_with_job(exchange, MHD_HTTP_OK, id, 0);
    }
}

void zk_delete_job(zk_exchange *exchange)
{
    const char *id = exchange->subject;
    zk_store_outcome outcome;
    zk_error err;
    if (zk_store_delete_job(&outcome, exchange->store, id, zk_client_scope(exchange), &err) != ZK_OK) {
        zk_refuse_for_error(exchange, &err);
    } else if (outcome == ZK_STORE_MISSING) {
        refuse_unknown(exchange, id);
    } else {
        announce_cancellation(exchange, id);
        zk_reply_empty(exchange, MHD_HTTP_NO_CONTENT);
    }
}
