/* Jobs as clients see them: read, listed, cancelled and deleted. */
#include <stdlib.h>

#include "pool/server/store/lanes.h"
#include "pool/server/store/quota.h"

static const char *const state_names[] = {"queued", "running", "done", "failed", "cancelled"};
static const char *const cause_names[] = {"", "bad_witness", "attempts", "deadline"};

const char *zk_stored_state_name(zk_stored_state state)
{
    return state_names[state];
}

const char *zk_failure_cause_name(zk_failure_cause cause)
{
    return cause_names[cause];
}

zk_stored_state zk_stored_state_of(const char *name)
{
    zk_stored_state state = 0;
    while (state < ZK_STORED_STATES && (!name || strcmp(name, state_names[state]) != 0)) state++;
    return state;
}

static zk_failure_cause cause_of(const char *name)
{
    for (size_t i = 0; name && i < ZK_COUNT_OF(cause_names); i++)
        if (strcmp(name, cause_names[i]) == 0) return (zk_failure_cause)i;
    return ZK_CAUSE_NONE;
}

#define MISSING ZK_OF_WAIT("missing")
#define JOB_COLUMNS                                                                                \
    "id, serial, circuit, key_hash, is_input, priority, work, state, cause, reason,"               \
    " CASE WHEN state = 'queued' THEN " ZK_WAITING " END,"                                         \
    " CASE WHEN state = 'queued' THEN " MISSING " END,"                                            \
    " lacks_witness, attempts, worker, owner, submitted_at, deadline_at, started_at, finished_at," \
    " download_micros, witness_micros, prove_micros, check_micros"
#define WHOLE_JOB JOB_COLUMNS ", proof, CASE WHEN state = 'done' THEN signals END"
#define IS_THE_JOB "id = $1 AND client = coalesce($2, client)"

static void read_job(zk_stored_job *out, zk_transaction *tx, zk_sql_row row)
{
    zk_row_copy(out->id, sizeof out->id, &row);
    out->serial = zk_row_integer(&row);
    zk_row_copy(out->circuit, sizeof out->circuit, &row);
    zk_row_hex(out->key, sizeof out->key, &row);
    out->is_input = zk_row_integer(&row);
    out->priority = (int32_t)zk_row_integer(&row);
    out->work = (uint64_t)zk_row_integer(&row);
    out->state = zk_stored_state_of(zk_row_text(&row));
    out->cause = cause_of(zk_row_text(&row));
    zk_row_copy(out->reason, sizeof out->reason, &row);
    const char *waiting = zk_row_text(&row);
    memcpy(out->waiting, zk_clean_reason(waiting ? waiting : "").text, sizeof out->waiting);
    out->missing = (zk_missing_file)zk_row_integer(&row);
    if (zk_row_integer(&row)) out->missing = ZK_MISSING_WITNESS;
    out->attempts = (unsigned)zk_row_integer(&row);
    zk_row_copy(out->worker, sizeof out->worker, &row);
    zk_row_copy(out->owner, sizeof out->owner, &row);
    out->submitted_at = zk_row_integer(&row);
    out->deadline_at = zk_row_integer(&row);
    out->started_at = zk_row_integer(&row);
    out->finished_at = zk_row_integer(&row);
    out->times.download_seconds = (double)zk_row_integer(&row) / 1e6;
    out->times.witness_seconds = (double)zk_row_integer(&row) / 1e6;
    out->times.prove_seconds = (double)zk_row_integer(&row) / 1e6;
    out->times.check_seconds = (double)zk_row_integer(&row) / 1e6;
    out->proof = zk_row_duplicate(tx, &row);
    out->signals = zk_row_duplicate(tx, &row);
}

void zk_stored_job_destroy(zk_stored_job *job)
{
    free(job->proof);
    free(job->signals);
    job->proof = job->signals = NULL;
}

bool zk_store_read_job(zk_stored_job *out, zk_transaction *tx, const char *id, const char *client)
{
    const zk_sql_rows *rows =
        ZK_SQL(tx, "SELECT " WHOLE_JOB " FROM jobs j WHERE " IS_THE_JOB, zk_text(id), zk_text(client));
    read_job(out, tx, zk_sql_row_at(rows, 0));
    return rows->count > 0;
}

zk_status zk_store_get_job(zk_store_outcome *outcome, zk_stored_job *out, zk_store *store, const char *id,
                           const char *client, zk_error *err)
{
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_READ, err);
    *outcome = zk_store_read_job(out, &tx, zk_clean(id).text, client) ? ZK_STORE_DONE : ZK_STORE_MISSING;
    if (zk_sql_commit(&tx) != ZK_OK) zk_stored_job_destroy(out);
    return tx.status;
}

/* The indexes have a scope's jobs by state, so a page is the newest of five. */
/* clang-format off */
#define IN_STATE(scope, state) \
    "SELECT serial FROM (SELECT serial FROM jobs WHERE " scope " state = '" state "' AND serial < $1" \
    " AND coalesce($3, '" state "') = '" state "' ORDER BY serial DESC LIMIT $2) AS " state "_jobs"
