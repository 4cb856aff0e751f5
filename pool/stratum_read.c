#include <endian.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "pool/jobs_read.h"

#define MAX_PARAMS 5
#define HIDING_VALUE_BYTES 32

typedef enum { STRING, STRING_OR_NULL, BOOLEAN, ANYTHING } param_type;

typedef struct {
    const char *name; /* NULL after the last */
    param_type type;
} param_rule;

typedef struct {
    const char *name;
    zk_message_kind kind;
    zk_status (*read)(zk_message *message, json_object *params, zk_error *err);
    param_rule params[MAX_PARAMS + 1]; /* none for the extension's methods, which take an object */
} method_rule;

/* Values */

static const char *string_at(json_object *array, size_t index)
{
    return json_object_get_string(json_object_array_get_idx(array, index));
}

static bool has_type(json_object *value, param_type type)
{
    if (type == BOOLEAN) return json_object_is_type(value, json_type_boolean);
    return type == ANYTHING || json_object_is_type(value, json_type_string) ||
           (type == STRING_OR_NULL && !value);
}

/* Names types and not values, since one of them may be a password. */
static zk_status check_array(json_object *array, const char *name, const param_rule *rules, size_t extra,
                             zk_error *err)
{
    static const char *const type_names[] = {"a string", "a string or null", "true or false"};
    size_t count = 0;
    while (rules[count].name) count++;

    if (!json_object_is_type(array, json_type_array))
        return zk_fail(err, ZK_E_INPUT, "\"%s\" has the type %s: expected an array of %zu", name,
                       json_type_to_name(json_object_get_type(array)), count);
    if (json_object_array_length(array) != count + extra)
        return zk_fail(err, ZK_E_INPUT, "\"%s\" is an array of %zu: expected %zu", name,
                       json_object_array_length(array), count);
    for (size_t i = 0; i < count; i++) {
        json_object *value = json_object_array_get_idx(array, i);
        if (!has_type(value, rules[i].type))
            return zk_fail(err, ZK_E_INPUT, "the %s has the type %s: expected %s", rules[i].name,
                           json_type_to_name(json_object_get_type(value)), type_names[rules[i].type]);
    }
    return ZK_OK;
}

static zk_status blame(zk_status status, const char *name, const char *text, zk_error *err)
{
    if (status != ZK_OK) zk_error_context(err, "the %s \"%s\"", name, zk_excerpt(text, strlen(text)).text);
    return status;
}

static zk_status read_hex(void *out, size_t size, const char *hex, const char *name, zk_error *err)
{
    return blame(zk_hex_decode(out, size, hex, strlen(hex), err), name, hex, err);
}

/* snarkVM stops reading where a value ends, so whole bytes of hex may follow it. */
static zk_status read_hex_prefix(void *out, size_t size, const char *hex, const char *name, zk_error *err)
{
    size_t length = strlen(hex);
    zk_status status = zk_hex_decode(out, size, hex, zk_min(length, 2 * size), err);
    if (status == ZK_OK && (length % 2 != 0 || strspn(hex, "0123456789abcdefABCDEF") != length))
        status = zk_fail(err, ZK_E_INPUT, "what follows its %zu bytes is not whole bytes of hex", size);
    return blame(status, name, hex, err);
}

/* The text is NULL if the pool sent null. */
static zk_status read_pool_address(zk_aleo_address *out, bool *is_present, const char *text, zk_error *err)
{
    *is_present = text != NULL;
    return text ? blame(zk_aleo_address_parse(out, text, err), "pool's address", text, err) : ZK_OK;
}

/* A point, a flag, and a scalar if the flag is 1. */
static zk_status read_proof(zk_submission *out, const char *hex, zk_error *err)
{
    uint8_t bytes[ZK_ALEO_PROOF_BYTES + HIDING_VALUE_BYTES];
    if (read_hex_prefix(bytes, ZK_ALEO_PROOF_BYTES, hex, "proof", err) != ZK_OK) return ZK_E_INPUT;
    memcpy(out->witness, bytes, sizeof out->witness);

    unsigned flag = bytes[ZK_ALEO_POINT_BYTES];
    if (flag > 1) return zk_fail(err, ZK_E_INPUT, "the proof's point is followed by %02x: expected 00", flag);
    out->is_hiding = flag == 1;
    if (!out->is_hiding) return ZK_OK;

    zk_bls377_fr value;
    if (read_hex_prefix(bytes, sizeof bytes, hex, "proof with a hiding value", err) != ZK_OK)
        return ZK_E_INPUT;
    if (!zk_bls377_fr_from_bytes(&value, bytes + ZK_ALEO_PROOF_BYTES))
        return zk_fail(err, ZK_E_INPUT, "the proof's hiding value is not below the group's order");
    return ZK_OK;
}

