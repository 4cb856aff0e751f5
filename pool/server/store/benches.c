#include "pool/server/store/benches.h"

#include <stdio.h>
#include <unistd.h>

#include "pool/server/store/leases.h"

#define TAKE_BACK_ROUNDS 50
#define TAKE_BACK_PAUSE_MICROSECONDS 20000

/* One for each rig, as the server that delivers a notice deletes it. */
void zk_store_notify(zk_transaction *tx, zk_notice_kind kind, const char *owner, const char *rig,
                     const char *detail, int64_t benched_until)
{
#define INSERT "INSERT INTO notices (at, kind, owner, rig, detail, benched_until) "
    ZK_SQL(tx,
           *rig ? INSERT "VALUES ($1, $2, $3, $4, $5, $6)"
                : INSERT
               "SELECT DISTINCT $1, $2, $3, rig, $5, $6 FROM sessions WHERE owner = $3 AND has_left = 0",
           zk_integer(tx->now), zk_integer(kind), zk_text(owner), zk_text(rig), zk_text(detail),
           zk_integer(benched_until));
#undef INSERT
}

/* How the log names those whom a bench is for. */
static zk_rig_label name_benched(const char *owner, const char *rig, const char *worker)
{
    if (*rig) return zk_rig_label_of(worker, rig);
    zk_rig_label out;
    snprintf(out.text, sizeof out.text, "the owner %s", owner);
    return out;
}

/* What is sent while they are benched costs them no more. */
void zk_store_strike(zk_transaction *tx, const zk_store *store, const zk_worker_origin *origin,
                     const char *worker, const char *reason)
{
    const char *rig = zk_is_default_principal(origin->owner) ? origin->rig : "";
    const zk_sql_value whose = zk_text(origin->owner), which = zk_text(rig);
    const zk_sql_rows *counted = ZK_SQL(
        tx,
        "INSERT INTO benches (owner, rig, worker, strikes) VALUES ($1, $2, $3, 1) ON CONFLICT (owner, rig)"
        " DO UPDATE SET strikes = benches.strikes + 1, worker = $3 WHERE benches.benched_until <= $4",
        whose, which, zk_text(worker), zk_integer(tx->now));
    if (counted->changed == 0) return;
    zk_sql_row row = zk_sql_row_at(
        ZK_SQL(tx, "SELECT strikes, benchings FROM benches WHERE owner = $1 AND rig = $2", whose, which), 0);
    const unsigned strikes = (unsigned)zk_row_integer(&row), most = store->rules.max_strikes;
    const zk_rig_label label = name_benched(origin->owner, rig, worker);
    char text[ZK_STORE_REASON_SIZE];
    snprintf(text, sizeof text, "strike %u of %u: %s %s", strikes, most,
             *rig ? "it" : zk_rig_label_of(worker, origin->rig).text, reason);
    const zk_reason_text detail = zk_clean_reason(text);
    zk_sql_log_on_commit(tx, ZK_LOG_WARNING, "%s has %s", label.text, detail.text);
    zk_store_notify(tx, ZK_NOTICE_STRIKE, origin->owner, origin->rig, detail.text, 0);
    if (strikes < most) return;

    const double seconds = zk_doubled(store->rules.bench_seconds, zk_row_integer(&row), ZK_MOST_DOUBLINGS);
    const int64_t until = tx->now + zk_milliseconds(seconds);
    ZK_SQL(tx,
           "UPDATE benches SET strikes = 0, benchings = benchings + 1, benched_until = $3, reason = $4"
           " WHERE owner = $1 AND rig = $2",
           whose, which, zk_integer(until), zk_text(detail.text));
    zk_sql_log_on_commit(tx, ZK_LOG_WARNING, "%s is benched for %.0f s", label.text, seconds);
    zk_store_notify(tx, ZK_NOTICE_BENCH, origin->owner, rig, detail.text, until);
}

#define SELECT_BENCHES "SELECT serial, owner, rig, worker, benched_until, reason FROM benches"

