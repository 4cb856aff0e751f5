/* The requests that wait for a job to end. Safe from any thread. */
#pragma once

#include <pthread.h>
#include <sys/queue.h>

#include "core/sys/compiler.h"

typedef struct zk_waiter {
    LIST_ENTRY(zk_waiter) link;
    const char *job;
    pthread_cond_t wake;
    bool is_woken;
} zk_waiter;

typedef struct zk_waiters {
    pthread_mutex_t lock; /* for the waiters' members too */
    LIST_HEAD(, zk_waiter) all;
    size_t count;
    _Atomic bool are_dismissed;
} zk_waiters;

void zk_waiters_init(zk_waiters *waiters);
void zk_waiters_destroy(zk_waiters *waiters);

/* Join before looking at the job: news that comes between a look and a sleep is then kept. */
void zk_waiter_join(zk_waiter *waiter, zk_waiters *waiters, const char *job);

/* May end early without news, since a job that ends on another server wakes nobody here. */
void zk_waiter_sleep(zk_waiter *waiter, zk_waiters *waiters, double deadline);
void zk_waiter_leave(zk_waiter *waiter, zk_waiters *waiters);

/* NULL wakes them all. */
void zk_waiters_wake(zk_waiters *waiters, const char *job);

/* For a server that is stopping: nobody sleeps from now on. */
void zk_waiters_dismiss(zk_waiters *waiters);
bool zk_waiters_are_dismissed(const zk_waiters *waiters);
