/* Giving a circuit its witness generator, and taking it away. The pool reads one, and never runs it. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/sys/file.h"
#include "core/sys/log.h"
#include "core/sys/text.h"
#include "pool/server/http/body.h"
#include "pool/server/http/routes.h"

/* Every input is checked against it, at about 0.1 s and 13 MB for each MiB. */
#define MAX_INTERFACE_BYTES (1 << 20)

typedef struct {
    zk_stored_circuit circuit;
    uint8_t hash[ZK_SHA256_BYTES];
} request;

static bool refuse_conflict(zk_exchange *exchange, bool has_another)
{
    return zk_refuse(exchange, ZK_REFUSE_CONFLICT, "the circuit %s has %s", exchange->subject,
                     has_another
                         ? "another generator: delete that first, or register the key under another name"
                         : "unfinished input jobs, so its generator cannot change: cancel them, and send "
                           "them again afterwards");
}

static bool check_takes_one(zk_exchange *exchange, const zk_stored_circuit *circuit)
{
    const zk_system *system;
    zk_error err;
    return zk_require_system(&system, exchange, circuit) &&
           (zk_system_check_inputs(system, &err) == ZK_OK || zk_refuse_for_error(exchange, &err));
}

/* The circuit is to be destroyed either way. */
static bool read_request(request *out, zk_exchange *exchange)
{
    *out = (request){0};
    if (!zk_query(exchange, "sha256"))
        return zk_refuse(exchange, ZK_REFUSE_BAD_REQUEST, "expected the generator's hash as ?sha256=HEX");
    const zk_stored_generator *old = &out->circuit.generator;
    return zk_query_sha256(out->hash, exchange, "sha256") &&
           zk_require_circuit(&out->circuit, exchange, exchange->subject, ZK_CIRCUIT_BRIEF) &&
           check_takes_one(exchange, &out->circuit) &&
           (old->bytes == 0 || memcmp(old->sha256, out->hash, ZK_SHA256_BYTES) == 0 ||
            refuse_conflict(exchange, true));
}

void zk_admit_generator(zk_exchange *exchange)
{
    request it;
    uint64_t most;
    if (read_request(&it, exchange) && zk_body_length(exchange) > 0 &&
        zk_require_storage(&most, exchange, (zk_circuit_filter){.generator = it.hash},
                           zk_body_length(exchange)))
        zk_body_expect(exchange, zk_min(most, ZK_POOL_MAX_GENERATOR_BYTES));
    zk_stored_circuit_destroy(&it.circuit);
}

static bool refuse_unknown(zk_exchange *exchange)
{
    return zk_refuse(
        exchange, ZK_REFUSE_UNKNOWN_GENERATOR,
        "there is no body, and the pool has no good copy of a generator with that SHA-256: upload it");
}

/* A file that cannot be read to its end is found out by its hash. */
static bool copy_to_body(zk_exchange *exchange, int file)
{
    char piece[16 << 10];
    bool goes_on = zk_body_restart(exchange, ZK_NO_BODY_LIMIT);
    for (ssize_t size; goes_on && (size = zk_read_all(file, piece, sizeof piece)) > 0;)
        goes_on = zk_body_add(exchange, piece, (size_t)size);
    return goes_on && zk_body_seal(exchange);
}

/* Another circuit's copy becomes the body, as it may be damaged, or not fit this circuit's key. */
static bool take_stored_copy(zk_exchange *exchange, const uint8_t hash[ZK_SHA256_BYTES])
{
    zk_store_outcome outcome;
    zk_stored_file stored;
    zk_error err;
    if (zk_store_open_generator(&outcome, &stored, exchange->store, hash,
                                (zk_file_seeker){.client = exchange->client.text}, &err) != ZK_OK)
        return zk_refuse_for_error(exchange, &err);
    if (outcome != ZK_STORE_DONE) return refuse_unknown(exchange);
    const bool is_copied = copy_to_body(exchange, stored.file);
    close(stored.file);
    return is_copied &&
           (memcmp(zk_upload_sha256(exchange->body), hash, ZK_SHA256_BYTES) == 0 || refuse_unknown(exchange));
}

