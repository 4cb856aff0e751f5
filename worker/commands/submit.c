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
#include "proofs/system.h"
#include "worker/commands/commands.h"
#include "worker/outputs.h"
#include "worker/stop.h"

#define MAX_HELD_BYTES ((size_t)2 << 30)

enum { KEY, WITNESS, INPUTS };
enum { PROOF, SIGNALS, OUTPUTS };

typedef struct {
    const zk_settings *settings;
    zk_fingerprint_text fingerprint;
    zk_api *api;
    zk_output outputs[OUTPUTS];
    const zk_system *system;
    zk_key_info key;
    zk_verifier *verifier;
    const char *generator; /* its path; NULL unless the job is an input, which then stands for the witness */
    zk_source key_bytes, generator_bytes, witness_bytes;
    char *expected, *fixed; /* the witness's signals, or those that the input fixes */
    zk_api_circuit circuit;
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

/* What can be read only once is copied into memory, as it may have to be sent again. */
static zk_status begin_copy(zk_source *copy, const zk_source *given, zk_error *err)
{
    *copy = (zk_source){.file = memfd_create("zkrig-job", MFD_CLOEXEC)};
    memcpy(copy->name, given->name, sizeof copy->name);
    return copy->file >= 0 ? ZK_OK : zk_fail_on_path(err, "copy", copy->name);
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

/* A witness */

static zk_status copy_stream(zk_source *copy, const zk_source *stream, zk_error *err)
{
    char piece[16 << 10];
    zk_status status = begin_copy(copy, stream, err);
    for (ssize_t size; status == ZK_OK && (size = zk_read_all(stream->file, piece, sizeof piece)) != 0;)
        status = size < 0 ? zk_fail_on_path(err, "read", stream->name)
                          : append_to_copy(copy, piece, (size_t)size, err);
    explicit_bzero(piece, sizeof piece);
    if (status == ZK_E_INPUT) zk_error_context(err, "%s", stream->name);
    return status;
}

/* For a message that starts with a descriptor's path. */
static void rename_subject(zk_error *err, const char *path, const char *name)
{
    const zk_error old = *err;
    if (zk_starts_with(old.message, strlen(old.message), path))
        zk_error_set(err, old.status, "%s%s", name, old.message + strlen(path));
}

static zk_status check_witness(submission *job, zk_error *err)
{
    zk_source *witness = &job->witness_bytes;
    zk_status status = zk_source_open(witness, job->settings->files[WITNESS], err);
    if (status == ZK_OK && witness->is_stream) {
        zk_source stream = *witness;
        status = copy_stream(witness, &stream, err);
        zk_source_close(&stream);
    }
    if (status != ZK_OK) return status;
    const zk_short_text path = path_of(witness->file);
    status = job->system->check_witness(&job->expected, path.text, job->key.shape, job->key.witness_form,
                                        NULL, err);
    if (status == ZK_E_INPUT && job->system->inputs && kind_of(witness, zk_json_kind))
        return zk_fail(err, status,
                       "%s: expected a .wtns file, found JSON: if it is circom's input, name the circuit's "
                       "generator with --wasm FILE or --graph FILE",
                       witness->name);
    if (status != ZK_OK) rename_subject(err, path.text, witness->name);
    return status;
}

/* An input */

static zk_status describe_generator(char **interface, submission *job, zk_error *err)
{
    const char *format, *stated = job->settings->wasm ? "wasm" : "graph";
    zk_status status = zk_source_open(&job->generator_bytes, job->generator, err);
    if (status != ZK_OK) return status;
    status = job->system->inputs->describe_generator(interface, &format, job->generator, job->key.shape, err);
    if (status == ZK_OK && strcmp(format, stated) != 0)
        status = zk_fail(err, ZK_E_SETTING, "it is a %s generator: give it with --%s, not --%s", format,
                         format, stated);
    if (status != ZK_OK) zk_error_context(err, "%s", job->generator_bytes.name);
    return status;
}

/* The input is read once, into memory and in the form that the pool keeps. That copy is checked and sent. */
static zk_status read_input(submission *job, const char *interface, zk_error *err)
{
    zk_source given, *copy = &job->witness_bytes;
    zk_status status = zk_source_open(&given, job->settings->files[WITNESS], err);
    if (status != ZK_OK) return status;
    status = begin_copy(copy, &given, err);
    if (status == ZK_OK)
        status = job->system->inputs->clean_input(&(zk_json_copy){0}, path_of(given.file).text,
                                                  job->system->curve, append_to_copy, copy, err);
    const char *kind = status == ZK_E_INPUT ? kind_of(&given, zk_foreign_kind) : NULL;
    if (kind) zk_error_set(err, status, "expected circom's input in JSON, found %s", kind);
    zk_source_close(&given);
    if (status == ZK_OK && lseek(copy->file, 0, SEEK_SET) != 0)
        status = zk_fail_on_path(err, "read", copy->name);
    if (status == ZK_OK)
        status =
            job->system->inputs->check_input(&job->fixed, path_of(copy->file).text, interface, NULL, err);
    if (status == ZK_E_INPUT) zk_error_context(err, "%s", copy->name);
    return status;
}

static zk_status check_input(submission *job, zk_error *err)
{
    char *interface = NULL;
    zk_status status = zk_system_check_inputs(job->system, err);
    if (status == ZK_OK) status = describe_generator(&interface, job, err);
    if (status == ZK_OK) status = read_input(job, interface, err);
    free(interface);
    return status;
}

/* The job */

static zk_status open_key(submission *job, zk_error *err)
{
    const char *path = job->settings->files[KEY];
    const zk_system *system = job->system = zk_system_of_key_file(path);
    zk_proving_key *key;
    zk_status status = system->open_key(&key, &job->key, path, err);
    if (status != ZK_OK) return status;
    char *verifying_key = NULL;
    status = zk_source_open(&job->key_bytes, path, err);
    if (status == ZK_OK) status = system->export_verifying_key(&verifying_key, key, err);
    if (status == ZK_OK) status = system->open_verifier(&job->verifier, verifying_key, err);
    if (status == ZK_E_INPUT && !strstr(err->message, job->key_bytes.name))
        zk_error_context(err, "%s", job->key_bytes.name);
    if (status == ZK_OK && job->key.is_forgeable)
        zk_log(ZK_LOG_WARNING, "%s: %s", job->key_bytes.name, system->forgeable_warning);
    free(verifying_key);
    system->close_key(key);
    return status;
}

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
    if (status == ZK_OK) status = open_key(job, err);
    const char *inputs[] = {settings->files[KEY], settings->files[WITNESS], job->generator};
    if (status == ZK_OK)
        status = zk_outputs_check(job->outputs, OUTPUTS, inputs, INPUTS + (job->generator != NULL), err);
    if (status != ZK_OK) return status;
    return job->generator ? check_input(job, err) : check_witness(job, err);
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

static zk_status write_outputs(submission *job, const zk_proof_claim *claim, zk_error *err)
{
    zk_output *proof = &job->outputs[PROOF];
    uint8_t *bytes = NULL;
    zk_status status = ZK_OK;
    if (job->system->unwrap_proof)
        status = job->system->unwrap_proof(&bytes, &proof->binary_size, claim->clean_proof, err);
    proof->text = bytes ? (const char *)bytes : claim->clean_proof;
    job->outputs[SIGNALS].text = claim->clean_signals;
    if (status == ZK_OK) status = zk_outputs_write(job->outputs, OUTPUTS, err);
    free(bytes);
    return status;
}

/* Only a rig knows an input's outputs, so its signals are the pool's, once they agree with the input. */
static zk_status accept_proof(submission *job, const zk_api_proof *answer, zk_error *err)
{
    zk_proof_claim claim = {.proof = answer->proof,
                            .signals = job->generator ? answer->signals : NULL,
                            .expected = job->expected,
                            .fixed = job->fixed};
    zk_status status = job->system->verify(&(zk_proof_claim *){&claim}, 1, job->verifier, err);
    if (status != ZK_OK) return status;
    if (claim.verdict == ZK_PROOF_VALID)
        status = write_outputs(job, &claim, err);
    else if (claim.verdict == ZK_PROOF_UNEXPECTED)
        status = zk_fail(err, ZK_E_INPUT, "the pool's proof is of another input than %s: %s",
                         job->witness_bytes.name, claim.reason.message);
    else
        status = zk_fail(err, ZK_E_INPUT, "the pool's proof is false for this key and %s, or malformed: %s",
                         job->generator ? "its public signals" : "witness", claim.reason.message);
    zk_proof_claim_destroy(&claim);
    return status;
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
    if (status == ZK_OK) status = accept_proof(job, &answer, err);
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
        .outputs = {{.path = settings->files[INPUTS + PROOF]}, {.path = settings->files[INPUTS + SIGNALS]}},
        .generator = settings->wasm ? settings->wasm : settings->graph,
        .key_bytes.file = -1,
        .generator_bytes.file = -1,
        .witness_bytes.file = -1,
    };
    zk_stop_install_abrupt();
    zk_status status = prepare(&job, err);
    zk_stop_install();
    if (status == ZK_OK) status = have_proved(&job, err);

    free(job.expected);
    free(job.fixed);
    zk_source_close(&job.witness_bytes);
    zk_source_close(&job.generator_bytes);
    zk_source_close(&job.key_bytes);
    if (job.verifier) job.system->close_verifier(job.verifier);
    zk_api_free(job.api);
    return status;
}
