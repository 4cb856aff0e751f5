/* A pool's database, for those who must look at it before zk_store_open would make or migrate it. `url` is as
 * in zk_store_settings. */
#pragma once

#include "pool/server/store/sql.h"

#define ZK_SQLITE_FILE "pool.sqlite"

bool zk_store_is_sqlite(const char *url);

/* Fails:  ZK_E_SETTING for a URL of an unknown kind. */
zk_status zk_store_check_url(const char *url, zk_error *err);

/* Makes SQLite's file if the folder lacks it. Fails: ZK_E_SETTING for a wrong URL; ZK_E_SYSTEM; ZK_E_NOMEM.
 */
zk_status zk_store_connect(zk_database **out, const char *data, const char *url, zk_error *err);

/* The same, but only to the database of the pool whose folder that is. Makes nothing.
 * Fails:  ZK_E_SETTING also if the folder is no pool's, or its database is another. */
zk_status zk_store_connect_to_pool(zk_database **out, const char *data, const char *url, zk_error *err);

/* Checks that zk_store_open would migrate nothing, as an older pool may be running, and unless `may_be_new`,
 * that it would make no pool. Fails: as above, and with ZK_E_SETTING for an older schema. */
zk_status zk_store_check_current(bool *is_new, const char *data, const char *url, bool may_be_new,
                                 zk_error *err);

/* 0 if the database holds no pool. Fails the transaction, with ZK_E_SETTING, if this zkrig is too old for it.
 */
int64_t zk_store_read_version(zk_transaction *tx);
