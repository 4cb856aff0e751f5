#include "pool/server/store/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/sys/file.h"
#include "core/sys/random.h"
#include "core/sys/text.h"
#include "pool/server/store/file_tree.h"
#include "pool/server/store/store.h"

#define FORMAT_TITLE "zkrig pool data "
#define FORMAT_LABEL "\ndatabase "
enum { FORMAT_VERSION = 1 };

static const char *const shelf_names[ZK_SHELVES] = {"uploads", "keys", "generators", "witnesses",
                                                    "set-aside"};

static zk_status parse_format(char id[ZK_STORE_ID_SIZE], char *text, const char *folder, zk_error *err)
{
    const bool has_title = zk_starts_with(text, strlen(text), FORMAT_TITLE);
    const long version = has_title ? strtol(text + strlen(FORMAT_TITLE), &text, 10) : 0;
    if (version > FORMAT_VERSION)
        return zk_fail(err, ZK_E_SETTING,
                       "the data folder %s has version %ld, and this zkrig knows up to %d; use a newer zkrig",
                       folder, version, FORMAT_VERSION);
    if (version >= 1 && sscanf(text, FORMAT_LABEL "%32[0-9a-f]", id) == 1) return ZK_OK;
    return zk_fail(err, ZK_E_SETTING,
                   "%s/" ZK_FORMAT_FILE " is not a pool's; give --data a folder of its own", folder);
}

static bool has_entry(const char *folder, const char *name)
{
    return access(zk_path_in(folder, name).text, F_OK) == 0;
}

zk_status zk_data_folder_identify(char id[ZK_STORE_ID_SIZE], const char *path, zk_error *err)
{
    id[0] = '\0';
    if (has_entry(path, ZK_BACKUP_HEADER_FILE))
        return zk_fail(err, ZK_E_SETTING,
                       "%s is a backup, and no pool's data folder; zkrig restore makes one of it", path);
    if (has_entry(path, ZK_RESTORE_DRAFT))
        return zk_fail(
            err, ZK_E_SETTING,
            "a restore into %s has not finished; wait for it or, if it was killed, empty the folder "
            "and restore again",
            path);
    const zk_path format = zk_path_in(path, ZK_FORMAT_FILE);
    if (!zk_file_exists(format.text)) return ZK_OK;
    uint8_t *text;
    size_t size;
    zk_status status = zk_file_read(&text, &size, format.text, 4096, err);
    if (status == ZK_OK) status = parse_format(id, (char *)text, path, err);
    free(text);
    return status;
}

/* One that the operator has made keeps its mode, as it may be a mount point; the shelves are ours. */
zk_status zk_data_folder_make(const char *path, zk_error *err)
{
    if (mkdir(path, 0700) == 0) return ZK_OK;
    bool is_new = errno == ENOENT;
    zk_status status = zk_folder_make(path, err);
    if (status == ZK_OK && is_new && chmod(path, 0700) != 0) return zk_fail_on_path(err, "protect", path);
    return status;
}

static zk_status open_shelf(zk_data_folder *folder, zk_shelf shelf, zk_error *err)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder->path, shelf_names[shelf]);
    if (mkdir(path, 0700) != 0 && errno != EEXIST) return zk_fail_on_path(err, "make the folder", path);
    int file = folder->shelves[shelf] = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct stat status;
    if (file < 0 || fstat(file, &status) != 0) return zk_fail_on_path(err, "open", path);
    if ((status.st_mode & 077) && fchmod(file, 0700) != 0) return zk_fail_on_path(err, "protect", path);
    return ZK_OK;
}

