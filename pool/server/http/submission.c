/* Taking a job: all that can be checked without proving it is, before it is queued. */
#include "pool/server/http/submission.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/sys/log.h"
#include "core/sys/text.h"
#include "pool/jobs.h"
#include "pool/server/http/body.h"
#include "pool/server/http/routes.h"

#define MAX_DEADLINE_SECONDS (365.0 * 86400)

typedef zk_job_submission submission;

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
    return (zk_circuit_shape){order->circuit.wires, order->circuit.signals, order->system->curve};
}

static bool read_expected_signals(submission *order, zk_exchange *exchange)
{
    const char *list = zk_query(exchange, "public");
    zk_error err;
    if (!list ||
        (zk_system_check_inputs(order->system, &err) == ZK_OK &&
         order->system->inputs->parse_signals(&order->signals, list, shape_of(order), &err) == ZK_OK))
        return true;
    zk_error_context(&err, "public");
    return zk_refuse_for_error(exchange, &err);
}

static bool check_idempotency_key(const char *key, zk_exchange *exchange)
{
    zk_error err;
    if (zk_idempotency_key_check(key, &err) == ZK_OK) return true;
    zk_error_context(&err, "Idempotency-Key");
    return zk_refuse_for_error(exchange, &err);
}

static bool check_kind(const submission *order, zk_exchange *exchange)
{
    zk_error err;
    if (!order->job.is_input) return true;
    if (zk_system_check_inputs(order->system, &err) != ZK_OK) return zk_refuse_for_error(exchange, &err);
    return order->circuit.signals <= ZK_JOBS_MAX_SIGNALS ||
           zk_refuse(exchange, ZK_REFUSE_BAD_REQUEST,
                     "the circuit has %" PRIu64
                     " public signals, but a job that carries input may have at most %d: send the "
                     "witness",
                     order->circuit.signals, ZK_JOBS_MAX_SIGNALS);
}

/* The order is to be freed either way. */
static bool read_order(submission *order, zk_exchange *exchange, bool may_be_input)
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
                            may_be_input ? ZK_CIRCUIT_WITH_INTERFACE : ZK_CIRCUIT_BRIEF))
        return false;
    order->circuit = circuit;
    order->job.circuit = order->circuit.name;
    order->job.circuit_serial = circuit.serial;
    order->job.priority = (int32_t)priority;
    order->job.generator = circuit.generator;
    return zk_require_system(&order->system, exchange, &circuit) && check_kind(order, exchange) &&
           read_expected_signals(order, exchange);
}

bool zk_submission_read(zk_exchange *exchange, bool may_be_input)
{
    exchange->submission = malloc(sizeof(submission));
    return exchange->submission
               ? read_order(exchange->submission, exchange, may_be_input)
               : zk_refuse(exchange, ZK_REFUSE_UNAVAILABLE, "the pool has no memory for a job");
}

