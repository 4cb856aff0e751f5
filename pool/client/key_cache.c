#include "pool/client/key_cache.h"

#include <stdlib.h>
#include <sys/queue.h>

#include "core/sys/clock.h"
#include "pool/client/cached_file.h"

#define LAYOUT_VERSION "v1"
#define POLL_SECONDS 0.05

/* It outlasts its holders, to remember which file was checked. */
struct zk_cached_key {
    zk_key_cache *cache;
    LIST_ENTRY(zk_cached_key) link;
    unsigned holders;
    bool is_opening;   /* by one thread, to which the members below belong meanwhile */
    bool is_discarded; /* and so out of the list, and freed by its last holder */

    zk_cached_file file; /* open, with the next three, while it is held */
    const zk_system *system;
    zk_proving_key *opened;
    zk_key_info info;
};

struct zk_key_cache {
    zk_key_folder folder;
    pthread_mutex_t lock;
    pthread_cond_t opened;
    LIST_HEAD(, zk_cached_key) keys;
};

zk_status zk_key_cache_new(zk_key_cache **out, const char *folder, uint64_t max_bytes, zk_error *err)
{
    *out = NULL;
    zk_key_folder files = {.max_bytes = max_bytes};
    zk_status status = zk_path_join(files.path, sizeof files.path, folder, LAYOUT_VERSION, err);
    if (status != ZK_OK) return status;
    zk_key_cache *cache = *out = calloc(1, sizeof *cache);
    if (!cache) return zk_fail(err, ZK_E_NOMEM, "no memory for the key cache");
    cache->folder = files;
    pthread_mutex_init(&cache->lock, NULL);
    zk_cond_init(&cache->opened);
    return ZK_OK;
}

void zk_key_cache_free(zk_key_cache *cache)
{
    if (!cache) return;
    for (zk_cached_key *key = LIST_FIRST(&cache->keys), *next; key; key = next) {
        next = LIST_NEXT(key, link);
        free(key);
    }
    pthread_cond_destroy(&cache->opened);
    pthread_mutex_destroy(&cache->lock);
    free(cache);
}

size_t zk_key_cache_list(zk_key_hash *out, size_t room, const zk_key_cache *cache, zk_cached_kind kind)
{
    return zk_key_folder_list(out, room, &cache->folder, kind);
}

void zk_key_cache_remove(const zk_key_cache *cache, const zk_key_hash *hash)
{
    zk_key_folder_remove(&cache->folder, hash);
}

zk_status zk_key_cache_get_generator(zk_generator_file *out, const zk_key_cache *cache,
                                     const zk_key_request *request, zk_error *err)
{
    zk_cached_file file = {&cache->folder, {ZK_CACHED_GENERATOR, request->hash}, .descriptor = -1};
    const zk_status status = zk_cached_file_open(&file, request, err);
    if (status == ZK_OK) zk_key_folder_touch(file.descriptor);
    *out = (zk_generator_file){zk_key_folder_path(file.folder, &file.name), file.descriptor};
    return status;
}

/* Opening */

static void close_key(zk_cached_key *key)
{
    if (key->opened) key->system->close_key(key->opened);
    key->opened = NULL;
    zk_cached_file_close(&key->file);
}

static zk_status open_key(zk_cached_key *key, const zk_key_request *request, zk_error *err)
{
    zk_status status = zk_cached_file_open(&key->file, request, err);
    if (status == ZK_OK) {
        key->system = request->system;
        status = key->system->open_key(&key->opened, &key->info,
                                       zk_key_folder_path(&key->cache->folder, &key->file.name).text, err);
    }
    if (status != ZK_OK) close_key(key);
    return status;
}

/* Needs the lock. NULL if there is no memory. */
static zk_cached_key *find_or_add(zk_key_cache *cache, const zk_key_hash *hash)
{
    for (zk_cached_key *key = LIST_FIRST(&cache->keys); key; key = LIST_NEXT(key, link))
        if (zk_key_hash_equal(&key->file.name.hash, hash)) return key;
    zk_cached_key *key = malloc(sizeof *key);
    if (!key) return NULL;
    *key =
        (zk_cached_key){.cache = cache, .file = {&cache->folder, {ZK_CACHED_KEY, *hash}, .descriptor = -1}};
    LIST_INSERT_HEAD(&cache->keys, key, link);
    return key;
}

zk_status zk_key_acquire(zk_cached_key **out, zk_key_cache *cache, const zk_key_request *request,
                         zk_error *err)
{
    zk_status status = ZK_OK;
    zk_cached_key *key;
    pthread_mutex_lock(&cache->lock);
    while ((key = find_or_add(cache, &request->hash)) && key->is_opening &&
           !zk_is_cancelled(request->canceller))
        zk_cond_wait_until(&cache->opened, &cache->lock, zk_now() + POLL_SECONDS);
    if (!key) {
        status = zk_fail(err, ZK_E_SYSTEM, "no memory to open a key");
    } else if (key->is_opening) {
        status = zk_fail(err, ZK_E_CANCELLED, "cancelled");
    } else if (key->holders == 0) {
        key->is_opening = true;
        pthread_mutex_unlock(&cache->lock);
        status = open_key(key, request, err);
        pthread_mutex_lock(&cache->lock);
        key->is_opening = false;
        pthread_cond_broadcast(&cache->opened);
    } else if (key->system != request->system) {
        status = zk_fail(err, ZK_E_INPUT, "the key %s is one of %s, not of %s",
                         zk_key_hash_text(&request->hash).text, key->system->name, request->system->name);
    }
    if (status == ZK_OK) key->holders++;
    pthread_mutex_unlock(&cache->lock);
    if (status == ZK_OK) zk_key_folder_touch(key->file.descriptor);
    *out = status == ZK_OK ? key : NULL;
    return status;
}

/* Holding */

void zk_key_retain(zk_cached_key *key)
{
    pthread_mutex_lock(&key->cache->lock);
    key->holders++;
    pthread_mutex_unlock(&key->cache->lock);
}

void zk_key_release(zk_cached_key *key)
{
    if (!key) return;
    zk_key_cache *cache = key->cache;
    pthread_mutex_lock(&cache->lock);
    if (--key->holders == 0) {
        close_key(key);
        if (key->is_discarded) free(key);
    }
    pthread_mutex_unlock(&cache->lock);
}

const zk_proving_key *zk_key_opened(const zk_cached_key *key)
{
    return key->opened;
}

const zk_key_info *zk_key_describe(const zk_cached_key *key)
{
    return &key->info;
}

const zk_key_hash *zk_key_hash_of(const zk_cached_key *key)
{
    return &key->file.name.hash;
}

bool zk_key_discard_if_damaged(zk_cached_key *key, zk_canceller canceller)
{
    if (!zk_cached_file_discard_if_damaged(&key->file, canceller)) return false;
    pthread_mutex_lock(&key->cache->lock);
    if (!key->is_discarded) LIST_REMOVE(key, link);
    key->is_discarded = true;
    pthread_mutex_unlock(&key->cache->lock);
    return true;
}
