/* A lease from its claim to its end. */
#include "pool/server/store/leases.h"

#include <stdlib.h>

#include "pool/server/store/credit.h"

#define LOCK_JOB_WHERE(condition)                                                                       \
    "SELECT serial, state, id, circuit, circuit_serial, work, is_input, is_alone, uses_generator,"      \
    " accusations, deaths, charges, coalesce(lease, ''), coalesce(worker, ''), coalesce(session, ''), " \
    "coalesce(rig, ''), slot,"                                                                          \
    " coalesce(process, ''), owner FROM jobs WHERE " condition " {lock}"

static zk_locked_job read_locked_job(const zk_sql_rows *rows)
{
    zk_sql_row row = zk_sql_row_at(rows, 0);
    zk_locked_job job;
    job.serial = zk_row_integer(&row);
    job.state = zk_stored_state_of(zk_row_text(&row));
    job.id = zk_row_text(&row);
    job.circuit = zk_row_text(&row);
    job.circuit_serial = zk_row_integer(&row);
    job.work = zk_row_integer(&row);
    job.is_input = zk_row_integer(&row);
    job.is_alone = zk_row_integer(&row);
    job.uses_generator = zk_row_integer(&row);
    job.accusations = zk_row_integer(&row);
    job.deaths = zk_row_integer(&row);
    job.charges = zk_row_integer(&row);
    job.lease = zk_row_text(&row);
    job.worker = zk_row_text(&row);
    job.origin.session = zk_row_text(&row);
    job.origin.rig = zk_row_text(&row);
    job.origin.slot = (unsigned)zk_row_integer(&row);
    job.origin.process = zk_row_text(&row);
    job.origin.owner = zk_row_text(&row);
    return job;
}

static zk_locked_job lock_leased_job(zk_transaction *tx, const char *lease)
{
    return read_locked_job(ZK_SQL(tx, LOCK_JOB_WHERE("lease = $1"), zk_text(zk_clean(lease).text)));
}

zk_locked_job zk_store_lock_job(zk_transaction *tx, int64_t serial)
{
    return read_locked_job(ZK_SQL(tx, LOCK_JOB_WHERE("serial = $1"), zk_integer(serial)));
}

bool zk_store_read_lease(zk_stored_lease *out, zk_transaction *tx, const char *lease)
{
    *out = (zk_stored_lease){0};
    zk_sql_row row = zk_sql_row_at(
        ZK_SQL(tx,
               "SELECT state, lease, id, circuit, key_hash, is_input, witness_hash, witness_bytes,"
               " signals, fixed, was_recalled, uses_generator, circuit_serial FROM jobs WHERE lease = $1",
               zk_text(zk_clean(lease).text)),
        0);
    if (zk_stored_state_of(zk_row_text(&row)) != ZK_STORED_RUNNING) return false;
    zk_row_copy(out->id, sizeof out->id, &row);
    zk_row_copy(out->job, sizeof out->job, &row);
    zk_row_copy(out->circuit, sizeof out->circuit, &row);
    zk_row_hex(out->key, sizeof out->key, &row);
    out->is_input = zk_row_integer(&row);
    zk_row_hex(out->witness, sizeof out->witness, &row);
    out->witness_bytes = (uint64_t)zk_row_integer(&row);
    out->signals = zk_row_duplicate(tx, &row);
    out->fixed = zk_row_duplicate(tx, &row);
    out->was_recalled = zk_row_integer(&row);
    out->uses_generator = zk_row_integer(&row);
    out->circuit_serial = zk_row_integer(&row);

    row = zk_sql_row_at(ZK_SQL(tx,
                               "SELECT (SELECT 1 FROM clients t WHERE t.name = client AND owners <> ''),"
                               " key_bytes, host_bytes, device_bytes, system, " ZK_GENERATOR_COLUMNS
                               " FROM circuits WHERE serial = $1",
                               zk_integer(out->circuit_serial)),
                        0);
    out->is_tied = zk_row_integer(&row);
    out->key_bytes = (uint64_t)zk_row_integer(&row);
    out->needs = zk_row_memory(&row);
    zk_row_copy(out->system, sizeof out->system, &row);
    out->generator = zk_row_generator(&row);
    return true;
}