#define PAGE_OF(scope) \
    "SELECT " JOB_COLUMNS " FROM (SELECT serial AS listed FROM (" IN_STATE(scope, "queued") \
    " UNION ALL " IN_STATE(scope, "running") " UNION ALL " IN_STATE(scope, "done") \
    " UNION ALL " IN_STATE(scope, "failed") " UNION ALL " IN_STATE(scope, "cancelled") \
    ") AS every_state ORDER BY serial DESC LIMIT $2) AS page LEFT JOIN jobs j ON j.serial = listed ORDER BY listed DESC"
/* clang-format on */

zk_status zk_store_list_jobs(zk_stored_job *out, size_t *count, size_t most, zk_store *store,
                             const zk_job_filter *filter, zk_error *err)
{
    const char *statement = filter->circuit  ? PAGE_OF("circuit = $4 AND")
                            : filter->client ? PAGE_OF("client = $4 AND")
                                             : PAGE_OF("");
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_READ, err);
    const zk_sql_rows *rows =
        ZK_SQL(&tx, statement, zk_integer(filter->before ? filter->before : INT64_MAX),
               zk_integer((int64_t)most), zk_text(filter->has_state ? state_names[filter->state] : NULL),
               zk_text(zk_clean(filter->circuit ? filter->circuit : filter->client).text));
    for (*count = 0; *count < rows->count; ++*count) read_job(&out[*count], &tx, zk_sql_row_at(rows, *count));
    if (zk_sql_commit(&tx) != ZK_OK) *count = 0;
    return tx.status;
}

void zk_store_close_job(zk_transaction *tx, const zk_store *store, int64_t job, zk_stored_state state,
                        zk_failure_cause cause, const char *reason)
{
    zk_store_lock_books(tx);
    zk_sql_row row = zk_sql_row_at(
        ZK_SQL(
            tx,
            "SELECT id, circuit, client, witness_bytes, submitted_at, started_at FROM jobs WHERE serial = $1",
            zk_integer(job)),
        0);
    const char *id = zk_row_text(&row), *circuit = zk_row_text(&row), *client = zk_row_text(&row);
    if (!id) return;
    zk_store_shrink_backlog(tx, client, zk_row_integer(&row));
    int64_t submitted_at = zk_row_integer(&row), started_at = zk_row_integer(&row);
    zk_store_tally(tx, circuit, state, tx->now - submitted_at, started_at - submitted_at);
    ZK_SQL(tx,
           "UPDATE jobs SET state = $2, cause = NULLIF($3, ''), reason = $4, finished_at = $5, lane = NULL,"
           " accusations = 0, lacks_witness = 0, lease_ends_at = NULL, session = NULL, rig = NULL,"
           " process = NULL, circuit_serial = NULL, lease = CASE WHEN $2 = 'done' THEN lease END,"
           " worker = CASE WHEN $2 = 'done' THEN worker END WHERE serial = $1",
           zk_integer(job), zk_text(state_names[state]), zk_text(cause_names[cause]), zk_text(reason),
           zk_integer(tx->now));
    ZK_SQL(tx, "DELETE FROM attempts WHERE job = $1", zk_integer(job));
    ZK_SQL(tx, "DELETE FROM disconnects WHERE job = $1", zk_integer(job));
    char path[PATH_MAX];
    zk_data_path(path, &store->folder, ZK_SHELF_WITNESSES, id);
    zk_sql_unlink_on_commit(tx, path);
}

static zk_store_outcome cancel(zk_transaction *tx, const zk_store *store, const char *id, const char *client)
{
    zk_sql_row row = zk_sql_row_at(ZK_SQL(tx, "SELECT serial, state FROM jobs WHERE " IS_THE_JOB " {lock}",
                                          zk_text(zk_clean(id).text), zk_text(client)),
                                   0);
    const int64_t job = zk_row_integer(&row);
    const zk_stored_state state = zk_stored_state_of(zk_row_text(&row));
    if (job == 0) return ZK_STORE_MISSING;
    if (state >= ZK_STORED_DONE) return state == ZK_STORED_CANCELLED ? ZK_STORE_REPEAT : ZK_STORE_CONFLICT;
    zk_store_close_job(tx, store, job, ZK_STORED_CANCELLED, ZK_CAUSE_NONE, NULL);
    return ZK_STORE_DONE;
}

zk_status zk_store_cancel(zk_store_outcome *outcome, zk_store *store, const char *id, const char *client,
                          zk_error *err)
{
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_DURABLE, err);
    *outcome = cancel(&tx, store, id, client);
    return zk_sql_commit(&tx);
}

zk_status zk_store_delete_job(zk_store_outcome *outcome, zk_store *store, const char *id, const char *client,
                              zk_error *err)
{
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_DURABLE, err);
    *outcome = cancel(&tx, store, id, client) == ZK_STORE_MISSING ? ZK_STORE_MISSING : ZK_STORE_DONE;
    if (*outcome == ZK_STORE_DONE) ZK_SQL(&tx, "DELETE FROM jobs WHERE id = $1", zk_text(id));
    return zk_sql_commit(&tx);
}
