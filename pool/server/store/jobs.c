/* Jobs as clients see them: submitted, read, listed and cancelled. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "pool/server/store/lanes.h"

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
#define JOB_COLUMNS                                                                         \
    "id, serial, circuit, key_hash, is_input, priority, state, cause, reason,"              \
    " CASE WHEN state = 'queued' THEN " ZK_WAITING " END,"                                  \
    " CASE WHEN state = 'queued' THEN " MISSING " END,"                                     \
    " lacks_witness, attempts, worker, submitted_at, deadline_at, started_at, finished_at," \
    " download_micros, witness_micros, prove_micros, check_micros"
#define WHOLE_JOB JOB_COLUMNS ", proof, CASE WHEN state = 'done' THEN signals END"

static void read_job(zk_stored_job *out, zk_transaction *tx, zk_sql_row row)
{
    zk_row_copy(out->id, sizeof out->id, &row);
    out->serial = zk_row_integer(&row);
    zk_row_copy(out->circuit, sizeof out->circuit, &row);
    zk_row_hex(out->key, sizeof out->key, &row);
    out->is_input = zk_row_integer(&row);
    out->priority = (int32_t)zk_row_integer(&row);
    out->state = zk_stored_state_of(zk_row_text(&row));
    out->cause = cause_of(zk_row_text(&row));
    zk_row_copy(out->reason, sizeof out->reason, &row);
    const char *waiting = zk_row_text(&row);
    memcpy(out->waiting, zk_clean_reason(waiting ? waiting : "").text, sizeof out->waiting);
    out->missing = (zk_missing_file)zk_row_integer(&row);
    if (zk_row_integer(&row)) out->missing = ZK_MISSING_WITNESS;
    out->attempts = (unsigned)zk_row_integer(&row);
    zk_row_copy(out->worker, sizeof out->worker, &row);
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

static bool fetch_job(zk_stored_job *out, zk_transaction *tx, const char *id)
{
    const zk_sql_rows *rows = ZK_SQL(tx, "SELECT " WHOLE_JOB " FROM jobs j WHERE id = $1", zk_text(id));
    read_job(out, tx, zk_sql_row_at(rows, 0));
    return rows->count > 0;
}

static zk_status check_idempotency_key(const char *key, zk_error *err)
{
    if (!key) return ZK_OK;
    size_t length = 0;
    while (key[length] >= ' ' && key[length] <= '~') length++;
    if (length > 0 && length <= ZK_STORE_MAX_IDEMPOTENCY_KEY && key[length] == '\0') return ZK_OK;
    return zk_fail(err, ZK_E_INPUT, "the idempotency key \"%s\" must be 1 to %d printable ASCII characters",
                   zk_excerpt(key, strlen(key)).text, ZK_STORE_MAX_IDEMPOTENCY_KEY);
}

/* What a repeat must have in common with the first request. A deadline counts from now, so it may differ. */
static zk_status take_fingerprint(zk_hash_text *out, const zk_job_order *order, const zk_upload *upload,
                                  zk_error *err)
{
    char *text;
    int length =
        asprintf(&text, "%s\n%d\n%" PRId32 "\n%s\n%s", order->circuit, order->is_input, order->priority,
                 zk_hash_text_of(zk_upload_sha256(upload)).text, order->signals ? order->signals : "");
    if (length < 0) return zk_fail(err, ZK_E_NOMEM, "no memory for a job");
    uint8_t hash[ZK_SHA256_BYTES];
    zk_status status = zk_sha256(hash, text, (size_t)length, err);
    *out = zk_hash_text_of(hash);
    free(text);
    return status;
}