/* Methods. Each is given parameters of the number and types that its rule states. */

static zk_status read_subscribe(zk_message *message, json_object *params, zk_error *err)
{
    const char *version = string_at(params, 1);
    if (strcmp(version, ZK_STRATUM_VERSION) != 0)
        return zk_fail(err, ZK_E_INPUT, "the protocol is \"%s\": expected " ZK_STRATUM_VERSION,
                       zk_excerpt(version, strlen(version)).text);
    message->agent = string_at(params, 0);
    return ZK_OK;
}

static zk_status read_authorize(zk_message *message, json_object *params, zk_error *err)
{
    (void)err;
    message->login = (zk_login){string_at(params, 0), string_at(params, 1)};
    return ZK_OK;
}

static zk_status read_submit(zk_message *message, json_object *params, zk_error *err)
{
    zk_submission *out = &message->submission;
    if (read_hex(&out->epoch, sizeof out->epoch, string_at(params, 1), "job id", err) != ZK_OK ||
        read_hex(&out->nonce, sizeof out->nonce, string_at(params, 2), "nonce", err) != ZK_OK ||
        read_hex_prefix(out->commitment, sizeof out->commitment, string_at(params, 3), "commitment", err) !=
            ZK_OK)
        return ZK_E_INPUT;
    out->epoch = le32toh(out->epoch);
    out->nonce = le64toh(out->nonce);
    return read_proof(out, string_at(params, 4), err);
}

static zk_status read_set_target(zk_message *message, json_object *params, zk_error *err)
{
    return zk_json_read_u64(&message->target, &message->json, json_object_array_get_idx(params, 0), 1,
                            "the target", err);
}

static zk_status read_notify(zk_message *message, json_object *params, zk_error *err)
{
    zk_stratum_job *job = &message->job;
    const char *id = string_at(params, 0);
    if (strlen(id) > ZK_STRATUM_MAX_JOB_ID)
        return zk_fail(err, ZK_E_INPUT, "the job id has %zu bytes: expected at most %d", strlen(id),
                       ZK_STRATUM_MAX_JOB_ID);
    snprintf(job->id, sizeof job->id, "%s", id);

    const char *hex = string_at(params, 1);
    uint8_t bytes[ZK_ALEO_CHALLENGE_BYTES];
    if (read_hex(bytes, sizeof bytes, hex, "challenge", err) != ZK_OK ||
        blame(zk_aleo_challenge_decode(&job->challenge, bytes, err), "challenge", hex, err) != ZK_OK)
        return ZK_E_INPUT;
    return read_pool_address(&job->address, &job->has_address, string_at(params, 2), err);
}

static const method_rule methods[] = {
    {"mining.subscribe",
     ZK_MESSAGE_SUBSCRIBE,
     read_subscribe,
     {{"agent", STRING}, {"protocol", STRING}, {"session id", STRING_OR_NULL}}},
    {"mining.authorize",
     ZK_MESSAGE_AUTHORIZE,
     read_authorize,
     {{"worker name", STRING}, {"password", STRING}}},
    {"mining.submit",
     ZK_MESSAGE_SUBMIT,
     read_submit,
     {{"worker name", STRING},
      {"job id", STRING},
      {"nonce", STRING},
      {"commitment", STRING},
      {"proof", STRING}}},
    {"mining.set_target", ZK_MESSAGE_SET_TARGET, read_set_target, {{"target", ANYTHING}}},
    {"mining.notify",
     ZK_MESSAGE_NOTIFY,
     read_notify,
     {{"job id", STRING}, {"challenge", STRING}, {"address", STRING_OR_NULL}, {"clean flag", BOOLEAN}}},
    {"jobs.offer", ZK_MESSAGE_OFFER, zk_read_offer, {{0}}},
    {"jobs.heartbeat", ZK_MESSAGE_HEARTBEAT, zk_read_heartbeat, {{0}}},
    {"jobs.result", ZK_MESSAGE_RESULT, zk_read_result, {{0}}},
    {"jobs.fail", ZK_MESSAGE_FAIL, zk_read_fail, {{0}}},
    {"jobs.lease", ZK_MESSAGE_LEASE, zk_read_lease, {{0}}},
    {"jobs.cancel", ZK_MESSAGE_CANCEL, zk_read_cancel, {{0}}},
    {"jobs.recall", ZK_MESSAGE_RECALL, zk_read_recall, {{0}}},
    {"jobs.bench", ZK_MESSAGE_BENCH, zk_read_bench, {{0}}},
    {"jobs.strike", ZK_MESSAGE_STRIKE, zk_read_strike, {{0}}},
    {"jobs.credit", ZK_MESSAGE_CREDIT, zk_read_credit, {{0}}},
    {"jobs.forget", ZK_MESSAGE_FORGET, zk_read_forget, {{0}}},
};

