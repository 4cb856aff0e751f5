/* A thread that brings the data folder into line with the database, at once and then every few minutes, and
 * looks for lost witnesses and spent keys every few seconds. */
#pragma once

#include "pool/server/store/store.h"

typedef struct zk_janitor zk_janitor;

zk_status zk_janitor_new(zk_janitor **out, zk_store *store, zk_error *err);

/* NULL is allowed. */
void zk_janitor_free(zk_janitor *janitor);
