#include "worker/jobs/semaphore.h"

#include "core/sys/clock.h"

#define WATCH_SECONDS 0.2

typedef struct zk_semaphore_waiter {
    TAILQ_ENTRY(zk_semaphore_waiter) in_line;
    pthread_cond_t changed;
    bool is_served;
} waiter;

void zk_semaphore_init(zk_semaphore *semaphore, size_t count)
{
    *semaphore = (zk_semaphore){PTHREAD_MUTEX_INITIALIZER, .available = count};
    TAILQ_INIT(&semaphore->waiters);
}

/* Needs the lock. Gives false if it is cancelled. */
static bool wait_in_line(zk_semaphore *semaphore, zk_canceller canceller)
{
    waiter self = {.is_served = false};
    zk_cond_init(&self.changed);
    TAILQ_INSERT_TAIL(&semaphore->waiters, &self, in_line);
    while (!self.is_served && !zk_is_cancelled(canceller))
        zk_cond_wait_until(&self.changed, &semaphore->lock, zk_now() + WATCH_SECONDS);
    if (!self.is_served) TAILQ_REMOVE(&semaphore->waiters, &self, in_line);
    pthread_cond_destroy(&self.changed);
    return self.is_served;
}

zk_status zk_semaphore_take(zk_semaphore *semaphore, zk_canceller canceller, zk_error *err)
{
    bool is_served = true;
    pthread_mutex_lock(&semaphore->lock);
    if (semaphore->available > 0)
        semaphore->available--;
    else
        is_served = wait_in_line(semaphore, canceller);
    pthread_mutex_unlock(&semaphore->lock);
    return is_served ? ZK_OK : zk_fail(err, ZK_E_CANCELLED, "cancelled");
}

void zk_semaphore_give(zk_semaphore *semaphore)
{
    pthread_mutex_lock(&semaphore->lock);
    waiter *first = TAILQ_FIRST(&semaphore->waiters);
    if (first) {
        TAILQ_REMOVE(&semaphore->waiters, first, in_line);
        first->is_served = true;
        pthread_cond_signal(&first->changed);
    } else {
        semaphore->available++;
    }
    pthread_mutex_unlock(&semaphore->lock);
}
