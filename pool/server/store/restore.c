/* A backup is first made into a whole pool on SQLite, in a draft inside the data folder. For PostgreSQL its
 * tables are then copied in one transaction. Last, the draft's files move up. No pool starts on the folder
 * while the draft is there. */
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/sys/file.h"
#include "pool/server/store/backup_folder.h"
#include "pool/server/store/database.h"
#include "pool/server/store/file_tree.h"
#include "pool/server/store/lanes.h"
#include "pool/server/store/tables.h"

typedef struct {
    const zk_backup_order *order;
    zk_backup_header header;
    zk_path draft;
    zk_database *postgres; /* NULL for SQLite */
} restoration;

/* The place */

static zk_status check_folder_is_free(const char *data, zk_error *err)
{
    char id[ZK_STORE_ID_SIZE];
    zk_status status = zk_data_folder_identify(id, data, err);
    if (status != ZK_OK) return status;
    if (id[0])
        return zk_fail(err, ZK_E_SETTING,
                       "%s holds a pool, and restore replaces none; give --data a new or empty folder", data);
    DIR *files = opendir(data);
    if (!files) return errno == ENOENT ? ZK_OK : zk_fail_on_path(err, "list the files in", data);
    for (const struct dirent *entry; status == ZK_OK && (entry = readdir(files));)
        if (entry->d_name[0] != '.' && strcmp(entry->d_name, "lost+found") != 0)
            status = zk_fail(err, ZK_E_SETTING, "%s holds %s; give --data a new or empty folder", data,
                             zk_excerpt(entry->d_name, strlen(entry->d_name)).text);
    closedir(files);
    return status;
}

static void refuse_pool(zk_transaction *tx)
{
    if (zk_store_read_version(tx) > 0)
        tx->status = zk_fail(tx->err, ZK_E_SETTING,
                             "the %s holds a pool, and restore replaces none; give --store a new database",
                             zk_database_description(tx->database));
}

static zk_status connect_to_postgres(restoration *it, zk_error *err)
{
    const zk_status status = zk_store_connect(&it->postgres, it->order->data, it->order->url, err);
    if (status != ZK_OK) return status;
    zk_transaction tx = zk_sql_begin(it->postgres, ZK_SQL_READ, err);
    refuse_pool(&tx);
    return zk_sql_commit(&tx);
}

/* The draft */

/* Migrates it too. zk_store_open then binds the folder to the new id. */
static zk_status give_new_id(const char *draft, zk_error *err)
{
    char id[ZK_STORE_ID_SIZE];
    zk_database *database = NULL;
    zk_status status = zk_new_id(id, err);
    if (status == ZK_OK) status = zk_store_connect_to_pool(&database, draft, NULL, err);
    if (status != ZK_OK) return status;
    zk_transaction tx = zk_sql_begin(database, ZK_SQL_LAZY, err);
    zk_store_migrate(&tx, zk_store_latest_version);
    ZK_SQL(&tx, "UPDATE zkrig_pool SET id = $1, has_folder = 0", zk_text(id));
    status = zk_sql_commit(&tx);
    zk_database_close(database);
    unlink(zk_path_in(draft, ZK_FORMAT_FILE).text);
    return status;
}

/* A job that came during the backup, and ended just after its snapshot, may have no witness in it. It is left
 * out, as are those that came later still, so that its client can send it again under the same key. */
static void forget_late_jobs(zk_transaction *tx, const zk_store *store, int64_t began_at)
{
    const zk_sql_rows *jobs =
        ZK_SQL(tx, "SELECT serial, id FROM jobs WHERE submitted_at >= $1 AND finished_at IS NULL",
               zk_integer(began_at));
    for (size_t i = 0; i < jobs->count; i++) {
        zk_sql_row row = zk_sql_row_at(jobs, i);
        const int64_t job = zk_row_integer(&row);
        const char *id = zk_row_text(&row);
        if (zk_data_exists(&store->folder, ZK_SHELF_WITNESSES, id)) continue;
        zk_store_close_job(tx, store, job, ZK_STORED_CANCELLED, ZK_CAUSE_NONE, NULL);
        ZK_SQL(tx, "DELETE FROM jobs WHERE serial = $1", zk_integer(job));
        zk_sql_log_on_commit(tx, ZK_LOG_DEBUG, "job %s came during the backup, and is left out", id);
    }
}

/* Or else the age of the backup would count against them, as time that they had taken. */
static void requeue_running_jobs(zk_transaction *tx)
{
    const zk_sql_rows *jobs = ZK_SQL(tx, "SELECT serial FROM jobs WHERE state = 'running'");
    for (size_t i = 0; i < jobs->count; i++) {
        zk_sql_row row = zk_sql_row_at(jobs, i);
        zk_store_enqueue(tx, zk_row_integer(&row));
    }
}

