/* A backup is a data folder (folder.h) whose database is in SQLite, whatever the pool's store, with the
 * schema that the pool had. It has two more files:
 *
 *     zkrig-backup.txt   the backup's version, when it began, and how many other files there are
 *     SHA256SUMS         of every file but itself, as sha256sum writes them
 */
#pragma once

#include "pool/server/store/backup.h"
#include "pool/server/store/folder.h"

/* The shelves that a backup has. */
extern const zk_shelf zk_backup_shelves[3];

zk_status zk_backup_make_shelves(const char *folder, zk_error *err);

typedef struct {
    int64_t began_at; /* on the database's clock, before any file was copied */
    uint64_t files;
} zk_backup_header;

/* Adds those two files to a folder that has all the others, and counts its files and bytes. */
zk_status zk_backup_seal(zk_backup_size *size, const char *folder, int64_t began_at, zk_canceller canceller,
                         zk_error *err);

/* Fails:  ZK_E_SETTING if the folder is no backup, or a newer zkrig's; ZK_E_INPUT; ZK_E_SYSTEM. */
zk_status zk_backup_read_header(zk_backup_header *out, const char *backup, zk_error *err);

/* Copies all but those two files into a folder that has its shelves, checking each, and counts them.
 * Fails:  ZK_E_INPUT, naming what is damaged or missing; ZK_E_SYSTEM; ZK_E_CANCELLED. */
zk_status zk_backup_unpack(zk_backup_size *size, const char *folder, const char *backup,
                           const zk_backup_header *header, zk_canceller canceller, zk_error *err);
