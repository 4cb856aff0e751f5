/* The schema, as the steps that lead to it. A released step never changes: add another. Hashes are hex, times
 * are Unix milliseconds, and truth is 0 or 1. */
#include <inttypes.h>

#include "pool/server/store/state.h"

static const char *const first_version[] = {
    "CREATE TABLE circuits (serial {serial}, name {name} NOT NULL UNIQUE, key_hash {name} NOT NULL,"
    " key_bytes BIGINT NOT NULL, signals BIGINT NOT NULL, wires BIGINT NOT NULL, url TEXT,"
    " created_at BIGINT NOT NULL, vkey TEXT NOT NULL)",
    "CREATE INDEX circuits_by_key ON circuits (key_hash)",

    /* A queued job stands in lanes, whose heads are all that a claim looks at. `lane` is '' for a witness and
     * the circuit for an input; `key_lane` is a witness's key. Out of the queue both are NULL. Each index
     * begins with a column of its own, so that no planner can take the wrong one for a claim or a sweep.
     * `lease` is set while the job runs, and stays if it is done. */
    "CREATE TABLE jobs (serial {serial}, id {name} NOT NULL UNIQUE, circuit {name} NOT NULL,"
    " key_hash {name} NOT NULL, is_input BIGINT NOT NULL, witness_hash TEXT NOT NULL,"
    " witness_bytes BIGINT NOT NULL, priority BIGINT NOT NULL, idempotency_key {name} UNIQUE,"
    " fingerprint TEXT NOT NULL, state {name} NOT NULL, cause TEXT, reason TEXT, lane {name}, key_lane "
    "{name},"
    " attempts BIGINT NOT NULL DEFAULT 0, accusations BIGINT NOT NULL DEFAULT 0, lease {name} UNIQUE,"
    " lease_ends_at BIGINT, rig {name}, worker {name}, submitted_at BIGINT NOT NULL, deadline_at BIGINT,"
    " started_at BIGINT, finished_at BIGINT, download_micros BIGINT, witness_micros BIGINT,"
    " prove_micros BIGINT, check_micros BIGINT, signals TEXT, proof TEXT)",
    "CREATE INDEX jobs_in_lane ON jobs (lane, priority DESC, serial) WHERE lane IS NOT NULL",
    "CREATE INDEX jobs_in_key_lane ON jobs (key_lane, priority DESC, serial) WHERE key_lane IS NOT NULL",
    "CREATE INDEX jobs_by_state ON jobs (state, serial)",
    "CREATE INDEX jobs_by_circuit ON jobs (circuit, state, serial)",
    "CREATE INDEX jobs_by_rig ON jobs (rig) WHERE rig IS NOT NULL",
    "CREATE INDEX jobs_by_lease_end ON jobs (lease_ends_at) WHERE lease_ends_at IS NOT NULL",
    "CREATE INDEX jobs_by_deadline ON jobs (deadline_at) WHERE deadline_at IS NOT NULL AND finished_at IS "
    "NULL",
    "CREATE INDEX jobs_by_end ON jobs (finished_at) WHERE finished_at IS NOT NULL",
    "CREATE INDEX jobs_accused ON jobs (accusations) WHERE accusations > 0",

    /* The rigs that an unfinished job has come back from. To accuse is to call its witness bad. */
    "CREATE TABLE attempts (job BIGINT NOT NULL, rig {name} NOT NULL, has_accused BIGINT NOT NULL,"
    " retry_at BIGINT NOT NULL, PRIMARY KEY (job, rig))",

    "CREATE TABLE sessions (session {name} PRIMARY KEY, rig {name} NOT NULL, name {name} NOT NULL,"
    " joined_at BIGINT NOT NULL, seen_at BIGINT NOT NULL, has_left BIGINT NOT NULL, details TEXT)",
    "CREATE INDEX sessions_by_time ON sessions (seen_at)",
    "CREATE TABLE held_keys (session {name} NOT NULL, key_hash {name} NOT NULL,"
    " PRIMARY KEY (session, key_hash))",
    "CREATE TABLE programs (session {name} NOT NULL, circuit {name} NOT NULL, PRIMARY KEY (session, "
    "circuit))",
    "CREATE TABLE rigs (rig {name} PRIMARY KEY, strikes BIGINT NOT NULL, benchings BIGINT NOT NULL,"
    " benched_until BIGINT NOT NULL)",

    /* `amount` holds the bits of an unsigned number. */
    "CREATE TABLE ledger (serial {serial}, at BIGINT NOT NULL, is_share BIGINT NOT NULL, name {name} NOT "
    "NULL,"
    " reference {name} NOT NULL UNIQUE, circuit {name} NOT NULL, amount BIGINT NOT NULL)",
    /* The sum of the shares' targets is credit_high * 2^32 + credit_low. */
    "CREATE TABLE accounts (name {name} PRIMARY KEY, jobs BIGINT NOT NULL DEFAULT 0,"
    " shares BIGINT NOT NULL DEFAULT 0, bad_proofs BIGINT NOT NULL DEFAULT 0,"
    " credit_high BIGINT NOT NULL DEFAULT 0, credit_low BIGINT NOT NULL DEFAULT 0, credited_at BIGINT)",
    "CREATE TABLE tallies (circuit {name} NOT NULL, state {name} NOT NULL, bucket BIGINT NOT NULL,"
    " jobs BIGINT NOT NULL, latency BIGINT NOT NULL, waiting BIGINT NOT NULL,"
    " PRIMARY KEY (circuit, state, bucket))",
    NULL,
};

/* Step i leads from version i to version i + 1. */
static const char *const *const steps[] = {first_version};

void zk_store_migrate(zk_transaction *tx)
{
    const int64_t latest = ZK_COUNT_OF(steps);
    ZK_SQL(tx, "{alone}");
    if (ZK_SQL(tx, "SELECT 1 FROM {tables} WHERE name = 'zkrig_pool'")->count == 0) {
        char id[ZK_STORE_ID_SIZE] = "";
        if (tx->status == ZK_OK) tx->status = zk_new_id(id, tx->err);
        ZK_SQL(tx, "CREATE TABLE zkrig_pool (version BIGINT NOT NULL, id TEXT PRIMARY KEY,"
                   " has_folder BIGINT NOT NULL)");
        ZK_SQL(tx, "INSERT INTO zkrig_pool VALUES (0, $1, 0)", zk_text(id));
    }
    int64_t version = zk_sql_integer(ZK_SQL(tx, "SELECT version FROM zkrig_pool"));
    if (version < 0 || version > latest) {
        tx->status = zk_fail(tx->err, ZK_E_SETTING,
                             "the database has schema version %" PRId64
                             ", and this zkrig knows up to %" PRId64 "; use a newer zkrig",
                             version, latest);
        return;
    }
    for (; version < latest; version++) {
        for (const char *const *statement = steps[version]; *statement; statement++) ZK_SQL(tx, *statement);
        ZK_SQL(tx, "UPDATE zkrig_pool SET version = $1", zk_integer(version + 1));
    }
}

void zk_store_lock_books(zk_transaction *tx)
{
    ZK_SQL(tx, "SELECT 1 FROM zkrig_pool {lock}");
}
