#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "pool/server/store/state.h"

#define CIRCUIT_COLUMNS "name, key_hash, key_bytes, signals, wires, serial, created_at, url"

static void read_circuit(zk_stored_circuit *out, zk_transaction *tx, zk_sql_row row)
{
    zk_row_copy(out->name, sizeof out->name, &row);
    zk_row_hex(out->key, sizeof out->key, &row);
    out->key_bytes = (uint64_t)zk_row_integer(&row);
    out->signals = (uint64_t)zk_row_integer(&row);
    out->wires = (uint64_t)zk_row_integer(&row);
    out->serial = zk_row_integer(&row);
    out->created_at = zk_row_integer(&row);
    out->url = zk_row_duplicate(tx, &row);
    out->vkey = zk_row_duplicate(tx, &row);
}

void zk_stored_circuit_destroy(zk_stored_circuit *circuit)
{
    free(circuit->url);
    free(circuit->vkey);
    circuit->url = circuit->vkey = NULL;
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
    if (circuit->url) return zk_fail(err, ZK_E_MISUSE, "a key is uploaded or has a URL, not both");
    if (memcmp(zk_upload_sha256(upload), circuit->key, ZK_SHA256_BYTES) != 0)
        return zk_fail(err, ZK_E_INPUT,
                       "the uploaded key has SHA-256 %s, not %s; check that it is the right file",
                       zk_hash_text_of(zk_upload_sha256(upload)).text, zk_hash_text_of(circuit->key).text);
    if (zk_upload_size(upload) != circuit->key_bytes)
        return zk_fail(err, ZK_E_INPUT, "the uploaded key has %" PRIu64 " bytes, not %" PRIu64,
                       zk_upload_size(upload), circuit->key_bytes);
    return ZK_OK;
}

static bool holds_key(const zk_store *store, const zk_stored_circuit *circuit)
{
    char path[PATH_MAX];
    zk_store_key_path(path, store, circuit->key);
    struct stat status;
    return stat(path, &status) == 0 && (uint64_t)status.st_size == circuit->key_bytes;
}

zk_status zk_store_put_circuit(zk_store_outcome *outcome, zk_store *store, const zk_stored_circuit *circuit,
                               zk_upload *upload, zk_error *err)
{
    zk_status status = check_circuit(circuit, upload, err);
    if (status != ZK_OK) return status;
    zk_hash_text key = zk_hash_text_of(circuit->key);

    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_DURABLE, err);
    zk_store_lock_books(&tx);
    const zk_sql_rows *old =
        ZK_SQL(&tx, "SELECT CASE WHEN key_hash = $2 AND vkey = $3 THEN 1 END FROM circuits WHERE name = $1",
               zk_text(circuit->name), zk_text(key.text), zk_text(circuit->vkey));
    if (old->count > 0 && !zk_sql_integer(old)) {
        *outcome = ZK_STORE_CONFLICT;
    } else if (!upload && !circuit->url && !holds_key(store, circuit)) {
        *outcome = ZK_STORE_MISSING;
    } else {
        *outcome = old->count > 0 ? ZK_STORE_REPEAT : ZK_STORE_DONE;
        if (upload && tx.status == ZK_OK) tx.status = zk_upload_move(upload, ZK_SHELF_KEYS, key.text, err);
        ZK_SQL(&tx,
               "INSERT INTO circuits (name, key_hash, key_bytes, signals, wires, url, vkey, created_at)"
               " VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT (name) DO UPDATE SET url = $6,"
               " key_bytes = $3, wires = CASE WHEN $5 > 0 THEN $5 ELSE circuits.wires END",
               zk_text(circuit->name), zk_text(key.text), zk_integer((int64_t)circuit->key_bytes),
               zk_integer((int64_t)circuit->signals), zk_integer((int64_t)circuit->wires),
               zk_text(circuit->url), zk_text(circuit->vkey), zk_integer(tx.now));
        if (circuit->url) /* workers ask for a key by its hash, so it has one URL under all its names */
            ZK_SQL(&tx, "UPDATE circuits SET url = $1 WHERE key_hash = $2 AND url IS NOT NULL",
                   zk_text(circuit->url), zk_text(key.text));
    }
    return zk_sql_commit(&tx);
}

zk_status zk_store_get_circuit(zk_store_outcome *outcome, zk_stored_circuit *out, zk_store *store,
                               const char *name, zk_error *err)
{
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_READ, err);
    const zk_sql_rows *rows = ZK_SQL(&tx, "SELECT " CIRCUIT_COLUMNS ", vkey FROM circuits WHERE name = $1",
                                     zk_text(zk_clean(name).text));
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

zk_status zk_store_drop_key(bool *is_removed, zk_store *store, const char *hash, zk_error *err)
{
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_LAZY, err);
    zk_store_lock_books(&tx);
    const zk_sql_rows *users =
        ZK_SQL(&tx, "SELECT 1 FROM circuits WHERE key_hash = $1 AND url IS NULL LIMIT 1", zk_text(hash));
    *is_removed =
        tx.status == ZK_OK && users->count == 0 && zk_data_remove(&store->folder, ZK_SHELF_KEYS, hash);
    return zk_sql_commit(&tx);
}

zk_status zk_store_delete_circuit(zk_store_outcome *outcome, zk_store *store, const char *name, zk_error *err)
{
    zk_clean_text circuit = zk_clean(name);
    zk_hash_text key;
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_DURABLE, err);
    zk_store_lock_books(&tx);
    const zk_sql_rows *rows =
        ZK_SQL(&tx, "SELECT key_hash FROM circuits WHERE name = $1 {lock}", zk_text(circuit.text));
    zk_sql_row row = zk_sql_row_at(rows, 0);
    zk_row_copy(key.text, sizeof key.text, &row);
    const zk_sql_rows *unfinished =
        ZK_SQL(&tx, "SELECT 1 FROM jobs WHERE circuit = $1 AND state IN ('queued', 'running') LIMIT 1",
               zk_text(circuit.text));
    *outcome = rows->count == 0 ? ZK_STORE_MISSING : unfinished->count ? ZK_STORE_CONFLICT : ZK_STORE_DONE;
    if (*outcome == ZK_STORE_DONE) {
        ZK_SQL(&tx, "DELETE FROM circuits WHERE name = $1", zk_text(circuit.text));
        ZK_SQL(&tx, "DELETE FROM tallies WHERE circuit = $1", zk_text(circuit.text));
    }
    /* The file goes only once the row is gone for good. If that fails, a sweep will see to it. */
    bool is_removed;
    if (zk_sql_commit(&tx) == ZK_OK && *outcome == ZK_STORE_DONE)
        zk_store_drop_key(&is_removed, store, key.text, NULL);
    return tx.status;
}
