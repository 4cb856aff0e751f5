#include "pool/client/key_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "core/sys/log.h"
#include "core/sys/text.h"

#define HASH_DIGITS ((size_t)2 * ZK_SHA256_BYTES)
#define PART_SUFFIX ".part"

static const char *const suffixes[] = {[ZK_CACHED_KEY] = ".zkey", [ZK_CACHED_GENERATOR] = ".generator"};

/* A file that is ours. Any other in the folder is neither counted nor removed. */
typedef struct {
    zk_cached_name name; /* a download's kind is not known */
    bool is_part;
    uint64_t bytes;
    struct timespec used_at;
    int lock; /* of one that is about to be evicted; else -1 */
} item;

typedef struct {
    item *items; /* the least recently used first */
    size_t count;
} inventory;

/* Names */

static zk_key_path path_of(const zk_key_folder *folder, const zk_cached_name *name, bool is_part,
                           uint64_t bytes)
{
    zk_key_path path;
    char hex[HASH_DIGITS + 1];
    zk_hex_encode(hex, name->hash.bytes, sizeof name->hash.bytes);
    if (is_part)
        snprintf(path.text, sizeof path.text, "%s/%s.%" PRIu64 PART_SUFFIX, folder->path, hex, bytes);
    else
        snprintf(path.text, sizeof path.text, "%s/%s%s", folder->path, hex, suffixes[name->kind]);
    return path;
}

zk_key_path zk_key_folder_path(const zk_key_folder *folder, const zk_cached_name *name)
{
    return path_of(folder, name, false, 0);
}

static bool read_item(item *out, const zk_key_folder *folder, const char *name)
{
    if (strlen(name) <= HASH_DIGITS ||
        zk_hex_decode(out->name.hash.bytes, ZK_SHA256_BYTES, name, HASH_DIGITS, NULL) != ZK_OK)
        return false;
    const bool is_generator = strcmp(name + HASH_DIGITS, suffixes[ZK_CACHED_GENERATOR]) == 0;
    out->name.kind = is_generator ? ZK_CACHED_GENERATOR : ZK_CACHED_KEY;
    out->is_part = strcmp(name + HASH_DIGITS, suffixes[out->name.kind]) != 0;
    out->bytes = strtoull(name + HASH_DIGITS + 1, NULL, 10);
    const zk_key_path path = path_of(folder, &out->name, out->is_part, out->bytes);
    struct stat about;
    if (strcmp(strrchr(path.text, '/') + 1, name) != 0 || stat(path.text, &about) != 0) return false;
    if (!out->is_part) out->bytes = (uint64_t)about.st_size;
    out->used_at = out->is_part ? about.st_mtim : about.st_atim;
    if (about.st_size == 0) out->used_at = (struct timespec){0}; /* there is nothing to lose */
    out->lock = -1;
    return S_ISREG(about.st_mode);
}

/* Taking stock */

static int by_use(const void *left, const void *right)
{
    const struct timespec *a = &((const item *)left)->used_at, *b = &((const item *)right)->used_at;
    if (a->tv_sec != b->tv_sec) return a->tv_sec < b->tv_sec ? -1 : 1;
    return (a->tv_nsec > b->tv_nsec) - (a->tv_nsec < b->tv_nsec);
}

/* The caller frees out->items, whatever the outcome. */
static zk_status take_stock(inventory *out, const zk_key_folder *folder, zk_error *err)
{
    *out = (inventory){0};
    struct dirent **names;
    const int count = scandir(folder->path, &names, NULL, NULL);
    if (count < 0) return zk_fail_on_path(err, "list", folder->path);
    out->items = calloc((size_t)count + 1, sizeof *out->items);
    for (int i = 0; i < count; i++) {
        if (out->items) out->count += read_item(&out->items[out->count], folder, names[i]->d_name);
        free(names[i]);
    }
    free(names);
    if (!out->items) return zk_fail(err, ZK_E_SYSTEM, "no memory to list %s", folder->path);
    qsort(out->items, out->count, sizeof *out->items, by_use);
    return ZK_OK;
}

