/* From a job's five sums to a proof that hides its witness. With secret x and y:
 *     a = alpha + sum A + x delta
 *     b = beta + sum B2 + y delta
 *     c = sum C + sum H + y a + x (beta + sum B1) */
#pragma once

#include "proofs/groth16/job.h"

/* What does not depend on the sums. It serves one proof only, and its owner wipes it. */
typedef struct {
    zk_bn254_fr x, y;
    zk_bn254_g1 a;
    zk_bn254_g2 b;
} zk_groth16_blinding;

/* Draws on the operating system's generator. Fails: ZK_E_SYSTEM. */
zk_status zk_groth16_blinding_draw(zk_groth16_blinding *out, const zk_zkey_header *key, zk_error *err);

/* The sums may be any bytes, and the proof is then false. */
void zk_groth16_blind(zk_groth16_proof *out, const zk_groth16_blinding *blinding, const zk_zkey_header *key,
                      const zk_any_point sums[ZK_GROTH16_SUMS]);
