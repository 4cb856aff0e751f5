#include "pool/server/store/database.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "core/sys/file.h"
#include "pool/server/store/file_tree.h"
#include "pool/server/store/state.h"

bool zk_store_is_sqlite(const char *url)
{
    return !url || !*url || strcasecmp(url, "sqlite") == 0;
}

static bool has_scheme(const char *url, const char *scheme)
{
    return strncasecmp(url, scheme, strlen(scheme)) == 0;
}

zk_status zk_store_check_url(const char *url, zk_error *err)
{
    if (zk_store_is_sqlite(url) || has_scheme(url, "postgresql://") || has_scheme(url, "postgres://"))
        return ZK_OK;
    return zk_fail(err, ZK_E_SETTING,
                   "the store is of an unknown kind (it is not shown, as it may hold a password); "
                   "expected sqlite, or postgresql://USER:PASSWORD@HOST:PORT/DATABASE");
}

zk_status zk_store_connect(zk_database **out, const char *data, const char *url, zk_error *err)
{
    *out = NULL;
    if (zk_store_check_url(url, err) != ZK_OK) return ZK_E_SETTING;
    if (zk_store_is_sqlite(url)) {
        zk_path path = zk_path_in(data, ZK_SQLITE_FILE);
        if (has_scheme(data, "file:"))
            path = zk_path_in(".", path.text); /* or SQLite may take it for a URI */
        return zk_database_open_sqlite(out, path.text, err);
    }
    char *lowered; /* libpq knows its schemes in lower case only */
    if (asprintf(&lowered, "postgresql%s", strchr(url, ':')) < 0)
        return zk_fail(err, ZK_E_NOMEM, "no memory for the store");
    zk_status status = zk_database_open_postgres(out, lowered, err);
    free(lowered);
    return status;
}

static zk_status check_owner(zk_database *database, const char *data, const char *id, zk_error *err)
{
    zk_transaction tx = zk_sql_begin(database, ZK_SQL_READ, err);
    const bool is_owner = zk_store_read_version(&tx) > 0 &&
                          ZK_SQL(&tx, "SELECT 1 FROM zkrig_pool WHERE id = $1", zk_text(id))->count > 0;
    if (zk_sql_commit(&tx) != ZK_OK || is_owner) return tx.status;
    return zk_fail(err, ZK_E_SETTING,
                   "the data folder %s belongs to another database than %s; give the --store that its pool "
                   "runs with",
                   data, zk_database_description(database));
}

zk_status zk_store_connect_to_pool(zk_database **out, const char *data, const char *url, zk_error *err)
{
    *out = NULL;
    char id[ZK_STORE_ID_SIZE];
    zk_status status = zk_data_folder_identify(id, data, err);
    if (status != ZK_OK) return status;
    if (!id[0])
        return zk_fail(err, ZK_E_SETTING, "there is no pool in %s; give the --data that the pool runs with",
                       data);
    if (zk_store_is_sqlite(url) && !zk_file_exists(zk_path_in(data, ZK_SQLITE_FILE).text))
        return zk_fail(err, ZK_E_SETTING,
                       "the pool in %s has no " ZK_SQLITE_FILE
                       "; if it is on PostgreSQL, give the --store that it runs with, or set ZKRIG_STORE",
                       data);
    status = zk_store_connect(out, data, url, err);
    if (status == ZK_OK) status = check_owner(*out, data, id, err);
    if (status == ZK_OK) return ZK_OK;
    zk_database_close(*out);
    *out = NULL;
    return status;
}

zk_status zk_store_check_current(bool *is_new, const char *data, const char *url, bool may_be_new,
                                 zk_error *err)
{
    *is_new = may_be_new && !zk_file_exists(zk_path_in(data, ZK_FORMAT_FILE).text);
    if (*is_new && zk_store_is_sqlite(url)) return ZK_OK;
    zk_database *database;
    zk_status status = (*is_new ? zk_store_connect : zk_store_connect_to_pool)(&database, data, url, err);
    if (status != ZK_OK) return status;
    zk_transaction tx = zk_sql_begin(database, ZK_SQL_READ, err);
    const int64_t version = zk_store_read_version(&tx);
    status = zk_sql_commit(&tx);
    zk_database_close(database);
    if (status != ZK_OK || version == 0 || version == zk_store_latest_version) return status;
    return zk_fail(err, ZK_E_SETTING,
                   "the database is an older zkrig's, with schema version %" PRId64 " and not %" PRId64
                   "; stop that pool and start it with this zkrig first",
                   version, zk_store_latest_version);
}

int64_t zk_store_read_version(zk_transaction *tx)
{
    if (ZK_SQL(tx, "SELECT 1 FROM {tables} WHERE name = 'zkrig_pool'")->count == 0) return 0;
    const int64_t version = zk_sql_integer(ZK_SQL(tx, "SELECT version FROM zkrig_pool"));
    if (version >= 0 && version <= zk_store_latest_version) return version;
    tx->status = zk_fail(tx->err, ZK_E_SETTING,
                         "the database has schema version %" PRId64 ", and this zkrig knows up to %" PRId64
                         "; use a newer zkrig",
                         version, zk_store_latest_version);
    return 0;
}
