/* A lease from its claim to its end, and the rules for retries and blame. */
#include "pool/server/store/leases.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/sys/file.h"

enum { ACCUSERS_BELIEVED = 2, MOST_DOUBLINGS = 6 };

zk_store_outcome zk_store_read_lease(zk_stored_lease *out, zk_transaction *tx, const char *lease)
{
    *out = (zk_stored_lease){0};
    zk_sql_row row = zk_sql_row_at(ZK_SQL(tx,
                                          "SELECT state, lease, id, circuit, is_input, witness_hash,"
                                          " witness_bytes, signals, priority, deadline_at FROM jobs"
                                          " WHERE lease = $1",
                                          zk_text(zk_clean(lease).text)),
                                   0);
    zk_stored_state state = zk_stored_state_of(zk_row_text(&row));
    if (state != ZK_STORED_RUNNING) return state == ZK_STORED_DONE ? ZK_STORE_REPEAT : ZK_STORE_MISSING;
    zk_row_copy(out->id, sizeof out->id, &row);
    zk_row_copy(out->job, sizeof out->job, &row);
    zk_row_copy(out->circuit, sizeof out->circuit, &row);
    out->is_input = zk_row_integer(&row);
    zk_row_hex(out->witness, sizeof out->witness, &row);
    out->witness_bytes = (uint64_t)zk_row_integer(&row);
    out->signals = zk_row_duplicate(tx, &row);
    out->priority = (int32_t)zk_row_integer(&row);
    out->deadline_at = zk_row_integer(&row);

    row = zk_sql_row_at(ZK_SQL(tx, "SELECT serial, key_hash, key_bytes, url FROM circuits WHERE name = $1",
                               zk_text(out->circuit)),
                        0);
    out->circuit_serial = zk_row_integer(&row);
    zk_row_hex(out->key, sizeof out->key, &row);
    out->key_bytes = (uint64_t)zk_row_integer(&row);
    out->url = zk_row_duplicate(tx, &row);
    return ZK_STORE_DONE;
}

void zk_stored_lease_destroy(zk_stored_lease *lease)
{
    free(lease->url);
    free(lease->signals);
    lease->url = lease->signals = NULL;
}

zk_status zk_store_get_lease(zk_store_outcome *outcome, zk_stored_lease *out, zk_store *store,
                             const char *lease, zk_error *err)
{
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_READ, err);
    *outcome = zk_store_read_lease(out, &tx, lease);
    if (zk_sql_commit(&tx) != ZK_OK) zk_stored_lease_destroy(out);
    return tx.status;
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

zk_status zk_store_open_witness(zk_store_outcome *outcome, int *file, uint64_t *size, zk_store *store,
                                const char *lease, zk_error *err)
{
    *file = -1;
    /* A file that has gone is a fault only if the lease still stands afterwards. */
    for (bool is_second = false;; is_second = true) {
        zk_stored_lease found;
        zk_status status = zk_store_get_lease(outcome, &found, store, lease, err);
        zk_stored_lease_destroy(&found);
        if (status != ZK_OK || *outcome != ZK_STORE_DONE) {
            *outcome = ZK_STORE_MISSING;
            return status;
        }
        char path[PATH_MAX];
        zk_data_path(path, &store->folder, ZK_SHELF_WITNESSES, found.job);
        *size = found.witness_bytes;
        *file = open(path, O_RDONLY | O_CLOEXEC);
        if (*file >= 0) return ZK_OK;
        if (errno != ENOENT || is_second) return zk_fail_on_path(err, "read", path);
    }
}

typedef struct {
    int64_t serial, attempts, accusations;
    zk_stored_state state;
    const char *id, *circuit, *rig, *worker;
} leased_job;

static leased_job lock_job(zk_transaction *tx, const char *lease)
{
    zk_sql_row row =
        zk_sql_row_at(ZK_SQL(tx,
                             "SELECT serial, attempts, accusations, state, id, circuit, rig, worker"
                             " FROM jobs WHERE lease = $1 {lock}",
                             zk_text(zk_clean(lease).text)),
                      0);
    leased_job job;
    job.serial = zk_row_integer(&row);
    job.attempts = zk_row_integer(&row);
    job.accusations = zk_row_integer(&row);
    job.state = zk_stored_state_of(zk_row_text(&row));
    job.id = zk_row_text(&row);
    job.circuit = zk_row_text(&row);
    job.rig = zk_row_text(&row);
    job.worker = zk_row_text(&row);
    return job;
}

static double doubled(double seconds, int64_t times)
{
    return ldexp(seconds, times < MOST_DOUBLINGS ? (int)times : MOST_DOUBLINGS);
}

