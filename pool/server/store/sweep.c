/* What time does to leases, jobs and sessions. Servers that sweep at once skip each other's rows. */
#include "pool/server/store/leases.h"

enum { MOST_ENDED = 256, MOST_FORGOTTEN = 2000 };

typedef struct {
    zk_transaction tx;
    zk_store *store;
    zk_sweep_totals totals;
} sweep;

/* Takes rows of serial, id and reason. */
static void fail_jobs(sweep *work, const zk_sql_rows *jobs, zk_failure_cause cause)
{
    for (size_t i = 0; i < jobs->count; i++) {
        zk_sql_row row = zk_sql_row_at(jobs, i);
        int64_t serial = zk_row_integer(&row);
        zk_sql_log_on_commit(&work->tx, ZK_LOG_WARNING, "job %s has failed: %s", zk_row_text(&row),
                             cause == ZK_CAUSE_DEADLINE
                                 ? "its deadline passed"
                                 : "a rig called its witness bad, and no other can try");
        zk_store_close_job(&work->tx, work->store, serial, ZK_STORED_FAILED, cause,
                           zk_clean_reason(zk_row_text(&row)).text);
        work->totals.failed++;
    }
}

static void expire_deadlines(sweep *work)
{
    fail_jobs(work,
              ZK_SQL(&work->tx,
                     "SELECT serial, id, 'its deadline passed while it was ' || state"
                     " || coalesce(': ' || CASE WHEN state = 'queued' THEN " ZK_WAITING
                     " END, '') FROM jobs j"
                     " WHERE deadline_at <= $1 AND finished_at IS NULL ORDER BY deadline_at LIMIT $2 {skip}",
                     zk_integer(work->tx.now), zk_integer(MOST_ENDED)),
              ZK_CAUSE_DEADLINE);
}

static void expire_leases(sweep *work)
{
    zk_transaction *tx = &work->tx;
    const zk_sql_rows *leases = ZK_SQL(tx,
                                       "SELECT serial, started_at FROM jobs WHERE lease_ends_at <= $1"
                                       " ORDER BY lease_ends_at LIMIT $2 {skip}",
                                       zk_integer(tx->now), zk_integer(MOST_ENDED));
    for (size_t i = 0; i < leases->count; i++) {
        zk_sql_row row = zk_sql_row_at(leases, i);
        const zk_locked_job job = zk_store_lock_job(tx, zk_row_integer(&row));
        if (job.serial == 0) return; /* the transaction has failed */
        const int64_t held = tx->now - zk_row_integer(&row);
        const zk_death overdue = {job.lease, job.origin.rig, job.worker, job.is_alone,
                                  "passed --attempt-seconds"};
        zk_stored_state state = ZK_STORED_QUEUED;
        if (held > zk_milliseconds(work->store->rules.longest_lease_seconds))
            state = zk_blame_death(tx, work->store, &job, &overdue);
        else
            zk_blame_expiry(tx, work->store, &job);
        work->totals.failed += state == ZK_STORED_FAILED;
        work->totals.requeued += state == ZK_STORED_QUEUED;
    }
}

static void close_disputes(sweep *work)
{
    fail_jobs(work,
              ZK_SQL(&work->tx,
                     "SELECT serial, id, reason FROM jobs j WHERE accusations > 0 AND started_at IS NULL"
                     " AND NOT " ZK_HAS_JURY " ORDER BY accusations LIMIT $3 {skip}",
                     zk_integer(work->tx.now), zk_integer(zk_store_jury_horizon(work->store, work->tx.now)),
                     zk_integer(MOST_ENDED)),
              ZK_CAUSE_BAD_WITNESS);
}

static void forget_jobs(sweep *work)
{
    zk_transaction *tx = &work->tx;
    const zk_sql_rows *jobs = ZK_SQL(
        tx, "SELECT serial FROM jobs WHERE finished_at <= $1 ORDER BY finished_at LIMIT $2 {skip}",
        zk_integer(tx->now - zk_milliseconds(work->store->rules.keep_seconds)), zk_integer(MOST_FORGOTTEN));
    for (size_t i = 0; i < jobs->count; i++) {
        zk_sql_row row = zk_sql_row_at(jobs, i);
        ZK_SQL(tx, "DELETE FROM jobs WHERE serial = $1", zk_integer(zk_row_integer(&row)));
    }
    work->totals.forgotten = (unsigned)jobs->count;
}

static void forget_sessions(sweep *work)
{
    zk_transaction *tx = &work->tx;
    int64_t horizon = zk_store_jury_horizon(work->store, tx->now);
    int64_t long_ago = tx->now - zk_milliseconds(ZK_SESSION_MEMORY_SECONDS);
    const zk_sql_rows *sessions = ZK_SQL(
        tx, "SELECT session, process FROM sessions WHERE seen_at < $1 ORDER BY seen_at LIMIT $2 {skip}",
        zk_integer(horizon < long_ago ? horizon : long_ago), zk_integer(MOST_ENDED));
    for (size_t i = 0; i < sessions->count; i++) {
        zk_sql_row row = zk_sql_row_at(sessions, i);
        zk_sql_value session = zk_text(zk_row_text(&row));
        ZK_SQL(tx, "DELETE FROM held_keys WHERE session = $1", session);
        ZK_SQL(tx, "DELETE FROM programs WHERE session = $1", session);
        ZK_SQL(tx, "DELETE FROM formats WHERE session = $1", session);
        ZK_SQL(tx, "DELETE FROM sessions WHERE session = $1", session);
        ZK_SQL(tx,
               "DELETE FROM backoffs WHERE process = $1"
               " AND NOT EXISTS (SELECT 1 FROM sessions WHERE process = $1)",
               zk_text(zk_row_text(&row)));
    }
    ZK_SQL(tx, "DELETE FROM notices WHERE at < $1", zk_integer(long_ago));
}

zk_status zk_store_sweep(zk_sweep_totals *out, zk_store *store, bool is_steady, zk_error *err)
{
    sweep work = {.tx = zk_sql_begin(store->database, ZK_SQL_DURABLE, err), .store = store};
    forget_sessions(&work);
    forget_jobs(&work);
    expire_deadlines(&work);
    if (is_steady) expire_leases(&work);
    if (is_steady) close_disputes(&work);
    *out = zk_sql_commit(&work.tx) == ZK_OK ? work.totals : (zk_sweep_totals){0};
    return work.tx.status;
}
