/* Whole files and folders. Every message names the path. */
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "core/sys/error.h"

/* Reports errno as "cannot ACTION PATH: REASON". Gives ZK_E_SYSTEM. */
zk_status zk_fail_on_path(zk_error *err, const char *action, const char *path);

/* Reads a file or a pipe to its end.
 * Gives:  *size bytes at *data, followed by a zero byte that is not counted. The caller frees *data.
 * Fails:  ZK_E_INPUT if it holds more than max_size bytes; ZK_E_SYSTEM if it cannot be read; ZK_E_NOMEM.
 *         *data is then NULL. */
zk_status zk_file_read(uint8_t **data, size_t *size, const char *path, size_t max_size, zk_error *err);

/* Replaces the file whole or not at all: neither a crash nor a second writer leaves a part of it.
 * Links are followed and permissions kept. A device or a pipe, such as /dev/stdout, is written in place.
 * Needs:  its folder exists.
 * Fails:  ZK_E_SYSTEM; the old file, if any, is untouched. */
zk_status zk_file_write(const char *path, const void *data, size_t size, zk_error *err);

#define ZK_DRAFT_PATH_SIZE (PATH_MAX + 32)

/* Makes a hidden file of a new name beside `path`, with the permissions of any file that is there, to be
 * renamed to it later. Gives its descriptor, or -1 with errno set. */
int zk_draft_open(char draft[ZK_DRAFT_PATH_SIZE], const char *path);

/* A file that is written in pieces, and then takes a regular file's place as zk_file_write's does. A
 * nameless one is written in place. */
typedef struct {
    int file;
    char path[PATH_MAX], draft_path[ZK_DRAFT_PATH_SIZE];
} zk_replacement;

/* Fails: ZK_E_SYSTEM, also if a device or a pipe is at the path. There is then nothing to end. */
zk_status zk_replacement_begin(zk_replacement *out, const char *path, zk_error *err);

/* Puts it in place if `status` is ZK_OK, and otherwise removes it. Gives `status`, or ZK_E_SYSTEM. */
zk_status zk_replacement_end(zk_replacement *replacement, zk_status status, zk_error *err);

/* $TMPDIR, or else /var/tmp, since /tmp is often in memory. */
const char *zk_scratch_folder(void);

/* A file in that folder which only its owner could open, and which has no name by the time that it holds
 * anything. It is gone once it is closed, however the process ends. */
typedef struct {
    int file;
    char path[PATH_MAX]; /* stands for the descriptor */
} zk_nameless_file;

/* Fails: ZK_E_SYSTEM; ZK_E_SETTING if the folder's name is too long. out->file is then -1. */
zk_status zk_nameless_open(zk_nameless_file *out, zk_error *err);

/* Gives the bytes read, which are fewer than `size` only at the end of the file, or -1 with errno set. */
ssize_t zk_read_all(int file, void *data, size_t size);

/* Gives false with errno set. */
bool zk_write_all(int file, const void *data, size_t size);

/* The open descriptor that a path such as /dev/stdin, /dev/stdout or /dev/fd/3 stands for, or else -1. */
int zk_path_descriptor(const char *path);

/* open(), for a file that exists. A path that stands for a descriptor gives a copy of that: opening it would
 * fail for a socket, and lose the place in a file. */
int zk_path_open(const char *path, int flags);

/* Closes every descriptor from `first` up. Makes nothing but system calls, so it is safe after vfork. */
void zk_close_from(int first);

/* False only if nothing is there. A file that cannot be reached counts, so that reading it says why. */
bool zk_file_exists(const char *path);

/* Makes the folder and any missing ones above it. Fails: ZK_E_SYSTEM. */
zk_status zk_folder_make(const char *path, zk_error *err);

/* The room for files in a folder, which need not have been made yet. UINT64_MAX if the system does not say.
 */
uint64_t zk_disk_free_bytes(const char *folder);

/* Writes "folder/name" to out, which must overlap neither. Fails: ZK_E_SETTING if it does not fit. */
zk_status zk_path_join(char *out, size_t out_size, const char *folder, const char *name, zk_error *err);

/* Writes the name of zkrig's cache folder, $XDG_CACHE_HOME/zkrig or else ~/.cache/zkrig. Does not make it.
 * Fails:  ZK_E_SETTING if the user has no home or the name does not fit. */
zk_status zk_cache_folder(char *out, size_t out_size, zk_error *err);
