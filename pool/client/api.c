#include "pool/client/api.h"

#include <openssl/evp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/sys/log.h"
#include "core/sys/random.h"
#include "pool/client/api_transport.h"
#include "proofs/system.h"

#define HASH_TEXT_SIZE (2 * ZK_SHA256_BYTES + 1)
#define HASH_PIECE_BYTES ((size_t)256 << 10)
#define PATH_SIZE 512
#define FIRST_POLL_SECONDS 2
#define MOST_REPAIRS 3 /* a pool that goes on losing files needs its operator */
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

/* Names and ids go into paths as they are. */
static zk_status take_name(char out[ZK_API_NAME_SIZE], const char *name, const char *what, zk_error *err)
{
    size_t length = strlen(name);
    if (length == 0 || length >= ZK_API_NAME_SIZE || *name == '.' || name[strspn(name, NAME_CHARACTERS)])
        return zk_fail(
            err, ZK_E_INPUT,
            "%s is \"%s\": expected letters, digits, dots, hyphens and underscores, and no dot first", what,
            zk_excerpt(name, length).text);
    memmove(out, name, length + 1);
    return ZK_OK;
}

static zk_status hash_source(char hex[HASH_TEXT_SIZE], const zk_api *api, const zk_source *source,
                             zk_error *err)
{
    uint8_t *piece = malloc(HASH_PIECE_BYTES), hash[ZK_SHA256_BYTES];
    EVP_MD_CTX *digest = EVP_MD_CTX_new();
    bool is_sound = piece && digest && EVP_DigestInit_ex(digest, EVP_sha256(), NULL);
    zk_status status = ZK_OK;
    for (uint64_t done = 0; is_sound && status == ZK_OK && done < source->size; done += HASH_PIECE_BYTES) {
        size_t size = zk_min(source->size - done, HASH_PIECE_BYTES);
        status = zk_api_is_cancelled(api) ? zk_fail(err, ZK_E_CANCELLED, "stopped")
                                          : zk_source_read(piece, source, done, size, err);
        is_sound = status != ZK_OK || EVP_DigestUpdate(digest, piece, size);
    }
    if (status == ZK_OK && !(is_sound && EVP_DigestFinal_ex(digest, hash, NULL)))
        status = zk_fail(err, ZK_E_NOMEM, "no memory to hash it");
    if (status == ZK_OK)
        zk_hex_encode(hex, hash, sizeof hash);
    else
        zk_error_context(err, "%s", source->name);
    EVP_MD_CTX_free(digest);
    free(piece);
    return status;
}

/* Sets *is_found if the pool has a circuit with the key, and with the generator unless that is NULL, and has
 * lost neither. Sets out->name either way. */
static zk_status find_circuit(zk_api_circuit *out, bool *is_found, zk_api *api, const zk_source *file,
                              const char *key, const char *generator, zk_error *err)
{
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "/v1/circuits?sha256=%s%s%s&limit=1", key, generator ? "&generator=" : "",
             generator ? generator : "");
    const char *system = zk_system_of_key(file)->name;
    snprintf(out->name, sizeof out->name, "%s-%.16s%s%.16s",
             strcmp(system, ZK_DEFAULT_SYSTEM) == 0 ? "zkey" : system, key, generator ? "-" : "",
             generator ? generator : "");
    zk_api_reply reply;
    zk_status status = zk_api_call(&reply, api, &(zk_api_request){.method = "GET", .path = path}, err);
    if (generator && strcmp(reply.refusal, "bad_request") == 0)
        status = zk_fail(err, ZK_E_INPUT,
                         "the pool is of a release that takes no witness generators: upgrade it, or make the "
                         "witness with zkrig witness and submit that");
    json_object *list = json_object_object_get(reply.root, "circuits");
    *is_found = json_object_is_type(list, json_type_array) && json_object_array_length(list) > 0;
    if (*is_found) {
        json_object *circuit = json_object_array_get_idx(list, 0);
        const char *missing = zk_api_text(circuit, "missing");
        status = take_name(out->name, zk_api_text(circuit, "name"), "the name of the pool's circuit", err);
        *is_found = !*missing || (!generator && strcmp(missing, "generator") == 0);
    }
    json_object_put(reply.root);
    return status;
}

