#include "runtime/column_store.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/sys/file.h"
#include "core/sys/text.h"

#define REMEDY "; free some, set TMPDIR to another folder, or allow more memory"

typedef struct zk_store_place {
    zk_extent extent;
    bool is_taken;
} place;

static uint64_t column_bytes(const zk_column_store *store)
{
    return store->rows * sizeof(zk_scalar);
}

void zk_column_store_init(zk_column_store *store, zk_budget *budget, uint32_t rows)
{
    *store = (zk_column_store){budget, rows, PTHREAD_MUTEX_INITIALIZER, .file.file = -1};
}

void zk_column_store_destroy(zk_column_store *store)
{
    for (size_t i = 0; i < store->count; i++) {
        void *memory = (void *)store->places[i].extent.memory;
        if (memory) explicit_bzero(memory, column_bytes(store));
        zk_budget_free(store->budget, memory, column_bytes(store));
    }
    free(store->places);
    zk_source_close(&store->file);
    pthread_mutex_destroy(&store->lock);
}

static zk_status open_file(zk_column_store *store, zk_error *err)
{
    if (store->file.file >= 0) return ZK_OK;
    zk_nameless_file opened;
    if (zk_nameless_open(&opened, err) != ZK_OK) return ZK_E_SYSTEM;
    store->file = (zk_source){"the scratch file", .file = opened.file, .size = UINT64_MAX};
    return ZK_OK;
}

zk_status zk_column_store_check_room(zk_column_store *store, uint64_t columns, zk_error *err)
{
    const uint64_t in_memory = zk_budget_left(store->budget) / column_bytes(store);
    if (columns <= in_memory) return ZK_OK;
    const uint64_t needed = (columns - in_memory) * column_bytes(store),
                   room = zk_disk_free_bytes(zk_scratch_folder());
    if (needed > room)
        return zk_fail(err, ZK_E_SYSTEM,
                       "the columns that do not fit in memory need up to %s in %s, which has %s" REMEDY,
                       zk_bytes_text(needed).text, zk_scratch_folder(), zk_bytes_text(room).text);
    pthread_mutex_lock(&store->lock);
    const zk_status status = open_file(store, err);
    pthread_mutex_unlock(&store->lock);
    return status;
}

static zk_status add_place(zk_column_store *store, zk_error *err)
{
    place *places = realloc(store->places, (store->count + 1) * sizeof *places);
    if (!places) return zk_fail(err, ZK_E_NOMEM, "out of memory for a list of columns");
    store->places = places;
    void *memory;
    zk_extent extent = {0};
    if (zk_budget_alloc(&memory, store->budget, column_bytes(store), "a column", NULL) == ZK_OK) {
        extent.memory = memory;
    } else {
        const zk_status status = open_file(store, err);
        if (status != ZK_OK) return status;
        extent.file = &store->file;
        for (size_t i = 0; i < store->count; i++)
            extent.offset += places[i].extent.file ? column_bytes(store) : 0;
    }
    places[store->count++] = (place){.extent = extent};
    return ZK_OK;
}

zk_status zk_column_store_take(zk_column *out, zk_column_store *store, zk_error *err)
{
    pthread_mutex_lock(&store->lock);
    size_t i = 0;
    while (i < store->count && store->places[i].is_taken) i++;
    const zk_status status = i < store->count ? ZK_OK : add_place(store, err);
    if (status == ZK_OK) {
        store->places[i].is_taken = true;
        *out = (zk_column){store->places[i].extent, store->rows, ZK_WIDTH_PACKED};
    }
    pthread_mutex_unlock(&store->lock);
    return status;
}

void zk_column_store_give(zk_column_store *store, const zk_column *column)
{
    pthread_mutex_lock(&store->lock);
    for (place *it = store->places; it < store->places + store->count; it++)
        if (it->extent.memory == column->values.memory && it->extent.offset == column->values.offset)
            it->is_taken = false;
    pthread_mutex_unlock(&store->lock);
}

zk_status zk_column_store_write(zk_extent to, uint64_t at, const void *bytes, uint64_t size, zk_error *err)
{
    if (!to.file) {
        memcpy((uint8_t *)to.memory + to.offset + at, bytes, size);
        return ZK_OK;
    }
    for (uint64_t done = 0; done < size;) {
        const ssize_t wrote =
            pwrite(to.file->file, (const uint8_t *)bytes + done, size - done, (off_t)(to.offset + at + done));
        if (wrote < 0 && errno != EINTR)
            return zk_fail(err, ZK_E_SYSTEM, "cannot write to the scratch file in %s: %s" REMEDY,
                           zk_scratch_folder(), strerror(errno));
        if (wrote > 0) done += (uint64_t)wrote;
    }
    return ZK_OK;
}