zk_status zk_data_folder_open(zk_data_folder *out, const char *path, zk_error *err)
{
    for (zk_shelf shelf = 0; shelf < ZK_SHELVES; shelf++) out->shelves[shelf] = -1;
    if (!path || !*path) return zk_fail(err, ZK_E_SETTING, "proof jobs need a data folder; give --data DIR");
    if (snprintf(out->path, sizeof out->path, "%s", path) >= (int)sizeof out->path)
        return zk_fail(err, ZK_E_SETTING, "the data folder's path has %zu bytes, and at most %zu fit",
                       strlen(path), sizeof out->path - 1);
    char id[ZK_STORE_ID_SIZE];
    zk_status status = zk_data_folder_identify(id, path, err);
    if (status == ZK_OK) status = zk_data_folder_make(path, err);
    for (zk_shelf shelf = 0; shelf < ZK_SHELVES && status == ZK_OK; shelf++)
        status = open_shelf(out, shelf, err);
    return status;
}

void zk_data_folder_close(zk_data_folder *folder)
{
    for (zk_shelf shelf = 0; shelf < ZK_SHELVES; shelf++)
        if (folder->shelves[shelf] >= 0) close(folder->shelves[shelf]);
}

zk_status zk_data_folder_bind(const zk_data_folder *folder, const char *database_id, bool may_adopt,
                              zk_error *err)
{
    char id[ZK_STORE_ID_SIZE];
    zk_status status = zk_data_folder_identify(id, folder->path, err);
    if (status != ZK_OK || strcmp(id, database_id) == 0) return status;
    if (id[0])
        return zk_fail(
            err, ZK_E_SETTING,
            "the data folder %s belongs to another database; give the --store that it was made with, "
            "or a new folder for a new pool",
            folder->path);
    if (!may_adopt)
        return zk_fail(err, ZK_E_SETTING,
                       "the database is in use with another data folder than %s; the servers of one pool "
                       "must share one --data folder",
                       folder->path);
    char text[128];
    snprintf(text, sizeof text, FORMAT_TITLE "%d" FORMAT_LABEL "%s\n", FORMAT_VERSION, database_id);
    const zk_path path = zk_path_in(folder->path, ZK_FORMAT_FILE);
    status = zk_file_write(path.text, text, strlen(text), err);
    if (status == ZK_OK) chmod(path.text, 0600);
    return status;
}

const char *zk_shelf_name(zk_shelf shelf)
{
    return shelf_names[shelf];
}

const char *zk_shelf_suffix(zk_shelf shelf)
{
    return shelf == ZK_SHELF_KEYS ? ".zkey" : shelf == ZK_SHELF_GENERATORS ? ".generator" : "";
}

void zk_data_path(char out[PATH_MAX], const zk_data_folder *folder, zk_shelf shelf, const char *name)
{
    snprintf(out, PATH_MAX, "%s/%.16s/%.64s%s", folder->path, shelf_names[shelf], name,
             zk_shelf_suffix(shelf));
}

bool zk_data_exists(const zk_data_folder *folder, zk_shelf shelf, const char *name)
{
    char path[PATH_MAX];
    zk_data_path(path, folder, shelf, name);
    return zk_file_exists(path);
}

bool zk_data_has_size(const zk_data_folder *folder, zk_shelf shelf, const char *name, uint64_t bytes)
{
    char path[PATH_MAX];
    zk_data_path(path, folder, shelf, name);
    struct stat status;
    return stat(path, &status) == 0 && (uint64_t)status.st_size == bytes;
}

void zk_data_aside_path(char out[PATH_MAX], const zk_data_folder *folder, zk_shelf shelf, const char *name,
                        bool is_damaged)
{
    snprintf(out, PATH_MAX, "%s/%.16s/%.64s%s%s", folder->path, shelf_names[ZK_SHELF_ASIDE], name,
             zk_shelf_suffix(shelf), is_damaged ? ".damaged" : "");
}

zk_status zk_new_id(char *out, zk_error *err)
{
    uint8_t bytes[ZK_ID_BYTES];
    zk_status status = zk_random_bytes(bytes, sizeof bytes, err);
    if (status == ZK_OK) zk_hex_encode(out, bytes, sizeof bytes);
    return status;
}
