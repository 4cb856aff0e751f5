/* Verifies a halo2 proof of one circuit, with KZG on BN254, as halo2-axiom 0.5.3 writes it. It runs on the
 * calling thread and on core/ alone, and any number of threads may share a key. */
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
