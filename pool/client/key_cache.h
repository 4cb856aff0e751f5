/* Proving keys and witness generators on disk, named by their SHA-256. Safe from many threads, and for many
 * processes on one folder.
 *
 *     FOLDER/v1/HASH.zkey         a whole key. Its users hold a shared flock, and only one that can be locked
 *                                 exclusively is evicted. Its access time is that of its last use.
 *     FOLDER/v1/HASH.generator    a whole generator, likewise.
 *     FOLDER/v1/HASH.BYTES.part   a download, which counts as BYTES. Its writer holds an exclusive flock.
 *
 * Room is counted, and names are changed, under a flock on FOLDER/v1 itself. */
#pragma once

#include <string.h>

#include "core/hash/digest.h"
#include "core/sys/file.h"
#include "core/sys/text.h"
#include "pool/client/fetch.h"
#include "proofs/system.h"

typedef struct zk_key_cache zk_key_cache;

/* An open key. While any is held, every holder of that hash gets the same pointer. */
typedef struct zk_cached_key zk_cached_key;

typedef struct {
    uint8_t bytes[ZK_SHA256_BYTES];
} zk_key_hash;

typedef struct {
    char text[PATH_MAX];
} zk_key_path;

typedef enum { ZK_CACHED_KEY, ZK_CACHED_GENERATOR } zk_cached_kind;

static inline bool zk_key_hash_equal(const zk_key_hash *one, const zk_key_hash *other)
{
    return memcmp(one, other, sizeof *one) == 0;
}

/* Its first digits, for messages. */
zk_short_text zk_key_hash_text(const zk_key_hash *hash);

/* Touches no file: the folder is made when the first key comes. */
zk_status zk_key_cache_new(zk_key_cache **out, const char *folder, uint64_t max_bytes, zk_error *err);

/* Needs no key to be held. NULL is allowed. */
void zk_key_cache_free(zk_key_cache *cache);

/* Writes the hashes of up to `room` whole files, the most recently used first, and gives their number. */
size_t zk_key_cache_list(zk_key_hash *out, size_t room, const zk_key_cache *cache, zk_cached_kind kind);

/* Removes the key, the generator or the download that has this hash, unless any process holds it. */
void zk_key_cache_remove(const zk_key_cache *cache, const zk_key_hash *hash);

typedef struct {
    zk_key_hash hash;
    uint64_t bytes;
    zk_fetcher *fetcher;
    const char *path; /* on the pool */
    zk_canceller canceller;
    const zk_system *system;
    bool *is_unobtainable; /* if not NULL, is set when it is the download that has failed */
} zk_key_request;

/* Opens the key, after downloading what the folder lacks of it. A file is checked against its hash before
 * this process first uses it, and is replaced if it is damaged.
 * Needs:  err is not NULL.
 * Fails:  ZK_E_SETTING if the cache or its disk is too small; ZK_E_NOMEM if keys in use take the room;
 *         ZK_E_INPUT if the file has the right hash and is no key of the system; ZK_E_SYSTEM, also if
 *         another file was sent; ZK_E_CANCELLED. */
zk_status zk_key_acquire(zk_cached_key **out, zk_key_cache *cache, const zk_key_request *request,
                         zk_error *err);

typedef struct {
    zk_key_path path;
    int lock; /* keeps it from eviction until the caller closes this */
} zk_generator_file;

/* The same for a generator, whose file is checked at every call and is not read further.
 * Fails:  as above, but never with ZK_E_INPUT. There is then nothing to close. */
zk_status zk_key_cache_get_generator(zk_generator_file *out, const zk_key_cache *cache,
                                     const zk_key_request *request, zk_error *err);

/* Holds a held key once more. */
void zk_key_retain(zk_cached_key *key);

/* NULL is allowed. */
void zk_key_release(zk_cached_key *key);

/* These last while it is held. The first is as its system opened it. */
const zk_proving_key *zk_key_opened(const zk_cached_key *key);
const zk_key_info *zk_key_describe(const zk_cached_key *key);
const zk_key_hash *zk_key_hash_of(const zk_cached_key *key);

/* Reads the file again, to tell whether it has been damaged since it was checked. If so it is removed, and
 * the next to ask for its hash gets a new copy. */
bool zk_key_discard_if_damaged(zk_cached_key *key, zk_canceller canceller);
