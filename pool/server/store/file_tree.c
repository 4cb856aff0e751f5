#include "pool/server/store/file_tree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <openssl/evp.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/sys/file.h"
#include "core/sys/text.h"

enum { PIECE_BYTES = 128 << 10, OPEN_FOLDERS = 8 };

zk_path zk_path_of(const char *text)
{
    size_t length = strnlen(text, PATH_MAX);
    while (length > 1 && text[length - 1] == '/') length--;
    zk_path out;
    snprintf(out.text, sizeof out.text, "%.*s", (int)length, text);
    return out;
}

zk_path zk_path_in(const char *folder, const char *name)
{
    zk_path out;
    zk_path_join(out.text, sizeof out.text, folder, name, NULL);
    return out;
}

bool zk_name_is_plain(const char *name)
{
    const size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-");
    return length > 0 && name[length] == '\0' && name[0] != '.';
}

zk_status zk_folder_each_file(const char *folder, zk_file_visitor *visit, void *context, zk_error *err)
{
    DIR *files = opendir(folder);
    if (!files) return errno == ENOENT ? ZK_OK : zk_fail_on_path(err, "list the files in", folder);
    zk_status status = ZK_OK;
    for (const struct dirent *entry; status == ZK_OK && (errno = 0, entry = readdir(files));) {
        struct stat about;
        /* One that cannot be examined is visited, so that reading it says why. */
        if (zk_name_is_plain(entry->d_name) &&
            (fstatat(dirfd(files), entry->d_name, &about, 0) != 0 || S_ISREG(about.st_mode)))
            status = visit(context, entry->d_name, err);
    }
    if (status == ZK_OK && errno != 0) status = zk_fail_on_path(err, "list the files in", folder);
    closedir(files);
    return status;
}

/* *size is 0 at the end of the file. */
static zk_status read_piece(uint8_t piece[PIECE_BYTES], size_t *size, int file, const char *path,
                            zk_canceller canceller, zk_error *err)
{
    if (zk_is_cancelled(canceller)) return zk_fail(err, ZK_E_CANCELLED, "stopped by a signal");
    const ssize_t got = zk_read_all(file, piece, PIECE_BYTES);
    *size = (size_t)got;
    return got >= 0 ? ZK_OK : zk_fail_on_path(err, "read", path);
}

zk_status zk_file_copy(const char *to, const char *from, zk_canceller canceller, zk_error *err)
{
    if (access(to, F_OK) == 0) return ZK_OK;
    const int source = open(from, O_RDONLY | O_CLOEXEC);
    if (source < 0) return errno == ENOENT ? ZK_OK : zk_fail_on_path(err, "read", from);
    const int copy = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    zk_status status = copy >= 0 ? ZK_OK : zk_fail_on_path(err, "write", to);
    uint8_t piece[PIECE_BYTES];
    for (size_t size = 1; status == ZK_OK && size > 0;) {
        status = read_piece(piece, &size, source, from, canceller, err);
        if (status == ZK_OK && !zk_write_all(copy, piece, size)) status = zk_fail_on_path(err, "write", to);
    }
    if (copy >= 0 && close(copy) != 0 && status == ZK_OK) status = zk_fail_on_path(err, "write", to);
    close(source);
    return status;
}

zk_status zk_file_hash(zk_file_digest *out, const char *path, zk_canceller canceller, zk_error *err)
{
    *out = (zk_file_digest){0};
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return zk_fail_on_path(err, "read", path);
    EVP_MD_CTX *hasher = EVP_MD_CTX_new();
    bool works = hasher && EVP_DigestInit_ex(hasher, EVP_sha256(), NULL);
    zk_status status = ZK_OK;
    uint8_t piece[PIECE_BYTES], hash[ZK_SHA256_BYTES];
    for (size_t size = 1; works && size > 0; out->bytes += size) {
        status = read_piece(piece, &size, file, path, canceller, err);
        works = status == ZK_OK && EVP_DigestUpdate(hasher, piece, size);
    }
    if (works && EVP_DigestFinal_ex(hasher, hash, NULL))
        zk_hex_encode(out->sha256, hash, sizeof hash);
    else if (status == ZK_OK)
        status = zk_fail(err, ZK_E_SYSTEM, "OpenSSL cannot compute the SHA-256 of %s", path);
    EVP_MD_CTX_free(hasher);
    close(file);
    return status;
}

zk_status zk_folder_sync(const char *folder, zk_error *err)
{
    const int file = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    const zk_status status = file >= 0 && syncfs(file) == 0 ? ZK_OK : zk_fail_on_path(err, "sync", folder);
    if (file >= 0) close(file);
    return status;
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place)
{
    (void)about, (void)kind, (void)place;
    remove(path);
    return 0;
}

void zk_folder_remove(const char *folder)
{
    nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}
