#include "worker/jobs/fetchers.h"

#include <stdlib.h>

#include "worker/jobs/semaphore.h"

struct zk_fetchers {
    zk_semaphore turns;
    pthread_mutex_t lock;                 /* for the rest */
    zk_fetcher *idle[ZK_SHARED_FETCHERS]; /* a stack, so that a quiet rig keeps to one connection */
    size_t idle_count;
};

zk_status zk_fetchers_new(zk_fetchers **out, double patience, zk_error *err)
{
    zk_fetchers *fetchers = *out = calloc(1, sizeof *fetchers);
    if (!fetchers) return zk_fail(err, ZK_E_NOMEM, "no memory for downloads");
    pthread_mutex_init(&fetchers->lock, NULL);
    zk_semaphore_init(&fetchers->turns, ZK_SHARED_FETCHERS);
    while (fetchers->idle_count < ZK_SHARED_FETCHERS &&
           zk_fetcher_new(&fetchers->idle[fetchers->idle_count], patience, err) == ZK_OK)
        fetchers->idle_count++;
    if (fetchers->idle_count == ZK_SHARED_FETCHERS) return ZK_OK;
    zk_fetchers_free(fetchers);
    *out = NULL;
    return ZK_E_NOMEM;
}

void zk_fetchers_free(zk_fetchers *fetchers)
{
    if (!fetchers) return;
    for (size_t i = 0; i < fetchers->idle_count; i++) zk_fetcher_free(fetchers->idle[i]);
    pthread_mutex_destroy(&fetchers->lock);
    free(fetchers);
}

zk_status zk_fetchers_take(zk_fetcher **out, zk_fetchers *fetchers, zk_canceller canceller, zk_error *err)
{
    if (zk_semaphore_take(&fetchers->turns, canceller, err) != ZK_OK) return ZK_E_CANCELLED;
    pthread_mutex_lock(&fetchers->lock);
    *out = fetchers->idle[--fetchers->idle_count];
    pthread_mutex_unlock(&fetchers->lock);
    return ZK_OK;
}

void zk_fetchers_give_back(zk_fetchers *fetchers, zk_fetcher *fetcher)
{
    pthread_mutex_lock(&fetchers->lock);
    fetchers->idle[fetchers->idle_count++] = fetcher;
    pthread_mutex_unlock(&fetchers->lock);
    zk_semaphore_give(&fetchers->turns);
}
