/* The requests that wait for jobs to end. Safe from any thread. */
#pragma once

#include <pthread.h>
#include <sys/queue.h>

#include "core/sys/compiler.h"

typedef struct zk_waiter {
    LIST_ENTRY(zk_waiter) link;
    const char *const *jobs;
    bool *news;
    size_t count;
    double next_look;
    pthread_cond_t wake;
    bool is_woken;
} zk_waiter;

typedef struct zk_waiters {
    pthread_mutex_t lock; /* for the waiters' members too */
    LIST_HEAD(, zk_waiter) all;
    size_t count, jobs;
    _Atomic bool are_dismissed;
} zk_waiters;

void zk_waiters_init(zk_waiters *waiters);
void zk_waiters_destroy(zk_waiters *waiters);

/* Join before looking at the jobs: news that comes between a look and a sleep is then kept. The ids are in
 * strcmp's order, and `news` is room for as many flags. Both last until it leaves. */
void zk_waiter_join(zk_waiter *waiter, zk_waiters *waiters, const char *const *jobs, bool *news,
                    size_t count);

/* Sleeps for a second at most, and sets the flag of each job that is worth a look. That is all of them at the
 * deadline, and now and then before it, since a job that ends on another server wakes nobody here. */
void zk_waiter_sleep(bool *are_due, zk_waiter *waiter, zk_waiters *waiters, double deadline);
void zk_waiter_leave(zk_waiter *waiter, zk_waiters *waiters);

/* For qsort and bsearch over ids. */
int zk_compare_ids(const void *a, const void *b);

/* NULL wakes them all. */
void zk_waiters_wake(zk_waiters *waiters, const char *job);

/* For a server that is stopping: nobody sleeps from now on. */
void zk_waiters_dismiss(zk_waiters *waiters);
bool zk_waiters_are_dismissed(const zk_waiters *waiters);
