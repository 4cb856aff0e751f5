/* One proof, from files to files: what `zkrig prove`, `fullprove` and the drop-in `prover` share. */
#pragma once

#include "proofs/groth16/json.h"
#include "proofs/groth16/prover.h"
#include "worker/outputs.h"

typedef struct {
    const char *const *paths; /* the key, the witness, the proof and the public signals */
    /* If it has a path, the second file is its input, and the witness is what it leaves in memory. */
    struct {
        const char *path;
        zk_status (*run)(zk_wtns **out, void *context, const zk_groth16_header *key, zk_error *err);
        void *context;
    } generator;
    zk_prover_settings settings;
    zk_prove_watcher watcher;
    zk_groth16_json_style style;
    void (*show)(const char *text); /* optional: says what is being waited for, and "" once nothing is */
} zk_prove_job;

typedef struct {
    uint64_t wires, witness_values; /* after a failure too, if both files could be opened; else 0 */
    char device_id[16];
} zk_prove_report;

/* Everything that can be refused at once is, before the work starts. The outputs are as in outputs.h. */
zk_status zk_prove_files(zk_prove_report *out, const zk_prove_job *job, zk_error *err);
