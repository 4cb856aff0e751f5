/* Removing the files that no row names. A file with a name that the store never gives is left alone. */
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "core/sys/file.h"
#include "pool/server/store/state.h"

static bool parse_name(zk_hash_text *out, const char *file, zk_shelf shelf)
{
    bool is_key = shelf == ZK_SHELF_KEYS;
    size_t digits = strspn(file, "0123456789abcdef");
    if (digits != 2 * (size_t)(is_key ? ZK_SHA256_BYTES : ZK_ID_BYTES)) return false;
    snprintf(out->text, sizeof out->text, "%.*s", (int)digits, file);
    return strcmp(file + digits, is_key ? ZK_KEY_SUFFIX : "") == 0;
}

static zk_status ask_if_needed(bool *is_needed, zk_store *store, const char *id, zk_error *err)
{
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_READ, err);
    const zk_sql_rows *rows = ZK_SQL(&tx, "SELECT finished_at FROM jobs WHERE id = $1", zk_text(id));
    *is_needed = rows->count > 0 && zk_sql_integer(rows) == 0;
    return zk_sql_commit(&tx);
}

/* An upload lets go of its lock only after its job is committed, so the answer that counts is the one given
 * while we hold the lock. */
static zk_status drop_if_abandoned(bool *is_removed, zk_store *store, zk_shelf shelf, const char *id,
                                   zk_error *err)
{
    bool is_needed = false;
    zk_status status = shelf == ZK_SHELF_WITNESSES ? ask_if_needed(&is_needed, store, id, err) : ZK_OK;
    if (status != ZK_OK || is_needed) return status;

    char path[PATH_MAX];
    zk_data_path(path, &store->folder, shelf, id);
    int file = open(path, O_WRONLY | O_CLOEXEC | O_NONBLOCK); /* NFS locks only what is open for writing */
    if (file < 0) return ZK_OK;
    if (flock(file, LOCK_EX | LOCK_NB) == 0) {
        status = ask_if_needed(&is_needed, store, id, err);
        *is_removed = status == ZK_OK && !is_needed && unlink(path) == 0;
    }
    close(file);
    return status;
}

static zk_status sweep_shelf(unsigned *removed, zk_store *store, zk_shelf shelf, zk_error *err)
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
        zk_hash_text name;
        bool is_removed = false;
        if (!parse_name(&name, entry->d_name, shelf)) continue;
        status = shelf == ZK_SHELF_KEYS ? zk_store_drop_key(&is_removed, store, name.text, err)
                                        : drop_if_abandoned(&is_removed, store, shelf, name.text, err);
        *removed += is_removed;
    }
    closedir(files);
    return status;
}

zk_status zk_store_sweep_files(unsigned *removed, zk_store *store, zk_error *err)
{
    *removed = 0;
    zk_status status = ZK_OK;
    for (zk_shelf shelf = 0; shelf < ZK_SHELVES && status == ZK_OK; shelf++)
        status = sweep_shelf(removed, store, shelf, err);
    return status;
}
