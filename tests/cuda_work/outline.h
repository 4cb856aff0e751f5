/* A Groth16 circuit of which only the counts exist, so that the real prover can be timed at any size. The
 * linker puts these counts in the place of a small key's, skips the reading of keys and witnesses, and
 * replaces blinding and verifying by the time that they take. */
#pragma once

#include "proofs/groth16/prover.h"

#define ZK_OUTLINE_THREADS 16 /* of the modelled host */

typedef struct {
    uint64_t wires, terms;
    unsigned log_rows;
    bool has_bits;
} zk_outline;

/* A process has one. As in circom's circuits, a third of B's points are at infinity. */
const zk_groth16_key *zk_outline_open(zk_outline outline);

/* Fails the test unless the card makes the proof. */
void zk_outline_prove(zk_prover *prover);
