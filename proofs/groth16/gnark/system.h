/* Groth16 in gnark's formats, on either curve. */
#pragma once

#include "proofs/groth16/gnark/solution.h"
#include "proofs/groth16/prover.h"
#include "proofs/system.h"

extern const zk_system zk_gnark_system;

/* Reads solution->source as a witness of this key, and checks the commitments' proof of knowledge, which is
 * the one part of a proof that the prover does not make. The witness borrows the solution. Fails: ZK_E_INPUT,
 * and result->blame says how; ZK_E_SYSTEM; ZK_E_NOMEM. *out is then NULL. */
zk_status zk_gnark_open_witness(zk_wtns **out, zk_prove_result *result, zk_gnark_solution *solution,
                                const zk_groth16_key *key, zk_error *err);
