/* Checks that KZG commitments open to many values at once, by SHPLONK (Boneh, Drake, Fisch and Gabizon, 2020)
 * or by GWC (Gabizon, Williamson and Ciobotaru, 2019). */
#pragma once

#include "core/algebra/bn254_pairing.h"
#include "proofs/halo2/proof_reader.h"
#include "proofs/halo2/protocol.h"

/* All that a verifier needs of a setup whose secret is s. */
typedef struct {
    zk_bn254_g1_affine g1;
    zk_bn254_g2_prepared g2, s_g2;
} zk_halo2_kzg_key;

typedef struct {
    const zk_halo2_protocol *protocol;
    zk_scalar x;
    zk_bn254_g1_affine *commitments; /* one for each polynomial */
    zk_scalar *values;               /* one for each claim */
} zk_halo2_claimed;

/* Reads the rest of a proof, and says whether it shows all the claims. That means nothing if the reader has
 * met a fault or the proof's end.
 * Fails:  ZK_E_NOMEM; *holds is then false. */
zk_status zk_halo2_check_opening(bool *holds, zk_halo2_opening_kind kind, const zk_halo2_kzg_key *key,
                                 const zk_halo2_claimed *claimed, zk_halo2_proof_reader *reader,
                                 zk_error *err);
