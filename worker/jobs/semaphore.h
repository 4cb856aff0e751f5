/* A counting semaphore that serves its waiters in the order they came, and whose wait can be cancelled. */
#pragma once

#include <pthread.h>
#include <sys/queue.h>

#include "core/sys/cancel.h"
#include "core/sys/error.h"

typedef struct {
    pthread_mutex_t lock;
    size_t available;
    TAILQ_HEAD(, zk_semaphore_waiter) waiters; /* empty unless none is available */
} zk_semaphore;

/* It may not be moved afterwards, and needs no destroying. */
void zk_semaphore_init(zk_semaphore *semaphore, size_t count);

/* Fails: ZK_E_CANCELLED. */
zk_status zk_semaphore_take(zk_semaphore *semaphore, zk_canceller canceller, zk_error *err);

void zk_semaphore_give(zk_semaphore *semaphore);
