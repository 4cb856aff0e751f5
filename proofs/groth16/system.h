/* Groth16, in the formats of snarkjs and circom. */
#pragma once

#include "proofs/groth16/key.h"
#include "proofs/system.h"

/* Each curve has its own, so that a rig is given no job on a curve that its release lacks. */
extern const zk_system zk_groth16_system, zk_groth16_bls381_system;

/* What serves a key of any format. */
zk_key_info zk_groth16_describe_key(const zk_groth16_key *key);
void zk_groth16_close_key(zk_proving_key *key);
zk_status zk_groth16_open_prover(zk_system_prover **out, const zk_proving_key *key,
                                 const zk_prover_settings *settings, zk_executor *executor, zk_error *err);
zk_status zk_groth16_check_fit(const zk_proving_key *key, const zk_device *device, zk_footprint room,
                               zk_error *err);
void zk_groth16_close_prover(zk_system_prover *prover);
