/* Copying a pool's tables from one database to another, of either kind. */
#pragma once

#include "pool/server/store/sql.h"

/* Gives `to` the rows that `from` sees, in place of its own, and its serials go on where those of `from` are.
 * Needs:  both have the same version of the schema. `model` is one of the two: on SQLite, and with no tables
 *         but the pool's, so that what else a database holds is left alone.
 * Fails:  both transactions, if either does. */
void zk_store_copy_tables(zk_transaction *to, zk_transaction *from, zk_transaction *model,
                          zk_canceller canceller);
