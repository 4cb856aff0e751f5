/* Makes one halo2 proof, from finished advice columns to its bytes, and verifies it. Blinding comes from the
 * operating system. Everything here is called without a compute slot.
 *
 * Each call holds a workspace on the device that suits it best, and on every card that is idle. Columns stay
 * on those devices as far as they fit, then in the host's budget, and then in a scratch file. */
#pragma once

#include "proofs/halo2/instances.h"
#include "proofs/halo2/key.h"
#include "proofs/proving.h"

/* The caller's own transcript, in place of the one that the key names. It is called on the caller's thread,
 * with packed elements. Any status but ZK_OK ends the proof. It must not wait for the executor. */
typedef struct {
    /* What `is_sent` is part of the proof. The rest, the verifier knows already. */
    zk_status (*take_scalar)(void *context, zk_scalar scalar, bool is_sent, zk_error *err);
    zk_status (*take_point)(void *context, zk_bn254_g1_affine point, bool is_sent, zk_error *err);
    zk_status (*squeeze)(void *context, zk_scalar *challenge, zk_error *err);
    void *context;
} zk_halo2_callers_transcript;

/* In the order of a proof. */
typedef enum {
    ZK_HALO2_ADVICE_STAGE,
    ZK_HALO2_LOOKUP_STAGE,  /* sorted columns and multiplicities */
    ZK_HALO2_RUNNING_STAGE, /* running products and sums, and the random polynomial */
    ZK_HALO2_QUOTIENT_STAGE,
    ZK_HALO2_EVALUATION_STAGE,
    ZK_HALO2_OPENING_STAGE,
    ZK_HALO2_STAGES
} zk_halo2_stage;

/* What it points to outlives the prover. */
typedef struct {
    zk_executor *executor;
    const zk_halo2_key *key;
    const zk_halo2_instances *instances;
    const zk_halo2_callers_transcript *transcript; /* or NULL */
    zk_prove_watcher watcher;

    /* Optional, and called on the caller's thread once a stage's work has left the devices idle. Any status
     * but ZK_OK ends the proof. */
    zk_status (*end_stage)(void *context, zk_halo2_stage stage, zk_error *err);
    void *context;
} zk_halo2_job;

typedef struct {
    uint8_t *bytes; /* the caller's to free; NULL after a failure */
    size_t size;
    char device_id[16]; /* the first of those that worked on it */
    zk_blame blame;     /* set after a failure too */
} zk_halo2_proof;

typedef struct zk_halo2_prover zk_halo2_prover;

/* Fails:  ZK_E_INPUT if the instances do not fit the key, or are not reduced. */
zk_status zk_halo2_prover_new(zk_halo2_prover **out, const zk_halo2_job *job, zk_error *err);

/* Wipes what it holds of the witness. NULL is allowed. */
void zk_halo2_prover_free(zk_halo2_prover *prover);

/* Call the first of these for each of the circuit's phases but the last, and the second for that. After a
 * failure, the prover can only be freed.
 *
 * `advice` has an entry for each advice column, of which the phase's are read. Their values must last until
 * the prover is freed. Rows past the usable ones are replaced by random values, unless the column is
 * unblinded. `challenges` has an entry for each challenge, of which the phase's are set.
 *
 * If a card fails or computes wrongly, a proof of one phase with the key's own transcript is made again
 * without it. Fails:  ZK_E_NOMEM, or ZK_E_SYSTEM for the scratch file's disk, at once and with the bytes
 * needed; ZK_E_INPUT, naming the constraint and the row that the witness breaks, or the key's damage;
 *         ZK_E_DEVICE; ZK_E_CANCELLED. */
zk_status zk_halo2_prover_commit(zk_scalar *challenges, zk_halo2_prover *prover, const zk_column *advice,
                                 zk_error *err);
zk_status zk_halo2_prover_finish(zk_halo2_proof *out, zk_halo2_prover *prover, const zk_column *advice,
                                 zk_error *err);

/* Whether a proof can be made on a device alone, in that room. Gives the most that it would then write to the
 * scratch file. Fails: ZK_E_NOMEM, with the bytes needed; ZK_E_INPUT if the circuit's expressions are too
 * large. */
zk_status zk_halo2_check_fit(uint64_t *scratch_bytes, const zk_halo2_circuit *circuit,
                             const zk_device *device, zk_footprint room, zk_error *err);

/* Whether every kind of device can evaluate them. Fails: ZK_E_INPUT; ZK_E_NOMEM; ZK_E_SYSTEM. */
zk_status zk_halo2_check_expressions(const zk_halo2_circuit *circuit, zk_error *err);
