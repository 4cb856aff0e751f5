/* Taking a job: all that can be checked without proving it is, before it is queued. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/sys/log.h"
#include "pool/jobs.h"
#include "pool/server/http/body.h"
#include "pool/server/http/routes.h"

#define MAX_DEADLINE_SECONDS (365.0 * 86400)

typedef struct zk_job_submission {
    zk_job_order job;
    zk_stored_circuit circuit;
    const zk_system *system;
    double wait_seconds;
    char *signals; /* as JSON; NULL while they are not known */
    char *fixed;   /* likewise, those that an input fixes */
} submission;

void zk_job_submission_free(submission *order)
{
    if (!order) return;
    zk_stored_circuit_destroy(&order->circuit);
    free(order->signals);
    free(order->fixed);
    free(order);
}

static zk_circuit_shape shape_of(const submission *order)
{
    return (zk_circuit_shape){order->circuit.wires, order->circuit.signals};
}

static bool read_expected_signals(submission *order, zk_exchange *exchange)
{
    const char *list = zk_query(exchange, "public");
    zk_error err;
    if (!list || order->system->parse_signals(&order->signals, list, shape_of(order), &err) == ZK_OK)
        return true;
    zk_error_context(&err, "public");
    return zk_refuse_for_error(exchange, &err);
}

static bool check_idempotency_key(const char *key, zk_exchange *exchange)
{
    bool is_valid = !key || (*key && strlen(key) <= ZK_STORE_MAX_IDEMPOTENCY_KEY);
    for (const char *at = key; at && *at; at++) is_valid &= *at >= ' ' && *at <= '~';
    return is_valid ||
           zk_refuse(exchange, ZK_REFUSE_BAD_REQUEST,
                     "expected an Idempotency-Key of 1 to %d ASCII characters", ZK_STORE_MAX_IDEMPOTENCY_KEY);
}

/* The order is to be freed either way. */
static bool read_order(submission *order, zk_exchange *exchange)
{
    *order = (submission){.job = {
                              .circuit = zk_query(exchange, "circuit"),
                              .is_input = zk_body_is_json(exchange),
                              .idempotency_key = zk_header(exchange, "Idempotency-Key"),
                          }};
    if (!order->job.circuit)
        return zk_refuse(exchange, ZK_REFUSE_BAD_REQUEST, "the job names no circuit: add ?circuit=NAME");
    int64_t priority = 0;
    zk_stored_circuit circuit;
    if (!zk_query_integer(&priority, exchange, "priority", -ZK_MAX_PRIORITY, ZK_MAX_PRIORITY) ||
        !zk_query_seconds(&order->job.deadline_seconds, exchange, "deadline", MAX_DEADLINE_SECONDS) ||
        !zk_query_seconds(&order->wait_seconds, exchange, "wait", ZK_MAX_POLL_SECONDS) ||
        !check_idempotency_key(order->job.idempotency_key, exchange) ||
        !zk_require_circuit(&circuit, exchange, order->job.circuit,
                            order->job.is_input ? ZK_CIRCUIT_WITH_INTERFACE : ZK_CIRCUIT_BRIEF))
        return false;
    order->circuit = circuit;
    order->job.circuit_serial = circuit.serial;
    order->job.priority = (int32_t)priority;
    order->job.generator = circuit.generator;
    if (!zk_require_system(&order->system, exchange, &circuit)) return false;
    if (order->job.is_input && circuit.signals > ZK_JOBS_MAX_SIGNALS)
        return zk_refuse(exchange, ZK_REFUSE_BAD_REQUEST,
                         "the circuit has %" PRIu64 " public signals, but a job that carries input may have "
                         "at most %d: send the witness",
                         circuit.signals, ZK_JOBS_MAX_SIGNALS);
    return read_expected_signals(order, exchange);
}

void zk_admit_job(zk_exchange *exchange)
{
    exchange->submission = malloc(sizeof(submission));
    if (!exchange->submission)
        zk_refuse(exchange, ZK_REFUSE_UNAVAILABLE, "the pool has no memory for a job");
    else if (read_order(exchange->submission, exchange))
        zk_body_expect(exchange, exchange->shared->settings.max_witness_bytes);
}

