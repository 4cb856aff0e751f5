/* Copying, listing and removing the files of a private folder. Each call fails with ZK_E_SYSTEM, naming the
 * path, and one that takes a canceller also with ZK_E_CANCELLED. */
#pragma once

#include <limits.h>

#include "core/hash/digest.h"
#include "core/sys/cancel.h"

/* One that does not fit is cut to a length that the system still refuses. */
typedef struct {
    char text[PATH_MAX + 1];
} zk_path;

zk_path zk_path_of(const char *text); /* without the slashes at its end */
zk_path zk_path_in(const char *folder, const char *name);

/* Letters, digits, '.', '_' and '-', and no dot first: as are all the names that a pool gives. */
bool zk_name_is_plain(const char *name);

/* Visits the files that have plain names, until a visit fails. A folder that is not there has none. */
typedef zk_status zk_file_visitor(void *context, const char *name, zk_error *err);
zk_status zk_folder_each_file(const char *folder, zk_file_visitor *visit, void *context, zk_error *err);

/* The copy has mode 0600, and is not synced. Does nothing if `to` is there already or `from` is not. */
zk_status zk_file_copy(const char *to, const char *from, zk_canceller canceller, zk_error *err);

typedef struct {
    char sha256[2 * ZK_SHA256_BYTES + 1];
    uint64_t bytes;
} zk_file_digest;

zk_status zk_file_hash(zk_file_digest *out, const char *path, zk_canceller canceller, zk_error *err);

/* Puts all that is in the folder on the disk, by syncing its file system. */
zk_status zk_folder_sync(const char *folder, zk_error *err);

/* With all that is in it, as far as it can. Follows no link. */
void zk_folder_remove(const char *folder);
