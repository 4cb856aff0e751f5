/* The schema, as the steps that lead to it. A released step never changes: add another. Hashes are hex, times
 * are Unix milliseconds, and truth is 0 or 1. */
#include "pool/server/store/database.h"
#include "pool/server/store/state.h"

static const char *const first_version[] = {
    "CREATE TABLE circuits (serial {serial}, name {name} NOT NULL UNIQUE, key_hash {name} NOT NULL,"
    " key_bytes BIGINT NOT NULL, signals BIGINT NOT NULL, wires BIGINT NOT NULL, url TEXT,"
    " created_at BIGINT NOT NULL, vkey TEXT NOT NULL)",
    "CREATE INDEX circuits_by_key ON circuits (key_hash)",

    /* Each index begins with a column of its own, so that no planner can take the wrong one for a claim or a
     * sweep. `lease` is set while the job runs, and stays if it is done. lanes.h explains `lane`. */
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

/* NOLINTBEGIN(bugprone-suspicious-missing-comma): statements run over several lines. */
static const char *const second_version[] = {
    /* The least that a rig must announce: of host memory, and on one device. */
    "ALTER TABLE circuits ADD COLUMN host_bytes BIGINT NOT NULL DEFAULT 0",
    "ALTER TABLE circuits ADD COLUMN device_bytes BIGINT NOT NULL DEFAULT 0",
    "UPDATE circuits SET host_bytes = 32 * wires, device_bytes = 32 * wires",
    "ALTER TABLE circuits ADD COLUMN is_forgeable BIGINT NOT NULL DEFAULT 0",

    /* The rename also stops a server of the first version from queueing jobs in lanes that are gone. */
    "DROP INDEX jobs_in_key_lane",
    "ALTER TABLE jobs RENAME COLUMN key_lane TO session",
    "ALTER TABLE jobs ADD COLUMN process {name}",
    "ALTER TABLE jobs ADD COLUMN slot BIGINT",
    /* `deaths` counts the workers that died holding it, and `charges` the attempts that are evidence against
     * it. `is_alone` is for a lease beside which its worker gets no other. */
    "ALTER TABLE jobs ADD COLUMN deaths BIGINT NOT NULL DEFAULT 0",
    "ALTER TABLE jobs ADD COLUMN charges BIGINT NOT NULL DEFAULT 0",
    "ALTER TABLE jobs ADD COLUMN is_alone BIGINT NOT NULL DEFAULT 0",
    "ALTER TABLE jobs ADD COLUMN lacks_witness BIGINT NOT NULL DEFAULT 0",
    /* A job that comes back goes to the end of its lane of retries. It is 0 for a fresh one. */
    "ALTER TABLE jobs ADD COLUMN requeued_at BIGINT NOT NULL DEFAULT 0",
    "DROP INDEX jobs_in_lane",
    "CREATE INDEX jobs_in_lane ON jobs (lane, priority DESC, requeued_at, serial) WHERE lane IS NOT NULL",
    "CREATE INDEX jobs_lacking ON jobs (lacks_witness) WHERE lacks_witness > 0",
    "UPDATE jobs SET session = NULL, lane = circuit || ' ' || is_input"
    " || CASE WHEN reason IS NULL THEN '' ELSE 'r' END WHERE lane IS NOT NULL",

    /* To doubt is to refuse an input with a program that is not known to work, as none was until now. A rig
     * has crashed if the job cost it a worker or a witness program. */
    "ALTER TABLE attempts ADD COLUMN has_doubted BIGINT NOT NULL DEFAULT 0",
    "ALTER TABLE attempts ADD COLUMN has_crashed BIGINT NOT NULL DEFAULT 0",
    "ALTER TABLE attempts ADD COLUMN tries BIGINT NOT NULL DEFAULT 1",
    "ALTER TABLE attempts ADD COLUMN worker {name} NOT NULL DEFAULT ''",
    "ALTER TABLE attempts ADD COLUMN process {name} NOT NULL DEFAULT ''",
    "UPDATE attempts SET has_doubted = has_accused, has_accused = 0"
    " WHERE (SELECT is_input FROM jobs WHERE serial = attempts.job) = 1",
    "UPDATE jobs SET accusations = 0 WHERE accusations > 0 AND is_input = 1",

    "ALTER TABLE sessions ADD COLUMN process {name} NOT NULL DEFAULT ''",
    "ALTER TABLE sessions ADD COLUMN slot BIGINT NOT NULL DEFAULT 0",
    "ALTER TABLE sessions ADD COLUMN host_bytes BIGINT NOT NULL DEFAULT 9223372036854775807",
    "ALTER TABLE sessions ADD COLUMN device_bytes BIGINT NOT NULL DEFAULT 9223372036854775807",
    "CREATE INDEX sessions_by_process ON sessions (process)",

    /* Whether it has proved a job since one of its workers last died. */
    "ALTER TABLE rigs ADD COLUMN has_proved BIGINT NOT NULL DEFAULT 0",

    /* How a worker process has fared with one kind of a circuit's jobs. `failures` are those in a row, and
     * `credence` is how many more of its program's refusals will be believed. */
    "CREATE TABLE backoffs (process {name} NOT NULL, circuit {name} NOT NULL, is_input BIGINT NOT NULL,"
    " credence BIGINT NOT NULL DEFAULT 0, failures BIGINT NOT NULL DEFAULT 0,"
    " retry_at BIGINT NOT NULL DEFAULT 0, lacks_key BIGINT NOT NULL DEFAULT 0, reason TEXT,"
    " PRIMARY KEY (process, circuit, is_input))",

    /* Leases whose connection ended, until the rig's return shows whether its worker had died. */
    "CREATE TABLE disconnects (lease {name} PRIMARY KEY, job BIGINT NOT NULL, rig {name} NOT NULL,"
    " slot BIGINT NOT NULL, process {name} NOT NULL, worker {name} NOT NULL, was_alone BIGINT NOT NULL)",
    "CREATE INDEX disconnects_by_rig ON disconnects (rig, slot)",
    "CREATE INDEX disconnects_by_job ON disconnects (job)",

    /* Those that the rig has yet to be told of. */
    "CREATE TABLE strikes (serial {serial}, at BIGINT NOT NULL, rig {name} NOT NULL, reason TEXT NOT NULL,"
    " benched_until BIGINT NOT NULL)",

    /* Why no rig is taking one kind of a circuit's jobs. */
    "CREATE TABLE waits (circuit {name} NOT NULL, is_input BIGINT NOT NULL, obstacle BIGINT NOT NULL,"
    " lacks_key BIGINT NOT NULL, reason TEXT NOT NULL, is_current BIGINT NOT NULL,"
    " PRIMARY KEY (circuit, is_input))",
    NULL,
};
/* NOLINTEND(bugprone-suspicious-missing-comma) */

static const char *const third_version[] = {
    "ALTER TABLE circuits ADD COLUMN system {name} NOT NULL DEFAULT 'groth16'",
    "ALTER TABLE jobs ADD COLUMN was_recalled BIGINT NOT NULL DEFAULT 0",
    NULL,
};

/* NOLINTBEGIN(bugprone-suspicious-missing-comma): statements run over several lines. */
static const char *const fourth_version[] = {
    /* All NULL for a circuit without one. The long text is last, as SQLite reads a row from its start. */
    "ALTER TABLE circuits ADD COLUMN generator_format {name}",
    "ALTER TABLE circuits ADD COLUMN generator_hash {name}",
    "ALTER TABLE circuits ADD COLUMN generator_bytes BIGINT",
    "ALTER TABLE circuits ADD COLUMN generator_interface TEXT",
    "CREATE INDEX circuits_by_generator ON circuits (generator_hash) WHERE generator_hash IS NOT NULL",

    /* `fixed` is the public signals that an input fixes. `uses_generator` is of the latest lease. */
    "ALTER TABLE jobs ADD COLUMN uses_generator BIGINT NOT NULL DEFAULT 0",
    "ALTER TABLE jobs ADD COLUMN fixed TEXT",
    "ALTER TABLE attempts ADD COLUMN used_generator BIGINT NOT NULL DEFAULT 0",

    "CREATE TABLE formats (session {name} NOT NULL, format {name} NOT NULL,"
    " PRIMARY KEY (session, format))",

    /* A zk_missing_file. */
    "ALTER TABLE waits RENAME COLUMN lacks_key TO missing",
    NULL,
};
/* NOLINTEND(bugprone-suspicious-missing-comma) */

/* NOLINTBEGIN(bugprone-suspicious-missing-comma): statements run over several lines. */
static const char *const fifth_version[] = {
    /* Ledger rows before `rolled_until` may have been merged. */
    "ALTER TABLE zkrig_pool ADD COLUMN token_revision BIGINT NOT NULL DEFAULT 0",
    "ALTER TABLE zkrig_pool ADD COLUMN rolled_until BIGINT NOT NULL DEFAULT 0",

    /* A built-in token has no hash, as the pool is given it at each start. */
    "CREATE TABLE tokens (name {name} PRIMARY KEY, hash {name} UNIQUE, role TEXT NOT NULL,"
    " principal {name} NOT NULL, created_at BIGINT NOT NULL)",
    "INSERT INTO tokens VALUES ('client-token', NULL, 'client', 'default', 0),"
    " ('worker-token', NULL, 'worker', 'default', 0)",
    "CREATE TABLE owners (name {name} PRIMARY KEY)",
    "INSERT INTO owners VALUES ('default')",
    "CREATE TABLE clients (name {name} PRIMARY KEY, max_jobs BIGINT NOT NULL, max_bytes BIGINT NOT NULL,"
    " may_fetch BIGINT NOT NULL, owners TEXT NOT NULL)",
    "INSERT INTO clients VALUES ('default', 9007199254740991, 9007199254740991, 1, '')",

    /* quota.c and turns.h explain these two. */
    "CREATE TABLE backlogs (client {name} NOT NULL, shard BIGINT NOT NULL, jobs BIGINT NOT NULL,"
    " bytes BIGINT NOT NULL, PRIMARY KEY (client, shard))",
    "INSERT INTO backlogs SELECT 'default', 0, count(*), coalesce(sum(witness_bytes), 0) FROM jobs"
    " WHERE finished_at IS NULL",
    "CREATE TABLE turns (client {name} PRIMARY KEY, at BIGINT NOT NULL, began BIGINT NOT NULL,"
    " ended BIGINT NOT NULL)",

    /* `work` is 0 until it is priced. A retired registration has "@" and its serial after its name. */
    "ALTER TABLE circuits ADD COLUMN client {name} NOT NULL DEFAULT 'default'",
    "ALTER TABLE circuits ADD COLUMN work BIGINT NOT NULL DEFAULT 0",
    "ALTER TABLE circuits ADD COLUMN retired_at BIGINT",
    "CREATE INDEX circuits_by_client ON circuits (client)",
    "CREATE INDEX circuits_retired ON circuits (retired_at) WHERE retired_at IS NOT NULL",

    /* `circuit_serial` is NULL once the job has ended. */
    "ALTER TABLE jobs ADD COLUMN client {name} NOT NULL DEFAULT 'default'",
    "ALTER TABLE jobs ADD COLUMN owner {name} NOT NULL DEFAULT 'default'",
    "ALTER TABLE jobs ADD COLUMN circuit_serial BIGINT",
    "ALTER TABLE jobs ADD COLUMN work BIGINT NOT NULL DEFAULT 0",
    "UPDATE jobs SET circuit_serial = (SELECT serial FROM circuits WHERE name = jobs.circuit)"
    " WHERE finished_at IS NULL",
    "UPDATE jobs SET lane = 'default ' || circuit_serial || ' ' || is_input"
    " || CASE WHEN reason IS NULL THEN '' ELSE 'r' END WHERE lane IS NOT NULL",
    "CREATE INDEX jobs_by_client ON jobs (client, state, serial)",
    "CREATE INDEX jobs_by_registration ON jobs (circuit_serial, is_input) WHERE circuit_serial IS NOT NULL",
    "ALTER TABLE attempts ADD COLUMN owner {name} NOT NULL DEFAULT 'default'",
    "ALTER TABLE sessions ADD COLUMN owner {name} NOT NULL DEFAULT 'default'",
    "ALTER TABLE sessions ADD COLUMN token {name} NOT NULL DEFAULT ''",

    /* These two now go by registration. What they held is found out again within seconds. */
    "DROP TABLE backoffs",
    "CREATE TABLE backoffs (process {name} NOT NULL, circuit_serial BIGINT NOT NULL,"
    " is_input BIGINT NOT NULL, credence BIGINT NOT NULL DEFAULT 0,"
    " failures BIGINT NOT NULL DEFAULT 0, retry_at BIGINT NOT NULL DEFAULT 0,"
    " lacks_key BIGINT NOT NULL DEFAULT 0, reason TEXT, PRIMARY KEY (process,"
    " circuit_serial, is_input))",
    "DROP TABLE waits",
    "CREATE TABLE waits (circuit_serial BIGINT NOT NULL, is_input BIGINT NOT NULL, circuit {name} NOT NULL,"
    " obstacle BIGINT NOT NULL, missing BIGINT NOT NULL, reason TEXT NOT NULL, is_current BIGINT NOT NULL,"
    " PRIMARY KEY (circuit_serial, is_input))",

    /* The rig is '' for all of an owner's. `worker` is the name that the rig had. */
    "CREATE TABLE benches (serial {serial}, owner {name} NOT NULL, rig {name} NOT NULL, worker TEXT NOT NULL,"
    " strikes BIGINT NOT NULL DEFAULT 0, benchings BIGINT NOT NULL DEFAULT 0,"
    " benched_until BIGINT NOT NULL DEFAULT 0, reason TEXT NOT NULL DEFAULT '', UNIQUE (owner, rig))",
    "INSERT INTO benches (owner, rig, worker, strikes, benchings, benched_until, reason)"
    " SELECT 'default', rig, '', strikes, benchings, benched_until, 'it had too many strikes' FROM rigs"
    " WHERE strikes + benchings > 0",
    /* Those that have proved a job since one of their workers last died. */
    "CREATE TABLE sound_rigs (rig {name} PRIMARY KEY)",
    "INSERT INTO sound_rigs SELECT rig FROM rigs WHERE has_proved = 1",
    "DROP TABLE rigs",

    /* What workers have yet to be told. `kind` is a zk_notice_kind. */
    "DROP TABLE strikes",
    "CREATE TABLE notices (serial {serial}, at BIGINT NOT NULL, kind BIGINT NOT NULL, owner {name} NOT NULL,"
    " rig {name} NOT NULL, detail TEXT NOT NULL, benched_until BIGINT NOT NULL)",
    "ALTER TABLE held_keys ADD COLUMN is_generator BIGINT NOT NULL DEFAULT 0",
    "CREATE TABLE deleted_files (hash {name} PRIMARY KEY, at BIGINT NOT NULL)",
    "CREATE INDEX deleted_files_by_time ON deleted_files (at)",

    /* `entries` is 0 unless the row stands for so many that were rolled up. */
    "ALTER TABLE ledger ADD COLUMN owner {name} NOT NULL DEFAULT 'default'",
    "ALTER TABLE ledger ADD COLUMN work BIGINT NOT NULL DEFAULT 0",
    "ALTER TABLE ledger ADD COLUMN entries BIGINT NOT NULL DEFAULT 0",
    "CREATE TABLE worker_accounts (name {name} NOT NULL, owner {name} NOT NULL,"
    " jobs BIGINT NOT NULL DEFAULT 0, work BIGINT NOT NULL DEFAULT 0, shares BIGINT NOT NULL DEFAULT 0,"
    " bad_proofs BIGINT NOT NULL DEFAULT 0, credit_high BIGINT NOT NULL DEFAULT 0,"
    " credit_low BIGINT NOT NULL DEFAULT 0, credited_at BIGINT, PRIMARY KEY (name, owner))",
    "INSERT INTO worker_accounts SELECT name, 'default', jobs, 0, shares, bad_proofs,"
    " credit_high, credit_low, credited_at FROM accounts",
    "DROP TABLE accounts",

    /* totals.c explains these two. */
    "CREATE TABLE balances (owner {name} NOT NULL, client {name} NOT NULL, at BIGINT NOT NULL,"
    " jobs BIGINT NOT NULL, work BIGINT NOT NULL, shares BIGINT NOT NULL, credit_high BIGINT NOT NULL,"
    " credit_low BIGINT NOT NULL, PRIMARY KEY (owner, client, at))",
    "INSERT INTO balances SELECT 'default', CASE WHEN is_share = 1 THEN '' ELSE 'default' END, at,"
    " sum(sum(1 - is_share)) OVER so_far, 0, sum(sum(is_share)) OVER so_far,"
    " sum(sum(is_share * ((amount >> 32) & 4294967295))) OVER so_far,"
    " sum(sum(is_share * (amount & 4294967295))) OVER so_far"
    " FROM ledger GROUP BY is_share, at WINDOW so_far AS (PARTITION BY is_share ORDER BY at)",
    "CREATE TABLE pairs (owner {name} NOT NULL, client {name} NOT NULL, PRIMARY KEY (owner, client))",
    "INSERT INTO pairs VALUES ('default', 'default'), ('default', '')",
    NULL,
};
/* NOLINTEND(bugprone-suspicious-missing-comma) */

static const char *const sixth_version[] = {
    "ALTER TABLE circuits ADD COLUMN witness_form TEXT NOT NULL DEFAULT ''",
    /* The proof systems that the worker has, with commas between. */
    "ALTER TABLE sessions ADD COLUMN systems TEXT NOT NULL DEFAULT 'groth16'",
    "DELETE FROM waits", /* its obstacles have new numbers, and are found out again within seconds */
    NULL,
};

/* Step i leads from version i to version i + 1. */
static const char *const *const steps[] = {first_version,  second_version, third_version,
                                           fourth_version, fifth_version,  sixth_version};

const int64_t zk_store_latest_version = ZK_COUNT_OF(steps);

void zk_store_migrate(zk_transaction *tx, int64_t target)
{
    ZK_SQL(tx, "{bulk}");
    ZK_SQL(tx, "{alone}");
    if (ZK_SQL(tx, "SELECT 1 FROM {tables} WHERE name = 'zkrig_pool'")->count == 0) {
        char id[ZK_STORE_ID_SIZE] = "";
        if (tx->status == ZK_OK) tx->status = zk_new_id(id, tx->err);
        ZK_SQL(tx, "CREATE TABLE zkrig_pool (version BIGINT NOT NULL, id TEXT PRIMARY KEY,"
                   " has_folder BIGINT NOT NULL)");
        ZK_SQL(tx, "INSERT INTO zkrig_pool VALUES (0, $1, 0)", zk_text(id));
    }
    for (int64_t version = zk_store_read_version(tx); version < target; version++) {
        for (const char *const *statement = steps[version]; *statement; statement++) ZK_SQL(tx, *statement);
        ZK_SQL(tx, "UPDATE zkrig_pool SET version = $1", zk_integer(version + 1));
    }
}

void zk_store_lock_books(zk_transaction *tx)
{
    ZK_SQL(tx, "SELECT 1 FROM zkrig_pool {lock}");
}

zk_status zk_store_get_id(char out[ZK_STORE_ID_SIZE], zk_store *store, zk_error *err)
{
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_READ, err);
    zk_sql_row row = zk_sql_row_at(ZK_SQL(&tx, "SELECT id FROM zkrig_pool"), 0);
    zk_row_copy(out, ZK_STORE_ID_SIZE, &row);
    return zk_sql_commit(&tx);
}
