/* A circuit's witness generator. Submitting takes a shared lock on the circuit's row, so no input is queued
 * while its generator changes. */
#include "pool/server/store/state.h"

static bool has_unfinished_inputs(zk_transaction *tx, int64_t circuit)
{
    const zk_sql_rows *inputs = ZK_SQL(
        tx, "SELECT 1 FROM jobs WHERE circuit_serial = $1 AND is_input = 1 LIMIT 1", zk_integer(circuit));
    return inputs->count > 0;
}

zk_status zk_store_put_generator(zk_store_outcome *outcome, zk_store *store, int64_t circuit_serial,
                                 const char *format, const char *interface, zk_upload *upload, zk_error *err)
{
    const zk_hash_text hash = zk_hash_text_of(zk_upload_sha256(upload));
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_DURABLE, err);
    zk_store_lock_books(&tx);
    zk_sql_row row = zk_sql_row_at(
        ZK_SQL(&tx,
               "SELECT name, generator_hash FROM circuits WHERE serial = $1 AND retired_at IS NULL {lock}",
               zk_integer(circuit_serial)),
        0);
    const char *circuit = zk_row_text(&row), *old = zk_row_text(&row);
    if (!circuit) {
        *outcome = ZK_STORE_MISSING;
    } else if (old ? strcmp(old, hash.text) != 0 : has_unfinished_inputs(&tx, circuit_serial)) {
        *outcome = ZK_STORE_CONFLICT;
    } else {
        *outcome = old ? ZK_STORE_REPEAT : ZK_STORE_DONE;
        if (tx.status == ZK_OK) tx.status = zk_upload_move(upload, ZK_SHELF_GENERATORS, hash.text, err);
        ZK_SQL(&tx,
               "UPDATE circuits SET generator_format = $2, generator_hash = $3, generator_bytes = $4,"
               " generator_interface = $5 WHERE serial = $1",
               zk_integer(circuit_serial), zk_text(format), zk_text(hash.text),
               zk_integer((int64_t)zk_upload_size(upload)), zk_text(interface));
        zk_store_end_pauses(&tx, hash.text);
    }
    return zk_sql_commit(&tx);
}

zk_status zk_store_delete_generator(zk_store_outcome *outcome, zk_store *store, const char *circuit,
                                    zk_error *err)
{
    zk_hash_text hash;
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_DURABLE, err);
    zk_store_lock_books(&tx);
    zk_sql_row row =
        zk_sql_row_at(ZK_SQL(&tx, "SELECT serial, generator_hash FROM circuits WHERE name = $1 {lock}",
                             zk_text(zk_clean(circuit).text)),
                      0);
    const int64_t serial = zk_row_integer(&row);
    zk_row_copy(hash.text, sizeof hash.text, &row);
    *outcome = !*hash.text                          ? ZK_STORE_MISSING
               : has_unfinished_inputs(&tx, serial) ? ZK_STORE_CONFLICT
                                                    : ZK_STORE_DONE;
    if (*outcome == ZK_STORE_DONE) {
        ZK_SQL(&tx,
               "UPDATE circuits SET generator_format = NULL, generator_hash = NULL, generator_bytes = NULL,"
               " generator_interface = NULL WHERE serial = $1",
               zk_integer(serial));
        zk_store_note_deletion(&tx, hash.text);
        /* How workers have fared with it says nothing of the next. */
        ZK_SQL(&tx, "DELETE FROM backoffs WHERE circuit_serial = $1 AND is_input = 1", zk_integer(serial));
    }
    if (zk_sql_commit(&tx) == ZK_OK && *outcome == ZK_STORE_DONE)
        zk_store_drop_file(store, ZK_SHELF_GENERATORS, hash.text, ZK_SELECT_GENERATOR_USERS);
    return tx.status;
}

bool zk_store_lacks_generator(const zk_store *store, const zk_stored_circuit *circuit)
{
    const zk_stored_generator *it = &circuit->generator;
    return it->bytes > 0 && !zk_data_has_size(&store->folder, ZK_SHELF_GENERATORS,
                                              zk_hash_text_of(it->sha256).text, it->bytes);
}
