/* Downloads from a pool's HTTP port, resumed after a break. One fetcher serves one thread, and keeps its
 * connections open between downloads.
 *
 * A redirect leads to a store that is not the pool. It gets no token, its certificate is checked against the
 * system's roots, and the proxy variables apply to it alone, unless the pool has a proxy, which then serves
 * both. Messages show only its host. */
#pragma once

#include "pool/client/account.h"

typedef struct zk_fetcher zk_fetcher;

/* If set, asked several times a second. */
typedef struct {
    bool (*is_cancelled)(void *context);
    void *context;
} zk_canceller;

static inline bool zk_is_cancelled(zk_canceller canceller)
{
    return canceller.is_cancelled && canceller.is_cancelled(canceller.context);
}

/* Sleeps. Fails: ZK_E_CANCELLED, as soon as it is. */
zk_status zk_pause(double seconds, zk_canceller canceller, zk_error *err);

/* A download is given up after `patience` seconds without progress. Fails: ZK_E_NOMEM. */
zk_status zk_fetcher_new(zk_fetcher **out, double patience, zk_error *err);

/* Says how to reach the pool's HTTP port, for the downloads that follow. Its password is the token. */
void zk_fetcher_aim(zk_fetcher *fetcher, const zk_pool_access *pool);

/* NULL is allowed. */
void zk_fetcher_free(zk_fetcher *fetcher);

/* Asks once for the witness of a lease that cannot exist, to see that the pool is there and takes the token.
 * Fails:  ZK_E_SETTING if it denies access; else as zk_fetch does. */
zk_status zk_fetcher_probe(zk_fetcher *fetcher, zk_error *err);

typedef struct {
    const char *path; /* on the pool. It is never shown, since it may be a secret */
    uint64_t bytes;   /* exactly what is expected */
    uint64_t have;    /* of those, from the start, that the caller has already */
    bool may_redirect;

    /* Comes with rising offsets, but starts again from 0 if a server cannot resume. */
    zk_status (*store)(void *context, uint64_t offset, const void *data, size_t size, zk_error *err);
    void *context;
    zk_canceller canceller;
} zk_fetch_order;

/* Blocks until all of it is stored, and tries again after any failure that may pass.
 * Fails:  ZK_E_INPUT if it has another size; ZK_E_SYSTEM; ZK_E_CANCELLED; or as `store` does. */
zk_status zk_fetch(zk_fetcher *fetcher, const zk_fetch_order *order, zk_error *err);
