/* Threads that sleep on one lock until there is work, and are stopped together. */
#pragma once

#include "core/sys/threads.h"

#define ZK_SERVICE_MOST_THREADS (ZK_MAX_THREADS + 1)

typedef struct {
    pthread_mutex_t lock; /* guards is_closing, and whatever the owner says */
    pthread_cond_t changed;
    bool is_closing;
    unsigned count;
    pthread_t threads[ZK_SERVICE_MOST_THREADS];
} zk_service;

void zk_service_init(zk_service *service);

/* Adds a thread, which is to return once it sees is_closing. */
zk_status zk_service_start(zk_service *service, const char *name, void *(*run)(void *), void *argument,
                           zk_error *err);

/* Sleeps through any other news. Needs the lock. Gives false if it is time to close. */
bool zk_service_rest(zk_service *service, double seconds);

/* Waits for the threads. The lock can still be used. */
void zk_service_stop(zk_service *service);

void zk_service_destroy(zk_service *service);
