/* The last half hour of the whole pool's figures, which a thread samples from the store for the page's chart.
 */
#pragma once

#include "pool/server/store/store.h"

#define ZK_HISTORY_SAMPLES 360
#define ZK_HISTORY_STEP_SECONDS 5

typedef struct {
    int64_t at;
    uint64_t queued;
    uint64_t proofs; /* since the server started */
} zk_sample;

typedef struct zk_history zk_history;

zk_status zk_history_new(zk_history **out, zk_store *store, zk_error *err);

/* NULL is allowed. */
void zk_history_free(zk_history *history);

/* Copies the samples, oldest first, and gives their number. Safe from any thread. */
size_t zk_history_read(zk_sample out[ZK_HISTORY_SAMPLES], zk_history *history);
