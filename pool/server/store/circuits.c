#include <inttypes.h>
#include <stdlib.h>

#include "pool/server/store/state.h"

#define CIRCUIT_COLUMNS                                                                                   \
    "name, system, key_hash, key_bytes, signals, wires, host_bytes, device_bytes, is_forgeable, serial, " \
    "created_at, url, " ZK_GENERATOR_COLUMNS

static void read_circuit(zk_stored_circuit *out, zk_transaction *tx, zk_sql_row row)
{
    zk_row_copy(out->name, sizeof out->name, &row);
    zk_row_copy(out->system, sizeof out->system, &row);
    zk_row_hex(out->key, sizeof out->key, &row);
    out->key_bytes = (uint64_t)zk_row_integer(&row);
    out->signals = (uint64_t)zk_row_integer(&row);
    out->wires = (uint64_t)zk_row_integer(&row);
    out->needs = zk_row_memory(&row);
    out->is_forgeable = zk_row_integer(&row);
    out->serial = zk_row_integer(&row);
    out->created_at = zk_row_integer(&row);
    out->url = zk_row_duplicate(tx, &row);
    out->generator = zk_row_generator(&row);
    out->vkey = zk_row_duplicate(tx, &row);
    out->interface = zk_row_duplicate(tx, &row);
}

void zk_stored_circuit_destroy(zk_stored_circuit *circuit)
{
    free(circuit->url);
    free(circuit->vkey);
    free(circuit->interface);
    circuit->url = circuit->vkey = circuit->interface = NULL;
}

bool zk_store_is_circuit_name(const char *name)
{
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-");
    return length > 0 && length < ZK_STORE_NAME_SIZE && name[length] == '\0' && name[0] != '.';
}

void zk_store_key_path(char out[PATH_MAX], const zk_store *store, const uint8_t key[ZK_SHA256_BYTES])
{
    zk_data_path(out, &store->folder, ZK_SHELF_KEYS, zk_hash_text_of(key).text);
}

static bool is_plain_url(const char *url)
{
    size_t length = 0;
    while (url[length] > ' ' && url[length] <= '~') length++;
    return length > 0 && length <= ZK_STORE_MAX_URL && url[length] == '\0';
}

static zk_status check_circuit(const zk_stored_circuit *circuit, const zk_upload *upload, zk_error *err)
{
    if (!zk_store_is_circuit_name(circuit->name))
        return zk_fail(err, ZK_E_INPUT,
                       "\"%s\" cannot name a circuit; expected 1 to %d letters, digits, '.', '_' or '-', the "
                       "first not '.'",
                       zk_excerpt(circuit->name, strlen(circuit->name)).text, ZK_STORE_NAME_SIZE - 1);
    if (circuit->url && !is_plain_url(circuit->url))
        return zk_fail(
            err, ZK_E_INPUT,
            "the key's URL must be 1 to %d ASCII characters, with spaces and others percent-encoded",
            ZK_STORE_MAX_URL);
    if (!upload) return ZK_OK;
    if (memcmp(zk_upload_sha256(upload), circuit->key, ZK_SHA256_BYTES) != 0)
        return zk_fail(err, ZK_E_INPUT,
                       "the uploaded key has SHA-256 %s, not %s; check that it is the right file",
                       zk_hash_text_of(zk_upload_sha256(upload)).text, zk_hash_text_of(circuit->key).text);
    if (zk_upload_size(upload) != circuit->key_bytes)
        return zk_fail(err, ZK_E_INPUT, "the uploaded key has %" PRIu64 " bytes, not %" PRIu64,
                       zk_upload_size(upload), circuit->key_bytes);
    return ZK_OK;
}

bool zk_store_lacks_key(const zk_store *store, const zk_stored_circuit *circuit)
{
    return !circuit->url && !zk_data_has_size(&store->folder, ZK_SHELF_KEYS,
                                              zk_hash_text_of(circuit->key).text, circuit->key_bytes);
}

