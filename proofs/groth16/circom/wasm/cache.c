/* An entry is named by a hash of the module and of wasmtime's file, after any label and a hyphen. It holds
 * wasmtime's serialised module and then a checksum. */
#include "proofs/groth16/circom/wasm/cache.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/sys/clock.h"
#include "core/sys/file.h"
#include "core/sys/log.h"
#include "core/sys/text.h"
#include "proofs/groth16/circom/format.h"

static bool is_private(const struct stat *status)
{
    return status->st_uid == geteuid() && (status->st_mode & (S_IRWXG | S_IRWXO)) == 0;
}

/* Entries are reached through the descriptor, so the folder cannot be swapped once it has been checked. */
static int open_folder(const char *cache_folder, zk_error *err)
{
    char path[PATH_MAX];
    if (zk_path_join(path, sizeof path, cache_folder, "wasm", err) != ZK_OK ||
        zk_folder_make(cache_folder, err) != ZK_OK)
        return -1;
    const bool exists = mkdir(path, S_IRWXU) == 0 || errno == EEXIST;
    const int folder = exists ? open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC) : -1;
    if (folder < 0) {
        zk_fail_on_path(err, "use the folder", path);
        return -1;
    }
    struct stat status;
    if (fstat(folder, &status) == 0 && is_private(&status)) return folder;
    close(folder);
    zk_error_set(err, ZK_E_SYSTEM, "%s is another user's, or open to others; remove it", path);
    return -1;
}

/* wasmtime would itself take the code of another patch release, with any fault that has been fixed since. */
static zk_status hash_entry(uint8_t out[ZK_SHA256_BYTES], zk_wasm_bytes module, zk_error *err)
{
    struct stat library;
    if (stat(zk_wasmtime.path, &library) != 0) return zk_fail_on_path(err, "find", zk_wasmtime.path);
    struct {
        int64_t library_bytes, library_time;
        uint8_t module[ZK_SHA256_BYTES];
    } identity = {.library_bytes = library.st_size, .library_time = library.st_mtime};
    const zk_status status = zk_sha256(identity.module, module.data, module.bytes, err);
    return status == ZK_OK ? zk_sha256(out, &identity, sizeof identity, err) : status;
}

void zk_wasm_cache_open(zk_wasm_cache_entry *out, const char *cache_folder, const char *label,
                        zk_wasm_bytes module)
{
    *out = (zk_wasm_cache_entry){.folder = -1};
    if (!cache_folder) return;
    zk_error err;
    uint8_t hash[ZK_SHA256_BYTES] = {0};
    if (hash_entry(hash, module, &err) == ZK_OK) out->folder = open_folder(cache_folder, &err);
    char hex[2 * sizeof hash + 1];
    snprintf(out->name, sizeof out->name, "%s%s%s", label ? label : "", label ? "-" : "",
             zk_hex_encode(hex, hash, sizeof hash));
    if (out->folder < 0) zk_log(ZK_LOG_WARNING, "compiled modules are not cached: %s", err.message);
}

void zk_wasm_cache_close(const zk_wasm_cache_entry *entry)
{
    if (entry->folder >= 0) close(entry->folder);
}

/* Against accidents only, for which SHA-256 would double the time to load. Each step is a bijection, so
 * damage within one word always shows. */