size_t zk_key_folder_list(zk_key_hash *out, size_t room, const zk_key_folder *folder, zk_cached_kind kind)
{
    inventory stock;
    size_t count = 0;
    take_stock(&stock, folder, NULL);
    for (size_t i = stock.count; i-- > 0 && count < room;)
        if (!stock.items[i].is_part && stock.items[i].name.kind == kind)
            out[count++] = stock.items[i].name.hash;
    free(stock.items);
    return count;
}

/* Locks */

/* Gives -1 with errno set, which is EWOULDBLOCK if another holds the file. */
static int open_locked(const char *path, int flags, int operation)
{
    const int file = open(path, flags | O_CLOEXEC, 0666);
    if (file < 0 || flock(file, operation) == 0) return file;
    const int cause = errno;
    close(file);
    errno = cause;
    return -1;
}

static zk_status lock_folder(int *lock, const zk_key_folder *folder, zk_error *err)
{
    *lock = open_locked(folder->path, O_RDONLY | O_DIRECTORY, LOCK_EX);
    return *lock >= 0 ? ZK_OK : zk_fail_on_path(err, "lock", folder->path);
}

/* Room */

static uint64_t total_bytes(const inventory *stock)
{
    uint64_t total = 0;
    for (size_t i = 0; i < stock->count; i++) total += stock->items[i].bytes;
    return total;
}

/* Locks the least recently used that nobody holds, until the rest is no more than `allowed`. Gives the rest.
 */
static uint64_t choose_victims(inventory *stock, const zk_key_folder *folder, uint64_t allowed)
{
    uint64_t rest = total_bytes(stock);
    for (item *it = stock->items; it < stock->items + stock->count && rest > allowed; it++) {
        it->lock =
            open_locked(path_of(folder, &it->name, it->is_part, it->bytes).text, O_RDONLY, LOCK_EX | LOCK_NB);
        if (it->lock >= 0) rest -= it->bytes;
    }
    return rest;
}

/* What the files may take: the cap, or what their disk has for them if that is less. */
static uint64_t capacity_of(const zk_key_folder *folder, const inventory *stock)
{
    struct statvfs disk;
    if (statvfs(folder->path, &disk) != 0 || disk.f_blocks == 0) return folder->max_bytes;
    return zk_min(folder->max_bytes, total_bytes(stock) + (uint64_t)disk.f_bavail * disk.f_frsize);
}

static zk_status find_room(inventory *stock, const zk_key_folder *folder, const char *noun, uint64_t bytes,
                           zk_error *err)
{
    const uint64_t capacity = capacity_of(folder, stock);
    const char *remedy = capacity == folder->max_bytes ? "raise --key-cache-size"
                                                       : "free some of its disk, or move it with --key-cache";
    if (bytes > capacity)
        return zk_fail(err, ZK_E_SETTING, "the %s has %s, but the key cache holds %s: %s", noun,
                       zk_bytes_text(bytes).text, zk_bytes_text(capacity).text, remedy);
    const uint64_t kept = choose_victims(stock, folder, capacity - bytes);
    if (kept <= capacity - bytes) return ZK_OK;
    return zk_fail(err, ZK_E_NOMEM, "the %s has %s, but keys in use take %s of the key cache's %s: %s", noun,
                   zk_bytes_text(bytes).text, zk_bytes_text(kept).text, zk_bytes_text(capacity).text, remedy);
}

/* Needs the folder's lock. */
static zk_status make_room(const zk_key_folder *folder, const char *noun, uint64_t bytes, zk_error *err)
{
    inventory stock;
    zk_status status = take_stock(&stock, folder, err);
    if (status == ZK_OK) status = find_room(&stock, folder, noun, bytes, err);
    for (const item *it = stock.items; it < stock.items + stock.count; it++) {
        if (it->lock < 0) continue;
        const zk_key_path path = path_of(folder, &it->name, it->is_part, it->bytes);
        if (status == ZK_OK && unlink(path.text) != 0) status = zk_fail_on_path(err, "remove", path.text);
        if (status == ZK_OK) zk_log(ZK_LOG_INFO, "removed %s, to make room in the key cache", path.text);
        close(it->lock);
    }
    free(stock.items);
    return status;
}

