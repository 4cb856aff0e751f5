/* The files of a key cache, in the layout that pool/client/key_cache.h describes. Holds no state, and so is
 * safe from any thread. */
#pragma once

#include "core/sys/file.h"
#include "pool/client/key_cache.h"

typedef struct {
    char path[PATH_MAX - 128]; /* with its version; the rest is room for a file's name */
    uint64_t max_bytes;
} zk_key_folder;

typedef struct {
    zk_cached_kind kind;
    zk_key_hash hash;
} zk_cached_name;

/* For messages. */
static inline const char *zk_cached_noun(const zk_cached_name *name)
{
    return name->kind == ZK_CACHED_KEY ? "key" : "generator";
}

zk_key_path zk_key_folder_path(const zk_key_folder *folder, const zk_cached_name *name);

/* As zk_key_cache_list and zk_key_cache_remove. */
size_t zk_key_folder_list(zk_key_hash *out, size_t room, const zk_key_folder *folder, zk_cached_kind kind);
void zk_key_folder_remove(const zk_key_folder *folder, const zk_key_hash *hash);

typedef enum {
    ZK_KEY_WHOLE,   /* `file` is all of it, locked against eviction */
    ZK_KEY_PARTIAL, /* `file` is its download, perhaps empty, for which there is room */
    ZK_KEY_COMING,  /* another process is downloading it */
} zk_key_presence;

/* Finds the file, or else makes room for it by evicting the least recently used. The caller closes *file.
 * Fails:  as zk_key_acquire does for want of room, and then has evicted nothing; ZK_E_SYSTEM. */
zk_status zk_key_folder_claim(zk_key_presence *out, int *file, const zk_key_folder *folder,
                              const zk_cached_name *name, uint64_t bytes, zk_error *err);

/* Turns a finished download into a whole file, which stays locked against eviction. */
zk_status zk_key_folder_publish(const zk_key_folder *folder, int file, const zk_cached_name *name,
                                uint64_t bytes, zk_error *err);

/* Removes a whole file, unless its name has passed to another since. */
void zk_key_folder_discard(const zk_key_folder *folder, int file, const zk_cached_name *name);

/* Makes a file the most recently used. */
void zk_key_folder_touch(int file);
