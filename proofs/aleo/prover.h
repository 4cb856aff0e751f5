/* One device's memory for the puzzle, and the batches of attempts and openings that it can queue. It is
 * sized for the setup's largest degree, and serves any degree with no further allocation.
 *
 * Nothing here waits or locks. Callers see to it that bases are loaded before they are used, and are not
 * loaded while any stream may read them. */
#pragma once

#include "proofs/aleo/setup.h"
#include "runtime/workload.h"

/* What the prover can queue in batches. */
typedef enum {
    ZK_ALEO_DIRECT,   /* attempts that commit to P * E with the setup's powers */
    ZK_ALEO_SHORTCUT, /* attempts that commit to P with the epoch's table */
    ZK_ALEO_OPENING,
    ZK_ALEO_BATCH_KINDS
} zk_aleo_batch_kind;

typedef struct {
    zk_aleo_challenge challenge;
    zk_aleo_address address;
} zk_aleo_job;

typedef struct {
    uint64_t nonce;
    zk_bls377_g1_affine commitment;
} zk_aleo_attempt;

typedef struct zk_aleo_prover zk_aleo_prover;

/* What one stream uses. */
typedef struct {
    const zk_aleo_prover *prover;
    zk_buffer *mailbox, *host_mailbox; /* seeds and opening points go up, and points come down */
    zk_buffer *polynomials;
    zk_buffer *epoch_values;     /* E on the domain, bit-reversed... */
    zk_aleo_challenge evaluated; /* ...for this challenge, whose degree is 0 at first */
} zk_aleo_lane;

struct zk_aleo_prover {
    zk_plan plan;
    uint64_t max_terms; /* the setup's largest degree, plus 1 */
    zk_bases *powers, *table;
    zk_buffer *staging, *host_staging; /* max_terms points on their way into either */
    zk_aleo_lane lanes[ZK_MAX_STREAMS];
};

/* Fails:  ZK_E_INPUT if the challenge is not valid, or is too large for a prover with this setup. */
zk_status zk_aleo_prover_admit(const zk_aleo_setup *setup, const zk_aleo_challenge *challenge, zk_error *err);

/* Prefers the table to large batches, and plans without it only if it cannot fit. `threads` are the host's.
 * Fails:  ZK_E_NOMEM, with the figures. */
zk_status zk_aleo_prover_plan(zk_plan *plan, const zk_aleo_setup *setup, const zk_device *device,
                              const zk_request *request, unsigned threads, zk_error *err);

/* Fills in a plan's bytes from its streams, batch and table. */
void zk_aleo_prover_measure(zk_plan *plan, const zk_aleo_setup *setup, const zk_device *device);

zk_status zk_aleo_prover_new(zk_aleo_prover **out, const zk_aleo_setup *setup, zk_device *device,
                             const zk_plan *plan, zk_error *err);
void zk_aleo_prover_free(zk_aleo_prover *prover);

/* The largest batch of a kind at a degree: at least 1, and at most the plan's. */
uint64_t zk_aleo_prover_capacity(const zk_aleo_prover *prover, zk_aleo_batch_kind kind, uint32_t degree);

/* Where to put the points for zk_aleo_queue_bases. One stream at a time may use it. */
zk_bls377_g1_affine *zk_aleo_prover_staging(const zk_aleo_prover *prover);

/* Loads `count` staged points, at most max_terms, into the prover's powers or its table from `first` on. */
zk_status zk_aleo_queue_bases(const zk_aleo_prover *prover, zk_stream *stream, zk_bases *bases,
                              uint64_t first, uint64_t count, zk_error *err);

/* The lane's results will be the commitments for `count` nonces from first_nonce on, wrapping round. */
zk_status zk_aleo_queue_attempts(zk_aleo_lane *lane, zk_stream *stream, zk_aleo_batch_kind way,
                                 const zk_aleo_job *job, uint64_t first_nonce, uint64_t count, zk_error *err);

/* The lane's results will be the attempts' proofs. */
zk_status zk_aleo_queue_openings(zk_aleo_lane *lane, zk_stream *stream, const zk_aleo_job *job,
                                 const zk_aleo_attempt *attempts, uint64_t count, zk_error *err);

/* One point for each member of the last batch, once the stream has finished it. */
const zk_bls377_g1_affine *zk_aleo_lane_results(const zk_aleo_lane *lane);

zk_aleo_share zk_aleo_share_from(const zk_aleo_job *job, const zk_aleo_attempt *attempt,
                                 zk_bls377_g1_affine proof);
