#include "pool/client/key_cache.h"

#include <errno.h>
#include <openssl/evp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/sys/clock.h"
#include "core/sys/log.h"
#include "core/sys/text.h"
#include "pool/client/key_folder.h"

#define LAYOUT_VERSION "v1"
#define POLL_SECONDS 0.05
#define PIECE_BYTES (64 * 1024)
#define SHOWN_HASH_BYTES 6

/* It outlasts its holders, to remember which file was checked. */
struct zk_cached_key {
    zk_key_cache *cache;
    zk_key_hash hash;
    LIST_ENTRY(zk_cached_key) link;
    unsigned holders;
    bool is_opening;   /* by one thread, to which the members below belong meanwhile */
    bool is_discarded; /* and so out of the list, and freed by its last holder */

    int file; /* with the next three, while it is held */
    const zk_system *system;
    zk_proving_key *opened;
    zk_key_info info;
    struct stat checked;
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

size_t zk_key_cache_list(zk_key_hash *out, size_t room, const zk_key_cache *cache)
{
    return zk_key_folder_list(out, room, &cache->folder);
}

/* Checking */

static zk_short_text brief(const zk_key_hash *hash)
{
    zk_short_text out;
    zk_hex_encode(out.text, hash->bytes, SHOWN_HASH_BYTES);
    return out;
}

static zk_status hash_file(zk_key_hash *out, const zk_cached_key *key, zk_canceller canceller, zk_error *err)
{
    uint8_t piece[PIECE_BYTES];
    EVP_MD_CTX *digest = EVP_MD_CTX_new();
    bool works = digest && EVP_DigestInit_ex(digest, EVP_sha256(), NULL);
    ssize_t size = 1;
    for (off_t offset = 0; works && size > 0 && !zk_is_cancelled(canceller); offset += size) {
        size = pread(key->file, piece, sizeof piece, offset);
        if (size > 0) works = EVP_DigestUpdate(digest, piece, (size_t)size);
    }
    zk_status status = ZK_OK;
    if (size < 0)
        status = zk_fail_on_path(err, "read a key in", key->cache->folder.path);
    else if (!works || !EVP_DigestFinal_ex(digest, out->bytes, NULL))
        status = zk_fail(err, ZK_E_SYSTEM, "OpenSSL cannot compute SHA-256");
    else if (size > 0)
        status = zk_fail(err, ZK_E_CANCELLED, "cancelled");
    EVP_MD_CTX_free(digest);
    return status;
}

/* Fails:  ZK_E_INPUT only if the file has another hash. */
static zk_status check(const zk_cached_key *key, zk_canceller canceller, zk_error *err)
{
    zk_key_hash found;
    zk_status status = hash_file(&found, key, canceller, err);
    if (status != ZK_OK || memcmp(&found, &key->hash, sizeof found) == 0) return status;
    return zk_fail(err, ZK_E_INPUT, "its SHA-256 starts %s, expected %s", brief(&found).text,
                   brief(&key->hash).text);
}

static bool was_checked(const zk_cached_key *key)
{
    struct stat now;
    const struct stat *then = &key->checked;
    return fstat(key->file, &now) == 0 && now.st_ino == then->st_ino && now.st_size == then->st_size &&
           now.st_mtim.tv_sec == then->st_mtim.tv_sec && now.st_mtim.tv_nsec == then->st_mtim.tv_nsec;
}

static void discard(const zk_cached_key *key, const zk_error *damage)
{
    const zk_key_folder *folder = &key->cache->folder;
    zk_log(ZK_LOG_WARNING, "%s is damaged (%s), and will be downloaded again: check this disk",
           zk_key_folder_path(folder, &key->hash).text, damage->message);
    zk_key_folder_discard(folder, key->file, &key->hash);
}

/* Downloading */

static zk_status store(void *context, uint64_t offset, const void *data, size_t size, zk_error *err)
{
    const zk_cached_key *key = context;
    if (lseek(key->file, (off_t)offset, SEEK_SET) >= 0 && zk_write_all(key->file, data, size)) return ZK_OK;
    const zk_status status = errno == ENOSPC || errno == EDQUOT ? ZK_E_SETTING : ZK_E_SYSTEM;
    return zk_fail(err, status, "cannot write to %s: %s; make room there, or move it with --key-cache",
                   key->cache->folder.path, strerror(errno));
}

/* Leaves nothing of a wrong file to be resumed. */
static zk_status download_from(uint64_t have, zk_cached_key *key, const zk_key_request *request,
                               zk_error *err)
{
    const zk_fetch_order order = {request->path, request->bytes, have, true, store, key, request->canceller};
    zk_status status = zk_fetch(request->fetcher, &order, err);
    if (status == ZK_OK) status = check(key, request->canceller, err);
    if (status == ZK_E_INPUT && ftruncate(key->file, 0) != 0)
        return zk_fail_on_path(err, "write to", key->cache->folder.path);
    return status;
}

static zk_status download(zk_cached_key *key, const zk_key_request *request, zk_error *err)
{
    const off_t end = lseek(key->file, 0, SEEK_END);
    const uint64_t have = end > 0 ? zk_min((uint64_t)end, request->bytes) : 0;
    const double began = zk_now();
    zk_log(ZK_LOG_INFO, "downloading the key %s (%s%s%s)", brief(&key->hash).text,
           zk_bytes_text(request->bytes).text, have ? ", resuming after " : "",
           have ? zk_bytes_text(have).text : "");
    zk_status status = download_from(have, key, request, err);
    if (status == ZK_E_INPUT && have > 0) status = download_from(0, key, request, err);
    if (status == ZK_E_INPUT) status = err->status = ZK_E_SYSTEM; /* that says nothing against the real key */
    if (status == ZK_E_SYSTEM && request->is_unobtainable) *request->is_unobtainable = true;
    if (status == ZK_OK)
        status = zk_key_folder_publish(&key->cache->folder, key->file, &key->hash, request->bytes, err);
    if (status == ZK_OK)
        zk_log(ZK_LOG_INFO, "the key %s was downloaded and checked in %.3g s", brief(&key->hash).text,
               zk_now() - began);
    else
        zk_error_context(err, "cannot download the key %s", brief(&key->hash).text);
    return status;
}

/* Opening */

static void close_key(zk_cached_key *key)
{
    if (key->opened) key->system->close_key(key->opened);
    if (key->file >= 0) close(key->file);
    key->opened = NULL;
    key->file = -1;
}

/* Leaves key->file whole and checked. */
static zk_status obtain(zk_cached_key *key, const zk_key_request *request, zk_error *err)
{
    const zk_key_folder *folder = &key->cache->folder;
    for (bool has_discarded = false;; close_key(key)) {
        zk_key_presence presence;
        zk_status status =
            zk_key_folder_claim(&presence, &key->file, folder, &key->hash, request->bytes, err);
        if (status != ZK_OK) return status;
        if (presence == ZK_KEY_PARTIAL) return download(key, request, err);
        if (presence == ZK_KEY_COMING) {
            if (zk_pause(POLL_SECONDS, request->canceller, err) != ZK_OK) return ZK_E_CANCELLED;
            continue;
        }
        zk_error fault = {0};
        if (was_checked(key) || check(key, request->canceller, &fault) == ZK_OK) return ZK_OK;
        if (fault.status != ZK_E_INPUT) return zk_fail(err, fault.status, "%s", fault.message);
        if (has_discarded)
            return zk_fail(err, ZK_E_SYSTEM, "%s is damaged and cannot be replaced: remove it",
                           zk_key_folder_path(folder, &key->hash).text);
        discard(key, &fault);
        has_discarded = true;
    }
}

static zk_status open_key(zk_cached_key *key, const zk_key_request *request, zk_error *err)
{
    zk_status status = obtain(key, request, err);
    if (status == ZK_OK) {
        fstat(key->file, &key->checked);
        key->system = request->system;
        status = key->system->open_key(&key->opened, &key->info,
                                       zk_key_folder_path(&key->cache->folder, &key->hash).text, err);
    }
    if (status != ZK_OK) close_key(key);
    return status;
}

/* Needs the lock. NULL if there is no memory. */
static zk_cached_key *find_or_add(zk_key_cache *cache, const zk_key_hash *hash)
{
    for (zk_cached_key *key = LIST_FIRST(&cache->keys); key; key = LIST_NEXT(key, link))
        if (memcmp(&key->hash, hash, sizeof *hash) == 0) return key;
    zk_cached_key *key = malloc(sizeof *key);
    if (!key) return NULL;
    *key = (zk_cached_key){.cache = cache, .hash = *hash, .file = -1};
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
        status = zk_fail(err, ZK_E_INPUT, "the key %s is one of %s, not of %s", brief(&key->hash).text,
                         key->system->name, request->system->name);
    }
    if (status == ZK_OK) key->holders++;
    pthread_mutex_unlock(&cache->lock);
    if (status == ZK_OK) zk_key_folder_touch(key->file);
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

bool zk_key_discard_if_damaged(zk_cached_key *key, zk_canceller canceller)
{
    zk_error damage;
    zk_status status = check(key, canceller, &damage);
    if (status == ZK_OK || status == ZK_E_CANCELLED) return false;
    discard(key, &damage);
    pthread_mutex_lock(&key->cache->lock);
    if (!key->is_discarded) LIST_REMOVE(key, link);
    key->is_discarded = true;
    pthread_mutex_unlock(&key->cache->lock);
    return true;
}