void zk_stored_lease_destroy(zk_stored_lease *lease)
{
    free(lease->signals);
    free(lease->fixed);
    lease->signals = lease->fixed = NULL;
}

zk_status zk_store_renew(bool *stands, zk_store *store, const char *const *leases, size_t count,
                         zk_error *err)
{
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_LAZY, err);
    for (size_t i = 0; i < count; i++) {
        const zk_sql_rows *renewed =
            ZK_SQL(&tx,
                   "UPDATE jobs SET lease_ends_at = $3 WHERE lease = $1 AND proof IS NULL"
                   " AND started_at > $4 AND coalesce(deadline_at, $2 + 1) > $2",
                   zk_text(zk_clean(leases[i]).text), zk_integer(tx.now),
                   zk_integer(tx.now + zk_milliseconds(store->rules.lease_seconds)),
                   zk_integer(tx.now - zk_milliseconds(store->rules.longest_lease_seconds)));
        stands[i] = renewed->changed > 0;
    }
    return zk_sql_commit(&tx);
}

static zk_sql_value microseconds(double seconds)
{
    return zk_integer(zk_milliseconds(fmax(seconds, 0) * 1000));
}

static void lock_ahead(zk_transaction *tx, const char *lease)
{
    ZK_SQL(tx, "SELECT 1 FROM jobs WHERE lease = $1 {lock}", zk_text(zk_clean(lease).text));
}

static void finish(zk_credit *credit, zk_transaction *tx, const zk_store *store, const zk_locked_job *job,
                   const zk_job_proof *it)
{
    zk_blame_proof(tx, store, job);
    zk_store_close_job(tx, store, job->serial, ZK_STORED_DONE, ZK_CAUSE_NONE, NULL);
    ZK_SQL(tx,
           "UPDATE jobs SET proof = $2, signals = coalesce($3, signals), download_micros = $4,"
           " witness_micros = $5, prove_micros = $6, check_micros = $7 WHERE serial = $1",
           zk_integer(job->serial), zk_text(it->proof), zk_text(it->signals),
           microseconds(it->times.download_seconds), microseconds(it->times.witness_seconds),
           microseconds(it->times.prove_seconds), microseconds(it->times.check_seconds));
    zk_credit_job(credit, tx, job);
}

zk_status zk_store_finish(zk_store *store, zk_job_proof *proofs, size_t count, zk_error *err)
{
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_DURABLE, err);
    for (size_t i = 1; i < count; i++) lock_ahead(&tx, proofs[i].lease); /* all of them before the books */
    zk_credit credit = {0};
    for (zk_job_proof *it = proofs; it < proofs + count; it++) {
        const zk_locked_job job = lock_leased_job(&tx, it->lease);
        it->outcome = job.state == ZK_STORED_RUNNING ? ZK_STORE_DONE
                      : job.state == ZK_STORED_DONE  ? ZK_STORE_REPEAT
                                                     : ZK_STORE_MISSING;
        if (it->outcome == ZK_STORE_DONE) finish(&credit, &tx, store, &job, it);
    }
    zk_credit_post(&credit, &tx);
    return zk_sql_commit(&tx);
}

zk_status zk_store_end_leases(zk_store *store, zk_lease_report *reports, size_t count, zk_error *err)
{
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_DURABLE, err);
    for (size_t i = 1; i < count; i++) lock_ahead(&tx, reports[i].lease); /* all of them before the books */
    for (zk_lease_report *it = reports; it < reports + count; it++) {
        const zk_locked_job job = lock_leased_job(&tx, it->lease);
        const bool stands = job.state == ZK_STORED_RUNNING && strcmp(job.origin.session, it->session) == 0;
        it->outcome = stands ? ZK_STORE_DONE : ZK_STORE_MISSING;
        if (!stands) continue;
        if (it->was_recalled)
            ZK_SQL(&tx, "UPDATE jobs SET was_recalled = 1 WHERE serial = $1", zk_integer(job.serial));
        it->state = zk_blame_ending(&tx, store, &job, it);
    }
    return zk_sql_commit(&tx);
}
