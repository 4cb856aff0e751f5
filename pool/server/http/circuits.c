/* Showing and deleting circuits. */
#include <stdlib.h>
#include <string.h>

#include "core/sys/log.h"
#include "core/sys/text.h"
#include "pool/server/http/routes.h"

static zk_circuit_name full_name(const zk_exchange *exchange, const char *name)
{
    return zk_is_circuit_name(name) ? zk_circuit_full_name(exchange->client.text, name)
                                    : (zk_circuit_name){""};
}

zk_circuit_name zk_subject_circuit(const zk_exchange *exchange)
{
    return full_name(exchange, exchange->subject);
}

static bool refuse_unknown(zk_exchange *exchange, const char *name)
{
    return zk_refuse(exchange, ZK_REFUSE_NOT_FOUND,
                     "there is no circuit \"%s\": register it with PUT /v1/circuits/NAME",
                     zk_excerpt(name, strlen(name)).text);
}

bool zk_require_circuit(zk_stored_circuit *out, zk_exchange *exchange, const char *name,
                        zk_circuit_detail detail)
{
    *out = (zk_stored_circuit){0};
    zk_store_outcome outcome;
    zk_error err;
    if (zk_store_get_circuit(&outcome, out, exchange->store, full_name(exchange, name).text, detail, &err) !=
        ZK_OK)
        return zk_refuse_for_error(exchange, &err);
    return outcome == ZK_STORE_DONE || refuse_unknown(exchange, name);
}

bool zk_require_system(const zk_system **out, zk_exchange *exchange, const zk_stored_circuit *circuit)
{
    zk_error err;
    return zk_system_find(out, circuit->system, &err) == ZK_OK ||
           zk_refuse(exchange, ZK_REFUSE_UNAVAILABLE, "%s", err.message);
}

/* A URL may be signed, and is then a secret: only its origin is shown. */
static void put_origin(zk_json_writer *json, const char *url)
{
    const char *host = url ? strstr(url, "://") : NULL;
    if (!host) {
        zk_put_text(json, "key_origin", NULL);
        return;
    }
    host += strlen("://");
    int scheme_length = (int)(host - url);
    const char *end = host + strcspn(host, "/?#"), *login_end = memrchr(host, '@', (size_t)(end - host));
    if (login_end) host = login_end + 1;
    char origin[sizeof "https://" + sizeof(zk_endpoint_text)];
    snprintf(origin, sizeof origin, "%.*s%.*s", scheme_length, url, (int)(end - host), host);
    zk_put_text(json, "key_origin", origin);
}

const char *zk_circuit_warning(const zk_stored_circuit *circuit)
{
    const zk_system *system;
    const bool is_due = circuit->is_forgeable && zk_system_find(&system, circuit->system, NULL) == ZK_OK;
    return is_due ? system->forgeable_warning : NULL;
}

static void put_generator(zk_json_writer *json, const zk_stored_generator *generator)
{
    if (generator->bytes == 0) {
        zk_put_json(json, "generator", NULL);
        return;
    }
    char hash[2 * ZK_SHA256_BYTES + 1];
    zk_put_open(json, "generator", '{');
    zk_put_text(json, "format", generator->format);
    zk_put_text(json, "sha256", zk_hex_encode(hash, generator->sha256, sizeof generator->sha256));
    zk_put_integer(json, "bytes", (int64_t)generator->bytes);
    zk_put_close(json, '}');
}

static void put_circuit(zk_json_writer *json, const zk_store *store, const zk_stored_circuit *circuit)
{
    char hash[2 * ZK_SHA256_BYTES + 1];
    zk_put_open(json, NULL, '{');
    zk_put_text(json, "name", zk_circuit_own_name(circuit->name));
    zk_put_text(json, "client", zk_circuit_client(circuit->name).text);
    zk_put_text(json, "system", circuit->system);
    zk_put_text(json, "sha256", zk_hex_encode(hash, circuit->key, sizeof circuit->key));
    zk_put_integer(json, "key_bytes", (int64_t)circuit->key_bytes);
    put_origin(json, circuit->url);
    put_generator(json, &circuit->generator);
    zk_put_text(json, "missing",
                zk_store_lacks_key(store, circuit)         ? "key"
                : zk_store_lacks_generator(store, circuit) ? "generator"
                                                           : NULL);
    zk_put_text(json, "warning", zk_circuit_warning(circuit));
    zk_put_integer(json, "wires", (int64_t)circuit->wires);
    zk_put_integer(json, "public_signals", (int64_t)circuit->signals);
    zk_put_integer(json, "work", (int64_t)circuit->work);
    zk_put_time(json, "created_at", circuit->created_at);
    if (circuit->vkey) zk_put_json(json, "verification_key", circuit->vkey);
    zk_put_close(json, '}');
}

void zk_reply_with_circuit(zk_exchange *exchange, unsigned status)
{
    zk_stored_circuit circuit;
    if (!zk_require_circuit(&circuit, exchange, exchange->subject, ZK_CIRCUIT_WITH_VKEY)) return;
    zk_json_writer *json = zk_reply_begin(exchange);
    if (json) put_circuit(json, exchange->store, &circuit);
    zk_reply_end_json(exchange, status);
    zk_stored_circuit_destroy(&circuit);
}

void zk_get_circuit(zk_exchange *exchange)
{
    zk_reply_with_circuit(exchange, MHD_HTTP_OK);
}

void zk_list_circuits(zk_exchange *exchange)
{
    uint8_t key[ZK_SHA256_BYTES], generator[ZK_SHA256_BYTES];
    if (!zk_query_sha256(key, exchange, "sha256") || !zk_query_sha256(generator, exchange, "generator"))
        return;
    size_t limit, count;
    zk_stored_circuit *circuits = zk_page_new(&limit, exchange, sizeof *circuits);
    if (!circuits) return;
    zk_circuit_filter filter = {zk_client_scope(exchange), zk_query(exchange, "sha256") ? key : NULL,
                                zk_query(exchange, "generator") ? generator : NULL, zk_page_start(exchange)};
    /* One who looks for a hash wants a name to submit to. */
    if (filter.key || filter.generator) filter.client = exchange->client.text;
    zk_error err;
    if (zk_store_list_circuits(circuits, &count, limit, exchange->store, &filter, &err) != ZK_OK)
        zk_refuse_for_error(exchange, &err);
    zk_json_writer *json = zk_page_begin(exchange, "circuits");
    for (size_t i = 0; json && i < count; i++) put_circuit(json, exchange->store, &circuits[i]);
    zk_page_end(exchange, count == limit ? circuits[count - 1].name : NULL);
    for (size_t i = 0; i < count; i++) zk_stored_circuit_destroy(&circuits[i]);
    free(circuits);
}

void zk_delete_circuit(zk_exchange *exchange)
{
    const char *name = exchange->subject;
    zk_store_outcome outcome;
    zk_error err;
    if (zk_store_delete_circuit(&outcome, exchange->store, zk_subject_circuit(exchange).text, &err) !=
        ZK_OK) {
        zk_refuse_for_error(exchange, &err);
    } else if (outcome == ZK_STORE_MISSING) {
        refuse_unknown(exchange, name);
    } else if (outcome == ZK_STORE_CONFLICT) {
        zk_refuse(exchange, ZK_REFUSE_CONFLICT,
                  "the circuit %s has unfinished jobs: wait for them or cancel them first", name);
    } else {
        zk_log(ZK_LOG_INFO, "deleted the circuit %s", zk_subject_circuit(exchange).text);
        zk_reply_empty(exchange, MHD_HTTP_NO_CONTENT);
    }
}
