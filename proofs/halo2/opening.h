/* Checks that KZG commitments open to many values at once, by SHPLONK (Boneh, Drake, Fisch and Gabizon, 2020)
 * or by GWC (Gabizon, Williamson and Ciobotaru, 2019). */
#pragma once

#include "core/algebra/bn254_pairing.h"
#include "proofs/halo2/proof_reader.h"

#define ZK_HALO2_MAX_POINTS 1024

/* The numbers are those of the key file. */
typedef enum { ZK_HALO2_SHPLONK, ZK_HALO2_GWC, ZK_HALO2_OPENING_KINDS } zk_halo2_opening_kind;

/* All that a verifier needs of a setup whose secret is s. */
typedef struct {
    zk_bn254_g1_affine g1;
    zk_bn254_g2_prepared g2, s_g2;
} zk_halo2_kzg_key;

/* That a committed polynomial has this value at a point. Both are indices. */
typedef struct {
    uint32_t commitment, point;
    zk_scalar value;
} zk_halo2_claim;

/* The claims are in the prover's order, which decides their weights, and no two have the same commitment and
 * point. There is at least one. The points differ, and are in the order in which the claims first use them.
 */
typedef struct {
    zk_bn254_g1_affine *commitments;
    zk_halo2_claim *claims;
    zk_scalar points[ZK_HALO2_MAX_POINTS];
    uint32_t commitment_count, claim_count, point_count;
} zk_halo2_claims;

/* Reads the rest of a proof, and says whether it shows all the claims. That means nothing if the reader has
 * met a fault or the proof's end.
 * Fails:  ZK_E_NOMEM; *holds is then false. */
zk_status zk_halo2_check_opening(bool *holds, zk_halo2_opening_kind kind, const zk_halo2_kzg_key *key,
                                 const zk_halo2_claims *claims, zk_halo2_proof_reader *reader, zk_error *err);