/* A failure has refused the request already. */
static zk_status add_to_body(void *exchange, const void *bytes, size_t size, zk_error *err)
{
    return zk_body_add(exchange, bytes, size) ? ZK_OK : zk_fail(err, ZK_E_CANCELLED, "refused");
}

/* What is stored and hashed is the form that every witness program reads alike. */
static bool take_input(const zk_system *system, zk_exchange *exchange)
{
    zk_json_copy clean;
    zk_error err;
    if (system->clean_input(&clean, zk_upload_path(exchange->body), NULL, NULL, &err) != ZK_OK)
        return zk_refuse_body(exchange, ZK_REFUSE_BAD_WITNESS, "the input", &err);
    if (clean.is_same) return true;
    zk_upload *sent = exchange->body;
    exchange->body = NULL;
    const bool is_clean =
        zk_body_restart(exchange, exchange->body_limit) &&
        (system->clean_input(&clean, zk_upload_path(sent), add_to_body, exchange, &err) == ZK_OK ||
         zk_refuse_for_error(exchange, &err)) &&
        zk_body_seal(exchange);
    zk_upload_free(sent);
    return is_clean;
}

static bool check_against_generator(submission *order, zk_exchange *exchange)
{
    const char *interface = order->circuit.interface;
    zk_error err;
    return !interface ||
           order->system->check_input(&order->fixed, zk_upload_path(exchange->body), interface,
                                      order->signals, &err) == ZK_OK ||
           zk_refuse_body(exchange, ZK_REFUSE_BAD_WITNESS, "the input", &err);
}

static bool check_body(submission *order, zk_exchange *exchange)
{
    const zk_system *system = order->system;
    if (order->job.is_input) return take_input(system, exchange) && check_against_generator(order, exchange);
    const char *path = zk_upload_path(exchange->body);
    zk_error err;
    char *expected = order->signals;
    const zk_status status = system->check_witness(&order->signals, path, shape_of(order), expected, &err);
    free(expected);
    if (status == ZK_OK) return true;
    zk_json_copy as_input;
    if (err.status == ZK_E_INPUT && system->clean_input(&as_input, path, NULL, NULL, NULL) == ZK_OK)
        return zk_refuse(exchange, ZK_REFUSE_BAD_WITNESS,
                         "the body is JSON and not a witness: send an input with the type application/json");
    return zk_refuse_body(exchange, ZK_REFUSE_BAD_WITNESS, "the witness", &err);
}

static void queue(submission *order, zk_exchange *exchange)
{
    const zk_http_hooks *hooks = &exchange->shared->settings.hooks;
    zk_store_outcome outcome;
    zk_stored_job job = {0};
    zk_error err;
    order->job.signals = order->signals;
    order->job.fixed = order->fixed;
    if (zk_store_submit(&outcome, &job, exchange->store, &order->job, exchange->body, &err) != ZK_OK) {
        zk_refuse_for_error(exchange, &err);
        return;
    }
    zk_body_drop(exchange);
    if (outcome == ZK_STORE_MISSING) {
        zk_refuse(exchange, ZK_REFUSE_NOT_FOUND,
                  "the circuit %s was deleted meanwhile, or its generator changed: check it, and send the "
                  "job again",
                  order->circuit.name);
    } else if (outcome == ZK_STORE_CONFLICT) {
        zk_refuse(exchange, ZK_REFUSE_CONFLICT,
                  "the Idempotency-Key is that of the job %s, which has another circuit, proving key, body, "
                  "priority or public signals: use a new key for a new job",
                  job.id);
    } else {
        if (hooks->job_added) hooks->job_added(hooks->context);
        zk_log(ZK_LOG_DEBUG, "job %s is for %s%s", job.id, job.circuit,
               outcome == ZK_STORE_REPEAT ? ", and was submitted again" : "");
        if (outcome == ZK_STORE_DONE && order->wait_seconds == 0)
            zk_reply_with_record(exchange, MHD_HTTP_CREATED, &job);
        else
            zk_reply_with_job(exchange, outcome == ZK_STORE_DONE ? MHD_HTTP_CREATED : MHD_HTTP_OK, job.id,
                              order->wait_seconds);
    }
    zk_stored_job_destroy(&job);
}

void zk_submit_job(zk_exchange *exchange)
{
    if (check_body(exchange->submission, exchange)) queue(exchange->submission, exchange);
}
