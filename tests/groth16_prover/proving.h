/* Proves test circuits, and judges what comes back without taking the prover's word for it. */
#pragma once

#include "proofs/groth16/prover.h"
#include "tests/groth16_prover/circuit.h"
#include "tests/scheduler/rig.h"

/* Asserts that the signals are the witness's, and that a verifier of its own accepts the proof. Frees them.
 */
void zk_test_check_result(zk_prove_result *result, const zk_test_circuit *circuit);

/* Proves and checks. */
zk_prove_result zk_test_prove(zk_prover *prover, const zk_test_circuit *circuit);
zk_prove_result zk_test_prove_once(const zk_test_circuit *circuit, zk_prover_settings settings);

/* Asserts a failure, and that no proof is handed out. */
void zk_test_prove_fails(zk_prover *prover, const zk_test_circuit *circuit, const zk_prove_watcher *watcher,
                         zk_status status, zk_blame blame, const char *text);

/* On all of the rig's devices. */
zk_prover *zk_test_prover_open(const zk_test_rig *rig, const zk_test_circuit *circuit,
                               zk_prover_settings settings);

/* Proves `each` times from each of several threads, and checks. */
void zk_test_prove_from_threads(zk_prover *prover, const zk_test_circuit *circuit, unsigned threads,
                                unsigned each);

/* Changes the last wire, which no longer satisfies the circuit; a second call changes it back. */
void zk_test_spoil_witness(const zk_test_circuit *circuit);
