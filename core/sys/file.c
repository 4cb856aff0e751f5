#include "core/sys/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <poll.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/sys/random.h"
#include "core/sys/text.h"

/* Older headers lack this, whose number is the same on x86-64 and aarch64. */
#ifndef SYS_close_range
#define SYS_close_range 436
#endif

/* A very long path loses its start, so that the message keeps the reason. */
zk_status zk_fail_on_path(zk_error *err, const char *action, const char *path)
{
    size_t length = strlen(path), cut = length - zk_min(length, 256);
    return zk_fail(err, ZK_E_SYSTEM, "cannot %s %s%s: %s", action, cut ? "..." : "", path + cut,
                   strerror(errno));
}

static zk_status fail_too_large(zk_error *err, const char *path, size_t max_size)
{
    return zk_fail(err, ZK_E_INPUT, "%s is larger than the limit of %s; check that it is the right file",
                   path, zk_bytes_text(max_size).text);
}

ssize_t zk_read_all(int file, void *data, size_t size)
{
    size_t done = 0;
    while (done < size) {
        ssize_t got = read(file, (uint8_t *)data + done, size - done);
        if (got == 0) break;
        if (got > 0)
            done += (size_t)got;
        else if (errno == EAGAIN) /* an inherited descriptor may be non-blocking */
            poll(&(struct pollfd){.fd = file, .events = POLLIN}, 1, -1);
        else if (errno != EINTR)
            return -1;
    }
    return (ssize_t)done;
}

/* Leaves in *data a buffer with a byte to spare, for the caller to free whatever the status. */
static zk_status read_to_end(uint8_t **data, size_t *size, int file, const char *path, size_t max_size,
                             zk_error *err)
{
    /* The size is only a hint: pipes and /proc report none, and a file may grow. */
    struct stat status;
    size_t expected = fstat(file, &status) == 0 && S_ISREG(status.st_mode) ? (size_t)status.st_size : 0;
    if (expected > max_size) return fail_too_large(err, path, max_size);

    while (*size <= max_size) {
        size_t capacity = zk_min(zk_max(zk_max(expected, 4096), 2 * *size), max_size) + 1;
        uint8_t *grown = realloc(*data, capacity);
        if (!grown)
            return zk_fail(err, ZK_E_NOMEM, "reading %s needs %s, which the system refused", path,
                           zk_bytes_text(capacity).text);
        *data = grown;
        ssize_t got = zk_read_all(file, *data + *size, capacity - *size);
        if (got < 0) return zk_fail_on_path(err, "read", path);
        *size += (size_t)got;
        if (*size < capacity) return ZK_OK;
    }
    return fail_too_large(err, path, max_size);
}

zk_status zk_file_read(uint8_t **data, size_t *size, const char *path, size_t max_size, zk_error *err)
{
    *data = NULL;
    *size = 0;
    int file = zk_path_open(path, O_RDONLY);
    if (file < 0) return zk_fail_on_path(err, "read", path);
    zk_status status = read_to_end(data, size, file, path, max_size, err);
    close(file);
    if (status == ZK_OK) {
        (*data)[*size] = 0;
    } else {
        free(*data);
        *data = NULL;
        *size = 0;
    }
    return status;
}

