/* Bringing the data folder into line with the database. A file is removed only if the pool can account for
 * it: an upload that was never acknowledged, or the witness of a job that has ended. One that no row names
 * may be all that is left of what a restored database has forgotten, so it is set aside. A file with a name
 * that the store never gives is left alone. */
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "core/sys/file.h"
#include "pool/server/store/state.h"

typedef struct {
    zk_store *store;
    zk_shelf home; /* where it belongs while it is in use */
    zk_hash_text name;
    char path[PATH_MAX], aside[PATH_MAX];
} stray;

typedef enum { UNKNOWN, IN_USE, SPENT } standing;

static bool identify(stray *out, const char *file, zk_shelf shelf)
{
    const size_t digits = strspn(file, "0123456789abcdef");
    const char *suffix = file + digits;
    out->home = shelf == ZK_SHELF_UPLOADS ? shelf : ZK_SHELF_WITNESSES;
    if (strcmp(suffix, zk_shelf_suffix(ZK_SHELF_KEYS)) == 0)
        out->home = ZK_SHELF_KEYS;
    else if (strcmp(suffix, zk_shelf_suffix(ZK_SHELF_GENERATORS)) == 0)
        out->home = ZK_SHELF_GENERATORS;
    else if (*suffix)
        return false;
    if (digits != 2 * (size_t)(*suffix ? ZK_SHA256_BYTES : ZK_ID_BYTES)) return false;
    snprintf(out->name.text, sizeof out->name.text, "%.*s", (int)digits, file);
    zk_data_path(out->path, &out->store->folder, out->home, out->name.text);
    zk_data_aside_path(out->aside, &out->store->folder, out->home, out->name.text, false);
    return shelf == out->home || shelf == ZK_SHELF_ASIDE;
}

static standing look_up(zk_transaction *tx, const stray *file)
{
    static const char *const statements[ZK_SHELVES] = {
        [ZK_SHELF_KEYS] = ZK_SELECT_KEY_USERS,
        [ZK_SHELF_GENERATORS] = ZK_SELECT_GENERATOR_USERS,
        [ZK_SHELF_WITNESSES] = "SELECT finished_at FROM jobs WHERE id = $1",
    };
    if (file->home == ZK_SHELF_UPLOADS) return SPENT;
    const zk_sql_rows *rows = ZK_SQL(tx, statements[file->home], zk_text(file->name.text));
    return rows->count == 0 ? UNKNOWN : zk_sql_integer(rows) == 0 ? IN_USE : SPENT;
}

/* A circuit gets its files under the books, and an upload lets go of its lock only after its job is
 * committed. So the answer that counts is the one given while we hold both. */
static zk_status tidy(const stray *file, zk_error *err)
{
    int held =
        open(file->path, O_WRONLY | O_CLOEXEC | O_NONBLOCK); /* NFS locks only what is open for writing */
    if (held < 0) return ZK_OK;
    zk_status status = ZK_OK;
    if (flock(held, LOCK_EX | LOCK_NB) == 0) {
        zk_transaction tx = zk_sql_begin(file->store->database, ZK_SQL_UNGROUPED, err);
        zk_store_lock_books(&tx);
        const standing found = look_up(&tx, file);
        if (tx.status == ZK_OK && found == SPENT) unlink(file->path);
        if (tx.status == ZK_OK && found == UNKNOWN && rename(file->path, file->aside) == 0)
            zk_log(ZK_LOG_WARNING, "the database knows nothing of %s, so it has been set aside as %s",
                   file->path, file->aside);
        status = zk_sql_commit(&tx);
    }
    close(held);
    return status;
}

static zk_status review(const stray *file, bool is_aside, zk_error *err)
{
    zk_transaction tx = zk_sql_begin(file->store->database, ZK_SQL_READ, err);
    const standing found = look_up(&tx, file);
    if (zk_sql_commit(&tx) != ZK_OK) return tx.status;
    if (!is_aside) return found == IN_USE ? ZK_OK : tidy(file, err);
    if (found == IN_USE && !zk_file_exists(file->path) && rename(file->aside, file->path) == 0)
        zk_log(ZK_LOG_INFO, "%s is needed again, and has been put back", file->aside);
    return ZK_OK;
}

static zk_status sweep_shelf(zk_store *store, zk_shelf shelf, zk_error *err)
{
    int folder = openat(store->folder.shelves[shelf], ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *files = folder >= 0 ? fdopendir(folder) : NULL;
    if (!files) {
        zk_status failure = zk_fail_on_path(err, "list the files in", store->folder.path);
        if (folder >= 0) close(folder);
        return failure;
    }
    zk_status status = ZK_OK;
    for (const struct dirent *entry; status == ZK_OK && (entry = readdir(files));) {
        stray file = {.store = store};
        if (identify(&file, entry->d_name, shelf)) status = review(&file, shelf == ZK_SHELF_ASIDE, err);
    }
    closedir(files);
    return status;
}

void zk_store_drop_file(zk_store *store, zk_shelf shelf, const char *hash, const char *select_users)
{
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_UNGROUPED, NULL);
    zk_store_lock_books(&tx);
    const zk_sql_rows *users = ZK_SQL(&tx, select_users, zk_text(hash));
    char path[PATH_MAX];
    zk_data_path(path, &store->folder, shelf, hash);
    if (tx.status == ZK_OK && users->count == 0) unlink(path);
    zk_sql_commit(&tx);
}

zk_status zk_store_sweep_files(zk_store *store, zk_error *err)
{
    static const zk_shelf order[] = {ZK_SHELF_ASIDE, ZK_SHELF_UPLOADS, ZK_SHELF_KEYS, ZK_SHELF_GENERATORS,
                                     ZK_SHELF_WITNESSES};
    zk_status status = ZK_OK;
    for (size_t i = 0; i < ZK_COUNT_OF(order) && status == ZK_OK; i++)
        status = sweep_shelf(store, order[i], err);
    return status;
}
