#include "pool/jobs_read.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ID_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
#define MAX_MICROSECONDS (UINT64_C(1) << 46) /* two years */

/* Reads one value after another, and keeps the first failure. After it, values come out as NULL or 0.
 * Messages name types and not values, since a lease's id is a secret. */
typedef struct {
    zk_status status;
    zk_error *err;
} reader;

static bool check_type(reader *in, json_object *value, json_type type, const char *name)
{
    if (in->status == ZK_OK && !json_object_is_type(value, type))
        in->status = zk_fail(in->err, ZK_E_INPUT, "\"%s\" has the type %s: expected %s", name,
                             json_type_to_name(json_object_get_type(value)), json_type_to_name(type));
    return in->status == ZK_OK;
}

static const char *as_text(reader *in, json_object *value, size_t most, const char *name)
{
    if (!check_type(in, value, json_type_string, name)) return NULL;
    if ((size_t)json_object_get_string_len(value) <= most) return json_object_get_string(value);
    in->status = zk_fail(in->err, ZK_E_INPUT, "\"%s\" has %d bytes: expected at most %zu", name,
                         json_object_get_string_len(value), most);
    return NULL;
}

static const char *as_id(reader *in, json_object *value, const char *name)
{
    const char *id = as_text(in, value, ZK_JOBS_MAX_ID, name);
    if (!id || (*id && !id[strspn(id, ID_CHARACTERS)])) return id;
    in->status = zk_fail(in->err, ZK_E_INPUT, "\"%s\" is not an id: expected letters, digits, - and _", name);
    return NULL;
}

static void as_hash(reader *in, uint8_t out[ZK_SHA256_BYTES], json_object *value, const char *name)
{
    const char *hex = as_text(in, value, SIZE_MAX, name);
    if (!hex) return;
    in->status = zk_hex_decode(out, ZK_SHA256_BYTES, hex, strlen(hex), in->err);
    if (in->status != ZK_OK) zk_error_context(in->err, "\"%s\"", name);
}

static bool has(json_object *object, const char *name)
{
    return json_object_object_get(object, name) != NULL;
}

static const char *text_of(reader *in, json_object *object, const char *name, size_t most)
{
    return as_text(in, json_object_object_get(object, name), most, name);
}

static const char *id_of(reader *in, json_object *object, const char *name)
{
    return as_id(in, json_object_object_get(object, name), name);
}

/* Needs most <= INT64_MAX, so that an integer which json-c has saturated is refused. */
static uint64_t number_of(reader *in, json_object *object, const char *name, uint64_t least, uint64_t most)
{
    json_object *value = json_object_object_get(object, name);
    if (!check_type(in, value, json_type_int, name)) return 0;
    uint64_t number = json_object_get_uint64(value);
    if (json_object_get_int64(value) >= 0 && number >= least && number <= most) return number;
    in->status = zk_fail(in->err, ZK_E_INPUT, "\"%s\" is out of range: expected %" PRIu64 " to %" PRIu64,
                         name, least, most);
    return 0;
}

static uint64_t bytes_of(reader *in, json_object *object, const char *name)
{
    return number_of(in, object, name, 0, INT64_MAX);
}

static bool optional_flag_of(reader *in, json_object *object, const char *name)
{
    json_object *value = json_object_object_get(object, name);
    return value && check_type(in, value, json_type_boolean, name) && json_object_get_boolean(value);
}

static double optional_microseconds_of(reader *in, json_object *object, const char *name)
{
    return has(object, name) ? 1e-6 * (double)number_of(in, object, name, 0, MAX_MICROSECONDS) : 0;
}

static double milliseconds_of(reader *in, json_object *object, const char *name, uint64_t least)
{
    return (double)number_of(in, object, name, least, MAX_MICROSECONDS / 1000) / 1000;
}

