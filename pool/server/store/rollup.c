/* Making the old part of the ledger and of the balances small. Each step is one short transaction. */
#include <stdio.h>

#include "pool/server/store/credit.h"

#define ROWS_A_STEP "2000"

/* Of the ledger's rows in ($1, $2]. A share of a target above 2^40 is left alone, so that no sum overflows.
 */
#define IS_MERGED \
    "serial > $1 AND serial <= $2 AND at < $3 AND entries = 0 AND amount BETWEEN 0 AND 1099511627776"

typedef struct {
    int64_t before;
    uint64_t removed;
    int64_t serial;             /* of the last row of the ledger that is done */
    zk_principal owner, client; /* with `at`, the last balance that is done */
    int64_t at;
} rollup;

/* A group's row has a reference that follows from what its members share, by which later steps find it. */
static void merge_group(zk_transaction *tx, zk_sql_row row)
{
    const zk_sql_value first = zk_integer(zk_row_integer(&row)), entries = zk_integer(zk_row_integer(&row));
    const zk_sql_value amount = zk_integer(zk_row_integer(&row)), work = zk_integer(zk_row_integer(&row));
    const char *shared = zk_row_text(&row);
    uint8_t hash[ZK_SHA256_BYTES] = {0};
    char reference[sizeof((zk_ledger_entry *)0)->reference];
    if (tx->status == ZK_OK) tx->status = zk_sha256(hash, shared, strlen(shared), tx->err);
    snprintf(reference, sizeof reference, "rollup:%s", zk_hash_text_of(hash).text);
    if (ZK_SQL(tx,
               "UPDATE ledger SET entries = entries + $2, amount = amount + $3, work = work + $4"
               " WHERE reference = $1",
               zk_text(reference), entries, amount, work)
            ->changed > 0)
        return;
    ZK_SQL(tx, "UPDATE ledger SET reference = $1, entries = $2, amount = $3, work = $4 WHERE serial = $5",
           zk_text(reference), entries, amount, work, first);
}

/* Each step gives whether there may be more. The ledger is in order of time, but for a clock's steps. */
static bool merge_entries(rollup *it, zk_transaction *tx)
{
    const zk_sql_value after = zk_integer(it->serial), before = zk_integer(it->before);
    zk_sql_row span = zk_sql_row_at(
        ZK_SQL(tx,
               "SELECT max(serial), min(at) FROM (SELECT serial, at FROM ledger WHERE serial > $1"
               " ORDER BY serial LIMIT " ROWS_A_STEP ") AS step",
               after),
        0);
    const zk_sql_value last = zk_integer(it->serial = zk_row_integer(&span));
    if (it->serial == 0 || zk_row_integer(&span) >= it->before) return false;
    const zk_sql_rows *groups = ZK_SQL(
        tx,
        "SELECT min(serial), count(*), sum(amount), sum(work),"
        " (at / 86400000) || ' ' || owner || ' ' || circuit || ' ' || name FROM ledger WHERE " IS_MERGED
        " GROUP BY 5",
        after, last, before);
    for (size_t i = 0; i < groups->count; i++) merge_group(tx, zk_sql_row_at(groups, i));
    it->removed += ZK_SQL(tx, "DELETE FROM ledger WHERE " IS_MERGED, after, last, before)->changed;
    return true;
}

/* Of a pair's balances, keeps the last of each minute. */
static bool thin_balances(rollup *it, zk_transaction *tx)
{
    const zk_sql_value owner = zk_text(it->owner.text), client = zk_text(it->client.text),
                       after = zk_integer(it->at);
    it->at = zk_sql_integer(
        ZK_SQL(tx,
               "SELECT max(at) FROM (SELECT at FROM balances WHERE owner = $1 AND client = $2 AND at > $3"
               " AND at < $4 ORDER BY at LIMIT " ROWS_A_STEP ") AS step",
               owner, client, after, zk_integer(it->before)));
    if (it->at != 0) {
        ZK_SQL(tx,
               "DELETE FROM balances WHERE owner = $1 AND client = $2 AND at > $3 AND at <= $4"
               " AND at / $5 = (SELECT min(n.at) FROM balances n WHERE n.owner = $1 AND n.client = $2"
               " AND n.at > balances.at) / $5",
               owner, client, after, zk_integer(it->at), zk_integer(ZK_ROLLUP_GRAIN_MILLISECONDS));
        return true;
    }
    const zk_sql_rows *next = ZK_SQL(
        tx, "SELECT owner, client FROM pairs WHERE (owner, client) > ($1, $2) ORDER BY owner, client LIMIT 1",
        owner, client);
    zk_sql_row row = zk_sql_row_at(next, 0);
    zk_row_copy(it->owner.text, sizeof it->owner.text, &row);
    zk_row_copy(it->client.text, sizeof it->client.text, &row);
    return next->count > 0;
}

static bool mark_rolled(rollup *it, zk_transaction *tx)
{
    ZK_SQL(tx, "UPDATE zkrig_pool SET rolled_until = $1 WHERE rolled_until < $1", zk_integer(it->before));
    return false;
}

zk_status zk_store_roll_up(uint64_t *removed, zk_store *store, int64_t before, zk_canceller canceller,
                           zk_error *err)
{
    static bool (*const steps[])(rollup *, zk_transaction *) = {mark_rolled, merge_entries, thin_balances};
    rollup it = {.before = before};
    for (size_t stage = 0; stage < ZK_COUNT_OF(steps);) {
        if (zk_is_cancelled(canceller)) return zk_fail(err, ZK_E_CANCELLED, "the roll-up was broken off");
        zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_LAZY, err);
        zk_store_lock_books(&tx);
        stage += !steps[stage](&it, &tx);
        if (zk_sql_commit(&tx) != ZK_OK) return tx.status;
    }
    *removed = it.removed;
    return ZK_OK;
}