void zk_store_end_pauses(zk_transaction *tx, const char *hash)
{
#define USERS "(SELECT name FROM circuits WHERE key_hash = $1 OR generator_hash = $1)"
    ZK_SQL(tx, "UPDATE backoffs SET failures = 0, retry_at = 0 WHERE failures > 0 AND circuit IN " USERS,
           zk_text(hash));
    ZK_SQL(tx,
           "UPDATE attempts SET tries = 0, retry_at = 0"
           " WHERE (SELECT circuit FROM jobs WHERE serial = attempts.job AND deaths = 0) IN " USERS,
           zk_text(hash));
    ZK_SQL(tx, "{alone}");
    ZK_SQL(tx, "DELETE FROM waits WHERE circuit IN " USERS, zk_text(hash));
#undef USERS
}

/* For a key that has just been seen whole. Workers ask for it by its hash, so it has one URL under all its
 * names. */
static void renew_key(zk_transaction *tx, const zk_stored_circuit *circuit, zk_sql_value key)
{
    ZK_SQL(tx,
           "UPDATE circuits SET"
           " url = CASE WHEN name = $2 OR url IS NOT NULL AND $3 IS NOT NULL THEN $3 ELSE url END,"
           " host_bytes = $4, device_bytes = $5, is_forgeable = $6 WHERE key_hash = $1",
           key, zk_text(circuit->name), zk_text(circuit->url), zk_integer((int64_t)circuit->needs.host_bytes),
           zk_integer((int64_t)circuit->needs.device_bytes), zk_integer(circuit->is_forgeable));
    zk_store_end_pauses(tx, key.text);
}

zk_status zk_store_put_circuit(zk_store_outcome *outcome, zk_store *store, const zk_stored_circuit *circuit,
                               zk_upload *upload, zk_error *err)
{
    zk_status status = check_circuit(circuit, upload, err);
    if (status != ZK_OK) return status;
    zk_hash_text key = zk_hash_text_of(circuit->key);

    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_DURABLE, err);
    zk_store_lock_books(&tx);
    zk_sql_row old = zk_sql_row_at(
        ZK_SQL(&tx, "SELECT key_hash FROM circuits WHERE name = $1", zk_text(circuit->name)), 0);
    const char *old_key = zk_row_text(&old);
    if (old_key && strcmp(old_key, key.text) != 0) {
        *outcome = ZK_STORE_CONFLICT;
    } else if (!upload && zk_store_lacks_key(store, circuit)) {
        *outcome = ZK_STORE_MISSING;
    } else {
        *outcome = old_key ? ZK_STORE_REPEAT : ZK_STORE_DONE;
        if (upload && !circuit->url && tx.status == ZK_OK)
            tx.status = zk_upload_move(upload, ZK_SHELF_KEYS, key.text, err);
        if (!old_key)
            ZK_SQL(&tx,
                   "INSERT INTO circuits (name, key_hash, key_bytes, signals, wires, host_bytes,"
                   " device_bytes, url, vkey, created_at, is_forgeable, system)"
                   " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)",
                   zk_text(circuit->name), zk_text(key.text), zk_integer((int64_t)circuit->key_bytes),
                   zk_integer((int64_t)circuit->signals), zk_integer((int64_t)circuit->wires),
                   zk_integer((int64_t)circuit->needs.host_bytes),
                   zk_integer((int64_t)circuit->needs.device_bytes), zk_text(circuit->url),
                   zk_text(circuit->vkey), zk_integer(tx.now), zk_integer(circuit->is_forgeable),
                   zk_text(circuit->system));
        if (upload) renew_key(&tx, circuit, zk_text(key.text));
    }
    /* The URL has just been checked, so the circuits that have it need no copy. */
    if (zk_sql_commit(&tx) == ZK_OK && *outcome == ZK_STORE_REPEAT && upload && circuit->url)
        zk_store_drop_file(store, ZK_SHELF_KEYS, key.text,
                           "SELECT 1 FROM circuits WHERE key_hash = $1 AND url IS NULL LIMIT 1");
    return tx.status;
}