static json_object *array_of(reader *in, size_t *count, json_object *object, const char *name, size_t most)
{
    *count = 0;
    json_object *array = json_object_object_get(object, name);
    if (!check_type(in, array, json_type_array, name)) return NULL;
    if (json_object_array_length(array) <= most)
        *count = json_object_array_length(array);
    else
        in->status = zk_fail(in->err, ZK_E_INPUT, "\"%s\" is an array of %zu: expected at most %zu", name,
                             json_object_array_length(array), most);
    return array;
}

/* The worker's messages */

static void read_device(reader *in, zk_jobs_device *out, json_object *device)
{
    check_type(in, device, json_type_object, "a device");
    out->id = id_of(in, device, "id");
    out->name = text_of(in, device, "name", ZK_JOBS_MAX_NAME);
    out->memory = bytes_of(in, device, "memory");
}

static void read_identity(reader *in, zk_jobs_identity *out, json_object *identity)
{
    check_type(in, identity, json_type_object, "identity");
    const char *rig = id_of(in, identity, "rig"), *process = id_of(in, identity, "process");
    out->slot = (unsigned)number_of(in, identity, "slot", 0, ZK_JOBS_MAX_SLOTS - 1);
    if (in->status != ZK_OK) return;
    snprintf(out->rig, sizeof out->rig, "%s", rig);
    snprintf(out->process, sizeof out->process, "%s", process);
}

static void read_batches(reader *in, zk_jobs_batches *out, json_object *batches)
{
    check_type(in, batches, json_type_object, "batches");
    out->count = (unsigned)number_of(in, batches, "count", 1, INT32_MAX);
    out->jobs = (unsigned)number_of(in, batches, "jobs", 1, INT32_MAX);
    out->bytes = number_of(in, batches, "bytes", 1, INT64_MAX);
}

zk_status zk_read_offer(zk_message *message, json_object *params, zk_error *err)
{
    zk_jobs_offer *out = message->offer = malloc(sizeof *out);
    if (!out) return zk_fail(err, ZK_E_NOMEM, "no memory for an offer");
    reader in = {ZK_OK, err};
    out->identity = (zk_jobs_identity){0};
    if (has(params, "identity"))
        read_identity(&in, &out->identity, json_object_object_get(params, "identity"));
    out->memory = bytes_of(&in, params, "memory");
    out->batches = (zk_jobs_batches){0};
    if (has(params, "batches")) read_batches(&in, &out->batches, json_object_object_get(params, "batches"));
    out->takes_attached = optional_flag_of(&in, params, "takes_attached");
    out->takes_notices = optional_flag_of(&in, params, "takes_notices");

    json_object *list = array_of(&in, &out->device_count, params, "devices", ZK_JOBS_MAX_DEVICES);
    for (size_t i = 0; i < out->device_count; i++)
        read_device(&in, &out->devices[i], json_object_array_get_idx(list, i));

    list = array_of(&in, &out->key_count, params, "keys", ZK_JOBS_MAX_KEYS);
    for (size_t i = 0; i < out->key_count; i++)
        as_hash(&in, out->keys[i], json_object_array_get_idx(list, i), "a key");

    out->generator_count = 0;
    if (has(params, "cached_generators"))
        list = array_of(&in, &out->generator_count, params, "cached_generators", ZK_JOBS_MAX_GENERATORS);
    for (size_t i = 0; i < out->generator_count; i++)
        as_hash(&in, out->generators[i], json_object_array_get_idx(list, i), "a cached generator");

    list = array_of(&in, &out->program_count, params, "programs", ZK_JOBS_MAX_PROGRAMS);
    for (size_t i = 0; i < out->program_count; i++)
        out->programs[i] = as_text(&in, json_object_array_get_idx(list, i), ZK_JOBS_MAX_NAME, "a program");

    out->format_count = 0;
    if (has(params, "generators"))
        list = array_of(&in, &out->format_count, params, "generators", ZK_MAX_GENERATOR_FORMATS);
    for (size_t i = 0; i < out->format_count; i++)
        out->formats[i] =
            as_text(&in, json_object_array_get_idx(list, i), ZK_GENERATOR_FORMAT_SIZE - 1, "a generator");

    out->system_count = 0;
    if (has(params, "systems"))
        list = array_of(&in, &out->system_count, params, "systems", ZK_JOBS_MAX_SYSTEMS);
    for (size_t i = 0; i < out->system_count; i++)
        out->systems[i] =
            as_text(&in, json_object_array_get_idx(list, i), ZK_SYSTEM_NAME_SIZE - 1, "a system");
    return in.status;
}

