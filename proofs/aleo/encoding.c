#include "proofs/aleo/encoding.h"

#include "core/algebra/bls377_pairing.h"

enum { FLAG_UPPER_Y = 0x80, FLAG_INFINITY = 0x40, FLAGS = FLAG_UPPER_Y | FLAG_INFINITY };

void zk_aleo_point_encode(uint8_t out[ZK_ALEO_POINT_BYTES], zk_bls377_g1_affine point)
{
    zk_bls377_fq_to_bytes(out, point.x);
    if (zk_bls377_g1_affine_is_infinity(point)) out[ZK_ALEO_POINT_BYTES - 1] |= FLAG_INFINITY;
    if (zk_bls377_fq_is_upper_half(point.y)) out[ZK_ALEO_POINT_BYTES - 1] |= FLAG_UPPER_Y;
}

void zk_aleo_point_encode_uncompressed(uint8_t out[ZK_ALEO_UNCOMPRESSED_BYTES], zk_bls377_g1_affine point)
{
    bool is_infinity = zk_bls377_g1_affine_is_infinity(point); /* which snarkVM keeps as (0, 1) */
    zk_bls377_fq_to_bytes(out, point.x);
    zk_bls377_fq_to_bytes(out + ZK_ALEO_POINT_BYTES, is_infinity ? zk_bls377_fq_one() : point.y);
    if (is_infinity) out[ZK_ALEO_UNCOMPRESSED_BYTES - 1] |= FLAG_INFINITY;
}

zk_status zk_aleo_point_decode(zk_bls377_g1_affine *out, const uint8_t in[ZK_ALEO_POINT_BYTES], zk_error *err)
{
    uint8_t x_bytes[ZK_ALEO_POINT_BYTES];
    memcpy(x_bytes, in, sizeof x_bytes);
    unsigned flags = in[ZK_ALEO_POINT_BYTES - 1] & FLAGS;
    x_bytes[ZK_ALEO_POINT_BYTES - 1] ^= flags;
    if (flags == FLAGS)
        return zk_fail(err, ZK_E_INPUT, "the flags for infinity and for the sign of y are both set");

    zk_bls377_g1_affine point = {zk_bls377_fq_zero(), zk_bls377_fq_zero()};
    if (!zk_bls377_fq_from_bytes(&point.x, x_bytes))
        return zk_fail(err, ZK_E_INPUT, "x is not below the field's modulus");
    if (flags == FLAG_INFINITY) {
        if (!zk_bls377_fq_is_zero(point.x))
            return zk_fail(err, ZK_E_INPUT, "the flag for infinity is set, but x is not zero");
    } else {
        if (!zk_bls377_fq_sqrt(&point.y, zk_bls377_g1_y_squared(point.x)))
            return zk_fail(err, ZK_E_INPUT, "no point of the curve has this x");
        if (zk_bls377_fq_is_upper_half(point.y) != (flags == FLAG_UPPER_Y))
            point.y = zk_bls377_fq_neg(point.y);
        if (!zk_bls377_g1_in_subgroup(point))
            return zk_fail(err, ZK_E_INPUT, "the point is outside the subgroup of prime order");
    }
    *out = point;
    return ZK_OK;
}

void zk_aleo_proof_encode(uint8_t out[ZK_ALEO_PROOF_BYTES], zk_bls377_g1_affine witness)
{
    zk_aleo_point_encode(out, witness);
    out[ZK_ALEO_POINT_BYTES] = 0;
}

zk_status zk_aleo_proof_decode(zk_bls377_g1_affine *witness, const uint8_t in[ZK_ALEO_PROOF_BYTES],
                               zk_error *err)
{
    if (in[ZK_ALEO_POINT_BYTES] != 0)
        return zk_fail(err, ZK_E_INPUT, "the last byte is 0x%02x: expected 0, as shares have no hiding value",
                       in[ZK_ALEO_POINT_BYTES]);
    return zk_aleo_point_decode(witness, in, err);
}
