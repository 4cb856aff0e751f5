/* The prover's insides. prover.c opens and closes it, prove.c takes a proof from its witness to its verdict,
 * task.c is a proof's turn on a device, and tables.c builds tables. */
#pragma once

#include "proofs/groth16/blinding.h"
#include "proofs/groth16/prover.h"
#include "proofs/groth16/sums.h"
#include "proofs/groth16/verifier.h"

typedef struct {
    pthread_mutex_t loading; /* held by whoever makes the key resident there */
    atomic_uint uses;        /* proofs since a table was last considered */
    atomic_uint tables;      /* that have been begun */

    /* The room to plan for until then, since a driver has refused what the budget allowed. */
    _Atomic uint64_t most_bytes;
    _Atomic double short_until;
} zk_prover_device;

struct zk_prover {
    const zk_groth16_key *key;
    const zk_groth16_header *header;
    zk_prover_settings settings;
    zk_executor *executor;
    zk_threads *threads;
    zk_devices *own_devices;
    uint64_t charged_bytes; /* for the verifier and the signals */

    /* A prover for one proof leaves this to the time that it would spend waiting. */
    zk_groth16_verifier *verifier;

    atomic_bool has_proved, is_closing;
    zk_prover_device devices[ZK_MAX_DEVICES];

    pthread_mutex_t builder_lock; /* for the rest */
    pthread_t builder;
    bool has_builder; /* that is yet to be joined */
    atomic_bool is_building;
    size_t builder_device;
};

static inline zk_budget *zk_prover_budget(const zk_prover *prover)
{
    return zk_device_describe(zk_executor_host(prover->executor)->cpu)->host_memory;
}

/* prover.c */

/* The best that the device has room for. Fails:  ZK_E_NOMEM. */
zk_status zk_prover_plan(zk_groth16_plan *plan, const zk_prover *prover, size_t device, zk_error *err);

/* Has the next plans for a device take less than this one. Gives false if none could. */
bool zk_prover_plan_for_less(zk_prover *prover, size_t device);

/* For a whole proof, with the key on the device. */
zk_estimate zk_prover_estimate(const zk_prover *prover, size_t device);
unsigned zk_prover_most_batch(const zk_prover *prover, size_t device);

/* task.c */

/* One try at a proof. Its owner wipes it. */
typedef struct {
    zk_prover *prover;
    const zk_prove_watcher *watcher;
    zk_prove_result *result;
    const zk_any_g1 *committed; /* the sum of the witness's commitments, or NULL */
    pthread_t caller;
    atomic_bool is_cancelled;
    const bool *cards; /* for each device, whether a part may go there; or NULL */

    bool has_blinding;
    zk_groth16_blinding blinding;
    zk_error error; /* of the host's part */
    bool is_valid;
} zk_groth16_attempt;

/* What one device does of an attempt. */
typedef struct {
    zk_task task;
    zk_groth16_attempt *attempt;
    zk_groth16_part part;
    zk_groth16_job job;
    _Atomic double progress;
} zk_groth16_task;

/* A whole proof's task ends with the attempt's verdict. */
void zk_groth16_task_init(zk_groth16_task *task, zk_groth16_attempt *attempt, const zk_wtns *witness,
                          zk_groth16_part part, const zk_device *only_on);

/* Blinds each task's sums, which are whole, and verifies the proofs together. The caller holds no slot. */
void zk_groth16_conclude(zk_groth16_task *const *tasks, size_t count);

/* tables.c */

/* Counts proofs that a device has made with the key resident, and may start to build its table. */
void zk_prover_count_uses(zk_prover *prover, size_t device, unsigned proofs);

/* Returns once the table is there, or is not to be had. */
void zk_prover_build_table(zk_prover *prover, size_t device);
