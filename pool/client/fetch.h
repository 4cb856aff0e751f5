/* Downloads from a pool's HTTP port, resumed after a break. One fetcher serves one thread, and keeps its
 * connections open between downloads.
 *
 * A redirect leads to a store that is not the pool. It gets no token, its certificate is checked against the
 * system's roots, and the proxy variables apply to it alone. Messages show only its host. */
#pragma once

#include "pool/tls.h"
#include "pool/url.h"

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

typedef struct {
    const char *token; /* or NULL */
    zk_fingerprint pin;
    double patience; /* seconds without progress after which a download is given up */
} zk_fetcher_settings;

/* Keeps nothing of the settings. Fails: ZK_E_SYSTEM. */
zk_status zk_fetcher_new(zk_fetcher **out, const zk_fetcher_settings *settings, zk_error *err);

/* Says where the pool's HTTP port is, for the downloads that follow. */
void zk_fetcher_aim(zk_fetcher *fetcher, const zk_endpoint *pool);

/* NULL is allowed. */
void zk_fetcher_free(zk_fetcher *fetcher);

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