static void read_bench(zk_stored_bench *out, zk_sql_row row)
{
    out->serial = zk_row_integer(&row);
    zk_row_copy(out->owner, sizeof out->owner, &row);
    const char *rig = zk_row_text(&row), *worker = zk_row_text(&row);
    out->rig = rig && *rig ? zk_rig_label_of(worker, rig) : (zk_rig_label){""};
    out->until = zk_row_integer(&row);
    zk_row_copy(out->reason, sizeof out->reason, &row);
}

zk_status zk_store_list_benches(zk_stored_bench *out, size_t *count, size_t most, zk_store *store,
                                const char *owner, int64_t after, zk_error *err)
{
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_READ, err);
    const zk_sql_rows *rows = ZK_SQL(
        &tx,
        SELECT_BENCHES
        " WHERE serial > $1 AND benched_until > $2 AND owner = coalesce($3, owner) ORDER BY serial LIMIT $4",
        zk_integer(after), zk_integer(tx.now), zk_text(owner), zk_integer((int64_t)most));
    for (*count = 0; *count < rows->count; ++*count) read_bench(&out[*count], zk_sql_row_at(rows, *count));
    if (zk_sql_commit(&tx) != ZK_OK) *count = 0;
    return tx.status;
}

/* Gives the rig and its worker's name: both "" for a whole owner, and NULL if there is no such. */
static zk_sql_row find_target(zk_transaction *tx, zk_sql_value owner, const char *label)
{
    if (!label) return zk_sql_row_at(ZK_SQL(tx, "SELECT '', '' FROM owners WHERE name = $1", owner), 0);
    const zk_sql_rows *rigs =
        ZK_SQL(tx, "SELECT rig, name FROM sessions WHERE owner = $1 ORDER BY seen_at DESC", owner);
    size_t i = 0;
    for (; i < rigs->count; i++) {
        zk_sql_row row = zk_sql_row_at(rigs, i);
        const char *rig = zk_row_text(&row);
        if (strcmp(zk_rig_label_of(zk_row_text(&row), rig).text, label) == 0) break;
    }
    return zk_sql_row_at(rigs, i);
}

#define SELECT_HELD "SELECT serial FROM jobs WHERE state = 'running' AND owner = $1 AND $2 IN ('', rig)"

/* It never waits for a job's lock, as the dispatcher takes those in an order of its own. */
static zk_status take_back_jobs(zk_store *store, zk_sql_value owner, zk_sql_value rig, zk_error *err)
{
    for (int round = 1;; round++) {
        zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_DURABLE, err);
        const zk_sql_rows *jobs = ZK_SQL(&tx, SELECT_HELD " {skip}", owner, rig);
        for (size_t i = 0; i < jobs->count; i++) {
            zk_sql_row row = zk_sql_row_at(jobs, i);
            zk_store_enqueue(&tx, zk_row_integer(&row));
        }
        const bool has_more = ZK_SQL(&tx, SELECT_HELD " LIMIT 1", owner, rig)->count > 0;
        if (zk_sql_commit(&tx) != ZK_OK || !has_more) return tx.status;
        if (round == TAKE_BACK_ROUNDS)
            return zk_fail(err, ZK_E_SYSTEM, "the bench holds, but some of its jobs are still locked");
        usleep(TAKE_BACK_PAUSE_MICROSECONDS);
    }
}

