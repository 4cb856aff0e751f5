/* prove or fullprove, done by a pool. The pool is not trusted: its proof is verified here, for the witness's
 * own signals, or for signals that agree with the input. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/sys/clock.h"
#include "core/sys/log.h"
#include "core/sys/text.h"
#include "pool/client/api.h"
#include "proofs/file_kind.h"
#include "proofs/groth16/circom/clean_input.h"
#include "proofs/groth16/circom/generator.h"
#include "proofs/groth16/circom/public_inputs.h"
#include "proofs/groth16/verifier.h"
#include "worker/commands/commands.h"
#include "worker/groth16/outputs.h"
#include "worker/groth16/prove_files.h"
#include "worker/stop.h"

#define MAX_HELD_BYTES ((size_t)2 << 30)
#define MALFORMED "the pool's answer is malformed"

enum { KEY, WITNESS, INPUTS };
enum { OUTPUTS = 2 };

typedef struct {
    const zk_settings *settings;
    zk_fingerprint_text fingerprint;
    zk_api *api;
    zk_output outputs[OUTPUTS];
    zk_zkey *key;
    zk_groth16_verifier *verifier;
    const char *generator; /* its path; NULL unless the job is an input, which then stands for the witness */
    zk_source key_bytes, generator_bytes, witness_bytes;
    char *fixed; /* the signals that the input fixes */
    zk_api_circuit circuit;
    uint8_t *piped; /* the witness, if it can be read only once: it may have to be sent again */
    size_t piped_size;
    zk_prove_result result; /* has a witness's signals from the start */
} submission;

static zk_short_text path_of(int file)
{
    zk_short_text out;
    snprintf(out.text, sizeof out.text, "/dev/fd/%d", file);
    return out;
}

/* What one of file_kind.h's functions makes of a file. NULL for a stream, whose start is gone. */
static const char *kind_of(const zk_source *file, const char *(*identify)(const char *head, size_t size))
{
    char head[ZK_FILE_HEAD_BYTES];
    const size_t size = zk_min(file->size, sizeof head);
    const bool is_read = !file->is_stream && zk_source_read(head, file, 0, size, NULL) == ZK_OK;
    const char *kind = is_read ? identify(head, size) : NULL;
    explicit_bzero(head, size);
    return kind;
}

/* A witness */

static zk_status open_witness(zk_wtns **out, submission *job, zk_error *err)
{
    const char *path = job->settings->files[WITNESS];
    zk_status status = zk_source_open(&job->witness_bytes, path, err);
    if (status != ZK_OK) return status;
    if (!job->witness_bytes.is_stream) return zk_wtns_open(out, path, err);

    status = zk_file_read(&job->piped, &job->piped_size, path_of(job->witness_bytes.file).text,
                          MAX_HELD_BYTES, err);
    zk_source_close(&job->witness_bytes);
    if (status != ZK_OK) return status;
    job->witness_bytes = zk_source_of_memory(job->piped, job->piped_size, "the witness");
    return zk_wtns_open_memory(out, job->piped, job->piped_size, err);
}

static zk_status read_signals(submission *job, zk_error *err)
{
    const zk_zkey_header *header = zk_zkey_header_of(job->key);
    job->result.signal_count = header->signals;
    job->result.signals = calloc(header->signals + 1, sizeof(zk_scalar));
    if (!job->result.signals) return zk_fail(err, ZK_E_NOMEM, "no memory for the public signals");
    zk_wtns *witness = NULL;
    zk_status status = open_witness(&witness, job, err);
    if (status == ZK_E_INPUT && kind_of(&job->witness_bytes, zk_json_kind))
        return zk_fail(err, status,
                       "%s: expected a .wtns file, found JSON: if it is circom's input, name the circuit's "
                       "generator with --wasm FILE or --graph FILE",
                       job->witness_bytes.name);
    if (status == ZK_OK) status = zk_wtns_check_count(witness, header->wires, err);
    if (status == ZK_OK) status = zk_wtns_read(job->result.signals, witness, 1, header->signals, err);
    zk_wtns_close(witness);
    return status;
}

/* An input */

static zk_status describe_generator(char **interface, submission *job, zk_error *err)
{
    const zk_zkey_header *header = zk_zkey_header_of(job->key);
    const char *format, *stated = job->settings->wasm ? "wasm" : "graph";
    zk_status status = zk_source_open(&job->generator_bytes, job->generator, err);
    if (status != ZK_OK) return status;
    status = zk_circom_describe(interface, &format, job->generator,
                                (zk_circuit_shape){header->wires, header->signals}, err);
    if (status == ZK_OK && strcmp(format, stated) != 0)
        status = zk_fail(err, ZK_E_SETTING, "it is a %s generator: give it with --%s, not --%s", format,
                         format, stated);
    if (status != ZK_OK) zk_error_context(err, "%s", job->generator_bytes.name);
    return status;
}

