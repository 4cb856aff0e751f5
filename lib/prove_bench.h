/* Times Groth16 proofs on each device, from the witness's file to the verified proof.
 *
 * A device first makes one cold proof, from the files. For half of the time proofs then go one by one, which
 * gives the best time and the spread. For the rest, as many callers as fill the device give the rate. */
#pragma once

#include "lib/bench.h"
#include "proofs/groth16/practice.h"

/* The paths of a key and its witness, or else a practice circuit of the benchmark's size. */
typedef struct {
    const char *zkey, *wtns;
    zk_witness_kind witness;
    const char *save; /* the folder to keep the practice files in; if NULL they have no name, in $TMPDIR */
} zk_bench_circuit;

/* First, each device in turn makes a cold proof, as zk_prove_once would on a device that is open. Then all
 * make proofs at once, one at a time each, with the key resident where it fits. A round is one proof.
 * Sets settings->options.log_n to that of the key's domain, and the workload to that of its curve.
 * Fails:  as zk_prove and zk_practice_save do, and with ZK_E_DEVICE if any device fails or is wrong. A
 * practice circuit that the disk or the memory cannot hold is refused before anything is written. */
zk_status zk_bench_proofs(zk_bench_report *report, zk_bench_settings *settings,
                          const zk_bench_circuit *circuit, const zk_host *host, zk_device *const *devices,
                          size_t device_count, zk_error *err);