/* Gives the seconds for which this benches the rig, or 0. What it sends while benched costs it no more. */
static double strike(zk_transaction *tx, const zk_store_settings *rules, const char *rig)
{
    zk_store_lock_books(tx);
    ZK_SQL(tx,
           "INSERT INTO rigs VALUES ($1, 1, 0, 0) ON CONFLICT (rig) DO UPDATE SET strikes = rigs.strikes + 1"
           " WHERE rigs.benched_until <= $2",
           zk_text(rig), zk_integer(tx->now));
    zk_sql_row row =
        zk_sql_row_at(ZK_SQL(tx, "SELECT strikes, benchings FROM rigs WHERE rig = $1", zk_text(rig)), 0);
    if (zk_row_integer(&row) < (int64_t)zk_max(rules->max_strikes, 1)) return 0;
    double seconds = doubled(rules->bench_seconds, zk_row_integer(&row));
    ZK_SQL(tx, "UPDATE rigs SET strikes = 0, benchings = benchings + 1, benched_until = $2 WHERE rig = $1",
           zk_text(rig), zk_integer(tx->now + zk_milliseconds(seconds)));
    return seconds;
}

static zk_sql_value microseconds(double seconds)
{
    return zk_integer(zk_milliseconds(fmax(seconds, 0) * 1000));
}

static void finish(zk_transaction *tx, const zk_store *store, const leased_job *job, const char *proof,
                   const char *signals, const zk_job_times *times)
{
    const zk_sql_rows *accusers =
        ZK_SQL(tx, "SELECT rig FROM attempts WHERE job = $1 AND has_accused = 1", zk_integer(job->serial));
    for (size_t i = 0; i < accusers->count; i++) {
        zk_sql_row row = zk_sql_row_at(accusers, i);
        strike(tx, &store->rules, zk_row_text(&row));
    }
    zk_store_close_job(tx, job->serial, ZK_STORED_DONE, ZK_CAUSE_NONE, NULL);
    ZK_SQL(tx,
           "UPDATE jobs SET proof = $2, signals = coalesce($3, signals), download_micros = $4,"
           " witness_micros = $5, prove_micros = $6, check_micros = $7 WHERE serial = $1",
           zk_integer(job->serial), zk_text(proof), zk_text(signals), microseconds(times->download_seconds),
           microseconds(times->witness_seconds), microseconds(times->prove_seconds),
           microseconds(times->check_seconds));
    zk_store_credit_job(tx, job->worker, job->id, job->circuit);
}

zk_status zk_store_finish(zk_store_outcome *outcome, zk_store *store, const char *lease, const char *proof,
                          const char *signals, const zk_job_times *times, zk_error *err)
{
    char id[ZK_STORE_ID_SIZE];
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_DURABLE, err);
    leased_job job = lock_job(&tx, lease);
    if (job.state != ZK_STORED_RUNNING) {
        *outcome = job.state == ZK_STORED_DONE ? ZK_STORE_REPEAT : ZK_STORE_MISSING;
        return zk_sql_commit(&tx);
    }
    *outcome = ZK_STORE_DONE;
    snprintf(id, sizeof id, "%s", job.id);
    finish(&tx, store, &job, proof, signals, times ? times : &(zk_job_times){0});
    if (zk_sql_commit(&tx) == ZK_OK) zk_data_remove(&store->folder, ZK_SHELF_WITNESSES, id);
    return tx.status;
}

int64_t zk_store_jury_horizon(const zk_store *store, int64_t now)
{
    /* However long the pool was down, its workers have that long to come back. */
    int64_t presence = zk_milliseconds(store->rules.presence_seconds);
    return now - store->opened_at < presence ? 0 : now - presence;
}

static bool has_jury(zk_transaction *tx, const zk_store *store, int64_t job)
{
    return ZK_SQL(tx, "SELECT 1 FROM jobs j WHERE j.serial = $3 AND " ZK_HAS_JURY, zk_integer(tx->now),
                  zk_integer(zk_store_jury_horizon(store, tx->now)), zk_integer(job))
               ->count > 0;
}

static bool has_untried_rig(zk_transaction *tx, const zk_store *store, int64_t job)
{
    return ZK_SQL(tx,
                  "SELECT 1 FROM jobs j WHERE j.serial = $3 AND EXISTS (" ZK_ABLE_SESSIONS
                  " AND NOT EXISTS (SELECT 1 FROM attempts a WHERE a.job = j.serial AND a.rig = s.rig))",
                  zk_integer(tx->now), zk_integer(zk_store_jury_horizon(store, tx->now)), zk_integer(job))
               ->count > 0;
}

static void note_attempt(zk_transaction *tx, const zk_store *store, const leased_job *job, bool accuses)
{
    double pause = doubled(store->rules.retry_seconds, job->attempts - 1);
    ZK_SQL(tx,
           "INSERT INTO attempts VALUES ($1, $2, $3, $4) ON CONFLICT (job, rig)"
           " DO UPDATE SET has_accused = $3, retry_at = $4",
           zk_integer(job->serial), zk_text(job->rig), zk_integer(accuses),
           zk_integer(tx->now + zk_milliseconds(pause)));
}

