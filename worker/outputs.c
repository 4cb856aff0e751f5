#include "worker/outputs.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_LINKS 40

static zk_status fail(const zk_output *output, zk_error *err)
{
    return zk_fail_on_path(err, "write", strcmp(output->path, "-") == 0 ? "standard output" : output->path);
}

static bool fail_with(int error)
{
    errno = error;
    return false;
}

/* Checking. The functions that give a bool set errno with false. */

/* What follows the last slash. */
static size_t name_offset(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash + 1 - path) : 0;
}

/* Follows links, of which the last may lead to nothing. Unlike realpath, it leaves a relative path relative:
 * the user may have no right to the folders above the working one. */
static bool follow_links(char path[PATH_MAX])
{
    for (int links = 0; links < MAX_LINKS; links++) {
        if (!path[name_offset(path)]) return fail_with(*path ? EISDIR : ENOENT);
        char link[PATH_MAX];
        ssize_t length = readlink(path, link, sizeof link - 1);
        if (length < 0) return errno == EINVAL || errno == ENOENT;
        link[length] = '\0';
        size_t kept = link[0] == '/' ? 0 : name_offset(path);
        if (kept + (size_t)length >= PATH_MAX) return fail_with(ENAMETOOLONG);
        memcpy(path + kept, link, (size_t)length + 1);
    }
    return fail_with(ELOOP);
}

static bool find_folder(struct stat *about, const char *path)
{
    char folder[PATH_MAX + 1];
    snprintf(folder, sizeof folder, "%.*s.", (int)name_offset(path), path);
    return stat(folder, about) == 0;
}

/* Permissions do not tell of quotas, network shares or /proc, so this tries. */
static bool can_draft(zk_output *output)
{
    int file = zk_draft_open(output->draft, output->target);
    if (file >= 0) {
        close(file);
        unlink(output->draft);
    }
    output->draft[0] = '\0';
    return file >= 0;
}

/* In a folder such as /tmp, only a file's owner may rename over it or remove a link to it. */
static bool is_anothers_in_shared_folder(const char *path, const struct stat *about)
{
    struct stat folder;
    return about->st_uid != geteuid() && find_folder(&folder, path) && (folder.st_mode & S_ISVTX);
}

static bool choose_way(zk_output *output)
{
    const char *path = strcmp(output->path, "-") == 0 ? "/dev/stdout" : output->path;
    output->way = ZK_OUTPUT_STREAMED;
    if ((size_t)snprintf(output->target, PATH_MAX, "%s", path) >= PATH_MAX) return fail_with(ENAMETOOLONG);
    int descriptor = zk_path_descriptor(path);
    if (descriptor >= 0) {
        int flags = fcntl(descriptor, F_GETFL);
        return (flags >= 0 && (flags & O_ACCMODE) != O_RDONLY) || fail_with(EBADF);
    }

    struct stat about;
    bool exists = stat(path, &about) == 0;
    if (exists && S_ISDIR(about.st_mode)) return fail_with(EISDIR);
    if (exists && faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) != 0) return false;
    if (exists && !S_ISREG(about.st_mode)) return true;
    if (!follow_links(output->target)) return false;
    output->way = ZK_OUTPUT_OVERWRITTEN;
    if (exists && is_anothers_in_shared_folder(output->target, &about)) return true;
    if (!can_draft(output)) return exists && (errno == EACCES || errno == EPERM || errno == EROFS);
    output->way = ZK_OUTPUT_REPLACED;
    return true;
}

static bool find_file(struct stat *about, const char *path)
{
    int descriptor = zk_path_descriptor(path);
    return (descriptor >= 0 ? fstat(descriptor, about) : stat(path, about)) == 0 && S_ISREG(about->st_mode);
}

