/* Registering, replacing, pricing and deleting circuits. */
#include <inttypes.h>

#include "pool/server/store/benches.h"
#include "pool/server/store/state.h"

/* A rig that is away for longer keeps a deleted key until it needs the room. */
#define DELETION_MEMORY_SECONDS (90.0 * 86400)

/* For a key that was registered before there were prices and is not at hand: Groth16's price, if the circuit
 * has as many rows as wires. */
#define GUESSED_WORK_PER_WIRE 7

static bool is_plain_url(const char *url)
{
    size_t length = 0;
    while (url[length] > ' ' && url[length] <= '~') length++;
    return length > 0 && length <= ZK_STORE_MAX_URL && url[length] == '\0';
}

static zk_status check_circuit(const zk_stored_circuit *circuit, const zk_upload *upload, zk_error *err)
{
    if (!zk_is_full_circuit_name(circuit->name))
        return zk_fail(err, ZK_E_INPUT,
                       "\"%s\" cannot name a circuit; expected 1 to %d letters, digits, '.', '_' or '-', the "
                       "first not '.'",
                       zk_excerpt(circuit->name, strlen(circuit->name)).text, ZK_MAX_CIRCUIT_NAME);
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

void zk_store_end_pauses(zk_transaction *tx, const char *hash)
{
#define USERS "(SELECT serial FROM circuits WHERE key_hash = $1 OR generator_hash = $1)"
    ZK_SQL(tx,
           "UPDATE backoffs SET failures = 0, retry_at = 0 WHERE failures > 0 AND circuit_serial IN " USERS,
           zk_text(hash));
    ZK_SQL(tx,
           "UPDATE attempts SET tries = 0, retry_at = 0"
           " WHERE (SELECT circuit_serial FROM jobs WHERE serial = attempts.job AND deaths = 0) IN " USERS,
           zk_text(hash));
    ZK_SQL(tx, "DELETE FROM deleted_files WHERE hash = $1", zk_text(hash));
    ZK_SQL(tx, "DELETE FROM notices WHERE detail = $1", zk_text(hash));
    ZK_SQL(tx, "{alone}");
    ZK_SQL(tx, "DELETE FROM waits WHERE circuit_serial IN " USERS, zk_text(hash));
#undef USERS
}

/* For a key that has just been seen whole. Workers ask for it by its hash, so it has one URL under all of a
 * client's names, and for its retired registrations, which have no name to be renewed by. */
static void renew_key(zk_transaction *tx, const zk_stored_circuit *circuit, zk_sql_value key)
{
    ZK_SQL(tx,
           "UPDATE circuits SET url = CASE WHEN name = $2 OR retired_at IS NOT NULL"
           " OR url IS NOT NULL AND $3 IS NOT NULL THEN $3 ELSE url END, host_bytes = $4,"
           " device_bytes = $5, is_forgeable = $6, work = $7 WHERE key_hash = $1"
           " AND client || '' = $8",
           key, zk_text(circuit->name), zk_text(circuit->url), zk_integer((int64_t)circuit->needs.host_bytes),
           zk_integer((int64_t)circuit->needs.device_bytes), zk_integer(circuit->is_forgeable),
           zk_integer((int64_t)circuit->work), zk_text(zk_circuit_client(circuit->name).text));
    zk_store_end_pauses(tx, key.text);
}

static void insert_circuit(zk_transaction *tx, const zk_stored_circuit *circuit, zk_sql_value key,
                           int64_t created_at)
{
    ZK_SQL(tx,
           "INSERT INTO circuits (name, key_hash, key_bytes, signals, wires, host_bytes,"
           " device_bytes, url, vkey, created_at, is_forgeable, system, work, client, witness_form)"
           " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)",
           zk_text(circuit->name), key, zk_integer((int64_t)circuit->key_bytes),
           zk_integer((int64_t)circuit->signals), zk_integer((int64_t)circuit->wires),
           zk_integer((int64_t)circuit->needs.host_bytes), zk_integer((int64_t)circuit->needs.device_bytes),
           zk_text(circuit->url), zk_text(circuit->vkey), zk_integer(created_at),
           zk_integer(circuit->is_forgeable), zk_text(circuit->system), zk_integer((int64_t)circuit->work),
           zk_text(zk_circuit_client(circuit->name).text), zk_text(circuit->witness_form));
}

/* The registration whose generator the new one gets: 0 for none, and -1 if none fits or several do. */
static int64_t find_donor(zk_transaction *tx, const zk_stored_circuit *circuit, int64_t old, bool is_by_hash)
{
    const zk_sql_rows *twins = ZK_SQL(
        tx,
        "SELECT max(serial) FROM circuits WHERE key_hash = $1 AND client || '' = $2 AND generator_bytes > 0"
        " AND retired_at IS NULL GROUP BY generator_hash || ''",
        zk_text(zk_hash_text_of(circuit->key).text), zk_text(zk_circuit_client(circuit->name).text));
    if (is_by_hash && twins->count > 0) return twins->count == 1 ? zk_sql_integer(twins) : -1;
    return zk_sql_integer(ZK_SQL(
        tx,
        "SELECT CASE WHEN wires = $2 AND signals = $3 AND system = $4 THEN serial ELSE -1 END FROM circuits"
        " WHERE serial = $1 AND generator_bytes > 0",
        zk_integer(old), zk_integer((int64_t)circuit->wires), zk_integer((int64_t)circuit->signals),
        zk_text(circuit->system)));
}

static bool has_most_registrations(zk_transaction *tx, const char *client)
{
    return !zk_is_default_principal(client) &&
           zk_sql_integer(ZK_SQL(tx, "SELECT count(*) FROM circuits WHERE client = $1", zk_text(client))) >=
               ZK_MAX_REGISTRATIONS;
}

static zk_store_outcome put(zk_transaction *tx, zk_store *store, const zk_stored_circuit *circuit,
                            zk_upload *upload, bool may_replace)
{
    const zk_hash_text key = zk_hash_text_of(circuit->key);
    zk_store_lock_books(tx);
    zk_sql_row row =
        zk_sql_row_at(ZK_SQL(tx, "SELECT serial, created_at, key_hash FROM circuits WHERE name = $1",
                             zk_text(circuit->name)),
                      0);
    const int64_t old = zk_row_integer(&row), created_at = old ? zk_row_integer(&row) : tx->now;
    const bool is_same = old != 0 && strcmp(zk_row_text(&row), key.text) == 0,
               replaces = old != 0 && !is_same;
    const int64_t donor = replaces ? find_donor(tx, circuit, old, !upload) : 0;
    if (replaces && (!may_replace || donor < 0)) return ZK_STORE_CONFLICT;
    if (!is_same && has_most_registrations(tx, zk_circuit_client(circuit->name).text)) return ZK_STORE_FULL;
    if (!upload && zk_store_lacks_key(store, circuit)) return ZK_STORE_MISSING;

    if (upload && !circuit->url && tx->status == ZK_OK)
        tx->status = zk_upload_move(upload, ZK_SHELF_KEYS, key.text, tx->err);
    if (replaces)
        ZK_SQL(tx, "UPDATE circuits SET name = name || '@' || serial, retired_at = $2 WHERE serial = $1",
               zk_integer(old), zk_integer(tx->now));
    if (!is_same) insert_circuit(tx, circuit, zk_text(key.text), created_at);
    if (donor != 0)
        ZK_SQL(tx,
               "UPDATE circuits SET (" ZK_GENERATOR_COLUMNS
               ", generator_interface) = (SELECT " ZK_GENERATOR_COLUMNS
               ", generator_interface FROM circuits WHERE serial = $2) WHERE name = $1",
               zk_text(circuit->name), zk_integer(donor));
    if (upload) renew_key(tx, circuit, zk_text(key.text));
    return is_same ? ZK_STORE_REPEAT : ZK_STORE_DONE;
}

zk_status zk_store_put_circuit(zk_store_outcome *outcome, zk_store *store, const zk_stored_circuit *circuit,
                               zk_upload *upload, bool may_replace, zk_error *err)
{
    const zk_status status = check_circuit(circuit, upload, err);
    if (status != ZK_OK) return status;
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_DURABLE, err);
    *outcome = put(&tx, store, circuit, upload, may_replace);
    /* The URL has just been checked, so the circuits that have it need no copy. */
    if (zk_sql_commit(&tx) == ZK_OK && *outcome == ZK_STORE_REPEAT && upload && circuit->url)
        zk_store_drop_file(store, ZK_SHELF_KEYS, zk_hash_text_of(circuit->key).text,
                           "SELECT 1 FROM circuits WHERE key_hash = $1 AND url IS NULL LIMIT 1");
    return tx.status;
}