static zk_status append_to_copy(void *context, const void *bytes, size_t size, zk_error *err)
{
    zk_source *copy = context;
    copy->size += size;
    if (copy->size > MAX_HELD_BYTES)
        return zk_fail(err, ZK_E_INPUT, "it is larger than the limit of %s",
                       zk_bytes_text(MAX_HELD_BYTES).text);
    return zk_write_all(copy->file, bytes, size) ? ZK_OK : zk_fail_on_path(err, "copy", copy->name);
}

/* The input is read once, into memory and in the form that the pool keeps. That copy is checked and sent. */
static zk_status read_input(submission *job, const char *interface, zk_error *err)
{
    zk_source given, *copy = &job->witness_bytes;
    zk_status status = zk_source_open(&given, job->settings->files[WITNESS], err);
    if (status != ZK_OK) return status;
    memcpy(copy->name, given.name, sizeof copy->name);
    copy->file = memfd_create("input", MFD_CLOEXEC);
    status = copy->file >= 0 ? zk_circom_input_clean(&(zk_json_copy){0}, path_of(given.file).text,
                                                     append_to_copy, copy, err)
                             : zk_fail_on_path(err, "copy", copy->name);
    const char *kind = status == ZK_E_INPUT ? kind_of(&given, zk_foreign_kind) : NULL;
    if (kind) zk_error_set(err, status, "expected circom's input in JSON, found %s", kind);
    zk_source_close(&given);
    if (status == ZK_OK && lseek(copy->file, 0, SEEK_SET) != 0)
        status = zk_fail_on_path(err, "read", copy->name);
    if (status == ZK_OK)
        status = zk_circom_check_input(&job->fixed, path_of(copy->file).text, interface, NULL, err);
    if (status == ZK_E_INPUT) zk_error_context(err, "%s", copy->name);
    return status;
}

static zk_status check_input(submission *job, zk_error *err)
{
    char *interface = NULL;
    zk_status status = describe_generator(&interface, job, err);
    if (status == ZK_OK) status = read_input(job, interface, err);
    free(interface);
    return status;
}

/* Only a rig knows the outputs, so the signals are the pool's, once they agree with the input. */
static zk_status accept_signals(submission *job, const char *signals, zk_error *err)
{
    zk_prove_result *result = &job->result;
    uint64_t departure;
    zk_status status =
        zk_groth16_signals_from_json(&result->signals, &result->signal_count, signals, strlen(signals), err);
    if (status == ZK_OK)
        status = zk_circom_find_departure(&departure, job->fixed, result->signals, result->signal_count, err);
    if (status != ZK_OK) zk_error_context(err, MALFORMED);
    if (status != ZK_OK || departure == UINT64_MAX) return status;
    return zk_fail(err, ZK_E_INPUT,
                   "the pool's proof is of another input: its public signal %" PRIu64 " is not the one in %s",
                   departure, job->witness_bytes.name);
}

/* The job */

/* Everything that can be refused without the pool is. */
static zk_status prepare(submission *job, zk_error *err)
{
    const zk_settings *settings = job->settings;
    job->fingerprint = zk_fingerprint_format(&settings->pools[0].tls_fingerprint);
    zk_api_settings pool = {
        .url = settings->pool,
        .token = settings->token,
        .fingerprint = settings->pools[0].tls_fingerprint.is_set ? job->fingerprint.text : NULL,
        .patience = settings->patience,
        .cancelled = zk_stop_callback,
    };
    zk_status status = zk_api_new(&job->api, &pool, err);
    if (status == ZK_OK) status = zk_zkey_open(&job->key, settings->files[KEY], err);
    if (status == ZK_OK) status = zk_source_open(&job->key_bytes, settings->files[KEY], err);
    if (status == ZK_OK) status = zk_groth16_verifier_of_zkey(&job->verifier, job->key, err);
    if (status == ZK_OK && zk_zkey_is_forgeable(job->key))
        zk_log(ZK_LOG_WARNING, "%s: %s", zk_zkey_name(job->key), ZK_GROTH16_FORGEABLE);
    const char *inputs[] = {settings->files[KEY], settings->files[WITNESS], job->generator};
    if (status == ZK_OK)
        status = zk_outputs_check(job->outputs, OUTPUTS, inputs, INPUTS + (job->generator != NULL), err);
    if (status != ZK_OK) return status;
    return job->generator ? check_input(job, err) : read_signals(job, err);
}

