/* Clients' terms and backlogs, within a transaction. */
#pragma once

#include "pool/server/store/state.h"
#include "pool/server/store/tokens.h"

/* Gives it the default terms, unless it is known already. */
void zk_store_add_client(zk_transaction *tx, const char *name);

/* Gives false if there is no such client. Fails the transaction for a wrong list of owners. */
bool zk_store_set_terms(zk_transaction *tx, const char *name, const zk_client_change *change);

/* A client's unfinished jobs, and the bytes of their witnesses. */
typedef struct {
    int64_t jobs, bytes;
} zk_backlog;

/* How much more it may queue. */
zk_backlog zk_store_read_allowance(zk_transaction *tx, const char *client);
void zk_store_grow_backlog(zk_transaction *tx, const char *client, zk_backlog added);

/* For one job that has ended. Needs the books. */
void zk_store_shrink_backlog(zk_transaction *tx, const char *client, int64_t bytes);
