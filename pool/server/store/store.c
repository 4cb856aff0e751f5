#include <stdlib.h>

#include "pool/server/store/database.h"
#include "pool/server/store/state.h"

zk_store_settings zk_store_defaults(void)
{
    return (zk_store_settings){
        .lease_seconds = 30,
        .longest_lease_seconds = 6 * 3600,
        .max_attempts = 8,
        .retry_seconds = 0.5,
        .overtake_seconds = 30,
        .presence_seconds = 30,
        .max_strikes = 3,
        .bench_seconds = 600,
        .keep_seconds = 24 * 3600,
    };
}

static zk_status migrate(zk_store *store, zk_error *err)
{
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_DURABLE, err);
    zk_store_migrate(&tx, zk_store_latest_version);
    store->opened_at = tx.now;
    return zk_sql_commit(&tx);
}

/* The database has its id before the folder is told of it, so that a crash in between can be recovered. */
static zk_status bind_folder(zk_store *store, zk_error *err)
{
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_DURABLE, err);
    zk_sql_row row = zk_sql_row_at(ZK_SQL(&tx, "SELECT id, has_folder FROM zkrig_pool {lock}"), 0);
    char id[ZK_STORE_ID_SIZE];
    zk_row_copy(id, sizeof id, &row);
    bool has_folder = zk_row_integer(&row);
    if (tx.status == ZK_OK) tx.status = zk_data_folder_bind(&store->folder, id, !has_folder, err);
    if (!has_folder) ZK_SQL(&tx, "UPDATE zkrig_pool SET has_folder = 1");
    return zk_sql_commit(&tx);
}

zk_status zk_store_open(zk_store **out, const zk_store_settings *settings, zk_error *err)
{
    *out = NULL;
    if (zk_store_check_url(settings->url, err) != ZK_OK) return ZK_E_SETTING;
    zk_store *store = calloc(1, sizeof *store);
    if (!store) return zk_fail(err, ZK_E_NOMEM, "no memory for the store");
    store->rules = *settings;
    store->rules.data = store->rules.url = NULL;

    zk_status status = zk_data_folder_open(&store->folder, settings->data, err);
    if (status == ZK_OK) status = zk_store_connect(&store->database, settings->data, settings->url, err);
    if (status == ZK_OK) status = migrate(store, err);
    if (status == ZK_OK) status = bind_folder(store, err);
    if (status == ZK_OK)
        *out = store;
    else
        zk_store_close(store);
    return status;
}

void zk_store_close(zk_store *store)
{
    if (!store) return;
    zk_database_close(store->database);
    zk_data_folder_close(&store->folder);
    free(store);
}

const char *zk_store_description(const zk_store *store)
{
    return zk_database_description(store->database);
}

zk_status zk_store_now(int64_t *out, zk_store *store, zk_error *err)
{
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_READ, err);
    ZK_SQL(&tx, "SELECT 1 FROM zkrig_pool");
    *out = tx.now;
    return zk_sql_commit(&tx);
}

zk_status zk_store_begin_upload(zk_upload **out, zk_store *store, zk_error *err)
{
    return zk_upload_new(out, &store->folder, err);
}
