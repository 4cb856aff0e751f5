/* The handle for a Groth16 key. */
#pragma once

#include "lib/api/engine.h"
#include "proofs/groth16/gnark/key.h"
#include "proofs/groth16/prover.h"

struct zkrig_groth16_key {
    zkrig_engine *engine;
    zk_groth16_key *key;
    zk_prover *prover;

    /* The commitments' bases that are kept on the devices, each from its first use on. */
    pthread_mutex_t lock;
    zkrig_bases *bases[2 * ZK_GNARK_MAX_COMMITMENTS];
};

/* Comes before any work on one. Fails: ZK_E_MISUSE. */
zk_status zk_api_check_groth16_key(const zkrig_groth16_key *key, zk_error *err);
