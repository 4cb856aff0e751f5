/* Credit. A reference is unique in the ledger, and an account changes in the transaction of its entry. */
#include <inttypes.h>
#include <stdio.h>

#include "pool/server/store/state.h"

void zk_store_credit_job(zk_transaction *tx, const char *name, const char *job, const char *circuit)
{
    ZK_SQL(
        tx,
        "INSERT INTO ledger (at, is_share, name, reference, circuit, amount) VALUES ($1, 0, $2, $3, $4, 1)",
        zk_integer(tx->now), zk_text(name), zk_text(job), zk_text(circuit));
    ZK_SQL(tx,
           "INSERT INTO accounts (name, jobs, credited_at) VALUES ($1, 1, $2)"
           " ON CONFLICT (name) DO UPDATE SET jobs = accounts.jobs + 1, credited_at = $2",
           zk_text(name), zk_integer(tx->now));
}

static bool enter_share(zk_transaction *tx, const zk_share_credit *share)
{
    char reference[sizeof((zk_ledger_entry *)0)->reference];
    snprintf(reference, sizeof reference, "%" PRIu32 ":%s:%" PRIu64, share->epoch,
             zk_hash_text_of(share->block_hash).text, share->nonce);
    return ZK_SQL(tx,
                  "INSERT INTO ledger (at, is_share, name, reference, circuit, amount)"
                  " VALUES ($1, 1, $2, $3, '', $4) ON CONFLICT DO NOTHING",
                  zk_integer(tx->now), zk_text(zk_clean(share->name).text), zk_text(reference),
                  zk_integer((int64_t)share->target))
               ->changed > 0;
}

zk_status zk_store_credit_shares(zk_store *store, zk_share_credit *shares, size_t count, zk_error *err)
{
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_DURABLE, err);
    zk_store_lock_books(&tx);
    for (size_t i = 0; i < count; i++) {
        shares[i].is_credited = enter_share(&tx, &shares[i]);
        if (!shares[i].is_credited) continue;
        ZK_SQL(&tx,
               "INSERT INTO accounts (name, shares, credit_high, credit_low, credited_at)"
               " VALUES ($1, 1, $2, $3, $4) ON CONFLICT (name) DO UPDATE SET shares = accounts.shares + 1,"
               " credit_high = accounts.credit_high + $2 + (accounts.credit_low + $3) / 4294967296,"
               " credit_low = (accounts.credit_low + $3) % 4294967296, credited_at = $4",
               zk_text(zk_clean(shares[i].name).text), zk_integer((int64_t)(shares[i].target >> 32)),
               zk_integer((int64_t)(shares[i].target & UINT32_MAX)), zk_integer(tx.now));
    }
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
               "SELECT serial, at, is_share, name, reference, circuit, amount FROM ledger"
               " WHERE serial > $1 ORDER BY serial LIMIT $2",
               zk_integer(after), zk_integer((int64_t)most));
    for (*count = 0; *count < rows->count; ++*count) {
        zk_sql_row row = zk_sql_row_at(rows, *count);
        zk_ledger_entry *entry = &out[*count];
        entry->serial = zk_row_integer(&row);
        entry->at = zk_row_integer(&row);
        entry->is_share = zk_row_integer(&row);
        zk_row_copy(entry->name, sizeof entry->name, &row);
        zk_row_copy(entry->reference, sizeof entry->reference, &row);
        zk_row_copy(entry->circuit, sizeof entry->circuit, &row);
        entry->amount = (uint64_t)zk_row_integer(&row);
    }
    if (zk_sql_commit(&tx) != ZK_OK) *count = 0;
    return tx.status;
}

zk_status zk_store_list_accounts(zk_stored_account *out, size_t *count, size_t most, zk_store *store,
                                 const char *after, zk_error *err)
{
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_READ, err);
    const zk_sql_rows *rows =
        ZK_SQL(&tx,
               "SELECT name, jobs, shares, bad_proofs, credit_high, credit_low, credited_at"
               " FROM accounts WHERE name > $1 ORDER BY name LIMIT $2",
               zk_text(zk_clean(after).text), zk_integer((int64_t)most));
    for (*count = 0; *count < rows->count; ++*count) {
        zk_sql_row row = zk_sql_row_at(rows, *count);
        zk_stored_account *account = &out[*count];
        zk_row_copy(account->name, sizeof account->name, &row);
        account->jobs = (uint64_t)zk_row_integer(&row);
        account->shares = (uint64_t)zk_row_integer(&row);
        account->bad_proofs = (uint64_t)zk_row_integer(&row);
        account->share_credit = ldexp((double)zk_row_integer(&row), 32);
        account->share_credit += (double)zk_row_integer(&row);
        account->credited_at = zk_row_integer(&row);
    }
    if (zk_sql_commit(&tx) != ZK_OK) *count = 0;
    return tx.status;
}