/* Whether an attempt that counts is the end of the job. An accusation is judged by the other rigs alone, so
 * that a false one cannot use up a good job's last attempt. */
static zk_failure_cause judge(zk_transaction *tx, const zk_store *store, const leased_job *job, bool accuses)
{
    if (!accuses) return job->attempts >= store->rules.max_attempts ? ZK_CAUSE_ATTEMPTS : ZK_CAUSE_NONE;
    bool is_believed = job->accusations + 1 >= ACCUSERS_BELIEVED || !has_jury(tx, store, job->serial);
    return is_believed ? ZK_CAUSE_BAD_WITNESS : ZK_CAUSE_NONE;
}

/* An accusation stays the job's reason, as a sweep may come to fail the job with it. */
static void requeue(zk_transaction *tx, const leased_job *job, zk_lease_ending ending, bool counts,
                    const char *reason)
{
    bool accuses = ending == ZK_LEASE_BAD_WITNESS;
    bool keeps_reason = ending == ZK_LEASE_RELEASED || (job->accusations > 0 && !accuses);
    ZK_SQL(tx,
           "UPDATE jobs SET state = 'queued', lane = CASE WHEN is_input = 1 THEN circuit ELSE '' END,"
           " key_lane = CASE WHEN is_input = 0 THEN key_hash END, attempts = attempts - $2,"
           " accusations = accusations + $3, reason = coalesce($4, reason), lease = NULL,"
           " lease_ends_at = NULL, started_at = NULL, rig = NULL, worker = NULL WHERE serial = $1",
           zk_integer(job->serial), zk_integer(!counts), zk_integer(accuses),
           zk_text(keeps_reason ? NULL : reason));
}

zk_store_outcome zk_store_settle(zk_lease_aftermath *out, zk_transaction *tx, const zk_store *store,
                                 const char *lease, zk_lease_ending ending, const char *reason)
{
    static const char *const plain_reasons[] = {
        [ZK_LEASE_RELEASED] = "the worker handed it back",
        [ZK_LEASE_LOST] = "the worker was lost",
        [ZK_LEASE_FAILED] = "the worker could not prove it",
        [ZK_LEASE_DECLINED] = "it is beyond the worker",
        [ZK_LEASE_BAD_WITNESS] = "the witness does not satisfy the circuit",
        [ZK_LEASE_BAD_PROOF] = "the worker sent a wrong proof",
    };
    *out = (zk_lease_aftermath){.state = ZK_STORED_QUEUED};
    leased_job job = lock_job(tx, lease);
    if (job.state != ZK_STORED_RUNNING) return ZK_STORE_MISSING;
    snprintf(out->job, sizeof out->job, "%s", job.id);

    if (ending == ZK_LEASE_BAD_PROOF) {
        out->bench_seconds = strike(tx, &store->rules, job.rig);
        out->is_benched = out->bench_seconds > 0;
        ZK_SQL(tx,
               "INSERT INTO accounts (name, bad_proofs) VALUES ($1, 1)"
               " ON CONFLICT (name) DO UPDATE SET bad_proofs = accounts.bad_proofs + 1",
               zk_text(job.worker));
    }
    bool accuses = ending == ZK_LEASE_BAD_WITNESS, counts = ending != ZK_LEASE_RELEASED;
    if (counts) note_attempt(tx, store, &job, accuses);
    if (ending == ZK_LEASE_DECLINED) counts = !has_untried_rig(tx, store, job.serial);
    zk_failure_cause cause = counts ? judge(tx, store, &job, accuses) : ZK_CAUSE_NONE;

    char text[ZK_STORE_REASON_SIZE];
    size_t start = 0;
    if (cause == ZK_CAUSE_ATTEMPTS)
        start = (size_t)snprintf(text, sizeof text, "given up after attempt %u: ", (unsigned)job.attempts);
    if (!reason || !*reason) reason = plain_reasons[ending];
    zk_escape(text + start, sizeof text - start, reason, strlen(reason));

    if (cause == ZK_CAUSE_NONE) {
        requeue(tx, &job, ending, counts, text);
    } else {
        out->state = ZK_STORED_FAILED;
        zk_store_close_job(tx, job.serial, ZK_STORED_FAILED, cause, text);
    }
    return ZK_STORE_DONE;
}

zk_status zk_store_end_lease(zk_store_outcome *outcome, zk_lease_aftermath *out, zk_store *store,
                             const char *lease, zk_lease_ending ending, const char *reason, zk_error *err)
{
    zk_lease_aftermath aftermath;
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_DURABLE, err);
    *outcome = zk_store_settle(&aftermath, &tx, store, lease, ending, reason);
    if (zk_sql_commit(&tx) == ZK_OK && aftermath.state == ZK_STORED_FAILED)
        zk_data_remove(&store->folder, ZK_SHELF_WITNESSES, aftermath.job);
    if (out) *out = aftermath;
    return tx.status;
}