/* Pricing */

static uint64_t price(const zk_store *store, const zk_stored_circuit *circuit)
{
    char path[PATH_MAX];
    const zk_system *system;
    zk_proving_key *key;
    zk_key_info info;
    zk_error err;
    zk_store_key_path(path, store, circuit->key);
    if (zk_system_find(&system, circuit->system, &err) != ZK_OK ||
        system->open_key(&key, &info, path, &err) != ZK_OK)
        return GUESSED_WORK_PER_WIRE * zk_max(circuit->wires, 1);
    system->close_key(key);
    return info.work;
}

zk_status zk_store_price_circuits(zk_store *store, zk_error *err)
{
    for (int64_t serial = 0;;) {
        zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_READ, err);
        serial = zk_sql_integer(ZK_SQL(&tx, "SELECT min(serial) FROM circuits WHERE serial > $1 AND work = 0",
                                       zk_integer(serial)));
        if (zk_sql_commit(&tx) != ZK_OK || serial == 0) return tx.status;

        zk_store_outcome outcome;
        zk_stored_circuit circuit;
        const zk_status status =
            zk_store_get_registration(&outcome, &circuit, store, serial, ZK_CIRCUIT_BRIEF, err);
        if (status != ZK_OK) return status;
        const zk_sql_value work = zk_integer((int64_t)price(store, &circuit));
        zk_stored_circuit_destroy(&circuit);

        tx = zk_sql_begin(store->database, ZK_SQL_LAZY, err);
        ZK_SQL(&tx, "UPDATE jobs SET work = $2 WHERE circuit_serial = $1", zk_integer(serial), work);
        ZK_SQL(&tx, "UPDATE circuits SET work = $2 WHERE serial = $1", zk_integer(serial), work);
        if (zk_sql_commit(&tx) != ZK_OK) return tx.status;
    }
}

