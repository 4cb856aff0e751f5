/* Enters accepted shares in the store's ledger, many to a transaction, on a thread of its own.
 *
 * A share may be called accepted only once it is durable. If the store is slow or failing, its receipt comes
 * all the same and says so, and the share waits in memory for the store. Every call belongs to the loop's
 * thread. */
#pragma once

#include "pool/loop.h"
#include "pool/server/store/ledger.h"
#include "proofs/aleo/puzzle.h"

#define ZK_BOOKKEEPER_MOST_WAITING 500000 /* shares, of some 150 bytes each */

typedef struct zk_bookkeeper zk_bookkeeper;

/* The store outlives it. */
zk_status zk_bookkeeper_new(zk_bookkeeper **out, struct event_base *base, zk_store *store, zk_error *err);

typedef void zk_receipt_fn(void *context, bool is_stored);

/* `receipt` is called once, from the loop and never from within this call.
 * Fails:  ZK_E_NOMEM, also when too many are waiting; there is then no receipt. */
zk_status zk_bookkeeper_add(zk_bookkeeper *keeper, const char *owner, const char *name,
                            const zk_aleo_share *share, uint64_t target, zk_receipt_fn *receipt,
                            void *context, zk_error *err);

/* Gives every receipt that is outstanding, now. */
void zk_bookkeeper_give_receipts(zk_bookkeeper *keeper);

/* Tries once more to store what is waiting. Needs no receipt to be outstanding. NULL is allowed. */
void zk_bookkeeper_free(zk_bookkeeper *keeper);
