#include "runtime/column_cache.h"

#include <stdlib.h>

#define NO_SLOT UINT32_MAX

static uint64_t slots_bytes(const zk_cache_shape *shape)
{
    return shape->slots * sizeof(zk_scalar) << shape->log_n;
}

uint64_t zk_cache_bytes(const zk_cache_shape *shape)
{
    return slots_bytes(shape) + shape->window_elements * sizeof(zk_scalar) + shape->program_bytes +
           ZK_CACHE_SMALL_BYTES;
}

zk_status zk_cache_open(zk_column_cache *out, zk_workspace *space, const zk_cache_shape *shape,
                        zk_column_store *store, zk_error *err)
{
    *out =
        (zk_column_cache){{.space = space}, *shape, store, .windows = {space->memory, slots_bytes(shape), 0}};
    out->program = zk_view_after(out->windows, shape->window_elements * sizeof(zk_scalar));
    out->small = zk_view_after(out->program, shape->program_bytes);
    out->columns = calloc(shape->columns, sizeof *out->columns);
    out->owners = calloc(shape->slots, sizeof *out->owners);
    if (out->columns && out->owners) return ZK_OK;
    return zk_fail(err, ZK_E_NOMEM, "out of memory for a list of %u columns", shape->columns);
}

zk_status zk_cache_close(zk_column_cache *cache, zk_error *err)
{
    zk_workspace *space = cache->queue.space;
    const zk_error *failure = &cache->queue.failure;
    free(cache->columns);
    free(cache->owners);
    if (failure->status != ZK_E_TIMEOUT) {
        zk_column_queue wipe = {.space = space};
        zk_queue_zero(&wipe, (zk_view){.buffer = space->memory},
                      cache->slots_touched * zk_cache_column_bytes(cache));
        zk_queue_zero(&wipe, cache->windows, zk_cache_bytes(&cache->shape) - cache->windows.offset);
        zk_queue_zero(&wipe, zk_stream_scratch(space->stream), space->held.scratch_bytes);
    }
    if (failure->status != ZK_OK) *err = *failure;
    const zk_status status = zk_workspace_finish(space, failure->status, err);
    if (status != ZK_E_TIMEOUT) zk_staging_wipe(&space->staging);
    return status;
}

/* Transfers */

void zk_cache_load(zk_column_cache *cache, zk_view slot, const zk_column *from)
{
    zk_column_queue *queue = &cache->queue;
    const uint64_t filled = from->rows * sizeof(zk_scalar);
    const zk_view landing = zk_column_value_bytes(from) == sizeof(zk_scalar) ? slot : cache->windows;
    zk_queue_upload(queue, landing, from->values, from->rows * zk_column_value_bytes(from));
    if (from->width != ZK_WIDTH_PACKED)
        zk_queue_op(queue, (zk_op){ZK_OP_WIDEN,
                                   .widen = {cache->shape.field, slot, landing, from->width, from->rows}});
    zk_queue_zero(queue, zk_view_after(slot, filled), zk_cache_column_bytes(cache) - filled);
}

void zk_cache_save(zk_column_cache *cache, zk_column *out, zk_view slot)
{
    if (zk_queue_has_failed(&cache->queue) ||
        zk_column_store_take(out, cache->store, &cache->queue.failure) != ZK_OK)
        return;
    zk_queue_download(&cache->queue, out->values, slot, zk_cache_column_bytes(cache));
}

/* Slots */

static zk_view view_of(const zk_column_cache *cache, uint32_t slot)
{
    return (zk_view){cache->windows.buffer, slot * zk_cache_column_bytes(cache), 0};
}

/* The lowest, so that the CPU touches no more memory than it needs. */
static uint32_t free_slot(const zk_column_cache *cache)
{
    for (uint32_t slot = 0; slot < cache->shape.slots; slot++)
        if (!cache->owners[slot]) return slot;
    return NO_SLOT;
}

bool zk_cache_has_free_slot(const zk_column_cache *cache)
{
    return free_slot(cache) != NO_SLOT;
}

bool zk_cache_has(const zk_column_cache *cache, uint32_t column)
{
    return cache->columns[column].slot || cache->columns[column].spilled.rows;
}

static unsigned cost_of_losing(const zk_cached_column *column)
{
    return column->is_wanted ? ZK_ONLY_COPY + 1 : column->spilled.rows ? ZK_STORED_ELSEWHERE : column->worth;
}

/* Of the cheapest, the one that was used last. A prover goes through its columns in cycles, so that one is
 * needed latest, and the oldest would be needed next. */
static uint32_t evict(zk_column_cache *cache)
{
    zk_cached_column *victim = NULL;
    for (uint32_t slot = 0; slot < cache->shape.slots; slot++) {
        zk_cached_column *it = &cache->columns[cache->owners[slot] - 1];
        if (it->holds == 0 &&
            (!victim || cost_of_losing(it) < cost_of_losing(victim) ||
             (cost_of_losing(it) == cost_of_losing(victim) && it->used_at > victim->used_at)))
            victim = it;
    }
    if (!victim) {
        if (!zk_queue_has_failed(&cache->queue))
            zk_error_set(&cache->queue.failure, ZK_E_MISUSE, "all %u slots are held", cache->shape.slots);
        return NO_SLOT;
    }
    const uint32_t slot = victim->slot - 1;
    if (cost_of_losing(victim) >= ZK_ONLY_COPY && !victim->spilled.rows)
        zk_cache_save(cache, &victim->spilled, view_of(cache, slot));
    victim->slot = 0;
    return slot;
}

zk_view zk_cache_hold(zk_column_cache *cache, uint32_t column)
{
    zk_cached_column *it = &cache->columns[column];
    it->holds++;
    it->used_at = ++cache->clock;
    if (it->slot) return view_of(cache, it->slot - 1);

    uint32_t slot = free_slot(cache);
    if (slot == NO_SLOT) slot = evict(cache);
    if (slot == NO_SLOT) return view_of(cache, 0);
    cache->owners[slot] = column + 1;
    cache->slots_touched = (uint32_t)zk_max(cache->slots_touched, slot + 1);
    it->slot = slot + 1;
    if (it->spilled.rows)
        zk_cache_load(cache, view_of(cache, slot), &it->spilled);
    else
        it->worth = ZK_ONLY_COPY;
    return view_of(cache, slot);
}

void zk_cache_release(zk_column_cache *cache, uint32_t column)
{
    cache->columns[column].holds--;
}

static void drop_spilled(zk_column_cache *cache, zk_cached_column *column)
{
    if (column->spilled.rows) zk_column_store_give(cache->store, &column->spilled);
    column->spilled = (zk_column){0};
    column->worth = ZK_ONLY_COPY;
}

zk_view zk_cache_hold_to_write(zk_column_cache *cache, uint32_t column)
{
    const zk_view slot = zk_cache_hold(cache, column);
    drop_spilled(cache, &cache->columns[column]);
    return slot;
}

void zk_cache_drop(zk_column_cache *cache, uint32_t column)
{
    zk_cached_column *it = &cache->columns[column];
    drop_spilled(cache, it);
    if (it->slot) cache->owners[it->slot - 1] = 0;
    *it = (zk_cached_column){0};
}

void zk_cache_rename(zk_column_cache *cache, uint32_t column, uint32_t new_column)
{
    const uint32_t slot = cache->columns[column].slot;
    zk_cache_drop(cache, column);
    cache->columns[new_column] = (zk_cached_column){slot, 1, ZK_ONLY_COPY, .used_at = ++cache->clock};
    if (slot) cache->owners[slot - 1] = new_column + 1;
}