static zk_status name_known_key(bool *is_known, zk_api *api, const char *name, const char *hash,
                                zk_error *err)
{
    char path[PATH_SIZE], text[PATH_SIZE];
    snprintf(path, sizeof path, "/v1/circuits/%s", name);
    snprintf(text, sizeof text, "{\"sha256\":\"%s\"}", hash);
    zk_source body = zk_source_of_memory(text, strlen(text), "the request");
    zk_api_reply reply;
    zk_status status = zk_api_call(
        &reply, api, &(zk_api_request){.method = "PUT", .path = path, .body = &body, .is_json = true}, err);
    json_object_put(reply.root);
    *is_known = status == ZK_OK;
    return strcmp(reply.refusal, "unknown_key") == 0 ? ZK_OK : status;
}

static zk_status upload_key(zk_api *api, const char *name, const char *hash, const zk_source *key,
                            zk_error *err)
{
    char path[PATH_SIZE];
    zk_log(ZK_LOG_INFO, "uploading %s (%s) as the circuit %s", key->name, zk_bytes_text(key->size).text,
           name);
    snprintf(path, sizeof path, "/v1/circuits/%s?sha256=%s", name, hash);
    zk_api_reply reply;
    zk_status status =
        zk_api_call(&reply, api, &(zk_api_request){.method = "PUT", .path = path, .body = key}, err);
    json_object_put(reply.root);
    return status;
}

zk_status zk_api_register(zk_api_circuit *out, zk_api *api, const char *name, const zk_source *key,
                          zk_error *err)
{
    *out = (zk_api_circuit){0};
    char hash[HASH_TEXT_SIZE];
    bool is_there = false;
    zk_status status = name ? take_name(out->name, name, "the circuit's name", err) : ZK_OK;
    if (status == ZK_OK) status = hash_source(hash, api, key, err);
    if (status == ZK_OK)
        status = name ? name_known_key(&is_there, api, name, hash, err)
                      : find_circuit(out, &is_there, api, key, hash, NULL, err);
    if (status != ZK_OK || is_there) return status;
    return upload_key(api, out->name, hash, key, err);
}

/* Without a file, it asks the pool to use a copy that it has. Sets *is_unknown if it has none. */
static zk_status put_generator(bool *is_unknown, zk_api *api, const char *circuit, const char *hash,
                               const zk_source *file, zk_error *err)
{
    char path[PATH_SIZE];
    if (file)
        zk_log(ZK_LOG_INFO, "uploading %s (%s) as the generator of %s", file->name,
               zk_bytes_text(file->size).text, circuit);
    snprintf(path, sizeof path, "/v1/circuits/%s/generator?sha256=%s", circuit, hash);
    zk_api_reply reply;
    const zk_status status =
        zk_api_call(&reply, api, &(zk_api_request){.method = "PUT", .path = path, .body = file}, err);
    json_object_put(reply.root);
    *is_unknown = strcmp(reply.refusal, "unknown_generator") == 0;
    return status;
}

zk_status zk_api_register_with_generator(zk_api_circuit *out, zk_api *api, const char *name,
                                         const zk_source *key, const zk_source *generator, zk_error *err)
{
    *out = (zk_api_circuit){0};
    char key_hash[HASH_TEXT_SIZE], hash[HASH_TEXT_SIZE];
    bool is_whole, has_key, is_unknown;
    zk_status status = hash_source(key_hash, api, key, err);
    if (status == ZK_OK) status = hash_source(hash, api, generator, err);
    if (status == ZK_OK) status = find_circuit(out, &is_whole, api, key, key_hash, hash, err);
    if (status != ZK_OK || (is_whole && (!name || strcmp(name, out->name) == 0))) return status;

    if (name) status = take_name(out->name, name, "the circuit's name", err);
    if (status == ZK_OK) status = name_known_key(&has_key, api, out->name, key_hash, err);
    if (status == ZK_OK && !has_key) status = upload_key(api, out->name, key_hash, key, err);
    if (status != ZK_OK) return status;
    status = put_generator(&is_unknown, api, out->name, hash, NULL, err);
    return is_unknown ? put_generator(&is_unknown, api, out->name, hash, generator, err) : status;
}

