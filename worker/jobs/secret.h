/* A witness or a circuit's input. It lies in memory that is charged to a budget, left out of core dumps and
 * wiped when it is freed, and that has a descriptor by which a witness program can be given it, unless
 * it is a copy. */
#pragma once

#include "core/sys/memory.h"

typedef struct {
    int file; /* a memfd; -1 for a copy, or if there is no secret */
    uint64_t charged;
    zk_budget *budget;
    uint8_t *data; /* once it is mapped */
    uint64_t bytes;
} zk_secret;

#define ZK_NO_SECRET ((zk_secret){.file = -1})

/* Makes an empty one with room for `most_bytes`. `purpose` completes "... needs 12 MiB".
 * Fails:  ZK_E_NOMEM; ZK_E_SYSTEM. There is then no secret. */
zk_status zk_secret_new(zk_secret *out, zk_budget *budget, uint64_t most_bytes, const char *purpose,
                        zk_error *err);

/* Makes one of a small witness or input, on the heap, which spares a mapping. Fails: ZK_E_NOMEM, as above. */
zk_status zk_secret_copy(zk_secret *out, zk_budget *budget, const void *bytes, size_t size, zk_error *err);

/* Fits zk_fetch_order's `store`. */
zk_status zk_secret_store(void *secret, uint64_t offset, const void *data, size_t size, zk_error *err);

/* Sets `data` and `bytes` to what has been written, whose size nobody can change from then on. */
zk_status zk_secret_map(zk_secret *secret, zk_error *err);

/* Leaves no secret, which may be freed again. */
void zk_secret_free(zk_secret *secret);