void zk_admit_job(zk_exchange *exchange)
{
    if (zk_submission_read(exchange, zk_body_is_json(exchange)))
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
    if (system->inputs->clean_input(&clean, zk_upload_path(exchange->body), system->curve, NULL, NULL,
                                    &err) != ZK_OK)
        return zk_refuse_body(exchange, ZK_REFUSE_BAD_WITNESS, "the input", &err);
    if (clean.is_same) return true;
    zk_upload *sent = exchange->body;
    exchange->body = NULL;
    const bool is_clean = zk_body_restart(exchange, exchange->body_limit) &&
                          (system->inputs->clean_input(&clean, zk_upload_path(sent), system->curve,
                                                       add_to_body, exchange, &err) == ZK_OK ||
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
           order->system->inputs->check_input(&order->fixed, zk_upload_path(exchange->body), interface,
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
    const zk_status status = system->check_witness(&order->signals, path, shape_of(order),
                                                   order->circuit.witness_form, expected, &err);
    free(expected);
    if (status == ZK_OK) return true;
    zk_json_copy as_input;
    if (err.status == ZK_E_INPUT && system->inputs &&
        system->inputs->clean_input(&as_input, path, system->curve, NULL, NULL, NULL) == ZK_OK)
        return zk_refuse(exchange, ZK_REFUSE_BAD_WITNESS,
                         "the body is JSON and not a witness: send an input with the type application/json");
    return zk_refuse_body(exchange, ZK_REFUSE_BAD_WITNESS, "the witness", &err);
}

bool zk_submission_check(zk_job_entry *out, submission *order, zk_exchange *exchange)
{
    if (!check_kind(order, exchange) || !check_body(order, exchange)) return false;
    *out = (zk_job_entry){order->job, .upload = exchange->body};
    out->order.signals = order->signals;
    out->order.fixed = order->fixed;
    return true;
}

static bool refuse_backlog(zk_exchange *exchange, uint64_t bytes)
{
    zk_stored_client client;
    if (!zk_require_client(&client, exchange, exchange->client.text)) return false;
    if (bytes > (uint64_t)client.terms.max_bytes)
        return zk_refuse(
            exchange, ZK_REFUSE_TOO_LARGE,
            "the job has %s, and the client's limit for all its jobs is %s: ask the pool's admin for more",
            zk_bytes_text(bytes).text, zk_bytes_text((uint64_t)client.terms.max_bytes).text);
    return zk_refuse(exchange, ZK_REFUSE_OVER_QUOTA,
                     "the client has %" PRId64
                     " unfinished jobs of %s, and one more of %s would pass its limit of %" PRId64
                     " jobs or %s: wait for some to end, or ask the pool's admin for more",
                     client.jobs, zk_bytes_text((uint64_t)client.job_bytes).text, zk_bytes_text(bytes).text,
                     client.terms.max_jobs, zk_bytes_text((uint64_t)client.terms.max_bytes).text);
}

bool zk_submission_conclude(const zk_job_entry *entry, zk_exchange *exchange)
{
    const zk_http_hooks *hooks = &exchange->shared->settings.hooks;
    const uint64_t bytes = zk_upload_size(exchange->body);
    zk_body_drop(exchange);
    if (entry->outcome == ZK_STORE_FULL) return refuse_backlog(exchange, bytes);
    if (entry->outcome == ZK_STORE_MISSING)
        return zk_refuse(
            exchange, ZK_REFUSE_NOT_FOUND,
            "the circuit %s was deleted meanwhile, or its key or generator changed: check it, and send the "
            "job again",
            zk_circuit_own_name(entry->order.circuit));
    if (entry->outcome == ZK_STORE_CONFLICT)
        return zk_refuse(
            exchange, ZK_REFUSE_CONFLICT,
            "the Idempotency-Key is that of the job %s, which has another circuit, proving key, body, "
            "priority or public signals: use a new key for a new job",
            entry->job.id);
    if (hooks->job_added) hooks->job_added(hooks->context);
    zk_log(ZK_LOG_DEBUG, "job %s is for %s%s", entry->job.id, entry->job.circuit,
           entry->outcome == ZK_STORE_REPEAT ? ", and was submitted again" : "");
    return true;
}

void zk_submit_job(zk_exchange *exchange)
{
    const double wait_seconds = exchange->submission->wait_seconds;
    zk_job_entry entry;
    zk_error err;
    if (!zk_submission_check(&entry, exchange->submission, exchange)) return;
    if (zk_store_submit(exchange->store, &entry, 1, &err) != ZK_OK) {
        zk_refuse_for_error(exchange, &err);
    } else if (zk_submission_conclude(&entry, exchange)) {
        const bool is_new = entry.outcome == ZK_STORE_DONE;
        if (is_new && wait_seconds == 0)
            zk_reply_with_record(exchange, MHD_HTTP_CREATED, &entry.job);
        else
            zk_reply_with_job(exchange, is_new ? MHD_HTTP_CREATED : MHD_HTTP_OK, entry.job.id, wait_seconds);
    }
    zk_stored_job_destroy(&entry.job);
}
