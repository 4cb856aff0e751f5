/* From a job's sums to a proof that hides its witness. The proof with no blinding,
 *     A = alpha + sum A,    B = beta + sum B2,    C = sum C + sum H,
 * needs no B in G1. With secret t and u it is then made into
 *     a = A / t,            b = t (B + u delta),  c = C + u A,
 * which is distributed as a fresh proof is (Baghery, Kohlweiss, Siim and Volkhov, "Another Look at Extraction
 * and Randomization of Groth's zk-SNARK"). A, B and C would give the witness away to whoever can guess it. */
#pragma once

#include "proofs/groth16/key.h"

/* What does not depend on the sums. It serves one proof only, and its owner wipes it. */
typedef struct {
    zk_scalar t, t_inverse, u;
    zk_any_point u_delta;
} zk_groth16_blinding;

/* Draws on the operating system's generator. Fails: ZK_E_SYSTEM. */
zk_status zk_groth16_blinding_draw(zk_groth16_blinding *out, const zk_groth16_header *key, zk_error *err);

/* The sums may be any bytes, and the proof is then false. */
void zk_groth16_blind(zk_groth16_proof *out, const zk_groth16_blinding *blinding,
                      const zk_groth16_header *key, const zk_any_point sums[ZK_GROTH16_POINTS]);
