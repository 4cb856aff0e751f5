/* The zkrig processes under test. They end when the benchmark does. */
#pragma once

#include <pthread.h>
#include <stdio.h>
#include <sys/types.h>

#include "net/tls.h"
#include "pool/server/credentials.h"
#include "tests/load/load.h"

typedef struct {
    pid_t pid;
    FILE *log;
    pthread_t reader;

    /* From its log. */
    _Atomic unsigned stratum_port;
    _Atomic double epoch_began; /* by zk_now; set before the next */
    _Atomic uint32_t epoch;
} zk_child;

/* The arguments end with NULL. Warnings and errors in its log are passed on. */
void zk_child_start(zk_child *child, const zk_load_place *place, const char *const *arguments);
void zk_child_stop(zk_child *child);

pid_t zk_child_first_child(const zk_child *child);

double zk_child_cpu_seconds(const zk_child *child);

/* The same for its living threads of that name. */
double zk_child_thread_seconds(const zk_child *child, const char *name);

/* "VmRSS" or "VmHWM", in millions of bytes. */
double zk_child_megabytes(const zk_child *child, const char *name);

typedef struct {
    zk_child child;
    zk_credentials credentials;
    zk_tls *tls; /* a client's, pinned */
    char data[4096];
} zk_load_pool;

/* With a store, TLS, tokens and the further arguments. Returns once it listens. */
void zk_load_pool_start(zk_load_pool *pool, const zk_load_place *place, const char *const *arguments);
void zk_load_pool_stop(zk_load_pool *pool);
