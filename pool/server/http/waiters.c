#include "pool/server/http/waiters.h"

#include <math.h>
#include <string.h>

#include "core/sys/clock.h"

#define LOOK_SECONDS 0.25
#define MAX_LOOKS_A_SECOND 1000 /* by all waiters together */

void zk_waiters_init(zk_waiters *waiters)
{
    *waiters = (zk_waiters){.lock = PTHREAD_MUTEX_INITIALIZER};
}

void zk_waiters_destroy(zk_waiters *waiters)
{
    pthread_mutex_destroy(&waiters->lock);
}

void zk_waiter_join(zk_waiter *waiter, zk_waiters *waiters, const char *job)
{
    *waiter = (zk_waiter){.job = job};
    zk_cond_init(&waiter->wake);
    pthread_mutex_lock(&waiters->lock);
    LIST_INSERT_HEAD(&waiters->all, waiter, link);
    waiters->count++;
    pthread_mutex_unlock(&waiters->lock);
}

void zk_waiter_sleep(zk_waiter *waiter, zk_waiters *waiters, double deadline)
{
    pthread_mutex_lock(&waiters->lock);
    deadline = fmin(deadline, zk_now() + fmax(LOOK_SECONDS, (double)waiters->count / MAX_LOOKS_A_SECOND));
    while (!waiter->is_woken && !waiters->are_dismissed)
        if (!zk_cond_wait_until(&waiter->wake, &waiters->lock, deadline)) break;
    waiter->is_woken = false;
    pthread_mutex_unlock(&waiters->lock);
}

void zk_waiter_leave(zk_waiter *waiter, zk_waiters *waiters)
{
    pthread_mutex_lock(&waiters->lock);
    LIST_REMOVE(waiter, link);
    waiters->count--;
    pthread_mutex_unlock(&waiters->lock);
    pthread_cond_destroy(&waiter->wake);
}

void zk_waiters_wake(zk_waiters *waiters, const char *job)
{
    pthread_mutex_lock(&waiters->lock);
    for (zk_waiter *waiter = LIST_FIRST(&waiters->all); waiter; waiter = LIST_NEXT(waiter, link)) {
        if (job && strcmp(job, waiter->job) != 0) continue;
        waiter->is_woken = true;
        pthread_cond_signal(&waiter->wake);
    }
    pthread_mutex_unlock(&waiters->lock);
}

void zk_waiters_dismiss(zk_waiters *waiters)
{
    waiters->are_dismissed = true;
    zk_waiters_wake(waiters, NULL);
}

bool zk_waiters_are_dismissed(const zk_waiters *waiters)
{
    return waiters->are_dismissed;
}