/* Needs the folder's lock. */
static zk_status claim(zk_key_presence *out, int *file, const zk_key_folder *folder,
                       const zk_cached_name *name, uint64_t bytes, zk_error *err)
{
    const zk_key_path whole = zk_key_folder_path(folder, name), part = path_of(folder, name, true, bytes);
    *out = ZK_KEY_WHOLE;
    *file = open_locked(whole.text, O_RDONLY, LOCK_SH | LOCK_NB);
    if (*file >= 0) return ZK_OK;
    if (errno != ENOENT) return zk_fail_on_path(err, "open", whole.text);

    zk_status status =
        zk_file_exists(part.text) ? ZK_OK : make_room(folder, zk_cached_noun(name), bytes, err);
    if (status != ZK_OK) return status;
    *file = open_locked(part.text, O_RDWR | O_CREAT, LOCK_EX | LOCK_NB);
    *out = *file >= 0 ? ZK_KEY_PARTIAL : ZK_KEY_COMING;
    return *file >= 0 || errno == EWOULDBLOCK ? ZK_OK : zk_fail_on_path(err, "write", part.text);
}

zk_status zk_key_folder_claim(zk_key_presence *out, int *file, const zk_key_folder *folder,
                              const zk_cached_name *name, uint64_t bytes, zk_error *err)
{
    int lock;
    *file = -1;
    zk_status status = zk_folder_make(folder->path, err);
    if (status == ZK_OK) status = lock_folder(&lock, folder, err);
    if (status != ZK_OK) return status;
    status = claim(out, file, folder, name, bytes, err);
    close(lock);
    return status;
}

/* There is no fsync: a file that a power cut spoils fails its check, and is downloaded again. */
zk_status zk_key_folder_publish(const zk_key_folder *folder, int file, const zk_cached_name *name,
                                uint64_t bytes, zk_error *err)
{
    int lock;
    zk_status status = lock_folder(&lock, folder, err);
    if (status != ZK_OK) return status;
    const zk_key_path whole = zk_key_folder_path(folder, name);
    if (flock(file, LOCK_SH) != 0 || rename(path_of(folder, name, true, bytes).text, whole.text) != 0)
        status = zk_fail_on_path(err, "write", whole.text);
    close(lock);
    return status;
}

void zk_key_folder_discard(const zk_key_folder *folder, int file, const zk_cached_name *name)
{
    int lock;
    if (lock_folder(&lock, folder, NULL) != ZK_OK) return;
    const zk_key_path path = zk_key_folder_path(folder, name);
    struct stat ours, named;
    if (fstat(file, &ours) == 0 && stat(path.text, &named) == 0 && ours.st_ino == named.st_ino)
        unlink(path.text);
    close(lock);
}

/* Needs the folder's lock. */
static void remove_unless_held(const char *path)
{
    const int lock = open_locked(path, O_RDONLY, LOCK_EX | LOCK_NB);
    if (lock >= 0 && unlink(path) == 0)
        zk_log(ZK_LOG_INFO, "removed %s, which the pool has deleted", path);
    else if (errno == EWOULDBLOCK)
        zk_log(ZK_LOG_INFO, "the pool has deleted %s, but it stays while a worker is using it", path);
    else
        zk_log(ZK_LOG_WARNING, "cannot remove %s, which the pool has deleted: %s", path, strerror(errno));
    if (lock >= 0) close(lock);
}

void zk_key_folder_remove(const zk_key_folder *folder, const zk_key_hash *hash)
{
    int lock;
    if (lock_folder(&lock, folder, NULL) != ZK_OK) return;
    inventory stock;
    take_stock(&stock, folder, NULL);
    for (size_t i = 0; i < stock.count; i++) {
        const item *it = &stock.items[i];
        if (zk_key_hash_equal(&it->name.hash, hash))
            remove_unless_held(path_of(folder, &it->name, it->is_part, it->bytes).text);
    }
    free(stock.items);
    close(lock);
}

/* UTIME_NOW is only as fine as the kernel's tick, within which several keys may be used. */
void zk_key_folder_touch(int file)
{
    struct timespec times[2] = {[1].tv_nsec = UTIME_OMIT};
    clock_gettime(CLOCK_REALTIME, &times[0]);
    futimens(file, times);
}