zk_status zk_store_get_circuit(zk_store_outcome *outcome, zk_stored_circuit *out, zk_store *store,
                               const char *name, zk_circuit_detail detail, zk_error *err)
{
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_READ, err);
    const zk_sql_rows *rows =
        ZK_SQL(&tx,
               "SELECT " CIRCUIT_COLUMNS ", CASE WHEN $2 = 1 THEN vkey END,"
               " CASE WHEN $3 = 1 THEN generator_interface END FROM circuits WHERE name = $1",
               zk_text(zk_clean(name).text), zk_integer(detail == ZK_CIRCUIT_WITH_VKEY),
               zk_integer(detail == ZK_CIRCUIT_WITH_INTERFACE));
    *outcome = rows->count ? ZK_STORE_DONE : ZK_STORE_MISSING;
    read_circuit(out, &tx, zk_sql_row_at(rows, 0));
    if (zk_sql_commit(&tx) != ZK_OK) zk_stored_circuit_destroy(out);
    return tx.status;
}

zk_status zk_store_list_circuits(zk_stored_circuit *out, size_t *count, size_t most, zk_store *store,
                                 const char *after, zk_error *err)
{
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_READ, err);
    const zk_sql_rows *rows =
        ZK_SQL(&tx, "SELECT " CIRCUIT_COLUMNS " FROM circuits WHERE name > $1 ORDER BY name LIMIT $2",
               zk_text(zk_clean(after).text), zk_integer((int64_t)most));
    for (*count = 0; *count < rows->count; ++*count)
        read_circuit(&out[*count], &tx, zk_sql_row_at(rows, *count));
    if (zk_sql_commit(&tx) != ZK_OK)
        while (*count > 0) zk_stored_circuit_destroy(&out[--*count]);
    return tx.status;
}

zk_status zk_store_delete_circuit(zk_store_outcome *outcome, zk_store *store, const char *name, zk_error *err)
{
    zk_clean_text circuit = zk_clean(name);
    zk_hash_text key, generator;
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_DURABLE, err);
    zk_store_lock_books(&tx);
    const zk_sql_rows *rows = ZK_SQL(
        &tx, "SELECT key_hash, generator_hash FROM circuits WHERE name = $1 {lock}", zk_text(circuit.text));
    zk_sql_row row = zk_sql_row_at(rows, 0);
    zk_row_copy(key.text, sizeof key.text, &row);
    zk_row_copy(generator.text, sizeof generator.text, &row);
    const zk_sql_rows *unfinished =
        ZK_SQL(&tx, "SELECT 1 FROM jobs WHERE circuit = $1 AND state IN ('queued', 'running') LIMIT 1",
               zk_text(circuit.text));
    *outcome = rows->count == 0 ? ZK_STORE_MISSING : unfinished->count ? ZK_STORE_CONFLICT : ZK_STORE_DONE;
    if (*outcome == ZK_STORE_DONE) {
        ZK_SQL(&tx, "DELETE FROM circuits WHERE name = $1", zk_text(circuit.text));
        ZK_SQL(&tx, "DELETE FROM tallies WHERE circuit = $1", zk_text(circuit.text));
        ZK_SQL(&tx, "DELETE FROM backoffs WHERE circuit = $1", zk_text(circuit.text));
    }
    if (zk_sql_commit(&tx) != ZK_OK || *outcome != ZK_STORE_DONE) return tx.status;
    zk_store_drop_file(store, ZK_SHELF_KEYS, key.text, ZK_SELECT_KEY_USERS);
    if (*generator.text)
        zk_store_drop_file(store, ZK_SHELF_GENERATORS, generator.text, ZK_SELECT_GENERATOR_USERS);
    return ZK_OK;
}
