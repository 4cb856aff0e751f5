/* Reading circuits. registration.c makes and removes them. */
#include <stdlib.h>

#include "pool/server/store/state.h"

#define CIRCUIT_COLUMNS                                                                                 \
    "name, system, key_hash, key_bytes, signals, wires, host_bytes, device_bytes, work, is_forgeable, " \
    "witness_form, serial, created_at, url, " ZK_GENERATOR_COLUMNS

static void read_circuit(zk_stored_circuit *out, zk_transaction *tx, zk_sql_row row)
{
    zk_row_copy(out->name, sizeof out->name, &row);
    out->name[strcspn(out->name, "@")] = '\0';
    zk_row_copy(out->system, sizeof out->system, &row);
    zk_row_hex(out->key, sizeof out->key, &row);
    out->key_bytes = (uint64_t)zk_row_integer(&row);
    out->signals = (uint64_t)zk_row_integer(&row);
    out->wires = (uint64_t)zk_row_integer(&row);
    out->needs = zk_row_memory(&row);
    out->work = (uint64_t)zk_row_integer(&row);
    out->is_forgeable = zk_row_integer(&row);
    zk_row_copy(out->witness_form, sizeof out->witness_form, &row);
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

void zk_store_key_path(char out[PATH_MAX], const zk_store *store, const uint8_t key[ZK_SHA256_BYTES])
{
    zk_data_path(out, &store->folder, ZK_SHELF_KEYS, zk_hash_text_of(key).text);
}

bool zk_store_lacks_key(const zk_store *store, const zk_stored_circuit *circuit)
{
    return !circuit->url && !zk_data_has_size(&store->folder, ZK_SHELF_KEYS,
                                              zk_hash_text_of(circuit->key).text, circuit->key_bytes);
}

#define SELECT_CIRCUIT(condition)                                 \
    "SELECT " CIRCUIT_COLUMNS ", CASE WHEN $2 = 1 THEN vkey END," \
    " CASE WHEN $2 = 2 THEN generator_interface END FROM circuits WHERE " condition

static zk_status get(zk_store_outcome *outcome, zk_stored_circuit *out, zk_store *store,
                     const char *statement, zk_sql_value which, zk_circuit_detail detail, zk_error *err)
{
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_READ, err);
    const zk_sql_rows *rows = ZK_SQL(&tx, statement, which, zk_integer(detail));
    *outcome = rows->count ? ZK_STORE_DONE : ZK_STORE_MISSING;
    read_circuit(out, &tx, zk_sql_row_at(rows, 0));
    if (zk_sql_commit(&tx) != ZK_OK) zk_stored_circuit_destroy(out);
    return tx.status;
}

zk_status zk_store_get_circuit(zk_store_outcome *outcome, zk_stored_circuit *out, zk_store *store,
                               const char *name, zk_circuit_detail detail, zk_error *err)
{
    return get(outcome, out, store, SELECT_CIRCUIT("name = $1"), zk_text(zk_clean(name).text), detail, err);
}

zk_status zk_store_get_registration(zk_store_outcome *outcome, zk_stored_circuit *out, zk_store *store,
                                    int64_t serial, zk_circuit_detail detail, zk_error *err)
{
    return get(outcome, out, store, SELECT_CIRCUIT("serial = $1"), zk_integer(serial), detail, err);
}

zk_status zk_store_list_circuits(zk_stored_circuit *out, size_t *count, size_t most, zk_store *store,
                                 const zk_circuit_filter *filter, zk_error *err)
{
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_READ, err);
    const zk_sql_rows *rows = ZK_SQL(
        &tx,
        "SELECT " CIRCUIT_COLUMNS " FROM circuits WHERE name > $1 AND key_hash = coalesce($4, key_hash)"
        " AND client = coalesce($3, client) AND ($5 IS NULL OR generator_hash = $5) AND retired_at IS NULL"
        " ORDER BY name LIMIT $2",
        zk_text(zk_clean(filter->after).text), zk_integer((int64_t)most), zk_text(filter->client),
        zk_text(filter->key ? zk_hash_text_of(filter->key).text : NULL),
        zk_text(filter->generator ? zk_hash_text_of(filter->generator).text : NULL));
    for (*count = 0; *count < rows->count; ++*count)
        read_circuit(&out[*count], &tx, zk_sql_row_at(rows, *count));
    if (zk_sql_commit(&tx) != ZK_OK)
        while (*count > 0) zk_stored_circuit_destroy(&out[--*count]);
    return tx.status;
}

/* A worker asks by hash alone, so the job that it asks for is taken to be the latest that its owner holds. */
zk_status zk_store_find_key(zk_store_outcome *outcome, zk_stored_circuit *out, zk_store *store,
                            const uint8_t key[ZK_SHA256_BYTES], zk_file_seeker seeker, zk_error *err)
{
    const zk_hash_text hash = zk_hash_text_of(key);
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_READ, err);
    const zk_sql_rows *rows =
        ZK_SQL(&tx,
               "SELECT " CIRCUIT_COLUMNS " FROM circuits c WHERE key_hash = $1 AND " ZK_IS_WITHIN_REACH
               " ORDER BY CASE WHEN url IS NULL THEN $4 ELSE 0 END DESC, CASE WHEN url IS NULL THEN 0 ELSE"
               " coalesce((SELECT max(started_at) FROM jobs WHERE circuit = c.name AND state = 'running'"
               " AND owner = $3), 0) END DESC, serial DESC LIMIT 1",
               zk_text(hash.text), zk_text(seeker.client), zk_text(seeker.owner),
               zk_integer(zk_data_exists(&store->folder, ZK_SHELF_KEYS, hash.text) ? 1 : -1));
    *outcome = rows->count ? ZK_STORE_DONE : ZK_STORE_MISSING;
    read_circuit(out, &tx, zk_sql_row_at(rows, 0));
    if (zk_sql_commit(&tx) != ZK_OK) zk_stored_circuit_destroy(out);
    return tx.status;
}