static zk_status hand_in(zk_api_ticket *out, submission *job, zk_error *err)
{
    const zk_settings *settings = job->settings;
    const zk_source *generator = job->generator ? &job->generator_bytes : NULL;
    zk_status status =
        generator ? zk_api_register_with_generator(&job->circuit, job->api, settings->circuit,
                                                   &job->key_bytes, generator, err)
                  : zk_api_register(&job->circuit, job->api, settings->circuit, &job->key_bytes, err);
    zk_api_job order = {
        .circuit = job->circuit.name,
        .witness = &job->witness_bytes,
        .is_input = generator != NULL,
        .key = &job->key_bytes,
        .generator = generator,
        .priority = (int)settings->priority,
        .deadline_seconds = settings->deadline,
        .idempotency_key = settings->idempotency_key,
    };
    if (status == ZK_OK) status = zk_api_submit(out, job->api, &order, err);
    if (status == ZK_OK) zk_log(ZK_LOG_INFO, "submitted job %s, for the circuit %s", out->id, order.circuit);
    return status;
}

/* A job with a key of the user's is left, since the same command can take it up again. */
static zk_status abandon(const submission *job, const char *id, zk_error *err)
{
    bool is_cancelled = !job->settings->idempotency_key && zk_api_cancel(job->api, id, NULL) == ZK_OK;
    return zk_fail(err, ZK_E_CANCELLED, "stopped; job %s is %s", id,
                   is_cancelled ? "cancelled" : "left with the pool");
}

static zk_status accept_proof(submission *job, const char *proof, zk_error *err)
{
    zk_prove_result *result = &job->result;
    zk_groth16_verdict verdict;
    zk_status status = zk_groth16_proof_from_json(&result->proof, proof, strlen(proof), err);
    if (status != ZK_OK) zk_error_context(err, MALFORMED);
    if (status == ZK_OK)
        status = zk_groth16_verify(&verdict, job->verifier, &result->proof, result->signals,
                                   result->signal_count, err);
    if (status != ZK_OK) return status;
    if (!verdict.is_valid)
        return zk_fail(err, ZK_E_INPUT, "the pool's proof is false for this key and %s: %s",
                       job->generator ? "its public signals" : "witness", verdict.reason);
    return zk_prove_write_result(job->outputs, &job->result, ZK_JSON_AS_SNARKJS, err);
}

static zk_status have_proved(submission *job, zk_error *err)
{
    double started = zk_now();
    zk_api_ticket ticket;
    zk_status status = hand_in(&ticket, job, err);
    if (status != ZK_OK) return status;
    double sending_seconds = zk_now() - started;

    zk_api_proof answer;
    status = zk_api_wait(&answer, job->api, &ticket, err);
    if (status == ZK_E_CANCELLED) return abandon(job, ticket.id, err);
    if (status == ZK_OK && job->generator) status = accept_signals(job, answer.signals, err);
    if (status == ZK_OK) status = accept_proof(job, answer.proof, err);
    zk_api_proof_destroy(&answer);
    if (status == ZK_OK)
        zk_log(
            ZK_LOG_INFO, "proved by %s and verified, in %.3f s: %.3f s to send, %.3f s queued, %.3f s leased",
            answer.worker, zk_now() - started, sending_seconds, answer.queue_seconds, answer.prove_seconds);
    return status;
}

zk_status zk_command_submit(const zk_settings *settings, zk_error *err)
{
    submission job = {
        .settings = settings,
        .outputs = {{.path = settings->files[INPUTS]}, {.path = settings->files[INPUTS + 1]}},
        .generator = settings->wasm ? settings->wasm : settings->graph,
        .key_bytes.file = -1,
        .generator_bytes.file = -1,
        .witness_bytes.file = -1,
    };
    zk_stop_install_abrupt();
    zk_status status = prepare(&job, err);
    zk_stop_install();
    if (status == ZK_OK) status = have_proved(&job, err);

    if (job.piped) explicit_bzero(job.piped, job.piped_size);
    free(job.piped);
    free(job.fixed);
    free(job.result.signals);
    zk_source_close(&job.witness_bytes);
    zk_source_close(&job.generator_bytes);
    zk_source_close(&job.key_bytes);
    zk_groth16_verifier_free(job.verifier);
    zk_zkey_close(job.key);
    zk_api_free(job.api);
    return status;
}
