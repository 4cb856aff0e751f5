/* Verifies what a worker delivers for a lease. A judge belongs to one thread, and keeps the verifiers of the
 * circuits that it has met lately. */
#pragma once

#include "core/sys/threads.h"
#include "pool/server/store/store.h"
#include "proofs/groth16/verifier.h"

#define ZK_JUDGE_CIRCUITS 64

/* Starts as all zero but for the first two. */
typedef struct {
    zk_store *store;
    zk_threads *threads;
    struct {
        int64_t serial;
        zk_groth16_verifier *verifier;
    } recent[ZK_JUDGE_CIRCUITS]; /* the latest first */
} zk_judge;

typedef enum {
    ZK_PROOF_VALID,
    ZK_PROOF_INVALID,
    ZK_PROOF_UNEXPECTED,  /* it holds, for other signals than the client stated */
    ZK_PROOF_UNCHECKABLE, /* through no fault of the worker's: the circuit is gone, or its record is damaged
                           */
} zk_proof_verdict;

typedef struct {
    zk_groth16_proof proof;
    zk_scalar *signals; /* the worker's, or NULL */
    uint64_t signal_count;

    /* The judge's. */
    zk_proof_verdict verdict;
    zk_error reason;                 /* unless it is valid */
    char *proof_json, *signals_json; /* if it is */
} zk_delivery;

/* Takes a compute slot while it computes.
 * Fails:  as the store does, and may then be tried again. */
zk_status zk_judge_delivery(zk_judge *judge, zk_delivery *delivery, const zk_stored_lease *lease,
                            zk_error *err);

void zk_judge_destroy(zk_judge *judge);

/* NULL is allowed. */
void zk_delivery_free(zk_delivery *delivery);