zk_status zk_store_bench(zk_store_outcome *outcome, zk_stored_bench *out, zk_store *store, const char *owner,
                         const char *rig_label, double seconds, zk_error *err)
{
    const zk_clean_text name = zk_clean(owner);
    const zk_sql_value whose = zk_text(name.text);
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_DURABLE, err);
    zk_sql_row target = find_target(&tx, whose, rig_label);
    const char *rig = zk_row_text(&target), *worker = zk_row_text(&target);
    *outcome = rig ? ZK_STORE_DONE : ZK_STORE_MISSING;
    if (!rig) return zk_sql_commit(&tx);

    const int64_t until = isinf(seconds) ? ZK_BENCHED_FOR_GOOD : tx.now + zk_milliseconds(seconds);
    const char *reason = isinf(seconds) ? "turned away by the pool's admin" : "benched by the pool's admin";
    zk_store_lock_books(&tx);
    ZK_SQL(&tx,
           "INSERT INTO benches (owner, rig, worker, benched_until, reason) VALUES ($1, $2, $3, $4, $5)"
           " ON CONFLICT (owner, rig) DO UPDATE SET worker = $3, benched_until = $4, reason = $5",
           whose, zk_text(rig), zk_text(worker), zk_integer(until), zk_text(reason));
    zk_store_notify(&tx, ZK_NOTICE_BENCH, name.text, rig, reason, until);
    zk_sql_log_on_commit(&tx, ZK_LOG_WARNING, "%s is %s", name_benched(name.text, rig, worker).text, reason);
    read_bench(
        out,
        zk_sql_row_at(ZK_SQL(&tx, SELECT_BENCHES " WHERE owner = $1 AND rig = $2", whose, zk_text(rig)), 0));
    const zk_clean_text benched = zk_clean(rig); /* the rows go with the transaction */
    return zk_sql_commit(&tx) == ZK_OK ? take_back_jobs(store, whose, zk_text(benched.text), err) : tx.status;
}

zk_status zk_store_lift_bench(zk_store_outcome *outcome, zk_store *store, int64_t serial, zk_error *err)
{
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_DURABLE, err);
    zk_store_lock_books(&tx);
    zk_sql_row row = zk_sql_row_at(
        ZK_SQL(&tx, "SELECT owner, rig, worker FROM benches WHERE serial = $1 AND benched_until > $2",
               zk_integer(serial), zk_integer(tx.now)),
        0);
    const char *owner = zk_row_text(&row), *rig = zk_row_text(&row), *worker = zk_row_text(&row);
    *outcome = owner ? ZK_STORE_DONE : ZK_STORE_MISSING;
    if (!owner) return zk_sql_commit(&tx);
    ZK_SQL(&tx, "DELETE FROM benches WHERE serial = $1", zk_integer(serial));
    zk_store_notify(&tx, ZK_NOTICE_PARDON, owner, rig, "the pool's admin has lifted its bench", 0);
    zk_sql_log_on_commit(&tx, ZK_LOG_INFO, "the bench of %s is lifted",
                         name_benched(owner, rig, worker).text);
    return zk_sql_commit(&tx);
}

zk_status zk_store_list_notices(zk_stored_notice *out, size_t *count, size_t most, zk_store *store,
                                int64_t after, zk_error *err)
{
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_READ, err);
    const zk_sql_rows *rows =
        ZK_SQL(&tx,
               "SELECT serial, kind, owner, rig, detail, benched_until FROM notices WHERE serial > $1"
               " ORDER BY serial LIMIT $2",
               zk_integer(after), zk_integer((int64_t)most));
    for (*count = 0; *count < rows->count; ++*count) {
        zk_sql_row row = zk_sql_row_at(rows, *count);
        zk_stored_notice *notice = &out[*count];
        notice->serial = zk_row_integer(&row);
        notice->kind = (zk_notice_kind)zk_row_integer(&row);
        zk_row_copy(notice->owner, sizeof notice->owner, &row);
        zk_row_copy(notice->rig, sizeof notice->rig, &row);
        zk_row_copy(notice->detail, sizeof notice->detail, &row);
        notice->bench_seconds = zk_seconds_until(&tx, zk_row_integer(&row));
    }
    if (zk_sql_commit(&tx) != ZK_OK) *count = 0;
    return tx.status;
}

zk_status zk_store_mark_notice_told(zk_store *store, int64_t serial, zk_error *err)
{
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_LAZY, err);
    ZK_SQL(&tx, "DELETE FROM notices WHERE serial = $1", zk_integer(serial));
    return zk_sql_commit(&tx);
}
