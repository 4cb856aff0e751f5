#include <errno.h>
#include <fcntl.h>
#include <openssl/evp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "core/sys/file.h"
#include "pool/server/store/folder.h"
#include "pool/server/store/store.h"

/* Writing back begins after each so many bytes, so that sealing has little left to wait for. */
enum { WRITE_BACK_BYTES = 8 << 20 };

struct zk_upload {
    const zk_data_folder *folder;
    char id[ZK_STORE_ID_SIZE];
    char path[PATH_MAX];
    int file;
    int error; /* the first errno; after one, the file's content is unknown */
    bool is_sealed, is_kept;
    uint64_t size, written_back;
    EVP_MD_CTX *hasher;
    uint8_t sha256[ZK_SHA256_BYTES];
};

static zk_status fail(zk_upload *upload, int error, zk_error *err)
{
    upload->error = error;
    const char *reason = strerror(error);
    if (zk_upload_ran_out_of_space(upload)) reason = ZK_STORE_DISK_FULL;
    if (error == EMFILE || error == ENFILE) reason = "too many open files; raise the limit (ulimit -n)";
    return zk_fail(err, ZK_E_SYSTEM, "cannot store a file in the pool's data folder: %s", reason);
}

static zk_status create(zk_upload *upload, zk_error *err)
{
    for (;;) {
        if (zk_new_id(upload->id, err) != ZK_OK) return ZK_E_SYSTEM;
        zk_data_path(upload->path, upload->folder, ZK_SHELF_UPLOADS, upload->id);
        upload->file = open(upload->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        if (upload->file < 0) return fail(upload, errno, err);
        while (flock(upload->file, LOCK_EX) != 0)
            if (errno != EINTR) return fail(upload, errno, err);
        /* A sweep may have come between those two steps. */
        if (zk_file_exists(upload->path)) return ZK_OK;
        close(upload->file);
        upload->file = -1;
    }
}

zk_status zk_upload_new(zk_upload **out, const zk_data_folder *folder, zk_error *err)
{
    *out = NULL;
    zk_upload *upload = malloc(sizeof *upload);
    if (!upload) return zk_fail(err, ZK_E_NOMEM, "no memory for an upload");
    *upload = (zk_upload){.folder = folder, .file = -1, .hasher = EVP_MD_CTX_new()};
    zk_status status = upload->hasher && EVP_DigestInit_ex(upload->hasher, EVP_sha256(), NULL)
                           ? create(upload, err)
                           : zk_fail(err, ZK_E_SYSTEM, "OpenSSL cannot start a SHA-256 hash");
    if (status == ZK_OK)
        *out = upload;
    else
        zk_upload_free(upload);
    return status;
}

zk_status zk_upload_write(zk_upload *upload, const void *data, size_t size, zk_error *err)
{
    if (upload->is_sealed) return zk_fail(err, ZK_E_MISUSE, "a sealed upload takes no more bytes");
    if (upload->error) return fail(upload, upload->error, err);
    if (!zk_write_all(upload->file, data, size)) return fail(upload, errno, err);
    if (!EVP_DigestUpdate(upload->hasher, data, size)) return fail(upload, ENOMEM, err);
    upload->size += size;
    if (upload->size - upload->written_back >= WRITE_BACK_BYTES) {
        sync_file_range(upload->file, (off_t)upload->written_back, 0, SYNC_FILE_RANGE_WRITE);
        upload->written_back = upload->size;
    }
    return ZK_OK;
}

zk_status zk_upload_seal(zk_upload *upload, zk_error *err)
{
    if (upload->error) return fail(upload, upload->error, err);
    if (upload->is_sealed) return ZK_OK;
    if (fsync(upload->file) != 0) return fail(upload, errno, err);
    if (!EVP_DigestFinal_ex(upload->hasher, upload->sha256, NULL)) return fail(upload, ENOMEM, err);
    upload->is_sealed = true;
    return ZK_OK;
}

zk_status zk_upload_move(zk_upload *upload, zk_shelf shelf, const char *name, zk_error *err)
{
    if (upload->error) return fail(upload, upload->error, err);
    if (!upload->is_sealed) return zk_fail(err, ZK_E_MISUSE, "the store takes only sealed uploads");
    char path[PATH_MAX];
    zk_data_path(path, upload->folder, shelf, name);
    if (rename(upload->path, path) != 0) return fail(upload, errno, err);
    memcpy(upload->path, path, sizeof path);
    if (shelf == ZK_SHELF_WITNESSES) return ZK_OK;
    /* It may have replaced a copy that other circuits use. If no row names it, it is set aside. */
    upload->is_kept = true;
    if (fsync(upload->folder->shelves[shelf]) != 0 && errno != EINVAL) return fail(upload, errno, err);
    return ZK_OK;
}

void zk_upload_keep(zk_upload *upload)
{
    upload->is_kept = true;
}

bool zk_upload_ran_out_of_space(const zk_upload *upload)
{
    return upload->error == ENOSPC || upload->error == EDQUOT;
}

uint64_t zk_upload_size(const zk_upload *upload)
{
    return upload->size;
}

const uint8_t *zk_upload_sha256(const zk_upload *upload)
{
    return upload->sha256;
}

const char *zk_upload_path(const zk_upload *upload)
{
    return upload->path;
}

const char *zk_upload_id(const zk_upload *upload)
{
    return upload->id;
}

void zk_upload_free(zk_upload *upload)
{
    if (!upload) return;
    if (upload->file >= 0) {
        if (!upload->is_kept) unlink(upload->path);
        close(upload->file);
    }
    EVP_MD_CTX_free(upload->hasher);
    free(upload);
}