bool zk_write_all(int file, const void *data, size_t size)
{
    for (size_t written = 0; written < size;) {
        ssize_t put = write(file, (const uint8_t *)data + written, size - written);
        if (put >= 0)
            written += (size_t)put;
        else if (errno == EAGAIN) /* an inherited descriptor may be non-blocking */
            poll(&(struct pollfd){.fd = file, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return false;
    }
    return true;
}

/* Closes the file either way. Gives false with errno set. */
static bool write_and_close(int file, const uint8_t *data, size_t size)
{
    int error = zk_write_all(file, data, size) ? 0 : errno;
    if (!error && fsync(file) != 0 && errno != EINVAL) error = errno; /* EINVAL: there is nothing to sync */
    if (close(file) != 0 && !error) error = errno;
    errno = error;
    return !error;
}

/* Makes a rename outlast a power cut. Some file systems cannot, and the file is whole regardless. */
static void sync_folder(const char *path)
{
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) return;
    fsync(folder);
    close(folder);
}

int zk_draft_open(char draft[ZK_DRAFT_PATH_SIZE], const char *path)
{
    uint64_t tag;
    if (zk_random_bytes(&tag, sizeof tag, NULL) != ZK_OK) return -1;
    const char *slash = strrchr(path, '/');
    int folder_length = slash ? (int)zk_min((size_t)(slash + 1 - path), PATH_MAX) : 0;
    snprintf(draft, ZK_DRAFT_PATH_SIZE, "%.*s.zkrig-%016" PRIx64 ".part", folder_length, path, tag);

    struct stat old;
    bool exists = stat(path, &old) == 0;
    mode_t mode = exists ? old.st_mode & 0777 : 0666;
    int file = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (file >= 0 && exists) fchmod(file, mode); /* the umask is for new files only */
    return file;
}

static bool is_special(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 && !S_ISREG(about.st_mode);
}

const char *zk_scratch_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/var/tmp";
}

zk_status zk_nameless_open(zk_nameless_file *out, zk_error *err)
{
    out->file = -1;
    const zk_status status =
        zk_path_join(out->path, sizeof out->path, zk_scratch_folder(), "zkrig-XXXXXX", err);
    if (status != ZK_OK) return status;
    out->file = mkostemp(out->path, O_CLOEXEC);
    if (out->file < 0)
        return zk_fail(err, ZK_E_SYSTEM, "cannot make a file in %s: %s; set TMPDIR to another folder",
                       zk_scratch_folder(), strerror(errno));
    unlink(out->path);
    snprintf(out->path, sizeof out->path, "/proc/self/fd/%d", out->file);
    return ZK_OK;
}

static bool is_nameless(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 && about.st_nlink == 0;
}

zk_status zk_replacement_begin(zk_replacement *out, const char *path, zk_error *err)
{
    if (is_special(path))
        return zk_fail(err, ZK_E_SYSTEM, "cannot write %s: it is a folder, a pipe or a device; name a file",
                       path);
    errno = ENAMETOOLONG;
    if (strlen(path) >= sizeof out->path) return zk_fail_on_path(err, "write", path);
    if (!realpath(path, out->path)) snprintf(out->path, sizeof out->path, "%s", path);
    *out->draft_path = '\0';
    out->file = is_nameless(path) ? open(path, O_WRONLY | O_TRUNC | O_CLOEXEC)
                                  : zk_draft_open(out->draft_path, out->path);
    return out->file >= 0 ? ZK_OK : zk_fail_on_path(err, "write", out->path);
}

zk_status zk_replacement_end(zk_replacement *replacement, zk_status status, zk_error *err)
{
    if (!*replacement->draft_path) {
        close(replacement->file);
        return status;
    }
    if (status != ZK_OK)
        close(replacement->file);
    else if (!write_and_close(replacement->file, NULL, 0) ||
             rename(replacement->draft_path, replacement->path) != 0)
        status = zk_fail_on_path(err, "write", replacement->path);
    if (status == ZK_OK)
        sync_folder(dirname(replacement->draft_path));
    else
        unlink(replacement->draft_path);
    return status;
}

static zk_status replace(const char *path, const void *data, size_t size, zk_error *err)
{
    zk_replacement draft;
    zk_status status = zk_replacement_begin(&draft, path, err);
    if (status != ZK_OK) return status;
    if (!zk_write_all(draft.file, data, size)) status = zk_fail_on_path(err, "write", draft.path);
    return zk_replacement_end(&draft, status, err);
}

zk_status zk_file_write(const char *path, const void *data, size_t size, zk_error *err)
{
    if (!is_special(path)) return replace(path, data, size, err);
    int file = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    return file >= 0 && write_and_close(file, data, size) ? ZK_OK : zk_fail_on_path(err, "write", path);
}

