/* The columns that one device has in a workspace, each in a slot of n elements. When slots run out, a column
 * that can be had again is forgotten, and any other is spilled to a store. Columns are named by numbers, and
 * failures go to the queue.
 *
 *     the workspace's memory:   slots | windows | a program | small values */
#pragma once

#include "runtime/column_queue.h"
#include "runtime/column_store.h"

#define ZK_CACHE_SMALL_BYTES (4 << 10)

typedef struct {
    zk_field_id field;
    unsigned log_n;
    uint32_t columns, slots;
    uint64_t
        window_elements; /* at least n: for columns that slide past a program, and for data on its way in */
    uint64_t program_bytes; /* a multiple of ZK_VIEW_ALIGNMENT */
    bool can_slide;         /* else there are slots for all the columns of any program */
} zk_cache_shape;

/* What it would cost to lose a column's slot, from least to most. */
typedef enum { ZK_STORED_ELSEWHERE, ZK_DERIVED, ZK_ONLY_COPY } zk_column_worth;

typedef struct {
    uint32_t slot; /* plus 1, or 0 for none */
    uint32_t holds;
    zk_column_worth worth;
    bool is_wanted; /* by the program that is being prepared */
    uint64_t used_at;
    zk_column spilled; /* has rows if there is such a copy */
} zk_cached_column;

typedef struct {
    zk_column_queue queue;
    zk_cache_shape shape;
    zk_column_store *store;
    zk_view windows, program, small;

    zk_cached_column *columns;
    uint32_t *owners; /* of each slot, plus 1 */
    uint32_t slots_touched;
    uint64_t clock;
} zk_column_cache;

uint64_t zk_cache_bytes(const zk_cache_shape *shape);

/* The workspace has that much memory, and on a card a ring. It is to be closed even after ZK_E_NOMEM. */
zk_status zk_cache_open(zk_column_cache *out, zk_workspace *space, const zk_cache_shape *shape,
                        zk_column_store *store, zk_error *err);

/* Wipes the workspace, leaves it idle, and gives the queue's first failure. */
zk_status zk_cache_close(zk_column_cache *cache, zk_error *err);

/* In a slot, or spilled. */
bool zk_cache_has(const zk_column_cache *cache, uint32_t column);
bool zk_cache_has_free_slot(const zk_column_cache *cache);

/* Gives the slot of a column, which keeps it until it is released as often. One that is new holds junk, and
 * is the only copy. Needs a slot that is not held. */
zk_view zk_cache_hold(zk_column_cache *cache, uint32_t column);
void zk_cache_release(zk_column_cache *cache, uint32_t column);

/* Holds a column whose values are about to change. */
zk_view zk_cache_hold_to_write(zk_column_cache *cache, uint32_t column);

/* Hands the slot of a column that is held once to a new one, which is then held instead, to be written. */
void zk_cache_rename(zk_column_cache *cache, uint32_t column, uint32_t new_column);

/* Forgets a column, held or not, if it has it. */
void zk_cache_drop(zk_column_cache *cache, uint32_t column);

/* Fills a slot. */
void zk_cache_load(zk_column_cache *cache, zk_view slot, const zk_column *from);

/* Copies a slot to a new column of the store. */
void zk_cache_save(zk_column_cache *cache, zk_column *out, zk_view slot);

static inline uint64_t zk_cache_column_bytes(const zk_column_cache *cache)
{
    return sizeof(zk_scalar) << cache->shape.log_n;
}
