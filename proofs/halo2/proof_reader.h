/* Takes a proof's points and scalars in turn, and absorbs each into its transcript. Reading cannot fail: an
 * element that is missing or malformed reads as zero, and is reported at the end. */
#pragma once

#include "proofs/halo2/circuit.h"
#include "proofs/halo2/transcript.h"

#define ZK_HALO2_ELEMENT_BYTES 32

/* The caller starts the transcript, sets the next four and zeroes the rest. */
typedef struct {
    zk_halo2_transcript transcript;
    const uint8_t *bytes;
    size_t size;
    zk_halo2_dialect dialect;
    const zk_scalar *challenges; /* if set, these are taken in turn instead of the transcript's */

    size_t position;   /* passes `size` if the proof is too short */
    const char *fault; /* of the first malformed element, to follow its name: "is not on the curve" */
    size_t fault_position;
} zk_halo2_proof_reader;

/* Each value has just one encoding, so nobody can make a second proof by respelling the first. */
zk_bn254_g1_affine zk_halo2_next_point(zk_halo2_proof_reader *reader);
zk_scalar zk_halo2_next_scalar(zk_halo2_proof_reader *reader);
zk_scalar zk_halo2_next_challenge(zk_halo2_proof_reader *reader);

/* That encoding. */
void zk_halo2_encode_point(uint8_t out[ZK_HALO2_ELEMENT_BYTES], zk_bn254_g1_affine point,
                           zk_halo2_dialect dialect);