static zk_status settle_jobs(const restoration *it, zk_error *err)
{
    zk_store_settings settings = zk_store_defaults();
    settings.data = it->draft.text;
    zk_store *store;
    zk_status status = zk_store_open(&store, &settings, err);
    if (status != ZK_OK) return status;
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_LAZY, err);
    forget_late_jobs(&tx, store, it->header.began_at);
    requeue_running_jobs(&tx);
    status = zk_sql_commit(&tx);
    zk_store_close(store);
    return status;
}

static zk_status fill_postgres(const restoration *it, zk_error *err)
{
    zk_database *sqlite;
    zk_status status = zk_store_connect(&sqlite, it->draft.text, NULL, err);
    if (status != ZK_OK) return status;
    zk_transaction from = zk_sql_begin(sqlite, ZK_SQL_READ, err);
    zk_transaction to = zk_sql_begin(it->postgres, ZK_SQL_DURABLE, err);
    ZK_SQL(&to, "{alone}");
    refuse_pool(&to);
    zk_store_migrate(&to, zk_store_latest_version);
    zk_store_copy_tables(&to, &from, &from, it->order->canceller);
    to.status = zk_sql_commit(&from);
    status = zk_sql_commit(&to);
    zk_database_close(sqlite);
    return status;
}

static zk_status fill_draft(zk_backup_size *size, const restoration *it, zk_error *err)
{
    const char *draft = it->draft.text;
    zk_status status = zk_backup_make_shelves(draft, err);
    if (status == ZK_OK)
        status = zk_backup_unpack(size, draft, it->order->backup, &it->header, it->order->canceller, err);
    if (status == ZK_OK) status = give_new_id(draft, err);
    if (status == ZK_OK) status = settle_jobs(it, err);
    if (status == ZK_OK) status = zk_folder_sync(draft, err);
    return status == ZK_OK && it->postgres ? fill_postgres(it, err) : status;
}

/* Moving in */

static zk_status move_up(void *context, const char *name, zk_error *err)
{
    const restoration *it = context;
    const zk_path from = zk_path_in(it->draft.text, name);
    const bool is_spent = it->postgres && zk_starts_with(name, strlen(name), ZK_SQLITE_FILE);
    if ((is_spent ? unlink(from.text) : rename(from.text, zk_path_in(it->order->data, name).text)) == 0)
        return ZK_OK;
    return zk_fail_on_path(err, "move", from.text);
}

static zk_status move_in(restoration *it, zk_error *err)
{
    zk_status status = zk_folder_each_file(it->draft.text, move_up, it, err);
    for (zk_shelf shelf = 0; shelf < ZK_SHELVES && status == ZK_OK; shelf++)
        status = move_up(it, zk_shelf_name(shelf), err);
    if (status == ZK_OK && rmdir(it->draft.text) != 0)
        status = zk_fail_on_path(err, "remove", it->draft.text);
    if (status == ZK_OK) status = zk_folder_sync(it->order->data, err);
    if (status != ZK_OK) zk_error_context(err, "empty the folder and the database, and restore again");
    return status;
}

static zk_status restore(zk_backup_size *size, restoration *it, zk_error *err)
{
    const char *data = it->order->data;
    const bool is_new = !zk_file_exists(data);
    zk_status status = zk_data_folder_make(data, err);
    if (status != ZK_OK) return status;
    if (mkdir(it->draft.text, 0700) != 0) return zk_fail_on_path(err, "make the folder", it->draft.text);
    status = fill_draft(size, it, err);
    if (status == ZK_OK) return move_in(it, err);
    zk_folder_remove(it->draft.text);
    if (is_new) rmdir(data);
    zk_error_context(err, "nothing was restored");
    return status;
}

zk_status zk_backup_restore(zk_backup_size *out, const zk_backup_order *order, zk_error *err)
{
    *out = (zk_backup_size){0};
    restoration it = {.order = order, .draft = zk_path_in(order->data, ZK_RESTORE_DRAFT)};
    zk_status status = zk_backup_read_header(&it.header, order->backup, err);
    if (status == ZK_OK) status = check_folder_is_free(order->data, err);
    if (status == ZK_OK && !zk_store_is_sqlite(order->url)) status = connect_to_postgres(&it, err);
    if (status == ZK_OK) status = restore(out, &it, err);
    zk_database_close(it.postgres);
    return status;
}
