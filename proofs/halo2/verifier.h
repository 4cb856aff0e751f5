/* Verifies a halo2 proof of one circuit, with KZG on BN254, as halo2-axiom 0.5.3 or zkWasm writes it. It runs
 * on the calling thread and on core/ alone, and any number of threads may share a key. */
#pragma once

#include "proofs/halo2/instances.h"
#include "proofs/halo2/vkey.h"

#define ZK_HALO2_MAX_PROOF_BYTES ((size_t)16 << 20) /* more than any key's proofs have */

typedef struct {
    bool is_valid;
    char reason[160]; /* why not, worded like an error's message */
} zk_halo2_verdict;

/* Judges a proof, which may be any bytes, against instances that may be any integers.
 * Gives:  ZK_OK for a false proof too.
 * Fails:  ZK_E_INPUT if the instances have another number of columns than the key, or one that is too long;
 *         ZK_E_NOMEM. out->is_valid is then false. */
zk_status zk_halo2_verify(zk_halo2_verdict *out, const zk_halo2_vkey *vkey,
                          const zk_halo2_instances *instances, const uint8_t *proof, size_t size,
                          zk_error *err);

/* The same for a proof whose transcript is not ours, given all its challenges in order. The last is one that
 * the prover does not use, and must not have known. */
zk_status zk_halo2_verify_with_challenges(zk_halo2_verdict *out, const zk_halo2_vkey *vkey,
                                          const zk_halo2_instances *instances, const uint8_t *proof,
                                          size_t size, const zk_scalar *challenges, zk_error *err);

/* Fails: ZK_E_INPUT, in the words of the above, if no proof could hold for them. */
zk_status zk_halo2_check_instances(const zk_halo2_vkey *vkey, const zk_halo2_instances *instances,
                                   zk_error *err);

/* zkWasm's commitment to a column that has passed that check. */
zk_bn254_g1_affine zk_halo2_commit_to_instances(const zk_halo2_vkey *vkey, zk_halo2_instance_column column);