zk_status zk_read_heartbeat(zk_message *message, json_object *params, zk_error *err)
{
    zk_jobs_heartbeat *out = &message->heartbeat;
    reader in = {ZK_OK, err};
    json_object *list = array_of(&in, &out->count, params, "leases", ZK_JOBS_MAX_LEASES);
    for (size_t i = 0; i < out->count; i++)
        out->leases[i] = as_id(&in, json_object_array_get_idx(list, i), "a lease");
    return in.status;
}

static const char *plain_json(reader *in, json_object *value)
{
    if (in->status != ZK_OK) return NULL;
    const char *text = json_object_to_json_string_ext(value, JSON_C_TO_STRING_PLAIN);
    if (!text) in->status = zk_fail(in->err, ZK_E_NOMEM, "no memory for a result");
    return text;
}

zk_status zk_read_result(zk_message *message, json_object *params, zk_error *err)
{
    zk_jobs_result *out = &message->result;
    reader in = {ZK_OK, err};
    out->lease = id_of(&in, params, "lease");
    out->device = has(params, "device") ? id_of(&in, params, "device") : "";
    out->download_seconds = optional_microseconds_of(&in, params, "download_us");
    out->witness_seconds = optional_microseconds_of(&in, params, "witness_us");
    out->prove_seconds = optional_microseconds_of(&in, params, "prove_us");

    size_t count = 0;
    json_object *proof = json_object_object_get(params, "proof");
    check_type(&in, proof, json_type_object, "proof");
    out->proof = plain_json(&in, proof);
    if (has(params, "signals"))
        out->signals = plain_json(&in, array_of(&in, &count, params, "signals", ZK_JOBS_MAX_SIGNALS));
    return in.status;
}

const char *zk_jobs_fault_name(zk_jobs_fault fault)
{
    static const char *const names[] = {
        [ZK_FAULT_WORKER] = "worker",     [ZK_FAULT_WITNESS] = "witness", [ZK_FAULT_KEY] = "key",
        [ZK_FAULT_UNABLE] = "unable",     [ZK_FAULT_NO_KEY] = "no_key",   [ZK_FAULT_PROGRAM] = "program",
        [ZK_FAULT_RETURNED] = "returned",
    };
    return names[fault];
}

zk_status zk_read_fail(zk_message *message, json_object *params, zk_error *err)
{
    zk_jobs_failure *out = &message->failure;
    reader in = {ZK_OK, err};
    out->lease = id_of(&in, params, "lease");
    out->reason = text_of(&in, params, "reason", SIZE_MAX);
    const char *name = text_of(&in, params, "fault", SIZE_MAX);
    out->fault = ZK_FAULT_WORKER; /* also for a word from a later version */
    for (zk_jobs_fault fault = ZK_FAULT_WORKER; name && fault <= ZK_FAULT_RETURNED; fault++)
        if (strcmp(name, zk_jobs_fault_name(fault)) == 0) out->fault = fault;
    return in.status;
}

/* The pool's messages */

