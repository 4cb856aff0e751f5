/* A reference is unique in the ledger, and an account changes in the transaction of its entry. */
#include <inttypes.h>
#include <stdio.h>

#include "pool/server/store/credit.h"

void zk_credit_post(zk_credit *pending, zk_transaction *tx)
{
    if (pending->jobs + pending->shares == 0) return;
    ZK_SQL(tx,
           "INSERT INTO worker_accounts (name, owner, " ZK_EARNINGS_COLUMNS ", credited_at)"
           " VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT (name, owner)"
           " DO UPDATE SET credited_at = $8, " ZK_ADD_EARNINGS("worker_accounts"),
           zk_text(pending->worker.text), zk_text(pending->owner.text), ZK_EARNINGS_VALUES(pending),
           zk_integer(tx->now));
    zk_credit_post_balance(pending, tx);
    *pending = (zk_credit){0};
}

static void turn_to(zk_credit *pending, zk_transaction *tx, const char *owner, const char *worker,
                    const char *client)
{
    if (strcmp(pending->owner.text, owner) == 0 && strcmp(pending->worker.text, worker) == 0 &&
        strcmp(pending->client.text, client) == 0)
        return;
    zk_credit_post(pending, tx);
    snprintf(pending->owner.text, sizeof pending->owner.text, "%s", owner);
    snprintf(pending->worker.text, sizeof pending->worker.text, "%s", worker);
    snprintf(pending->client.text, sizeof pending->client.text, "%s", client);
}

void zk_credit_job(zk_credit *pending, zk_transaction *tx, const zk_locked_job *job)
{
    ZK_SQL(tx,
           "INSERT INTO ledger (at, is_share, owner, name, reference, circuit, amount, work)"
           " VALUES ($1, 0, $2, $3, $4, $5, 1, $6)",
           zk_integer(tx->now), zk_text(job->origin.owner), zk_text(job->worker), zk_text(job->id),
           zk_text(job->circuit), zk_integer(job->work));
    turn_to(pending, tx, job->origin.owner, job->worker, zk_circuit_client(job->circuit).text);
    pending->jobs++;
    pending->work += job->work;
}

static bool credit_share(zk_credit *pending, zk_transaction *tx, const zk_share_credit *share)
{
    const zk_clean_text name = zk_clean(share->name);
    char reference[sizeof((zk_ledger_entry *)0)->reference];
    snprintf(reference, sizeof reference, "%" PRIu32 ":%s:%" PRIu64, share->epoch,
             zk_hash_text_of(share->block_hash).text, share->nonce);
    const zk_sql_rows *entered =
        ZK_SQL(tx,
               "INSERT INTO ledger (at, is_share, owner, name, reference, circuit, amount)"
               " VALUES ($1, 1, $2, $3, $4, '', $5) ON CONFLICT DO NOTHING",
               zk_integer(tx->now), zk_text(share->owner), zk_text(name.text), zk_text(reference),
               zk_integer((int64_t)share->target));
    if (entered->changed == 0) return false;
    turn_to(pending, tx, share->owner, name.text, "");
    pending->shares++;
    pending->credit_high += (int64_t)(share->target >> 32);
    pending->credit_low += (int64_t)(share->target & UINT32_MAX);
    return true;
}

zk_status zk_store_credit_shares(zk_store *store, zk_share_credit *shares, size_t count, zk_error *err)
{
    zk_credit pending = {0};
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_DURABLE, err);
    zk_store_lock_books(&tx);
    for (size_t i = 0; i < count; i++) shares[i].is_credited = credit_share(&pending, &tx, &shares[i]);
    zk_credit_post(&pending, &tx);
    if (zk_sql_commit(&tx) != ZK_OK)
        for (size_t i = 0; i < count; i++) shares[i].is_credited = false;
    return tx.status;
}

zk_status zk_store_read_ledger(zk_ledger_entry *out, size_t *count, size_t most, zk_store *store,
                               int64_t after, zk_error *err)
{
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_READ, err);
    const zk_sql_rows *rows =
        ZK_SQL(&tx,
               "SELECT serial, at, is_share, owner, name, reference, circuit, amount, work,"
               " coalesce(NULLIF(entries, 0), 1) FROM ledger WHERE serial > $1 ORDER BY serial LIMIT $2",
               zk_integer(after), zk_integer((int64_t)most));
    for (*count = 0; *count < rows->count; ++*count) {
        zk_sql_row row = zk_sql_row_at(rows, *count);
        zk_ledger_entry *entry = &out[*count];
        entry->serial = zk_row_integer(&row);
        entry->at = zk_row_integer(&row);
        entry->is_share = zk_row_integer(&row);
        zk_row_copy(entry->owner, sizeof entry->owner, &row);
        zk_row_copy(entry->name, sizeof entry->name, &row);
        zk_row_copy(entry->reference, sizeof entry->reference, &row);
        zk_row_copy(entry->circuit, sizeof entry->circuit, &row);
        entry->amount = (uint64_t)zk_row_integer(&row);
        entry->work = (uint64_t)zk_row_integer(&row);
        entry->entries = (uint64_t)zk_row_integer(&row);
    }
    if (zk_sql_commit(&tx) != ZK_OK) *count = 0;
    return tx.status;
}

zk_earnings zk_row_earnings(zk_sql_row *row)
{
    zk_earnings out;
    out.jobs = (uint64_t)zk_row_integer(row);
    out.work = (uint64_t)zk_row_integer(row);
    out.shares = (uint64_t)zk_row_integer(row);
    out.share_credit = ldexp((double)zk_row_integer(row), 32);
    out.share_credit += (double)zk_row_integer(row);
    return out;
}

zk_status zk_store_list_accounts(zk_stored_account *out, size_t *count, size_t most, zk_store *store,
                                 const char *owner, const zk_stored_account *after, zk_error *err)
{
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_READ, err);
    const zk_sql_rows *rows = ZK_SQL(
        &tx,
        "SELECT owner, name, " ZK_EARNINGS_COLUMNS ", bad_proofs, credited_at FROM worker_accounts"
        " WHERE (name, owner) > ($1, $2) AND owner = coalesce($3, owner) ORDER BY name, owner LIMIT $4",
        zk_text(zk_clean(after ? after->name : "").text), zk_text(zk_clean(after ? after->owner : "").text),
        zk_text(owner), zk_integer((int64_t)most));
    for (*count = 0; *count < rows->count; ++*count) {
        zk_sql_row row = zk_sql_row_at(rows, *count);
        zk_stored_account *account = &out[*count];
        zk_row_copy(account->owner, sizeof account->owner, &row);
        zk_row_copy(account->name, sizeof account->name, &row);
        account->earned = zk_row_earnings(&row);
        account->bad_proofs = (uint64_t)zk_row_integer(&row);
        account->credited_at = zk_row_integer(&row);
    }
    if (zk_sql_commit(&tx) != ZK_OK) *count = 0;
    return tx.status;
}

zk_status zk_store_get_earnings(zk_earnings *out, zk_store *store, const char *owner, const char *name,
                                zk_error *err)
{
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_READ, err);
    zk_sql_row row = zk_sql_row_at(
        ZK_SQL(&tx, "SELECT " ZK_EARNINGS_COLUMNS " FROM worker_accounts WHERE name = $1 AND owner = $2",
               zk_text(zk_clean(name).text), zk_text(owner)),
        0);
    *out = zk_row_earnings(&row);
    return zk_sql_commit(&tx);
}
