/* The pool goes on working meanwhile. It writes a file before the row that names it, and removes it only
 * after no row needs it. So the files are copied first and the database's snapshot is taken second: a job
 * from before the backup is either finished in the snapshot, or had its witness all along. Files that came in
 * between are copied just after the snapshot, unless they have gone again; restore.c deals with those. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/sys/file.h"
#include "pool/server/credentials.h"
#include "pool/server/store/backup_folder.h"
#include "pool/server/store/database.h"
#include "pool/server/store/file_tree.h"
#include "pool/server/store/state.h"
#include "pool/server/store/tables.h"
#include "pool/server/store/tokens.h"

typedef struct {
    const zk_backup_order *order;
    zk_path draft; /* the backup, until it is whole */
    zk_database *pool, *copy;
} backup;

typedef struct {
    zk_path to, from;
    zk_canceller canceller;
} folder_pair;

static zk_status copy_file(void *context, const char *name, zk_error *err)
{
    const folder_pair *it = context;
    return zk_file_copy(zk_path_in(it->to.text, name).text, zk_path_in(it->from.text, name).text,
                        it->canceller, err);
}

/* Those that the draft still lacks. A file's content never changes under its name. */
static zk_status copy_files(const backup *it, zk_error *err)
{
    static const char *const top_files[] = {ZK_FORMAT_FILE, ZK_OWN_KEY_FILE, ZK_OWN_CERTIFICATE_FILE,
                                            ZK_CLIENT_TOKEN_NAME, ZK_WORKER_TOKEN_NAME};
    folder_pair top = {it->draft, zk_path_of(it->order->data), it->order->canceller};
    zk_status status = ZK_OK;
    for (size_t i = 0; i < ZK_COUNT_OF(top_files) && status == ZK_OK; i++)
        status = copy_file(&top, top_files[i], err);
    for (size_t i = 0; i < ZK_COUNT_OF(zk_backup_shelves) && status == ZK_OK; i++) {
        const char *name = zk_shelf_name(zk_backup_shelves[i]);
        folder_pair shelf = {zk_path_in(top.to.text, name), zk_path_in(top.from.text, name), top.canceller};
        status = zk_folder_each_file(shelf.from.text, copy_file, &shelf, err);
    }
    return status;
}

static zk_status copy_snapshot(const backup *it, zk_error *err)
{
    zk_transaction from = zk_sql_begin(it->pool, ZK_SQL_READ, err);
    ZK_SQL(&from, "{bulk}");
    const int64_t version = zk_store_read_version(&from); /* by now, what it sees is fixed */
    if (from.status == ZK_OK) from.status = copy_files(it, err);
    if (from.status != ZK_OK) return zk_sql_commit(&from);

    zk_transaction to = zk_sql_begin(it->copy, ZK_SQL_LAZY, err);
    zk_store_migrate(&to, version);
    zk_store_copy_tables(&to, &from, &to, it->order->canceller);
    to.status = zk_sql_commit(&from);
    return zk_sql_commit(&to);
}

/* A witness is a secret, and is kept only for a job that needs it. */
static zk_status drop_spent_witness(void *context, const char *id, zk_error *err)
{
    const backup *it = context;
    zk_transaction tx = zk_sql_begin(it->copy, ZK_SQL_READ, err);
    const bool is_needed =
        ZK_SQL(&tx, "SELECT 1 FROM jobs WHERE id = $1 AND finished_at IS NULL", zk_text(id))->count > 0;
    if (zk_sql_commit(&tx) != ZK_OK || is_needed) return tx.status;
    const zk_path path = zk_path_in(zk_path_in(it->draft.text, zk_shelf_name(ZK_SHELF_WITNESSES)).text, id);
    return unlink(path.text) == 0 ? ZK_OK : zk_fail_on_path(err, "remove", path.text);
}

static zk_status fill_draft(zk_backup_size *size, backup *it, zk_error *err)
{
    const char *draft = it->draft.text;
    zk_transaction clock = zk_sql_begin(it->pool, ZK_SQL_READ, err);
    zk_status status = zk_sql_commit(&clock);
    if (status == ZK_OK) status = zk_backup_make_shelves(draft, err);
    if (status == ZK_OK) status = zk_store_connect(&it->copy, draft, NULL, err);
    /* The second round takes what came during the first, which leaves little for the one after the snapshot.
     */
    for (int round = 0; round < 2 && status == ZK_OK; round++) status = copy_files(it, err);
    if (status == ZK_OK) status = copy_snapshot(it, err);
    if (status == ZK_OK)
        status = zk_folder_each_file(zk_path_in(draft, zk_shelf_name(ZK_SHELF_WITNESSES)).text,
                                     drop_spent_witness, it, err);
    zk_database_close(it->copy);
    if (status == ZK_OK) status = zk_backup_seal(size, draft, clock.now, it->order->canceller, err);
    return status == ZK_OK ? zk_folder_sync(draft, err) : status;
}

static zk_status write_backup(zk_backup_size *size, backup *it, const char *path, zk_error *err)
{
    char *draft = it->draft.text;
    snprintf(draft, sizeof it->draft.text, "%.*s.partial-XXXXXX", PATH_MAX - 16, path);
    if (!mkdtemp(draft)) return zk_fail_on_path(err, "make the folder", path);
    zk_status status = fill_draft(size, it, err);
    /* A folder can take the place of nothing but an empty one. */
    if (status == ZK_OK && rename(draft, path) != 0) status = zk_fail_on_path(err, "make the folder", path);
    if (status == ZK_OK) return zk_folder_sync(path, err);
    zk_folder_remove(draft);
    zk_error_context(err, "no backup was made");
    return status;
}

zk_status zk_backup_make(zk_backup_size *out, const zk_backup_order *order, zk_error *err)
{
    *out = (zk_backup_size){0};
    const zk_path path = zk_path_of(order->backup);
    struct stat there;
    if (lstat(path.text, &there) == 0)
        return zk_fail(err, ZK_E_SETTING,
                       "%s is there already, and a backup replaces nothing; give a new name", path.text);
    backup it = {.order = order};
    zk_status status = zk_store_connect_to_pool(&it.pool, order->data, order->url, err);
    if (status == ZK_OK) status = write_backup(out, &it, path.text, err);
    zk_database_close(it.pool);
    return status;
}
