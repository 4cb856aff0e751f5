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

#define FORMAT_TITLE "zkrig pool data "
enum { FORMAT_VERSION = 1 };

static const char *const shelf_names[ZK_SHELVES] = {"uploads", "keys", "generators", "witnesses",
                                                    "set-aside"};

/* One that the operator has made keeps its mode, as it may be a mount point; the shelves are ours. */
static zk_status make_top(const char *path, zk_error *err)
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
    /* SQLite may take a path that starts with "file:" for a URI. */
    const char *prefix = strncmp(path, "file:", 5) == 0 ? "./" : "";
    if (snprintf(out->path, sizeof out->path, "%s%s", prefix, path) >= (int)sizeof out->path)
        return zk_fail(err, ZK_E_SETTING, "the data folder's path has %zu bytes, and at most %zu fit",
                       strlen(path), sizeof out->path - 1);
    zk_status status = make_top(out->path, err);
    for (zk_shelf shelf = 0; shelf < ZK_SHELVES && status == ZK_OK; shelf++)
        status = open_shelf(out, shelf, err);
    return status;
}

void zk_data_folder_close(zk_data_folder *folder)
{
    for (zk_shelf shelf = 0; shelf < ZK_SHELVES; shelf++)
        if (folder->shelves[shelf] >= 0) close(folder->shelves[shelf]);
}

static zk_status judge_format(const char *found, const char *expected, const char *folder, zk_error *err)
{
    if (strcmp(found, expected) == 0) return ZK_OK;
    bool has_title = strncmp(found, FORMAT_TITLE, strlen(FORMAT_TITLE)) == 0;
    long version = has_title ? strtol(found + strlen(FORMAT_TITLE), NULL, 10) : 0;
    if (version < 1)
        return zk_fail(err, ZK_E_SETTING, "%s/format is not a pool's; give --data a folder of its own",
                       folder);
    if (version > FORMAT_VERSION)
        return zk_fail(err, ZK_E_SETTING,
                       "the data folder %s has version %ld, and this zkrig knows up to %d; use a newer zkrig",
                       folder, version, FORMAT_VERSION);
    return zk_fail(err, ZK_E_SETTING,
                   "the data folder %s belongs to another database; give the --store that it was made with, "
                   "or a new folder for a new pool",
                   folder);
}

zk_status zk_data_folder_bind(const zk_data_folder *folder, const char *database_id, bool may_adopt,
                              zk_error *err)
{
    char path[PATH_MAX], expected[128];
    snprintf(path, sizeof path, "%s/format", folder->path);
    snprintf(expected, sizeof expected, FORMAT_TITLE "%d\ndatabase %s\n", FORMAT_VERSION, database_id);
    if (!zk_file_exists(path)) {
        if (!may_adopt)
            return zk_fail(err, ZK_E_SETTING,
                           "the database is in use with another data folder than %s; the servers of one pool "
                           "must share one --data folder",
                           folder->path);
        zk_status status = zk_file_write(path, expected, strlen(expected), err);
        if (status == ZK_OK) chmod(path, 0600);
        return status;
    }
    uint8_t *found;
    size_t size;
    zk_status status = zk_file_read(&found, &size, path, 4096, err);
    if (status == ZK_OK) status = judge_format((char *)found, expected, folder->path, err);
    free(found);
    return status;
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