static bool is_same_file(const char *one, const char *other)
{
    struct stat a, b;
    return find_file(&a, one) && find_file(&b, other) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

/* For files that do not exist yet. */
static bool is_same_name(const char *one, const char *other)
{
    struct stat a, b;
    return strcmp(one + name_offset(one), other + name_offset(other)) == 0 && find_folder(&a, one) &&
           find_folder(&b, other) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

/* Two streams may be one, as each follows the other. */
static bool collide(const zk_output *one, const zk_output *other)
{
    if (one->way == ZK_OUTPUT_STREAMED && other->way == ZK_OUTPUT_STREAMED) return false;
    return is_same_name(one->target, other->target) || is_same_file(one->target, other->target);
}

zk_status zk_outputs_check(zk_output *outputs, size_t count, const char *const *inputs, size_t input_count,
                           zk_error *err)
{
    for (zk_output *output = outputs; output < outputs + count; output++) {
        output->draft[0] = output->backup[0] = '\0';
        if (!choose_way(output)) return fail(output, err);
        for (const char *const *input = inputs; input < inputs + input_count; input++)
            if (is_same_file(output->target, strcmp(*input, "-") == 0 ? "/dev/stdin" : *input))
                return zk_fail(err, ZK_E_INPUT,
                               "an output would overwrite an input: %s is the same file as %s", output->path,
                               *input);
        for (const zk_output *other = outputs; other < output; other++)
            if (collide(output, other))
                return zk_fail(err, ZK_E_INPUT,
                               "one output would overwrite the other: %s is the same file as %s",
                               output->path, other->path);
    }
    return ZK_OK;
}

/* Writing */

/* `file` may be -1, from an open that failed. */
static bool write_and_close(int file, const zk_output *output)
{
    if (file < 0) return false;
    const size_t size = output->binary_size ? output->binary_size : strlen(output->text);
    int error = zk_write_all(file, output->text, size) ? 0 : errno;
    if (close(file) != 0 && !error) error = errno;
    return !error || fail_with(error);
}

static bool write_in_place(const zk_output *output)
{
    return write_and_close(zk_path_open(output->target, O_WRONLY | O_TRUNC), output);
}

static bool write_draft(zk_output *output)
{
    int file = zk_draft_open(output->draft, output->target);
    if (file < 0) output->draft[0] = '\0';
    return write_and_close(file, output);
}

/* Gives the old file a second name, or moves it there on a file system with no hard links. */
static bool back_up(const zk_output *output)
{
    return link(output->target, output->backup) == 0 || rename(output->target, output->backup) == 0;
}

/* The old file is kept until the later outputs are in place too. */
static bool put_in_place(zk_output *output, bool is_last)
{
    if (output->way == ZK_OUTPUT_REPLACED) {
        snprintf(output->backup, sizeof output->backup, "%s.old", output->draft);
        if (is_last || !back_up(output)) output->backup[0] = '\0';
        if (rename(output->draft, output->target) == 0) {
            output->draft[0] = '\0';
            return true;
        }
        int error = errno;
        if (output->backup[0] && rename(output->backup, output->target) != 0) output->backup[0] = '\0';
        if (error != EBUSY) return fail_with(error); /* which is for a mount point */
        output->way = ZK_OUTPUT_OVERWRITTEN;
    }
    return output->way == ZK_OUTPUT_STREAMED || write_in_place(output);
}

static void take_back(const zk_output *output)
{
    if (output->way != ZK_OUTPUT_REPLACED) return;
    if (!output->backup[0] || rename(output->backup, output->target) != 0) unlink(output->target);
}

static zk_status write_files(zk_output *outputs, size_t count, zk_error *err)
{
    for (size_t i = 0; i < count; i++)
        if (outputs[i].way == ZK_OUTPUT_REPLACED && !write_draft(&outputs[i])) return fail(&outputs[i], err);
    for (size_t i = 0; i < count; i++) {
        if (put_in_place(&outputs[i], i == count - 1)) continue;
        zk_status status = fail(&outputs[i], err);
        while (i-- > 0) take_back(&outputs[i]);
        return status;
    }
    return ZK_OK;
}

zk_status zk_outputs_write(zk_output *outputs, size_t count, zk_error *err)
{
    signal(SIGXFSZ, SIG_IGN); /* so that a limit on file sizes is an error like any other */
    for (size_t i = 0; i < count; i++)
        if (outputs[i].way == ZK_OUTPUT_STREAMED && !write_in_place(&outputs[i]))
            return fail(&outputs[i], err);

    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    zk_status status = write_files(outputs, count, err);
    for (size_t i = 0; i < count; i++) {
        if (outputs[i].draft[0]) unlink(outputs[i].draft);
        if (outputs[i].backup[0]) unlink(outputs[i].backup);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return status;
}
