/* Registering a circuit. The pool always reads the verifying key out of the proving key itself, even of one
 * that it does not keep: were a client to supply a wrong one, honest workers would be benched. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/sys/log.h"
#include "core/sys/text.h"
#include "pool/server/http/body.h"
#include "pool/server/http/key_fetch.h"
#include "pool/server/http/routes.h"

#define MAX_REFERENCE_BYTES ((size_t)16 << 10)

static bool refuse_other_key(zk_exchange *exchange)
{
    return zk_refuse(
        exchange, ZK_REFUSE_CONFLICT,
        "the circuit %s has another key: add replace=true, delete it first, or choose another name",
        exchange->subject);
}

typedef enum { NAME_REFUSED, NAME_FITS, NAME_GETS_NEW_KEY } name_verdict;

/* Spares a transfer that the store would refuse. */
static name_verdict check_name(zk_exchange *exchange, const uint8_t key[ZK_SHA256_BYTES])
{
    zk_store_outcome outcome;
    zk_stored_circuit old;
    zk_error err;
    bool may_replace = false;
    if (!zk_query_flag(&may_replace, exchange, "replace")) return NAME_REFUSED;
    if (zk_store_get_circuit(&outcome, &old, exchange->store, zk_subject_circuit(exchange).text,
                             ZK_CIRCUIT_BRIEF, &err) != ZK_OK) {
        zk_refuse_for_error(exchange, &err);
        return NAME_REFUSED;
    }
    zk_stored_circuit_destroy(&old);
    if (outcome != ZK_STORE_DONE || memcmp(old.key, key, ZK_SHA256_BYTES) == 0) return NAME_FITS;
    if (!may_replace) refuse_other_key(exchange);
    return may_replace ? NAME_GETS_NEW_KEY : NAME_REFUSED;
}

void zk_admit_circuit(zk_exchange *exchange)
{
    uint8_t key[ZK_SHA256_BYTES];
    bool is_reference = zk_body_is_json(exchange), has_hash = zk_query(exchange, "sha256") != NULL;
    const zk_system *system;
    uint64_t most;
    zk_error err;
    if (zk_system_find(&system, zk_query(exchange, "system"), &err) != ZK_OK)
        zk_refuse_for_error(exchange, &err);
    else if (!zk_is_circuit_name(exchange->subject))
        zk_refuse(exchange, ZK_REFUSE_BAD_REQUEST,
                  "the name is \"%s\": expected up to %d letters, digits, dots, hyphens and underscores, and "
                  "no dot first",
                  exchange->subject, ZK_MAX_CIRCUIT_NAME);
    else if (is_reference == has_hash)
        zk_refuse(exchange, ZK_REFUSE_BAD_REQUEST,
                  "expected a key as the body and its hash as ?sha256=HEX, or else a body of the type "
                  "application/json that has sha256 and url");
    else if (is_reference)
        zk_body_expect(exchange, MAX_REFERENCE_BYTES);
    else if (zk_query_sha256(key, exchange, "sha256") && check_name(exchange, key) != NAME_REFUSED &&
             zk_require_storage(&most, exchange, (zk_circuit_filter){.key = key}, zk_body_length(exchange)))
        zk_body_expect(exchange, most);
}

static zk_status describe_key(zk_stored_circuit *circuit, const zk_exchange *exchange, zk_error *err)
{
    const char *path = zk_upload_path(exchange->body), *stated = zk_query(exchange, "system");
    const zk_system *system = zk_system_of_key_file(path);
    zk_proving_key *key;
    zk_key_info info;
    zk_status status = stated ? zk_system_find(&system, stated, err) : ZK_OK;
    if (status == ZK_OK) status = system->open_key(&key, &info, path, err);
    if (status != ZK_OK) return status;
    snprintf(circuit->system, sizeof circuit->system, "%s", system->name);
    circuit->wires = info.shape.wires;
    circuit->signals = info.shape.signals;
    memcpy(circuit->witness_form, info.witness_form, sizeof circuit->witness_form);
    circuit->needs = info.needs;
    circuit->work = info.work;
    circuit->is_forgeable = info.is_forgeable;
    if (circuit->signals > ZK_MAX_JOB_SIGNALS)
        status =
            zk_fail(err, ZK_E_INPUT,
                    "its circuit has %" PRIu64 " public signals, and a pool takes at most %d: make their "
                    "hash public in their place, or use zkrig prove",
                    circuit->signals, ZK_MAX_JOB_SIGNALS);
    if (status == ZK_OK) status = system->export_verifying_key(&circuit->vkey, key, err);
    system->close_key(key);
    return status;
}

