/* Adds a proof's points and scalars in turn, gives each to the transcript, and keeps its challenges. It keeps
 * a caller's transcript's first failure, and does not call it again. */
#pragma once

#include "proofs/halo2/protocol.h"
#include "proofs/halo2/prover/prover.h"

typedef struct {
    zk_halo2_dialect dialect;
    zk_halo2_transcript own;
    const zk_halo2_callers_transcript *callers; /* instead, if it is set */
    bool is_replay; /* instead of either, the challenges that are kept are given again */
    uint8_t *bytes;
    size_t size;
    zk_scalar *challenges;
    size_t challenge_count;
    zk_error failure;
} zk_halo2_proof_writer;

/* Has room for one proof. It is to be freed even after ZK_E_NOMEM. */
zk_status zk_halo2_proof_writer_init(zk_halo2_proof_writer *out, const zk_halo2_protocol *protocol,
                                     const zk_halo2_callers_transcript *callers, zk_error *err);
void zk_halo2_proof_writer_free(zk_halo2_proof_writer *writer);

/* Starts a proof, or starts again. */
void zk_halo2_proof_writer_begin(zk_halo2_proof_writer *writer, zk_halo2_transcript_kind kind,
                                 bool is_replay);

void zk_halo2_put_scalar(zk_halo2_proof_writer *writer, zk_scalar scalar, bool is_sent);
void zk_halo2_put_point(zk_halo2_proof_writer *writer, zk_bn254_g1_affine point, bool is_sent);
zk_scalar zk_halo2_draw(zk_halo2_proof_writer *writer);

/* Fails as the caller's transcript has. */
zk_status zk_halo2_proof_writer_check(const zk_halo2_proof_writer *writer, zk_error *err);
