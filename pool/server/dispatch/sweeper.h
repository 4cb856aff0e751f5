/* A thread that brings the data folder into line with the database, at once and then every few minutes, and
 * looks for lost witnesses and spent keys every few seconds. */
#pragma once

#include "pool/server/store/store.h"

typedef struct zk_sweeper zk_sweeper;

zk_status zk_sweeper_new(zk_sweeper **out, zk_store *store, zk_error *err);

/* NULL is allowed. */
void zk_sweeper_free(zk_sweeper *sweeper);
