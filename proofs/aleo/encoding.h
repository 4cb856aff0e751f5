/* Points of G1 as snarkVM writes them: little-endian integers, with flags in the last byte. */
#pragma once

#include "core/algebra/bls377.h"
#include "core/sys/error.h"

#define ZK_ALEO_POINT_BYTES 48
#define ZK_ALEO_UNCOMPRESSED_BYTES 96
#define ZK_ALEO_PROOF_BYTES 49

/* x, with flags for the sign of y and for infinity. */
void zk_aleo_point_encode(uint8_t out[ZK_ALEO_POINT_BYTES], zk_bls377_g1_affine point);

/* x then y, with the flag for infinity. */
void zk_aleo_point_encode_uncompressed(uint8_t out[ZK_ALEO_UNCOMPRESSED_BYTES], zk_bls377_g1_affine point);

/* Reads an untrusted compressed point. A target is a hash of these bytes, so a point has only one encoding:
 * the flag for infinity needs x = 0, where snarkVM would ignore x and hash the point written afresh.
 * Gives:  a point of order r, or infinity.
 * Fails:  ZK_E_INPUT, saying which of the flags, the range, the curve and the subgroup is wrong. */
zk_status zk_aleo_point_decode(zk_bls377_g1_affine *out, const uint8_t in[ZK_ALEO_POINT_BYTES],
                               zk_error *err);

/* An opening proof: a compressed point, then a zero byte that means "no hiding value". */
void zk_aleo_proof_encode(uint8_t out[ZK_ALEO_PROOF_BYTES], zk_bls377_g1_affine witness);

/* As zk_aleo_point_decode, and refuses a last byte that is not zero. */
zk_status zk_aleo_proof_decode(zk_bls377_g1_affine *witness, const uint8_t in[ZK_ALEO_PROOF_BYTES],
                               zk_error *err);
