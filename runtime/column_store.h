/* Room for packed columns of one length that a device cannot keep: in the host's budget while that lasts, and
 * then in a scratch file. That is a zk_nameless_file (core/sys/file.h). Safe from any thread. */
#pragma once

#include <pthread.h>

#include "core/sys/memory.h"
#include "runtime/column.h"

typedef struct {
    zk_budget *budget;
    uint32_t rows;

    pthread_mutex_t lock; /* guards the rest */
    zk_source file;       /* made when it is first needed */
    struct zk_store_place *places;
    size_t count;
} zk_column_store;

void zk_column_store_init(zk_column_store *store, zk_budget *budget, uint32_t rows);

/* Takes back every column, and wipes those in memory. */
void zk_column_store_destroy(zk_column_store *store);

/* Whether so many columns would fit now.
 * Fails:  ZK_E_SYSTEM, with the bytes needed on the disk and the bytes free there. */
zk_status zk_column_store_check_room(zk_column_store *store, uint64_t columns, zk_error *err);

/* Gives a column to be written. Fails: ZK_E_SYSTEM; ZK_E_NOMEM. */
zk_status zk_column_store_take(zk_column *out, zk_column_store *store, zk_error *err);
void zk_column_store_give(zk_column_store *store, const zk_column *column);

/* Writes part of such a column, from `at` bytes on. Fails: ZK_E_SYSTEM. */
zk_status zk_column_store_write(zk_extent to, uint64_t at, const void *bytes, uint64_t size, zk_error *err);
