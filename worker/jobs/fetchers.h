/* The connections over which a rig's jobs download their witnesses and inputs. Each takes several
 * descriptors here and at the pool, so hundreds of jobs share a few. Safe from any thread. */
#pragma once

#include "pool/client/fetch.h"

#define ZK_SHARED_FETCHERS 16
#define ZK_DOWNLOAD_PATIENCE_SECONDS 30 /* for one that makes no progress */

typedef struct zk_fetchers zk_fetchers;

/* `patience` is as for zk_fetcher_new. Fails: ZK_E_NOMEM. */
zk_status zk_fetchers_new(zk_fetchers **out, double patience, zk_error *err);

/* Needs every fetcher to have been given back. NULL is allowed. */
void zk_fetchers_free(zk_fetchers *fetchers);

/* Waits for one to be free. Callers are served in the order they came. Fails: ZK_E_CANCELLED. */
zk_status zk_fetchers_take(zk_fetcher **out, zk_fetchers *fetchers, zk_canceller canceller, zk_error *err);

void zk_fetchers_give_back(zk_fetchers *fetchers, zk_fetcher *fetcher);