zk_status zk_read_lease(zk_message *message, json_object *params, zk_error *err)
{
    zk_jobs_lease *out = &message->lease;
    reader in = {ZK_OK, err};
    out->lease = id_of(&in, params, "lease");
    out->job = id_of(&in, params, "job");
    out->circuit = text_of(&in, params, "circuit", ZK_JOBS_MAX_NAME);
    as_hash(&in, out->key, json_object_object_get(params, "key"), "key");
    out->key_bytes = bytes_of(&in, params, "key_bytes");
    out->system =
        has(params, "system") ? text_of(&in, params, "system", ZK_SYSTEM_NAME_SIZE - 1) : ZK_DEFAULT_SYSTEM;
    if (has(params, "generator")) {
        as_hash(&in, out->generator, json_object_object_get(params, "generator"), "generator");
        out->generator_bytes = number_of(&in, params, "generator_bytes", 1, INT64_MAX);
    }
    out->is_attached = optional_flag_of(&in, params, "attached");
    out->data_bytes =
        number_of(&in, params, "data_bytes", 0, out->is_attached ? ZK_JOBS_MAX_ATTACHED : INT64_MAX);
    const char *data = text_of(&in, params, "data", SIZE_MAX);
    if (!data) return in.status;
    out->is_input = strcmp(data, "input") == 0;
    if (out->is_input || strcmp(data, "witness") == 0) return ZK_OK;
    return zk_fail(err, ZK_E_INPUT, "\"data\" is \"%s\": expected \"witness\" or \"input\"",
                   zk_excerpt(data, strlen(data)).text);
}

zk_status zk_read_cancel(zk_message *message, json_object *params, zk_error *err)
{
    reader in = {ZK_OK, err};
    message->withdrawal.lease = id_of(&in, params, "lease");
    message->withdrawal.reason = text_of(&in, params, "reason", SIZE_MAX);
    return in.status;
}

zk_status zk_read_recall(zk_message *message, json_object *params, zk_error *err)
{
    reader in = {ZK_OK, err};
    message->withdrawal.lease = id_of(&in, params, "lease");
    return in.status;
}

zk_status zk_read_bench(zk_message *message, json_object *params, zk_error *err)
{
    reader in = {ZK_OK, err};
    message->benching.seconds = milliseconds_of(&in, params, "duration_ms", 0);
    message->benching.reason = text_of(&in, params, "reason", SIZE_MAX);
    return in.status;
}

zk_status zk_read_strike(zk_message *message, json_object *params, zk_error *err)
{
    reader in = {ZK_OK, err};
    message->benching.reason = text_of(&in, params, "reason", SIZE_MAX);
    return in.status;
}

zk_status zk_read_credit(zk_message *message, json_object *params, zk_error *err)
{
    reader in = {ZK_OK, err};
    message->credit.owner = text_of(&in, params, "owner", ZK_JOBS_MAX_NAME);
    message->credit.jobs = number_of(&in, params, "jobs", 0, INT64_MAX);
    message->credit.work = number_of(&in, params, "work", 0, INT64_MAX);
    return in.status;
}

zk_status zk_read_forget(zk_message *message, json_object *params, zk_error *err)
{
    reader in = {ZK_OK, err};
    as_hash(&in, message->forgotten, json_object_object_get(params, "sha256"), "sha256");
    return in.status;
}

zk_status zk_read_terms(zk_jobs_terms *out, json_object *terms, zk_error *err)
{
    reader in = {ZK_OK, err};
    *out = (zk_jobs_terms){0};
    number_of(&in, terms, "jobs", ZK_JOBS_VERSION, ZK_JOBS_VERSION);
    if (has(terms, "refusal")) {
        out->refusal = text_of(&in, terms, "refusal", SIZE_MAX);
    } else {
        out->http_port = (uint16_t)number_of(&in, terms, "http_port", 1, UINT16_MAX);
        out->heartbeat_seconds = milliseconds_of(&in, terms, "heartbeat_ms", 1);
    }
    return in.status;
}

bool zk_agent_takes_jobs(const char *agent)
{
    for (size_t length; *agent; agent += length + (agent[length] == ' ')) {
        length = strcspn(agent, " ");
        if (length == strlen(ZK_JOBS_AGENT_WORD) && memcmp(agent, ZK_JOBS_AGENT_WORD, length) == 0)
            return true;
    }
    return false;
}
