/* A halo2 verifying key, and the file that holds one. docs/formats.md gives the file's layout. */
#pragma once

#include "proofs/halo2/circuit.h"
#include "proofs/halo2/opening.h"

#define ZK_HALO2_VKEY_MAGIC "halo2 vk"
#define ZK_HALO2_MAX_VKEY_BYTES ((size_t)256 << 20) /* more than all sections at their limits */

typedef struct {
    zk_halo2_circuit circuit;
    zk_halo2_transcript_kind transcript;
    zk_halo2_opening_kind opening;
    zk_scalar digest; /* halo2's hash of its own key, which starts the transcript; taken on trust */
    zk_halo2_kzg_key kzg;
    zk_bn254_g1_affine *fixed_commitments;
    zk_bn254_g1_affine *sigma_commitments; /* one for each permuted column: where its cells are sent */

    /* In zkWasm's dialect, the first points of g_lagrange: no instance column may have more values. */
    zk_bn254_g1_affine *instance_bases;
    uint32_t instance_base_count;
} zk_halo2_vkey;

/* Reads and checks a key, which keeps nothing of the bytes and is about as large as they are.
 * Fails:  ZK_E_INPUT; ZK_E_NOMEM. *out is then NULL. */
zk_status zk_halo2_vkey_read(zk_halo2_vkey **out, const uint8_t *bytes, size_t size, zk_error *err);

/* The bytes of a key that zk_halo2_circuit_check accepts, for the caller to free. Of `kzg`, only g1 is read:
 * the points of G2 are given apart. Fails: ZK_E_NOMEM. */
zk_status zk_halo2_vkey_write(uint8_t **bytes, size_t *size, const zk_halo2_vkey *vkey, zk_bn254_g2_affine g2,
                              zk_bn254_g2_affine s_g2, zk_error *err);

/* NULL is allowed. */
void zk_halo2_vkey_free(zk_halo2_vkey *vkey);
