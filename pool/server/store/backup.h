/* Copying a pool while it runs, and making a pool of such a copy. backup_folder.h describes what is written.
 * Memory does not grow with the number of rows or the size of files. */
#pragma once

#include "core/sys/cancel.h"
#include "core/sys/error.h"

typedef struct {
    const char *data, *url; /* the pool's, as in zk_store_settings */
    const char *backup;     /* a folder */
    zk_canceller canceller;
} zk_backup_order;

typedef struct {
    uint64_t files, bytes;
} zk_backup_size;

/* Changes nothing in the pool, which may have any schema up to this zkrig's, and takes none of its locks.
 * Gives:  a new folder, on the disk, with the database of one moment and every job that was acknowledged
 *         before the call.
 * Fails:  ZK_E_SETTING if there is no such pool, or the backup's name is taken; ZK_E_SYSTEM; ZK_E_NOMEM;
 *         ZK_E_CANCELLED. Nothing is then left. */
zk_status zk_backup_make(zk_backup_size *out, const zk_backup_order *order, zk_error *err);

/* Makes a pool with the latest schema and an id of its own, so that it shares no folder or database with the
 * one that was copied. Jobs that were running are queued again.
 * Fails:  ZK_E_SETTING for a data folder that is not empty, a database that holds a pool, or a newer zkrig's
 *         backup; ZK_E_INPUT for a damaged one; ZK_E_SYSTEM; ZK_E_NOMEM; ZK_E_CANCELLED. The folder and the
 *         database are then as they were, unless the message says otherwise. */
zk_status zk_backup_restore(zk_backup_size *out, const zk_backup_order *order, zk_error *err);