static uint64_t checksum(const zk_wasm_cache_entry *entry, zk_wasm_bytes code)
{
    const char *bytes = code.data;
    const uint64_t whole = code.bytes / 8 * 8;
    uint64_t sum =
        zk_circom_hash(entry->name, strlen(entry->name)) ^ zk_circom_hash(bytes + whole, code.bytes % 8);
    for (uint64_t at = 0, word; at < whole; at += sizeof word) {
        memcpy(&word, bytes + at, sizeof word);
        sum = ((sum << 29 | sum >> 35) ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    }
    return sum;
}

static wasmtime_module_t *load_mapped(const zk_wasm_cache_entry *entry, zk_wasm_bytes code)
{
    wasmtime_module_t *module = NULL;
    const uint64_t sum = checksum(entry, code);
    zk_error err = {.message = "it is damaged"};
    if (memcmp((const uint8_t *)code.data + code.bytes, &sum, sizeof sum) != 0 ||
        zk_wasm_code_load(&module, code, &err) != ZK_OK)
        zk_log(ZK_LOG_DEBUG, "the cached module %s is of no use: %s", entry->name, err.message);
    return module;
}

wasmtime_module_t *zk_wasm_cache_load(uint64_t *code_bytes, const zk_wasm_cache_entry *entry)
{
    if (entry->folder < 0) return NULL;
    const int file = openat(entry->folder, entry->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file < 0) return NULL;
    struct stat status;
    const bool is_ours =
        fstat(file, &status) == 0 && is_private(&status) && status.st_size > (off_t)sizeof(uint64_t);
    const size_t size = is_ours ? (size_t)status.st_size : 0;
    void *mapped = is_ours ? mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, file, 0) : MAP_FAILED;
    wasmtime_module_t *module = NULL;
    if (mapped != MAP_FAILED) {
        *code_bytes = size - sizeof(uint64_t);
        module = load_mapped(entry, (zk_wasm_bytes){mapped, *code_bytes});
        munmap(mapped, size);
        futimens(file, NULL);
    }
    close(file);
    return module;
}

/* Removes the oldest file but the entry's own, if the folder is past its limit. Gives whether it did. */
static bool evict_one(const zk_wasm_cache_entry *entry, DIR *listing)
{
    char oldest[NAME_MAX + 1] = "";
    time_t oldest_use = 0;
    uint64_t total = 0;
    rewinddir(listing);
    for (const struct dirent *file; (file = readdir(listing));) {
        struct stat status;
        if (fstatat(entry->folder, file->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
            !S_ISREG(status.st_mode))
            continue;
        total += (uint64_t)status.st_size;
        if (strcmp(file->d_name, entry->name) == 0 || (oldest[0] && status.st_mtime >= oldest_use)) continue;
        snprintf(oldest, sizeof oldest, "%s", file->d_name);
        oldest_use = status.st_mtime;
    }
    return total > ZK_WASM_CACHE_BYTES && oldest[0] && unlinkat(entry->folder, oldest, 0) == 0;
}

/* Takes over the descriptor, which may be -1. */
static DIR *open_listing(int folder)
{
    DIR *listing = folder >= 0 ? fdopendir(folder) : NULL;
    if (!listing && folder >= 0) close(folder);
    return listing;
}

static void evict(const zk_wasm_cache_entry *entry)
{
    DIR *listing = open_listing(fcntl(entry->folder, F_DUPFD_CLOEXEC, 0));
    if (!listing) return;
    while (evict_one(entry, listing)) continue;
    closedir(listing);
}

/* Nothing is synced, since the checksum shows what a crash has torn. A draft that it leaves is evicted in
 * turn. */
void zk_wasm_cache_store(const zk_wasm_cache_entry *entry, zk_wasm_bytes code)
{
    const uint64_t sum = checksum(entry, code);
    if (entry->folder < 0 || code.bytes + sizeof sum > ZK_WASM_CACHE_BYTES) return;
    char draft[sizeof entry->name + 32];
    snprintf(draft, sizeof draft, "%s.%d.%.6f", entry->name, (int)getpid(), zk_now());
    const int file = openat(entry->folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0 || !zk_write_all(file, code.data, code.bytes) || !zk_write_all(file, &sum, sizeof sum) ||
        renameat(entry->folder, draft, entry->folder, entry->name) != 0) {
        zk_log(ZK_LOG_WARNING, "a compiled module could not be cached: %s", strerror(errno));
        if (file >= 0) unlinkat(entry->folder, draft, 0);
    }
    if (file >= 0) close(file);
    evict(entry);
}

void zk_wasm_cache_discard(const char *cache_folder, const char *label)
{
    DIR *listing = open_listing(open_folder(cache_folder, NULL));
    if (!listing) return;
    const size_t length = strlen(label);
    for (const struct dirent *file; (file = readdir(listing));)
        if (strncmp(file->d_name, label, length) == 0 && file->d_name[length] == '-')
            unlinkat(dirfd(listing), file->d_name, 0);
    closedir(listing);
}