/* Checks the body against circuit->key, and fills in the rest from it. */
static bool examine_body(zk_stored_circuit *circuit, zk_exchange *exchange)
{
    zk_error err;
    char expected[2 * ZK_SHA256_BYTES + 1];
    /* The URL may be of something that the pool can reach and the client cannot, so its hash is not told. */
    if (circuit->url && memcmp(zk_upload_sha256(exchange->body), circuit->key, ZK_SHA256_BYTES) != 0)
        return zk_refuse(exchange, ZK_REFUSE_WRONG_HASH,
                         "what is at the URL does not have the SHA-256 %s: check both",
                         zk_hex_encode(expected, circuit->key, ZK_SHA256_BYTES));
    if (!zk_body_require_hash(exchange, circuit->key, "the key")) return false;
    circuit->key_bytes = zk_upload_size(exchange->body);
    if (!circuit->url &&
        !zk_require_storage(NULL, exchange, (zk_circuit_filter){.key = circuit->key}, circuit->key_bytes))
        return false;
    return describe_key(circuit, exchange, &err) == ZK_OK ||
           zk_refuse_body(exchange, ZK_REFUSE_BAD_KEY, "the key", &err);
}

static zk_status read_members(zk_stored_circuit *circuit, json_object *root, zk_error *err)
{
    json_object *hash = json_object_object_get(root, "sha256"), *url = json_object_object_get(root, "url");
    const char *hex = json_object_is_type(hash, json_type_string) ? json_object_get_string(hash) : "";
    if (zk_hex_decode(circuit->key, ZK_SHA256_BYTES, hex, strlen(hex), NULL) != ZK_OK)
        return zk_fail(err, ZK_E_INPUT, "expected sha256, a string of 64 hex digits");
    if (json_object_object_length(root) != 1 + json_object_is_type(url, json_type_string))
        return zk_fail(err, ZK_E_INPUT, "expected only sha256 and perhaps url, which is a string");
    if (url) circuit->url = strdup(json_object_get_string(url));
    return !url || circuit->url ? ZK_OK : zk_fail(err, ZK_E_NOMEM, "no memory for a URL");
}

static bool read_reference(zk_stored_circuit *circuit, zk_exchange *exchange)
{
    zk_json json;
    zk_error err;
    const bool is_read = zk_body_read_object(&json, exchange) &&
                         (read_members(circuit, json.root, &err) == ZK_OK ||
                          zk_refuse_body(exchange, ZK_REFUSE_BAD_REQUEST, "the body", &err));
    json_object_put(json.root);
    return is_read;
}

static bool refuse_unknown_key(zk_exchange *exchange)
{
    return zk_refuse(exchange, ZK_REFUSE_UNKNOWN_KEY,
                     "the pool has no key with that SHA-256: upload it, or add its url");
}

static bool check_may_fetch(zk_exchange *exchange)
{
    zk_stored_client client;
    if (exchange->roles & ZK_AS_ADMIN) return true;
    return zk_require_client(&client, exchange, exchange->client.text) &&
           (client.terms.may_fetch ||
            zk_refuse(exchange, ZK_REFUSE_NOT_ALLOWED,
                      "this client may not have the pool and its rigs fetch a URL: upload the key, or "
                      "ask the pool's admin for may_fetch"));
}