static zk_status choose_idempotency_key(char out[ZK_API_MAX_IDEMPOTENCY_KEY + 1], const char *given,
                                        zk_error *err)
{
    if (!given) {
        uint8_t random[16];
        zk_status status = zk_random_bytes(random, sizeof random, err);
        if (status == ZK_OK) zk_hex_encode(out, random, sizeof random);
        return status;
    }
    bool is_valid = *given && strlen(given) <= ZK_API_MAX_IDEMPOTENCY_KEY;
    for (const char *at = given; *at; at++) is_valid &= *at >= ' ' && *at <= '~';
    snprintf(out, ZK_API_MAX_IDEMPOTENCY_KEY + 1, "%s", given);
    if (is_valid) return ZK_OK;
    return zk_fail(err, ZK_E_SETTING, "expected an idempotency key of 1 to %d ASCII characters",
                   ZK_API_MAX_IDEMPOTENCY_KEY);
}

static zk_status post_job(char id[ZK_API_NAME_SIZE], zk_api *api, const zk_api_job *job, const char *key,
                          zk_error *err)
{
    char circuit[ZK_API_NAME_SIZE], path[PATH_SIZE];
    zk_status status = take_name(circuit, job->circuit, "the circuit's name", err);
    if (status != ZK_OK) return status;
    snprintf(path, sizeof path, "/v1/jobs?circuit=%s&priority=%d&deadline=%.3f", circuit, job->priority,
             job->deadline_seconds);
    zk_api_request request = {.method = "POST",
                              .path = path,
                              .body = job->witness,
                              .is_json = job->is_input,
                              .idempotency_key = key,
                              .waits_for_quota = true};
    zk_api_reply reply;
    status = zk_api_call(&reply, api, &request, err);
    if (status == ZK_OK)
        status = take_name(id, zk_api_text(reply.root, "id"), "the pool's id of the job", err);
    json_object_put(reply.root);
    return status;
}

zk_status zk_api_submit(zk_api_ticket *out, zk_api *api, const zk_api_job *job, zk_error *err)
{
    out->order = *job;
    const zk_status status = choose_idempotency_key(out->idempotency_key, job->idempotency_key, err);
    return status == ZK_OK ? post_job(out->id, api, job, out->idempotency_key, err) : status;
}

static char *member_as_json(json_object *object, const char *name)
{
    const char *text =
        json_object_to_json_string_ext(json_object_object_get(object, name), JSON_C_TO_STRING_PLAIN);
    return text ? strdup(text) : NULL;
}

void zk_api_proof_destroy(zk_api_proof *proof)
{
    free(proof->proof);
    free(proof->signals);
    proof->proof = proof->signals = NULL;
}

static zk_status read_proof(zk_api_proof *out, json_object *job, zk_error *err)
{
    snprintf(out->worker, sizeof out->worker, "%s", zk_api_text(job, "worker"));
    out->queue_seconds = json_object_get_double(json_object_object_get(job, "queue_seconds"));
    out->prove_seconds = json_object_get_double(json_object_object_get(job, "run_seconds"));
    out->proof = member_as_json(job, "proof");
    out->signals = member_as_json(job, "public");
    if (out->proof && out->signals) return ZK_OK;
    zk_api_proof_destroy(out);
    return zk_fail(err, ZK_E_NOMEM, "no memory for the pool's answer");
}

