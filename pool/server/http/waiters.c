#include "pool/server/http/waiters.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/sys/clock.h"

#define LOOK_SECONDS 0.25
#define MAX_LOOKS_A_SECOND 1000 /* by those who wait for one job, and again by the others */
#define LONGEST_SLEEP_SECONDS 1.0

void zk_waiters_init(zk_waiters *waiters)
{
    *waiters = (zk_waiters){.lock = PTHREAD_MUTEX_INITIALIZER};
}

void zk_waiters_destroy(zk_waiters *waiters)
{
    pthread_mutex_destroy(&waiters->lock);
}

/* Needs the lock. */
static void plan_look(zk_waiter *waiter, const zk_waiters *waiters)
{
    waiter->next_look =
        zk_now() + fmax(LOOK_SECONDS,
                        (double)(waiter->count == 1 ? waiters->count : waiters->jobs) / MAX_LOOKS_A_SECOND);
}

void zk_waiter_join(zk_waiter *waiter, zk_waiters *waiters, const char *const *jobs, bool *news, size_t count)
{
    *waiter = (zk_waiter){.jobs = jobs, .count = count};
    waiter->news = memset(news, 0, count * sizeof *news);
    zk_cond_init(&waiter->wake);
    pthread_mutex_lock(&waiters->lock);
    LIST_INSERT_HEAD(&waiters->all, waiter, link);
    waiters->count++;
    waiters->jobs += count;
    plan_look(waiter, waiters);
    pthread_mutex_unlock(&waiters->lock);
}

void zk_waiter_sleep(bool *are_due, zk_waiter *waiter, zk_waiters *waiters, double deadline)
{
    pthread_mutex_lock(&waiters->lock);
    const double end = fmin(fmin(deadline, waiter->next_look), zk_now() + LONGEST_SLEEP_SECONDS);
    while (!waiter->is_woken && !waiters->are_dismissed)
        if (!zk_cond_wait_until(&waiter->wake, &waiters->lock, end)) break;
    waiter->is_woken = false;
    const bool looks_at_all = zk_now() >= fmin(deadline, waiter->next_look);
    if (looks_at_all) plan_look(waiter, waiters);
    for (size_t i = 0; i < waiter->count; i++) {
        are_due[i] = looks_at_all || waiter->news[i];
        waiter->news[i] = false;
    }
    pthread_mutex_unlock(&waiters->lock);
}

void zk_waiter_leave(zk_waiter *waiter, zk_waiters *waiters)
{
    pthread_mutex_lock(&waiters->lock);
    LIST_REMOVE(waiter, link);
    waiters->count--;
    waiters->jobs -= waiter->count;
    pthread_mutex_unlock(&waiters->lock);
    pthread_cond_destroy(&waiter->wake);
}

int zk_compare_ids(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void zk_waiters_wake(zk_waiters *waiters, const char *job)
{
    pthread_mutex_lock(&waiters->lock);
    for (zk_waiter *waiter = LIST_FIRST(&waiters->all); waiter; waiter = LIST_NEXT(waiter, link)) {
        const char *const *found =
            job ? bsearch(&job, waiter->jobs, waiter->count, sizeof job, zk_compare_ids) : NULL;
        if (job && !found) continue;
        if (found)
            waiter->news[found - waiter->jobs] = true;
        else
            waiter->next_look = 0;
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
