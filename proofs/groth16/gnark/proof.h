/* gnark's proofs and public witnesses, as bytes. */
#pragma once

#include "proofs/groth16/gnark/vkey.h"

/* Pedersen commitments to some of the wires (BSB22), with one proof of knowledge for them all. */
typedef struct {
    uint64_t count; /* so that there is no padding, and two can be compared as bytes */
    zk_any_g1 points[ZK_GNARK_MAX_COMMITMENTS];
    zk_any_g1 knowledge;
} zk_gnark_commitments;

typedef struct {
    zk_groth16_proof groth16;
    zk_gnark_commitments commitments;
} zk_gnark_proof;

#define ZK_GNARK_MAX_PROOF_BYTES sizeof(zk_gnark_proof)

/* Compressed, as Proof.WriteTo does it. Gives the size. */
size_t zk_gnark_proof_write(uint8_t out[ZK_GNARK_MAX_PROOF_BYTES], const zk_curve *curve,
                            const zk_gnark_proof *proof);

/* Compressed or raw. Its points are on their curves. Fails: ZK_E_INPUT, which names another curve's proof. */
zk_status zk_gnark_proof_read(zk_gnark_proof *out, const zk_curve *curve, const void *bytes, size_t size,
                              zk_error *err);

/* Reads the public inputs of a witness that Witness.WriteTo wrote, as plain integers for the caller to free.
 * Fails:  ZK_E_INPUT; ZK_E_NOMEM. *inputs is then NULL. */
zk_status zk_gnark_inputs_read(zk_scalar **inputs, uint64_t *count, const void *bytes, size_t size,
                               zk_error *err);
