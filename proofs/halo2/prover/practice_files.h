/* The practice circuit's key and witness, as files. The setup's secret is in the source, so anyone can forge
 * proofs for that key. */
#pragma once

#include "core/sys/cancel.h"
#include "proofs/halo2/protocol.h"
#include "proofs/halo2/prover/practice_circuit.h"
#include "runtime/workload.h"

#define ZK_HALO2_PRACTICE_KEY "practice.key"
#define ZK_HALO2_PRACTICE_WITNESS "practice.witness"

/* No less than the two take. */
uint64_t zk_halo2_practice_file_bytes(const zk_halo2_circuit *circuit);

/* Takes 128 bytes a row of the host's budget meanwhile. The caller holds no compute slot.
 * Fails:  ZK_E_NOMEM; ZK_E_SYSTEM; ZK_E_CANCELLED. */
zk_status zk_halo2_practice_write(const char *key_path, const char *witness_path,
                                  const zk_halo2_circuit *circuit, zk_halo2_opening_kind opening,
                                  const zk_host *host, zk_canceller canceller, zk_error *err);

/* Its name and limits only: lib/commit_bench.h times it. */
extern const zk_workload zk_halo2_workload;
