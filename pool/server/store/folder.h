/* The data folder. Its files are private to the pool's user:
 *     format            the folder's version, and the id of the database that it belongs to
 *     uploads/ID        being written
 *     keys/SHA256.zkey
 *     generators/SHA256.generator
 *     witnesses/ID      of the unfinished job of that id
 *     set-aside/        files that no row names, by their own names, and damaged ones, as NAME.damaged
 * An upload is locked (flock) from its start until it is freed, which tells it from what a crash has left. */
#pragma once

#include "pool/server/store/upload.h"

#define ZK_ID_BYTES 16
#define ZK_FORMAT_FILE "format"

/* No pool runs on a folder that has one of these. */
#define ZK_BACKUP_HEADER_FILE "zkrig-backup.txt"
#define ZK_RESTORE_DRAFT "zkrig-restoring"

typedef enum {
    ZK_SHELF_UPLOADS,
    ZK_SHELF_KEYS,
    ZK_SHELF_GENERATORS,
    ZK_SHELF_WITNESSES,
    ZK_SHELF_ASIDE,
    ZK_SHELVES
} zk_shelf;

typedef struct {
    char path[PATH_MAX - 128];
    int shelves[ZK_SHELVES]; /* open, so that syncing one needs no descriptor */
} zk_data_folder;

/* Gives the id of the database that a folder belongs to, or "" if it is nobody's or is not there.
 * Fails:  ZK_E_SETTING if no pool of this zkrig can run on it; ZK_E_SYSTEM. */
zk_status zk_data_folder_identify(char id[2 * ZK_ID_BYTES + 1], const char *path, zk_error *err);

/* Makes it, if it is missing, with nothing in it. Fails: ZK_E_SYSTEM. */
zk_status zk_data_folder_make(const char *path, zk_error *err);

/* Makes what is missing. zk_data_folder_close is due even after a failure.
 * Fails:  ZK_E_SETTING; ZK_E_SYSTEM. */
zk_status zk_data_folder_open(zk_data_folder *out, const char *path, zk_error *err);
void zk_data_folder_close(zk_data_folder *folder);

/* Checks that the folder is this database's. If it is nobody's yet and `may_adopt`, it becomes so.
 * Fails:  ZK_E_SETTING; ZK_E_SYSTEM. */
zk_status zk_data_folder_bind(const zk_data_folder *folder, const char *database_id, bool may_adopt,
                              zk_error *err);

const char *zk_shelf_name(zk_shelf shelf);

/* What follows the hash in the name of a key or a generator, or "" on any other shelf. */
const char *zk_shelf_suffix(zk_shelf shelf);

/* `name` is an id or a hash. */
void zk_data_path(char out[PATH_MAX], const zk_data_folder *folder, zk_shelf shelf, const char *name);

bool zk_data_exists(const zk_data_folder *folder, zk_shelf shelf, const char *name);
bool zk_data_has_size(const zk_data_folder *folder, zk_shelf shelf, const char *name, uint64_t bytes);

/* Where a file of that shelf is while it is set aside. */
void zk_data_aside_path(char out[PATH_MAX], const zk_data_folder *folder, zk_shelf shelf, const char *name,
                        bool is_damaged);

/* Writes 2 * ZK_ID_BYTES random hex digits and a terminator. */
zk_status zk_new_id(char *out, zk_error *err);

/* The store's side of an upload. */

zk_status zk_upload_new(zk_upload **out, const zk_data_folder *folder, zk_error *err);
const char *zk_upload_id(const zk_upload *upload);

/* Moves it over any file of that name: a witness until the caller syncs its shelf, and others durably.
 * Fails:  ZK_E_MISUSE unless it is sealed; ZK_E_SYSTEM. */
zk_status zk_upload_move(zk_upload *upload, zk_shelf shelf, const char *name, zk_error *err);

/* From now on, freeing it leaves the file. */
void zk_upload_keep(zk_upload *upload);
