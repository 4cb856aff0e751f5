/* A witness from a rig's own witness program: the input is first put in the form that every program reads
 * alike, and what the program writes is checked against the key. */
#pragma once

#include "proofs/system.h"
#include "worker/jobs/witness_program.h"

/* Leaves the witness mapped, and charged to the input's budget. The input has a descriptor, and may be
 * replaced. The caller frees both, whatever the outcome.
 * Fails:  as zk_witness_program_run does, which also sets *has_run if it is reached; ZK_E_INPUT if the input
 * is malformed; ZK_E_SYSTEM or ZK_E_SETTING if what was written is no witness of this circuit. */
zk_status zk_program_witness_make(bool *has_run, zk_secret *witness, zk_secret *input,
                                  const zk_system *system, const zk_key_info *key, const zk_witness_run *run,
                                  zk_error *err);