static void keep(zk_exchange *exchange, int64_t circuit_serial, const char *format, const char *interface)
{
    zk_store_outcome outcome;
    zk_error err;
    request now;
    if (!zk_require_storage(NULL, exchange,
                            (zk_circuit_filter){.generator = zk_upload_sha256(exchange->body)},
                            zk_upload_size(exchange->body)))
        return;
    if (zk_store_put_generator(&outcome, exchange->store, circuit_serial, format, interface, exchange->body,
                               &err) != ZK_OK) {
        zk_refuse_for_error(exchange, &err);
    } else if (outcome == ZK_STORE_MISSING) {
        zk_refuse(exchange, ZK_REFUSE_NOT_FOUND,
                  "the circuit %s was deleted or replaced meanwhile: check it, and try again",
                  exchange->subject);
    } else if (outcome == ZK_STORE_CONFLICT) {
        if (read_request(&now, exchange)) refuse_conflict(exchange, false); /* another may have come first */
        zk_stored_circuit_destroy(&now.circuit);
    } else {
        zk_log(ZK_LOG_INFO, "the circuit %s has its generator%s: %s of %s", zk_subject_circuit(exchange).text,
               outcome == ZK_STORE_REPEAT ? " again" : "", zk_bytes_text(zk_upload_size(exchange->body)).text,
               format);
        zk_reply_with_circuit(exchange, outcome == ZK_STORE_DONE ? MHD_HTTP_CREATED : MHD_HTTP_OK);
    }
}

static void describe_and_keep(zk_exchange *exchange, const zk_stored_circuit *circuit)
{
    const zk_system *system;
    if (!zk_require_system(&system, exchange, circuit)) return;
    char *interface;
    const char *format;
    zk_error err;
    zk_status status = system->inputs->describe_generator(
        &interface, &format, zk_upload_path(exchange->body),
        (zk_circuit_shape){circuit->wires, circuit->signals, system->curve}, &err);
    if (status == ZK_OK && strlen(interface) > MAX_INTERFACE_BYTES)
        status = zk_fail(&err, ZK_E_INPUT,
                         "the list of its input signals takes %s, and a pool's limit is %s: use arrays of "
                         "signals in place of large arrays of buses, or send witnesses",
                         zk_bytes_text(strlen(interface)).text, zk_bytes_text(MAX_INTERFACE_BYTES).text);
    if (status == ZK_OK)
        keep(exchange, circuit->serial, format, interface);
    else
        zk_refuse_body(exchange, ZK_REFUSE_BAD_GENERATOR, "the generator", &err);
    free(interface);
}

void zk_put_generator(zk_exchange *exchange)
{
    request it;
    if (read_request(&it, exchange)) {
        const bool is_in_place =
            it.circuit.generator.bytes > 0 && !zk_store_lacks_generator(exchange->store, &it.circuit);
        if (!exchange->body && is_in_place)
            zk_reply_with_circuit(exchange, MHD_HTTP_OK);
        else if (exchange->body ? zk_body_require_hash(exchange, it.hash, "the generator")
                                : take_stored_copy(exchange, it.hash))
            describe_and_keep(exchange, &it.circuit);
    }
    zk_stored_circuit_destroy(&it.circuit);
}

void zk_delete_generator(zk_exchange *exchange)
{
    const char *name = exchange->subject;
    zk_store_outcome outcome;
    zk_error err;
    if (zk_store_delete_generator(&outcome, exchange->store, zk_subject_circuit(exchange).text, &err) !=
        ZK_OK) {
        zk_refuse_for_error(exchange, &err);
    } else if (outcome == ZK_STORE_MISSING) {
        zk_refuse(exchange, ZK_REFUSE_NOT_FOUND, "there is no circuit \"%s\", or it has no generator",
                  zk_excerpt(name, strlen(name)).text);
    } else if (outcome == ZK_STORE_CONFLICT) {
        refuse_conflict(exchange, false);
    } else {
        zk_log(ZK_LOG_INFO, "deleted the generator of the circuit %s", zk_subject_circuit(exchange).text);
        zk_reply_empty(exchange, MHD_HTTP_NO_CONTENT);
    }
}