/* Only the client's own are looked at, as knowing a hash gives no right to a key. */
static bool copy_own_circuit(zk_stored_circuit *circuit, zk_exchange *exchange)
{
    zk_store_outcome outcome;
    zk_stored_circuit found;
    zk_error err;
    zk_status status = zk_store_find_key(&outcome, &found, exchange->store, circuit->key,
                                         (zk_file_seeker){.client = exchange->client.text}, &err);
    zk_stored_circuit_destroy(&found);
    if (status == ZK_OK)
        status = zk_store_get_registration(&outcome, circuit, exchange->store, found.serial,
                                           ZK_CIRCUIT_WITH_VKEY, &err);
    if (status != ZK_OK) return zk_refuse_for_error(exchange, &err);
    return outcome == ZK_STORE_DONE || refuse_unknown_key(exchange);
}

/* A URL is always downloaded and hashed, even for a key that some circuit has already. */
static bool follow_reference(zk_stored_circuit *circuit, zk_exchange *exchange)
{
    if (!read_reference(circuit, exchange) || check_name(exchange, circuit->key) == NAME_REFUSED)
        return false;
    if (circuit->url)
        return check_may_fetch(exchange) && zk_fetch_key(exchange, circuit->url) &&
               examine_body(circuit, exchange);
    zk_body_drop(exchange);
    return copy_own_circuit(circuit, exchange);
}

/* The exchange's body is the key, if it has one. */
static void keep(zk_stored_circuit *circuit, zk_exchange *exchange)
{
    zk_store_outcome outcome = ZK_STORE_MISSING;
    zk_error err;
    const name_verdict verdict = check_name(exchange, circuit->key);
    const bool replaces = verdict == NAME_GETS_NEW_KEY;
    if (verdict == NAME_REFUSED) return;
    memcpy(circuit->name, zk_subject_circuit(exchange).text, sizeof circuit->name);
    if (zk_store_put_circuit(&outcome, exchange->store, circuit, exchange->body, replaces, &err) != ZK_OK)
        zk_refuse_for_error(exchange, &err);
    else if (outcome == ZK_STORE_CONFLICT && replaces)
        zk_refuse(exchange, ZK_REFUSE_CONFLICT,
                  "the generator of %s does not fit the new key, or that has several: register the key with "
                  "one generator under another name, and then replace by the key's hash alone",
                  exchange->subject);
    else if (outcome == ZK_STORE_CONFLICT)
        refuse_other_key(exchange);
    else if (outcome == ZK_STORE_FULL)
        zk_refuse(exchange, ZK_REFUSE_OVER_QUOTA,
                  "the client has its limit of %d circuits, counting replaced keys that jobs still need: "
                  "delete one",
                  ZK_MAX_REGISTRATIONS);
    else if (outcome == ZK_STORE_MISSING)
        refuse_unknown_key(exchange);
    else
        zk_reply_with_circuit(exchange,
                              outcome == ZK_STORE_DONE && !replaces ? MHD_HTTP_CREATED : MHD_HTTP_OK);
    if (exchange->refusal_code || (outcome == ZK_STORE_REPEAT && !exchange->body)) return;
    zk_log(ZK_LOG_INFO, "registered the circuit %s%s, with a %skey of %s%s", circuit->name,
           outcome == ZK_STORE_REPEAT ? " again" : "", replaces ? "new " : "",
           zk_bytes_text(circuit->key_bytes).text, circuit->url ? " at a URL" : "");
    const char *warning = zk_circuit_warning(circuit);
    if (warning) zk_log(ZK_LOG_WARNING, "circuit %s: %s", circuit->name, warning);
}

void zk_register_circuit(zk_exchange *exchange)
{
    zk_stored_circuit circuit = {0};
    if (zk_body_is_json(exchange)
            ? follow_reference(&circuit, exchange)
            : zk_query_sha256(circuit.key, exchange, "sha256") && examine_body(&circuit, exchange))
        keep(&circuit, exchange);
    zk_stored_circuit_destroy(&circuit);
}
