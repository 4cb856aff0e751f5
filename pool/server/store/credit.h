/* Crediting, within a transaction that holds the books (state.h). Entries go into the ledger at once. Those
 * in a row that share a worker and a client are added up, and written to the account and the balance
 * together. */
#pragma once

#include "pool/server/store/leases.h"
#include "pool/server/store/ledger.h"

/* Starts as all zero. The shares' targets come to credit_high * 2^32 + credit_low. */
typedef struct {
    zk_principal owner, client; /* shares have the client "" */
    zk_clean_text worker;
    int64_t jobs, work, shares, credit_high, credit_low;
} zk_credit;

void zk_credit_job(zk_credit *pending, zk_transaction *tx, const zk_locked_job *job);

/* Due before the commit. */
void zk_credit_post(zk_credit *pending, zk_transaction *tx);

/* totals.c */
void zk_credit_post_balance(const zk_credit *credit, zk_transaction *tx);

/* The columns that an account and a balance share, and how $3 to $7 are added to those of a table. */
#define ZK_EARNINGS_COLUMNS "jobs, work, shares, credit_high, credit_low"
#define ZK_ADD_EARNINGS(table)                                                                \
    "jobs = " table ".jobs + $3, work = " table ".work + $4, shares = " table ".shares + $5," \
    " credit_high = " table ".credit_high + $6 + (" table ".credit_low + $7) / 4294967296,"   \
    " credit_low = (" table ".credit_low + $7) % 4294967296"
#define ZK_EARNINGS_VALUES(credit)                                                        \
    zk_integer((credit)->jobs), zk_integer((credit)->work), zk_integer((credit)->shares), \
        zk_integer((credit)->credit_high), zk_integer((credit)->credit_low)

zk_earnings zk_row_earnings(zk_sql_row *row);
