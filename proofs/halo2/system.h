/* halo2, for circuits of one phase, as a line in the table of proof systems. Its signals are the instance
 * columns. */
#pragma once

#include "proofs/halo2/key_file.h"
#include "proofs/halo2/prover/prover.h"
#include "proofs/halo2/witness_file.h"
#include "proofs/system.h"

extern const zk_system zk_halo2_system;

/* zk_halo2_key_open, which also refuses a circuit that can have no witness file. */
zk_status zk_halo2_key_open_for_files(zk_halo2_key_file **out, const char *path, zk_error *err);

/* A whole proof of a witness that was opened with this key. Fails: as zk_halo2_prover_finish does. */
zk_status zk_halo2_prove_witness(zk_halo2_proof *out, zk_executor *executor, const zk_halo2_key *key,
                                 const zk_halo2_witness_file *witness, zk_prove_watcher watcher,
                                 zk_error *err);