/* The JSON-RPC envelope */

static bool has_key(json_object *object, const char *key)
{
    return json_object_object_get_ex(object, key, NULL);
}

/* Every message may have "jsonrpc" and "id", and two more that depend on its kind. */
static zk_status check_keys(json_object *root, const char *third, const char *fourth, zk_error *err)
{
    json_object_iter entry;
    json_object_object_foreachC(root, entry)
    {
        const char *key = entry.key;
        if (strcmp(key, "jsonrpc") != 0 && strcmp(key, "id") != 0 && strcmp(key, third) != 0 &&
            strcmp(key, fourth) != 0)
            return zk_fail(err, ZK_E_INPUT, "unknown key \"%s\": expected only jsonrpc, %s, %s and id",
                           zk_excerpt(key, strlen(key)).text, third, fourth);
    }
    return ZK_OK;
}

static zk_status check_version(json_object *root, zk_error *err)
{
    json_object *version = NULL;
    if (!json_object_object_get_ex(root, "jsonrpc", &version))
        return zk_fail(err, ZK_E_INPUT, "\"jsonrpc\" is missing: expected \"jsonrpc\":\"2.0\"");
    if (!has_type(version, STRING) || strcmp(json_object_get_string(version), "2.0") != 0)
        return zk_fail(err, ZK_E_INPUT, "\"jsonrpc\" is %s: expected \"2.0\"", zk_json_excerpt(version).text);
    return ZK_OK;
}

static zk_status read_id(zk_message *message, zk_error *err)
{
    json_object *id = json_object_object_get(message->json.root, "id");
    if (!id) return ZK_OK;
    if (!has_type(id, STRING))
        return zk_json_read_u64(&message->id.number, &message->json, id, 0, "the id", err);
    if (json_object_get_string_len(id) > ZK_STRATUM_MAX_ID)
        return zk_fail(err, ZK_E_INPUT, "the id has %d bytes: expected at most %d",
                       json_object_get_string_len(id), ZK_STRATUM_MAX_ID);
    message->id.is_text = true;
    snprintf(message->id.text, sizeof message->id.text, "%s", json_object_get_string(id));
    return ZK_OK;
}

static zk_status check_params(json_object *params, const method_rule *rule, zk_error *err)
{
    if (rule->params[0].name) return check_array(params, "params", rule->params, 0, err);
    if (json_object_is_type(params, json_type_object)) return ZK_OK;
    return zk_fail(err, ZK_E_INPUT, "\"params\" has the type %s: expected an object",
                   json_type_to_name(json_object_get_type(params)));
}

static zk_status read_call(zk_message *message, const method_rule *rule, zk_error *err)
{
    json_object *root = message->json.root;
    json_object *params = json_object_object_get(root, "params");
    message->kind = rule->kind;
    zk_status status = check_keys(root, "method", "params", err);
    if (status == ZK_OK) status = check_version(root, err);
    if (status == ZK_OK) status = read_id(message, err);
    if (status == ZK_OK) status = check_params(params, rule, err);
    if (status == ZK_OK) status = rule->read(message, params, err);
    if (status != ZK_OK) zk_error_context(err, "bad %s", rule->name);
    return status;
}

static zk_status read_request(zk_message *message, zk_error *err)
{
    json_object *method = json_object_object_get(message->json.root, "method");
    if (!has_type(method, STRING))
        return zk_fail(err, ZK_E_INPUT, "the method is %s: expected a string", zk_json_excerpt(method).text);
    message->method = json_object_get_string(method);
    for (size_t i = 0; i < ZK_COUNT_OF(methods); i++)
        if (strcmp(message->method, methods[i].name) == 0) return read_call(message, &methods[i], err);
    message->kind = ZK_MESSAGE_UNKNOWN;
    return ZK_OK;
}

