/* One file of a key cache, which is a key or a witness generator: its download and its check. Each belongs to
 * one thread at a time. Several that have the same name share one download, even between processes. */
#pragma once

#include <sys/stat.h>

#include "pool/client/key_folder.h"

typedef struct {
    const zk_key_folder *folder;
    zk_cached_name name;
    int descriptor;      /* -1 while it is closed */
    struct stat checked; /* as it was when it last had the right hash; zero at first */
} zk_cached_file;

/* Leaves the file whole, checked, and safe from eviction until it is closed.
 * Fails:  as zk_key_acquire does, but never with ZK_E_INPUT; it is then closed. */
zk_status zk_cached_file_open(zk_cached_file *file, const zk_key_request *request, zk_error *err);

/* It may be closed already. */
void zk_cached_file_close(zk_cached_file *file);

/* As zk_key_discard_if_damaged. Safe from many threads while it is open. */
bool zk_cached_file_discard_if_damaged(const zk_cached_file *file, zk_canceller canceller);