int zk_path_descriptor(const char *path)
{
    static const char *const standard[] = {"/dev/stdin", "/dev/stdout", "/dev/stderr"};
    static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
    for (size_t i = 0; i < ZK_COUNT_OF(standard); i++)
        if (strcmp(path, standard[i]) == 0) return (int)i;
    for (size_t i = 0; i < ZK_COUNT_OF(folders); i++) {
        size_t length = strlen(folders[i]);
        uint64_t number;
        if (strncmp(path, folders[i], length) == 0 &&
            zk_parse_unsigned(&number, path + length, 0, INT_MAX, NULL) == ZK_OK)
            return (int)number;
    }
    return -1;
}

int zk_path_open(const char *path, int flags)
{
    int inherited = zk_path_descriptor(path);
    return inherited >= 0 ? fcntl(inherited, F_DUPFD_CLOEXEC, 0) : open(path, flags | O_CLOEXEC | O_NOCTTY);
}

void zk_close_from(int first)
{
    struct rlimit open_files;
    if (syscall(SYS_close_range, first, ~0U, 0) == 0 || getrlimit(RLIMIT_NOFILE, &open_files) != 0) return;
    for (int file = first; (rlim_t)file < open_files.rlim_cur; file++) close(file);
}

bool zk_file_exists(const char *path)
{
    return access(path, F_OK) == 0 || (errno != ENOENT && errno != ENOTDIR);
}

static zk_status make_one_folder(const char *path, zk_error *err)
{
    if (mkdir(path, 0777) == 0) return ZK_OK;
    int error = errno; /* a read-only file system may say so even of a folder that exists */
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode)) return ZK_OK;
    errno = error == EEXIST ? ENOTDIR : error;
    return zk_fail_on_path(err, "make the folder", path);
}

zk_status zk_folder_make(const char *path, zk_error *err)
{
    char parent[PATH_MAX];
    snprintf(parent, sizeof parent, "%s", path);
    for (char *slash = strchr(parent + strspn(parent, "/"), '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        zk_status status = make_one_folder(parent, err);
        if (status != ZK_OK) return status;
        *slash = '/';
    }
    return make_one_folder(path, err);
}

uint64_t zk_disk_free_bytes(const char *folder)
{
    char copy[PATH_MAX], *path = copy;
    snprintf(copy, sizeof copy, "%s", folder);
    struct statvfs disk;
    while (statvfs(path, &disk) != 0) {
        if (errno != ENOENT || strcmp(path, ".") == 0 || strcmp(path, "/") == 0) return UINT64_MAX;
        path = dirname(path);
    }
    return disk.f_blocks > 0 ? (uint64_t)disk.f_bavail * disk.f_frsize : UINT64_MAX;
}

zk_status zk_path_join(char *out, size_t out_size, const char *folder, const char *name, zk_error *err)
{
    size_t length = strlen(folder);
    const char *slash = length > 0 && folder[length - 1] == '/' ? "" : "/";
    size_t needed = (size_t)snprintf(out, out_size, "%s%s%s", folder, slash, name);
    if (needed < out_size) return ZK_OK;
    return zk_fail(err, ZK_E_SETTING, "the path of %s in %s is too long: %zu bytes, and at most %zu fit",
                   name, zk_excerpt(folder, length).text, needed, out_size - 1);
}

/* The XDG specification has a relative path ignored, like an empty one. */
static bool is_absolute(const char *path)
{
    return path && path[0] == '/';
}

zk_status zk_cache_folder(char *out, size_t out_size, zk_error *err)
{
    const char *cache = getenv("XDG_CACHE_HOME");
    if (is_absolute(cache)) return zk_path_join(out, out_size, cache, "zkrig", err);

    /* A system service often runs without HOME. */
    const char *home = getenv("HOME");
    struct passwd entry, *user = NULL;
    char strings[4096];
    if (!is_absolute(home) && getpwuid_r(geteuid(), &entry, strings, sizeof strings, &user) == 0 && user)
        home = user->pw_dir;
    if (is_absolute(home)) return zk_path_join(out, out_size, home, ".cache/zkrig", err);
    return zk_fail(err, ZK_E_SETTING,
                   "this user has no home folder to keep a cache in; set XDG_CACHE_HOME to an absolute path");
}
