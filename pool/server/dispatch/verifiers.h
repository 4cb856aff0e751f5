/* The prepared verifying keys of the circuits that one thread has met lately. */
#pragma once

#include "core/sys/threads.h"
#include "pool/server/store/store.h"

#define ZK_CACHED_VERIFIERS 64

typedef struct {
    int64_t serial; /* of the circuit */
    const zk_system *system;
    zk_verifier *verifier;
} zk_cached_verifier;

/* Starts as all zero but for the first two. */
typedef struct {
    zk_store *store;
    zk_threads *threads;
    zk_cached_verifier recent[ZK_CACHED_VERIFIERS]; /* the latest first */
} zk_verifiers;

/* Gives a verdict to each claim, all of which are of the lease's circuit. Takes a compute slot meanwhile.
 * Fails:  as the store does, and may then be tried again. */
zk_status zk_verifiers_check(zk_verifiers *verifiers, zk_proof_claim *const *claims, size_t count,
                             const zk_stored_lease *lease, zk_error *err);

void zk_verifiers_destroy(zk_verifiers *verifiers);
