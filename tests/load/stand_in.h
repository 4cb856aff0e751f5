/* Stands in for a rig with one card that is never the bottleneck: it takes leases and their witnesses as a
 * rig does, and answers each with the same proof, a batch at a time. */
#pragma once

#include "tests/load/peer.h"

typedef struct {
    const zk_load_pool *pool;
    const char *proof;
    uint8_t key[ZK_SHA256_BYTES];
    _Atomic bool must_stop;
    _Atomic unsigned downloads;
} zk_stand_in;

/* A thread's function. */
void *zk_stand_in_run(void *stand_in);
