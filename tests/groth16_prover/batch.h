/* Proofs that are made to wait together, each on a thread of its own. */
#pragma once

#include "tests/groth16_prover/proving.h"

typedef struct {
    zk_prover *prover;
    zk_test_file witness; /* a copy, taken when it was queued */
    pthread_t thread;
    atomic_uint polls;
    atomic_bool has_begun, has_seen_cancel;
    bool cancels_once_begun;

    zk_prove_result result;
    zk_error error;
} zk_test_caller;

/* Starts a proof of the circuit's present values. */
void zk_test_caller_start(zk_test_caller *caller, zk_prover *prover, const zk_test_circuit *circuit);

/* Returns once it is waiting for a device, which must be at rest. */
void zk_test_caller_await_queued(const zk_test_caller *caller);

/* Gives the proof's status. */
zk_status zk_test_caller_join(zk_test_caller *caller);