/* Does nothing for a job that has not ended. */
static zk_status read_outcome(zk_api_proof *out, json_object *job, const char *id, zk_error *err)
{
    const char *state = zk_api_text(job, "state");
    if (strcmp(state, "queued") == 0 || strcmp(state, "running") == 0) return ZK_OK;
    if (strcmp(state, "done") == 0) return read_proof(out, job, err);
    if (strcmp(state, "cancelled") == 0) return zk_fail(err, ZK_E_INPUT, "job %s was cancelled", id);
    return zk_fail(err, ZK_E_INPUT, "job %s failed (%s): %s", id, zk_api_text(job, "failure"),
                   zk_api_text(job, "reason"));
}

static zk_status repair(zk_api *api, const zk_api_ticket *ticket, const char *missing, zk_error *err)
{
    const zk_api_job *order = &ticket->order;
    char id[ZK_API_NAME_SIZE], hash[HASH_TEXT_SIZE];
    if (strcmp(missing, "witness") == 0) {
        zk_log(ZK_LOG_INFO, "sending the %s again", order->is_input ? "input" : "witness");
        return post_job(id, api, order, ticket->idempotency_key, err);
    }
    const bool is_key = strcmp(missing, "key") == 0;
    const zk_source *file = is_key ? order->key : strcmp(missing, "generator") == 0 ? order->generator : NULL;
    if (!file) return ZK_OK;
    const zk_status status = hash_source(hash, api, file, err);
    if (status != ZK_OK) return status;
    return is_key ? upload_key(api, order->circuit, hash, file, err)
                  : put_generator(&(bool){false}, api, order->circuit, hash, file, err);
}

typedef struct {
    zk_error told; /* the last reason that was logged */
    unsigned repairs;
} waiting_state;

/* A repair that is refused, as for want of disk, is no reason to give up a job that may yet be proved. */
static void on_queued(waiting_state *it, zk_api *api, const zk_api_ticket *ticket, json_object *job)
{
    const char *waiting = zk_api_text(job, "waiting"), *missing = zk_api_text(job, "missing");
    zk_error reason, fault;
    zk_error_set(&reason, ZK_OK, "%s", *waiting ? waiting : "the pool's page shows its workers");
    if (strcmp(reason.message, it->told.message) != 0)
        zk_log(*waiting ? ZK_LOG_WARNING : ZK_LOG_INFO, "job %s is still queued: %s", ticket->id,
               reason.message);
    it->told = reason;
    if (*missing && it->repairs++ < MOST_REPAIRS && repair(api, ticket, missing, &fault) != ZK_OK)
        zk_log(ZK_LOG_WARNING, "the %s could not be sent again: %s", missing, fault.message);
}

zk_status zk_api_wait(zk_api_proof *out, zk_api *api, const zk_api_ticket *ticket, zk_error *err)
{
    *out = (zk_api_proof){0};
    waiting_state waited = {0};
    for (int seconds = FIRST_POLL_SECONDS;; seconds = (int)zk_min(2 * seconds, ZK_API_POLL_SECONDS)) {
        char path[PATH_SIZE];
        snprintf(path, sizeof path, "/v1/jobs/%s?wait=%d", ticket->id, seconds);
        zk_api_reply reply;
        zk_status status = zk_api_call(&reply, api, &(zk_api_request){.method = "GET", .path = path}, err);
        if (status == ZK_OK) status = read_outcome(out, reply.root, ticket->id, err);
        const char *state = zk_api_text(reply.root, "state");
        const bool is_over = status != ZK_OK || strcmp(state, "done") == 0;
        if (!is_over && strcmp(state, "queued") == 0) on_queued(&waited, api, ticket, reply.root);
        json_object_put(reply.root);
        if (is_over) return status;
    }
}

zk_status zk_api_cancel(zk_api *api, const char *id, zk_error *err)
{
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "/v1/jobs/%s/cancel", id);
    zk_api_reply reply;
    zk_status status =
        zk_api_call(&reply, api, &(zk_api_request){.method = "POST", .path = path, .is_last_act = true}, err);
    json_object_put(reply.root);
    return status;
}
