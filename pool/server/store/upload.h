/* A file on its way into the data folder, hashed as it is written and readable by the pool's user alone.
 * zk_store_begin_upload starts one. It belongs to one thread at a time, and holds one descriptor. */
#pragma once

#include <limits.h>

#include "core/hash/digest.h"

typedef struct zk_upload zk_upload;

/* Fails: ZK_E_SYSTEM; the upload is then only fit to be freed. */
zk_status zk_upload_write(zk_upload *upload, const void *data, size_t size, zk_error *err);

/* Ends the writing, and waits until the bytes are on the disk. Fails: as zk_upload_write. */
zk_status zk_upload_seal(zk_upload *upload, zk_error *err);

/* Whether it failed for want of disk space or quota. */
bool zk_upload_ran_out_of_space(const zk_upload *upload);

uint64_t zk_upload_size(const zk_upload *upload);

/* Once it is sealed: its hash, and where to read it until it is handed to the store. */
const uint8_t *zk_upload_sha256(const zk_upload *upload);
const char *zk_upload_path(const zk_upload *upload);

/* Due in every case. Removes the file, unless the store has taken it. NULL is allowed. */
void zk_upload_free(zk_upload *upload);