/* Deleting */

void zk_store_note_deletion(zk_transaction *tx, const char *hash)
{
    const zk_sql_value file = zk_text(hash), now = zk_integer(tx->now);
    if (ZK_SQL(tx, ZK_SELECT_KEY_USERS, file)->count + ZK_SQL(tx, ZK_SELECT_GENERATOR_USERS, file)->count > 0)
        return;
    ZK_SQL(tx, "DELETE FROM deleted_files WHERE at < $1",
           zk_integer(tx->now - zk_milliseconds(DELETION_MEMORY_SECONDS)));
    ZK_SQL(tx, "INSERT INTO deleted_files VALUES ($1, $2) ON CONFLICT DO NOTHING", file, now);
    ZK_SQL(tx,
           "INSERT INTO notices (at, kind, owner, rig, detail, benched_until)"
           " SELECT DISTINCT $2, $3, owner, rig, $1, 0 FROM sessions s WHERE EXISTS (SELECT 1"
           " FROM held_keys k WHERE k.session = s.session AND key_hash = $1)",
           file, now, zk_integer(ZK_NOTICE_DELETION));
}

/* Those of a registration that is gone. The key is "" if none is. */
typedef struct {
    zk_hash_text key, generator;
} freed_files;

#define DOOMED_COLUMNS "serial, key_hash, generator_hash"

