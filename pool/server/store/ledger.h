/* Credit: the ledger, each worker's account, and totals for any period. The rules of store.h hold here too.
 */
#pragma once

#include "core/sys/cancel.h"
#include "pool/server/store/store.h"

typedef struct {
    const char *owner, *name;
    uint8_t block_hash[32];
    uint64_t nonce;
    uint64_t target; /* that it is credited at */
    uint32_t epoch;
    bool is_credited; /* set by the store; false if this nonce of this epoch was in the ledger already */
} zk_share_credit;

/* One durable transaction: pass all the shares that have gathered since the last. */
zk_status zk_store_credit_shares(zk_store *store, zk_share_credit *shares, size_t count, zk_error *err);

typedef struct {
    int64_t serial; /* entries become visible in this order, so reading on from one misses none */
    int64_t at;
    bool is_share;
    char owner[ZK_PRINCIPAL_SIZE], name[ZK_STORE_WORKER_SIZE];
    char reference[100];              /* the job's id, EPOCH:BLOCK_HASH:NONCE, or rollup:HASH */
    char circuit[ZK_STORE_NAME_SIZE]; /* "" for a share */
    uint64_t amount;                  /* 1 for a job, and the target for a share */
    uint64_t work;
    uint64_t entries; /* 1, or as many as were rolled up into it; the two above are then their sums */
} zk_ledger_entry;

/* Fills up to `most`, oldest first, from the first serial above `after` (0 for the start). */
zk_status zk_store_read_ledger(zk_ledger_entry *out, size_t *count, size_t most, zk_store *store,
                               int64_t after, zk_error *err);

typedef struct {
    uint64_t jobs, work, shares;
    double share_credit; /* the sum of the shares' targets */
} zk_earnings;

typedef struct {
    char owner[ZK_PRINCIPAL_SIZE], name[ZK_STORE_WORKER_SIZE];
    zk_earnings earned;
    uint64_t bad_proofs;
    int64_t credited_at;
} zk_stored_account;

/* Fills up to `most`, in order of name and then owner, from the first above `after`, of which only those two
 * are read. It is NULL for the start. */
zk_status zk_store_list_accounts(zk_stored_account *out, size_t *count, size_t most, zk_store *store,
                                 const char *owner, const zk_stored_account *after, zk_error *err);

/* All zero if it has none. */
zk_status zk_store_get_earnings(zk_earnings *out, zk_store *store, const char *owner, const char *name,
                                zk_error *err);

/* Before the latest roll-up, totals are known at multiples of this. */
#define ZK_ROLLUP_GRAIN_MILLISECONDS 60000

typedef struct {
    bool by_client;   /* or else by owner */
    const char *only; /* that one's name, or NULL for all */
    int64_t from, to; /* the second is left out */
} zk_totals_query;

typedef struct {
    char name[ZK_PRINCIPAL_SIZE];
    zk_earnings earned;
} zk_total;

/* Gives those that are not zero, in order of name, for the caller to free. Its time does not grow with the
 * ledger. Fails: ZK_E_INPUT for a bound that the roll-up has made too fine. */
zk_status zk_store_get_totals(zk_total **out, size_t *count, zk_store *store, const zk_totals_query *query,
                              zk_error *err);

/* Merges the entries before a time, which is a multiple of the grain, into one for each day, worker and
 * circuit. That keeps the serial and time of the first. It takes many short transactions, and can be taken up
 * again after a failure, or after `canceller` has stopped it. Counts the rows that it removes. */
zk_status zk_store_roll_up(uint64_t *removed, zk_store *store, int64_t before, zk_canceller canceller,
                           zk_error *err);
