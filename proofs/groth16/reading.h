/* Reads of keys and witnesses that are shared among the free threads. The caller holds a compute slot.
 * They fail as the plain readers do, with the error that is first in the file. */
#pragma once

#include "core/sys/threads.h"
#include "proofs/groth16/key.h"
#include "proofs/groth16/wtns.h"

zk_status zk_groth16_read_witness(zk_scalar *out, zk_wtns_view witness, uint64_t first, uint64_t count,
                                  zk_threads *threads, zk_error *err);

/* The same into pinned memory, which it leaves in no core's cache: a card reads it twice as fast for that. */
zk_status zk_groth16_stage_witness(zk_scalar *out, zk_wtns_view witness, uint64_t first, uint64_t count,
                                   zk_threads *threads, zk_error *err);

/* The points of C are numbered by their wires here, and those of the public wires are at infinity. */
zk_status zk_groth16_read_points(void *out, const zk_groth16_key *key, zk_groth16_array array, uint64_t first,
                                 uint64_t count, zk_threads *threads, zk_error *err);

/* Of one of gnark's commitments. */
zk_status zk_groth16_read_basis(void *out, const zk_groth16_key *key, size_t basis, uint64_t first,
                                uint64_t count, zk_threads *threads, zk_error *err);

/* Leaves the terms of each row and matrix next to each other, as ZK_OP_SPARSE needs them. */
zk_status zk_groth16_read_terms(zk_sparse_term *out, const zk_groth16_key *key, uint64_t first,
                                uint64_t count, zk_threads *threads, zk_error *err);

/* Whether the two are in the order in which that leaves them. */
bool zk_groth16_term_follows(const zk_sparse_term *term, const zk_sparse_term *earlier);

/* zk_groth16_key_check_on_curve, for all the points of one array. */
zk_status zk_groth16_check_points(const zk_groth16_key *key, zk_groth16_array array, zk_threads *threads,
                                  zk_error *err);
