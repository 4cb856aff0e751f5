/* An epoch's bases, B_i = commit(x^i * E) for i up to the degree. A commitment is linear in P, so with them
 * an attempt is just the sum of P_i * B_i.
 *
 * With N = 2 * (degree + 1), w a root of order N and S the setup's powers:
 *     L_k = sum over j of w^(-jk) * S_j                 which depends on the degree alone, and is kept
 *     B_i = sum over k of w^(ik) * (E(w^k) / N) * L_k
 * That takes the CPU seconds, so it is queued in pieces, and may be abandoned between any two. */
#pragma once

#include "proofs/aleo/setup.h"

typedef struct zk_aleo_epoch_bases zk_aleo_epoch_bases;

/* Has room for any degree of the setup, which outlives it. */
zk_status zk_aleo_epoch_bases_new(zk_aleo_epoch_bases **out, const zk_aleo_setup *setup, zk_device *cpu,
                                  zk_error *err);

/* NULL is allowed. */
void zk_aleo_epoch_bases_free(zk_aleo_epoch_bases *bases);

/* What the stream that builds them needs. */
uint64_t zk_aleo_epoch_bases_scratch(const zk_aleo_epoch_bases *bases);

/* Turns to a new challenge. Needs the pieces queued so far to have finished. */
zk_status zk_aleo_epoch_bases_start(zk_aleo_epoch_bases *bases, const zk_aleo_challenge *challenge,
                                    zk_error *err);

/* The largest piece that can be queued next, in multiplications of a point; 0 when all are queued. */
uint64_t zk_aleo_epoch_bases_next(const zk_aleo_epoch_bases *bases);

/* Queues a piece of from 1 to that many. Every piece goes on the same stream. */
zk_status zk_aleo_epoch_bases_queue(zk_aleo_epoch_bases *bases, zk_stream *stream, uint64_t count,
                                    zk_error *err);

/* The degree + 1 bases, from when the last piece has finished until the next challenge's first is queued. */
const zk_bls377_g1_affine *zk_aleo_epoch_bases_points(const zk_aleo_epoch_bases *bases);