static zk_status read_outcome(zk_reply *reply, json_object *root, zk_error *err)
{
    reply->is_error = has_key(root, "error");
    if (reply->is_error == has_key(root, "result"))
        return zk_fail(err, ZK_E_INPUT, "it has %s: expected exactly one",
                       reply->is_error ? "both a result and an error" : "neither a result nor an error");
    reply->result = json_object_object_get(root, "result");
    if (!reply->is_error) return ZK_OK;

    json_object *error = json_object_object_get(root, "error");
    json_object *code = json_object_object_get(error, "code");
    json_object *text = json_object_object_get(error, "message");
    if (!json_object_is_type(code, json_type_int) || !has_type(text, STRING))
        return zk_fail(err, ZK_E_INPUT, "its error is not an object with an integer code and a message");
    reply->code = json_object_get_int64(code);
    reply->text = json_object_get_string(text);
    return ZK_OK;
}

static zk_status read_reply(zk_message *message, zk_error *err)
{
    json_object *root = message->json.root;
    message->kind = ZK_MESSAGE_REPLY;
    zk_status status = check_keys(root, "result", "error", err);
    if (status == ZK_OK && has_key(root, "jsonrpc")) status = check_version(root, err);
    if (status == ZK_OK) status = read_id(message, err);
    if (status == ZK_OK) status = read_outcome(&message->reply, root, err);
    if (status != ZK_OK) zk_error_context(err, "bad reply %s", zk_json_excerpt(root).text);
    return status;
}

zk_short_text zk_line_excerpt(const char *line, size_t length)
{
    static const char login[] = "mining.authorize";
    if (memmem(line, length, login, strlen(login))) return (zk_short_text){"... mining.authorize ..."};
    return zk_excerpt(line, length);
}

zk_status zk_message_read(zk_message *out, const char *line, size_t length, zk_error *err)
{
    memset(out, 0, sizeof *out);
    if (length == 0) return zk_fail(err, ZK_E_INPUT, "expected a JSON object, found an empty line");
    /* A long result gets no more values than any other line can hold. */
    zk_status status = zk_json_parse(&out->json, json_type_object, line, length, ZK_STRATUM_MAX_LINE, err);
    if (status != ZK_OK) {
        zk_error_context(err, "bad line '%s'", zk_line_excerpt(line, length).text);
        return status;
    }
    status = has_key(out->json.root, "method") ? read_request(out, err) : read_reply(out, err);
    if (status != ZK_OK) zk_message_release(out);
    return status;
}

void zk_message_release(zk_message *message)
{
    if (message->kind == ZK_MESSAGE_OFFER) free(message->offer);
    json_object_put(message->json.root);
    message->kind = ZK_MESSAGE_UNKNOWN;
    message->json.root = NULL;
}

bool zk_login_address(zk_aleo_address *out, const char *login)
{
    char address[ZK_ALEO_ADDRESS_LENGTH + 1] = "";
    if (strcspn(login, ".") != ZK_ALEO_ADDRESS_LENGTH) return false;
    memcpy(address, login, ZK_ALEO_ADDRESS_LENGTH);
    return zk_aleo_address_parse(out, address, NULL) == ZK_OK;
}

zk_short_text zk_message_name(const zk_message *message)
{
    if (message->method) return zk_excerpt(message->method, strlen(message->method));
    zk_short_text name;
    snprintf(name.text, sizeof name.text, "a reply to request %.60s",
             zk_json_excerpt(json_object_object_get(message->json.root, "id")).text);
    return name;
}

zk_status zk_subscription_read(zk_subscription *out, json_object *result, zk_error *err)
{
    static const param_rule rules[] = {
        {"session id", ANYTHING}, {"nonce prefix", ANYTHING}, {"address", STRING_OR_NULL}, {0}};
    *out = (zk_subscription){0};
    out->has_terms = json_object_is_type(result, json_type_array) && json_object_array_length(result) == 4 &&
                     has_key(json_object_array_get_idx(result, 3), "jobs");
    if (check_array(result, "result", rules, out->has_terms, err) != ZK_OK ||
        (out->has_terms && zk_read_terms(&out->terms, json_object_array_get_idx(result, 3), err) != ZK_OK))
        return ZK_E_INPUT;
    const char *prefix = string_at(result, 1);
    out->has_nonce_prefix = prefix && *prefix;
    return read_pool_address(&out->address, &out->has_address, string_at(result, 2), err);
}