/* Needs the books, and the row locked. */
static freed_files delete_registration(zk_transaction *tx, zk_sql_row row)
{
    freed_files out;
    const zk_sql_value serial = zk_integer(zk_row_integer(&row));
    zk_row_copy(out.key.text, sizeof out.key.text, &row);
    zk_row_copy(out.generator.text, sizeof out.generator.text, &row);
    ZK_SQL(tx, "DELETE FROM circuits WHERE serial = $1", serial);
    ZK_SQL(tx, "DELETE FROM backoffs WHERE circuit_serial = $1", serial);
    zk_store_note_deletion(tx, out.key.text);
    if (*out.generator.text) zk_store_note_deletion(tx, out.generator.text);
    return out;
}

static zk_status commit_deletion(zk_transaction *tx, zk_store *store, const freed_files *freed)
{
    if (zk_sql_commit(tx) != ZK_OK) return tx->status;
    if (*freed->key.text) zk_store_drop_file(store, ZK_SHELF_KEYS, freed->key.text, ZK_SELECT_KEY_USERS);
    if (*freed->generator.text)
        zk_store_drop_file(store, ZK_SHELF_GENERATORS, freed->generator.text, ZK_SELECT_GENERATOR_USERS);
    return ZK_OK;
}

zk_status zk_store_delete_circuit(zk_store_outcome *outcome, zk_store *store, const char *name, zk_error *err)
{
    const zk_clean_text circuit = zk_clean(name);
    freed_files freed = {0};
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_DURABLE, err);
    zk_store_lock_books(&tx);
    const zk_sql_rows *rows =
        ZK_SQL(&tx, "SELECT " DOOMED_COLUMNS " FROM circuits WHERE name = $1 {lock}", zk_text(circuit.text));
    const zk_sql_rows *unfinished =
        ZK_SQL(&tx, "SELECT 1 FROM jobs WHERE circuit = $1 AND state IN ('queued', 'running') LIMIT 1",
               zk_text(circuit.text));
    *outcome = rows->count == 0 ? ZK_STORE_MISSING : unfinished->count ? ZK_STORE_CONFLICT : ZK_STORE_DONE;
    if (*outcome == ZK_STORE_DONE) {
        freed = delete_registration(&tx, zk_sql_row_at(rows, 0));
        ZK_SQL(&tx, "DELETE FROM tallies WHERE circuit = $1", zk_text(circuit.text));
        ZK_SQL(&tx, "UPDATE circuits SET retired_at = 0 WHERE name > $1 || '@' AND name < $1 || 'A'",
               zk_text(circuit.text));
    }
    if (commit_deletion(&tx, store, &freed) != ZK_OK) return tx.status;
    zk_store_sweep_circuits(store, NULL); /* for its retired keys, which a later sweep takes if this fails */
    return ZK_OK;
}

#define IS_SPENT "NOT EXISTS (SELECT 1 FROM jobs WHERE circuit_serial = c.serial)"

/* A retired registration is kept for a lease's length at least, for the jobs that were on their way. */
zk_status zk_store_sweep_circuits(zk_store *store, zk_error *err)
{
    for (;;) {
        zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_READ, err);
        const zk_sql_value serial = zk_integer(zk_sql_integer(
            ZK_SQL(&tx, "SELECT serial FROM circuits c WHERE retired_at <= $1 AND " IS_SPENT " LIMIT 1",
                   zk_integer(tx.now - zk_milliseconds(store->rules.lease_seconds)))));
        if (zk_sql_commit(&tx) != ZK_OK || serial.integer == 0) return tx.status;

        freed_files freed = {0};
        tx = zk_sql_begin(store->database, ZK_SQL_DURABLE, err);
        zk_store_lock_books(&tx);
        ZK_SQL(&tx, "SELECT 1 FROM circuits WHERE serial = $1 {lock}", serial);
        const zk_sql_rows *rows =
            ZK_SQL(&tx, "SELECT " DOOMED_COLUMNS " FROM circuits c WHERE serial = $1 AND " IS_SPENT, serial);
        if (rows->count > 0) freed = delete_registration(&tx, zk_sql_row_at(rows, 0));
        if (commit_deletion(&tx, store, &freed) != ZK_OK) return tx.status;
    }
}