/* Does nothing if the id or the idempotency key is taken. */
static bool insert_job(zk_transaction *tx, const zk_job_order *order, const char *key,
                       const zk_upload *upload, const char *fingerprint)
{
    int64_t deadline = order->deadline_seconds != 0 ? tx->now + zk_milliseconds(order->deadline_seconds) : 0;
    const zk_sql_rows *inserted = ZK_SQL(
        tx,
        "INSERT INTO jobs (id, circuit, key_hash, is_input, witness_hash, witness_bytes, signals, priority,"
        " idempotency_key, fingerprint, submitted_at, deadline_at, fixed, lane, state)"
        " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, NULLIF($12, 0), $13, $2 || ' ' || $4,"
        " 'queued') ON CONFLICT DO NOTHING",
        zk_text(zk_upload_id(upload)), zk_text(order->circuit), zk_text(key), zk_integer(order->is_input),
        zk_text(zk_hash_text_of(zk_upload_sha256(upload)).text), zk_integer((int64_t)zk_upload_size(upload)),
        zk_text(order->signals), zk_integer(order->priority), zk_text(order->idempotency_key),
        zk_text(fingerprint), zk_integer(tx->now), zk_integer(deadline), zk_text(order->fixed));
    return inserted->changed > 0;
}

/* The fingerprint covers the bytes, so the upload of a repeat is a good copy of the job's witness. */
static zk_store_outcome meet_earlier_job(zk_stored_job *out, zk_transaction *tx, const char *idempotency_key,
                                         const char *key, zk_upload *upload, const char *fingerprint)
{
    zk_sql_row row =
        zk_sql_row_at(ZK_SQL(tx, "SELECT id, key_hash, fingerprint FROM jobs WHERE idempotency_key = $1",
                             zk_text(idempotency_key)),
                      0);
    const char *id = zk_row_text(&row);
    if (!fetch_job(out, tx, id)) return ZK_STORE_MISSING;
    if (strcmp(zk_row_text(&row), key) != 0 || strcmp(zk_row_text(&row), fingerprint) != 0)
        return ZK_STORE_CONFLICT;
    if (out->missing == ZK_MISSING_WITNESS && tx->status == ZK_OK) {
        tx->status = zk_upload_move(upload, ZK_SHELF_WITNESSES, id, tx->err);
        if (tx->status == ZK_OK) zk_upload_keep(upload);
    }
    return ZK_STORE_REPEAT;
}

zk_status zk_store_submit(zk_store_outcome *outcome, zk_stored_job *out, zk_store *store,
                          const zk_job_order *order, zk_upload *upload, zk_error *err)
{
    *out = (zk_stored_job){0};
    const char *id = zk_upload_id(upload);
    zk_hash_text fingerprint;
    zk_status status = check_idempotency_key(order->idempotency_key, err);
    if (status == ZK_OK) status = take_fingerprint(&fingerprint, order, upload, err);
    if (status == ZK_OK) status = zk_upload_move(upload, ZK_SHELF_WITNESSES, id, err);
    if (status != ZK_OK) return status;

    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_DURABLE, err);
    zk_sql_sync_before_commit(&tx, store->folder.shelves[ZK_SHELF_WITNESSES]);
    zk_sql_row circuit = zk_sql_row_at(
        ZK_SQL(&tx, "SELECT key_hash, generator_hash FROM circuits WHERE name = $1 AND serial = $2 {share}",
               zk_text(zk_clean(order->circuit).text), zk_integer(order->circuit_serial)),
        0);
    const char *key = zk_row_text(&circuit);
    uint8_t generator[ZK_SHA256_BYTES] = {0};
    zk_row_hex(generator, sizeof generator, &circuit);
    if (!key || (order->is_input && memcmp(generator, order->generator.sha256, sizeof generator) != 0)) {
        *outcome = ZK_STORE_MISSING;
    } else if (insert_job(&tx, order, key, upload, fingerprint.text)) {
        *outcome = ZK_STORE_DONE;
        fetch_job(out, &tx, id);
        /* Even a commit that fails may have taken effect. If not, the file is set aside. */
        if (tx.status == ZK_OK) zk_upload_keep(upload);
    } else {
        *outcome = meet_earlier_job(out, &tx, order->idempotency_key, key, upload, fingerprint.text);
    }
    status = zk_sql_commit(&tx);
    if (status == ZK_OK && *outcome == ZK_STORE_REPEAT && out->missing == ZK_MISSING_WITNESS)
        status = zk_store_restore_job(store, out->id, err);
    if (status != ZK_OK) zk_stored_job_destroy(out);
    return status;
}

