#include "pool/client/cached_file.h"

#include <errno.h>
#include <openssl/evp.h>
#include <string.h>
#include <unistd.h>

#include "core/sys/clock.h"
#include "core/sys/log.h"

#define POLL_SECONDS 0.05
#define PIECE_BYTES (64 * 1024)
#define SHOWN_HASH_BYTES 6

/* Checking */

zk_short_text zk_key_hash_text(const zk_key_hash *hash)
{
    zk_short_text out;
    zk_hex_encode(out.text, hash->bytes, SHOWN_HASH_BYTES);
    return out;
}

static zk_status hash_file(zk_key_hash *out, const zk_cached_file *file, zk_canceller canceller,
                           zk_error *err)
{
    uint8_t piece[PIECE_BYTES];
    EVP_MD_CTX *digest = EVP_MD_CTX_new();
    bool works = digest && EVP_DigestInit_ex(digest, EVP_sha256(), NULL);
    ssize_t size = 1;
    for (off_t offset = 0; works && size > 0 && !zk_is_cancelled(canceller); offset += size) {
        size = pread(file->descriptor, piece, sizeof piece, offset);
        if (size > 0) works = EVP_DigestUpdate(digest, piece, (size_t)size);
    }
    zk_status status = ZK_OK;
    if (size < 0)
        status = zk_fail_on_path(err, "read a file in", file->folder->path);
    else if (!works || !EVP_DigestFinal_ex(digest, out->bytes, NULL))
        status = zk_fail(err, ZK_E_SYSTEM, "OpenSSL cannot compute SHA-256");
    else if (size > 0)
        status = zk_fail(err, ZK_E_CANCELLED, "cancelled");
    EVP_MD_CTX_free(digest);
    return status;
}

/* Fails:  ZK_E_INPUT only if the file has another hash. */
static zk_status check(const zk_cached_file *file, zk_canceller canceller, zk_error *err)
{
    zk_key_hash found;
    zk_status status = hash_file(&found, file, canceller, err);
    if (status != ZK_OK || zk_key_hash_equal(&found, &file->name.hash)) return status;
    return zk_fail(err, ZK_E_INPUT, "its SHA-256 starts %s, expected %s", zk_key_hash_text(&found).text,
                   zk_key_hash_text(&file->name.hash).text);
}

static bool was_checked(const zk_cached_file *file)
{
    struct stat now;
    const struct stat *then = &file->checked;
    return fstat(file->descriptor, &now) == 0 && now.st_ino == then->st_ino && now.st_size == then->st_size &&
           now.st_mtim.tv_sec == then->st_mtim.tv_sec && now.st_mtim.tv_nsec == then->st_mtim.tv_nsec;
}

static void discard(const zk_cached_file *file, const zk_error *damage)
{
    const zk_key_folder *folder = file->folder;
    zk_log(ZK_LOG_WARNING, "%s is damaged (%s), and will be downloaded again: check this disk",
           zk_key_folder_path(folder, &file->name).text, damage->message);
    zk_key_folder_discard(folder, file->descriptor, &file->name);
}

/* Downloading */

static zk_status store(void *context, uint64_t offset, const void *data, size_t size, zk_error *err)
{
    const zk_cached_file *file = context;
    if (lseek(file->descriptor, (off_t)offset, SEEK_SET) >= 0 && zk_write_all(file->descriptor, data, size))
        return ZK_OK;
    const zk_status status = errno == ENOSPC || errno == EDQUOT ? ZK_E_SETTING : ZK_E_SYSTEM;
    return zk_fail(err, status, "cannot write to %s: %s; make room there, or move it with --key-cache",
                   file->folder->path, strerror(errno));
}

/* Leaves nothing of a wrong file to be resumed. */
static zk_status download_from(uint64_t have, zk_cached_file *file, const zk_key_request *request,
                               zk_error *err)
{
    const zk_fetch_order order = {request->path, request->bytes, have, true, store, file, request->canceller};
    zk_status status = zk_fetch(request->fetcher, &order, err);
    if (status == ZK_OK) status = check(file, request->canceller, err);
    if (status == ZK_E_INPUT && ftruncate(file->descriptor, 0) != 0)
        return zk_fail_on_path(err, "write to", file->folder->path);
    return status;
}

static zk_status download(zk_cached_file *file, const zk_key_request *request, zk_error *err)
{
    const off_t end = lseek(file->descriptor, 0, SEEK_END);
    const uint64_t have = end > 0 ? zk_min((uint64_t)end, request->bytes) : 0;
    const char *noun = zk_cached_noun(&file->name);
    const double began = zk_now();
    zk_log(ZK_LOG_INFO, "downloading the %s %s (%s%s%s)", noun, zk_key_hash_text(&file->name.hash).text,
           zk_bytes_text(request->bytes).text, have ? ", resuming after " : "",
           have ? zk_bytes_text(have).text : "");
    zk_status status = download_from(have, file, request, err);
    if (status == ZK_E_INPUT && have > 0) status = download_from(0, file, request, err);
    if (status == ZK_E_INPUT)
        status = err->status = ZK_E_SYSTEM; /* that says nothing against the real file */
    if (status == ZK_E_SYSTEM && request->is_unobtainable) *request->is_unobtainable = true;
    if (status == ZK_OK)
        status = zk_key_folder_publish(file->folder, file->descriptor, &file->name, request->bytes, err);
    if (status == ZK_OK)
        zk_log(ZK_LOG_INFO, "the %s %s was downloaded and checked in %.3g s", noun,
               zk_key_hash_text(&file->name.hash).text, zk_now() - began);
    else
        zk_error_context(err, "cannot download the %s %s", noun, zk_key_hash_text(&file->name.hash).text);
    return status;
}

/* Obtaining */

static zk_status obtain(zk_cached_file *file, const zk_key_request *request, zk_error *err)
{
    const zk_key_folder *folder = file->folder;
    for (bool has_discarded = false;; zk_cached_file_close(file)) {
        zk_key_presence presence;
        zk_status status =
            zk_key_folder_claim(&presence, &file->descriptor, folder, &file->name, request->bytes, err);
        if (status != ZK_OK) return status;
        if (presence == ZK_KEY_PARTIAL) return download(file, request, err);
        if (presence == ZK_KEY_COMING) {
            if (zk_pause(POLL_SECONDS, request->canceller, err) != ZK_OK) return ZK_E_CANCELLED;
            continue;
        }
        zk_error fault = {0};
        if (was_checked(file) || check(file, request->canceller, &fault) == ZK_OK) return ZK_OK;
        if (fault.status != ZK_E_INPUT) return zk_fail(err, fault.status, "%s", fault.message);
        if (has_discarded)
            return zk_fail(err, ZK_E_SYSTEM, "%s is damaged and cannot be replaced: remove it",
                           zk_key_folder_path(folder, &file->name).text);
        discard(file, &fault);
        has_discarded = true;
    }
}

zk_status zk_cached_file_open(zk_cached_file *file, const zk_key_request *request, zk_error *err)
{
    const zk_status status = obtain(file, request, err);
    if (status == ZK_OK)
        fstat(file->descriptor, &file->checked);
    else
        zk_cached_file_close(file);
    return status;
}

void zk_cached_file_close(zk_cached_file *file)
{
    if (file->descriptor >= 0) close(file->descriptor);
    file->descriptor = -1;
}

bool zk_cached_file_discard_if_damaged(const zk_cached_file *file, zk_canceller canceller)
{
    zk_error damage;
    const zk_status status = check(file, canceller, &damage);
    if (status == ZK_OK || status == ZK_E_CANCELLED) return false;
    discard(file, &damage);
    return true;
}
