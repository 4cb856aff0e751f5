#include "worker/jobs/fetchers.h"

#include <stdlib.h>
#include <sys/queue.h>

#include "core/sys/clock.h"

#define WATCH_SECONDS 0.2

typedef struct waiter {
    TAILQ_ENTRY(waiter) in_line;
    pthread_cond_t is_served;
    zk_fetcher *fetcher;
} waiter;

struct zk_fetchers {
    pthread_mutex_t lock;
    zk_fetcher *idle[ZK_SHARED_FETCHERS]; /* a stack, so that a quiet rig keeps to one connection */
    size_t idle_count;
    TAILQ_HEAD(, waiter) waiters; /* empty unless none is idle */
};

zk_status zk_fetchers_new(zk_fetchers **out, double patience, zk_error *err)
{
    zk_fetchers *fetchers = *out = calloc(1, sizeof *fetchers);
    if (!fetchers) return zk_fail(err, ZK_E_NOMEM, "no memory for downloads");
    pthread_mutex_init(&fetchers->lock, NULL);
    TAILQ_INIT(&fetchers->waiters);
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

/* Needs the lock. Gives NULL if it is cancelled. */
static zk_fetcher *wait_in_line(zk_fetchers *fetchers, zk_canceller canceller)
{
    waiter self = {.fetcher = NULL};
    zk_cond_init(&self.is_served);
    TAILQ_INSERT_TAIL(&fetchers->waiters, &self, in_line);
    while (!self.fetcher && !zk_is_cancelled(canceller))
        zk_cond_wait_until(&self.is_served, &fetchers->lock, zk_now() + WATCH_SECONDS);
    if (!self.fetcher) TAILQ_REMOVE(&fetchers->waiters, &self, in_line);
    pthread_cond_destroy(&self.is_served);
    return self.fetcher;
}

zk_status zk_fetchers_take(zk_fetcher **out, zk_fetchers *fetchers, zk_canceller canceller, zk_error *err)
{
    pthread_mutex_lock(&fetchers->lock);
    if (fetchers->idle_count > 0)
        *out = fetchers->idle[--fetchers->idle_count];
    else
        *out = wait_in_line(fetchers, canceller);
    pthread_mutex_unlock(&fetchers->lock);
    return *out ? ZK_OK : zk_fail(err, ZK_E_CANCELLED, "cancelled");
}

void zk_fetchers_give_back(zk_fetchers *fetchers, zk_fetcher *fetcher)
{
    pthread_mutex_lock(&fetchers->lock);
    waiter *first = TAILQ_FIRST(&fetchers->waiters);
    if (first) {
        TAILQ_REMOVE(&fetchers->waiters, first, in_line);
        first->fetcher = fetcher;
        pthread_cond_signal(&first->is_served);
    } else {
        fetchers->idle[fetchers->idle_count++] = fetcher;
    }
    pthread_mutex_unlock(&fetchers->lock);
}