zk_status zk_store_get_job(zk_store_outcome *outcome, zk_stored_job *out, zk_store *store, const char *id,
                           zk_error *err)
{
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_READ, err);
    *outcome = fetch_job(out, &tx, zk_clean(id).text) ? ZK_STORE_DONE : ZK_STORE_MISSING;
    if (zk_sql_commit(&tx) != ZK_OK) zk_stored_job_destroy(out);
    return tx.status;
}

#define PAGE_WHERE(condition) \
    "SELECT " JOB_COLUMNS " FROM jobs j WHERE serial < $1" condition " ORDER BY serial DESC LIMIT $2"

zk_status zk_store_list_jobs(zk_stored_job *out, size_t *count, size_t most, zk_store *store,
                             const zk_job_filter *filter, zk_error *err)
{
    static const char *const statements[2][2] = {
        {PAGE_WHERE(""), PAGE_WHERE(" AND state = $3")},
        {PAGE_WHERE(" AND circuit = $4"), PAGE_WHERE(" AND state = $3 AND circuit = $4")},
    };
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_READ, err);
    const zk_sql_rows *rows =
        ZK_SQL(&tx, statements[filter->circuit != NULL][filter->has_state],
               zk_integer(filter->before ? filter->before : INT64_MAX), zk_integer((int64_t)most),
               zk_text(filter->has_state ? state_names[filter->state] : NULL),
               zk_text(zk_clean(filter->circuit).text));
    for (*count = 0; *count < rows->count; ++*count) read_job(&out[*count], &tx, zk_sql_row_at(rows, *count));
    if (zk_sql_commit(&tx) != ZK_OK) *count = 0;
    return tx.status;
}

void zk_store_close_job(zk_transaction *tx, const zk_store *store, int64_t job, zk_stored_state state,
                        zk_failure_cause cause, const char *reason)
{
    zk_store_lock_books(tx);
    zk_sql_row row =
        zk_sql_row_at(ZK_SQL(tx, "SELECT id, circuit, submitted_at, started_at FROM jobs WHERE serial = $1",
                             zk_integer(job)),
                      0);
    const char *id = zk_row_text(&row), *circuit = zk_row_text(&row);
    if (!id) return;
    int64_t submitted_at = zk_row_integer(&row), started_at = zk_row_integer(&row);
    zk_store_tally(tx, circuit, state, tx->now - submitted_at, started_at - submitted_at);
    ZK_SQL(tx,
           "UPDATE jobs SET state = $2, cause = NULLIF($3, ''), reason = $4, finished_at = $5, lane = NULL,"
           " accusations = 0, lacks_witness = 0, lease_ends_at = NULL, session = NULL, rig = NULL,"
           " process = NULL, lease = CASE WHEN $2 = 'done' THEN lease END,"
           " worker = CASE WHEN $2 = 'done' THEN worker END WHERE serial = $1",
           zk_integer(job), zk_text(state_names[state]), zk_text(cause_names[cause]), zk_text(reason),
           zk_integer(tx->now));
    ZK_SQL(tx, "DELETE FROM attempts WHERE job = $1", zk_integer(job));
    ZK_SQL(tx, "DELETE FROM disconnects WHERE job = $1", zk_integer(job));
    char path[PATH_MAX];
    zk_data_path(path, &store->folder, ZK_SHELF_WITNESSES, id);
    zk_sql_unlink_on_commit(tx, path);
}

zk_status zk_store_cancel(zk_store_outcome *outcome, zk_store *store, const char *id, zk_error *err)
{
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_DURABLE, err);
    zk_sql_row row = zk_sql_row_at(
        ZK_SQL(&tx, "SELECT serial, state FROM jobs WHERE id = $1 {lock}", zk_text(zk_clean(id).text)), 0);
    int64_t job = zk_row_integer(&row);
    zk_stored_state state = zk_stored_state_of(zk_row_text(&row));
    if (job == 0) {
        *outcome = ZK_STORE_MISSING;
    } else if (state >= ZK_STORED_DONE) {
        *outcome = state == ZK_STORED_CANCELLED ? ZK_STORE_REPEAT : ZK_STORE_CONFLICT;
    } else {
        *outcome = ZK_STORE_DONE;
        zk_store_close_job(&tx, store, job, ZK_STORED_CANCELLED, ZK_CAUSE_NONE, NULL);
    }
    return zk_sql_commit(&tx);
}
