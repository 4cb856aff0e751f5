/* gnark's verification: Groth16's, with the commitments' hashes as further signals, their points added to the
 * signals' sum, and a proof that the prover knows what they open to. It needs libcrypto, for SHA-256. */
#pragma once

#include "proofs/groth16/gnark/proof.h"
#include "proofs/groth16/verifier.h"

/* Immutable, so any number of threads may use it. */
typedef struct {
    zk_gnark_vkey vkey;
    zk_groth16_verifier *groth16;
} zk_gnark_verifier;

/* From the bytes of a verifying key. Fails: ZK_E_INPUT; ZK_E_NOMEM. It may be closed either way. */
zk_status zk_gnark_verifier_open(zk_gnark_verifier *out, const void *bytes, size_t size, zk_error *err);
void zk_gnark_verifier_close(zk_gnark_verifier *verifier);

/* Judges the commitments alone. Their hashes are plain integers below r. Needs as many as the key has.
 * Fails:  ZK_E_SYSTEM. */
zk_status zk_gnark_verify_knowledge(zk_groth16_verdict *out, const zk_gnark_vkey *vkey,
                                    const zk_gnark_commitments *commitments, const zk_scalar *hashes,
                                    zk_error *err);

/* Judges a proof against public inputs that may be any integers. With NULL `hashes`, they are made by gnark's
 * default hash. Whoever gives them instead must vouch for the commitments too, or any proof can be forged.
 * Fails:  ZK_E_INPUT if the key is for another number of inputs; ZK_E_NOMEM; ZK_E_SYSTEM. */
zk_status zk_gnark_verify(zk_groth16_verdict *out, const zk_gnark_verifier *verifier,
                          const zk_gnark_proof *proof, const zk_scalar *inputs, uint64_t input_count,
                          const zk_scalar *hashes, zk_error *err);
