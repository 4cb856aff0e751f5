/* The witness of a gnark key, as a file (docs/formats.md): what gnark's solver found, and the commitments
 * that it made on the way. Messages name the file, and never show a value. */
#pragma once

#include "proofs/groth16/gnark/proof.h"
#include "proofs/groth16/wtns.h"

#define ZK_GNARK_SOLUTION_MAGIC "gnark wt"

/* It points into itself, so it is not to be moved. */
typedef struct {
    zk_source source;
    zk_wtns_parts parts;
    zk_gnark_commitments commitments; /* any bytes */
    zk_scalar hashes[ZK_GNARK_MAX_COMMITMENTS];
} zk_gnark_solution;

/* Reads all but the vectors, which must follow in full. With `is_statement` they may stop anywhere: the start
 * of a file, up to its last public wire, is what a proof of it is checked against.
 * Needs:  out->source. Fails:  ZK_E_INPUT, also for a pipe; ZK_E_SYSTEM. */
zk_status zk_gnark_solution_read(zk_gnark_solution *out, bool is_statement, zk_error *err);
