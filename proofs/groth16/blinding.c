#include "proofs/groth16/blinding.h"

#include <string.h>

#include "core/algebra/bn254_pairing.h"
#include "core/sys/random.h"

static zk_bn254_g1 times_in_g1(zk_bn254_g1_affine point, zk_bn254_fr factor)
{
    return zk_bn254_g1_mul_two(point, factor, point, zk_bn254_fr_zero()); /* for its endomorphism */
}

static zk_bn254_g2 times_in_g2(zk_bn254_g2_affine point, zk_bn254_fr factor)
{
    zk_bn254_fr integer = zk_bn254_fr_to_integer(factor);
    const zk_bn254_g2 product = zk_bn254_g2_mul(point, integer.word, ZK_SCALAR_WORDS);
    explicit_bzero(&integer, sizeof integer);
    return product;
}

zk_status zk_groth16_blinding_draw(zk_groth16_blinding *out, const zk_zkey_header *key, zk_error *err)
{
    /* Twice the bytes, so that reducing them leaves no bias to speak of. */
    uint8_t drawn[2][2 * sizeof(zk_bn254_fr)];
    zk_status status = zk_random_bytes(drawn, sizeof drawn, err);
    if (status != ZK_OK) return status;
    out->t = zk_bn254_fr_from_wide_bytes(drawn[0]);
    out->u = zk_bn254_fr_from_wide_bytes(drawn[1]);
    out->t_inverse = zk_bn254_fr_invert(out->t);
    out->u_delta = times_in_g2(key->delta2, out->u);
    explicit_bzero(drawn, sizeof drawn);
    return ZK_OK;
}

void zk_groth16_blind(zk_groth16_proof *out, const zk_groth16_blinding *blinding, const zk_zkey_header *key,
                      const zk_any_point sums[ZK_GROTH16_SUMS])
{
    struct {
        zk_bn254_g1 sum_a, sum_c, sum_h;
        zk_bn254_g1_affine a;
        zk_bn254_g2 b;
    } bare;
    memcpy(&bare.sum_a, &sums[ZK_ZKEY_A], sizeof bare.sum_a);
    memcpy(&bare.sum_c, &sums[ZK_ZKEY_C], sizeof bare.sum_c);
    memcpy(&bare.sum_h, &sums[ZK_ZKEY_H], sizeof bare.sum_h);
    memcpy(&bare.b, &sums[ZK_ZKEY_B2], sizeof bare.b);
    bare.a = zk_bn254_g1_to_affine(zk_bn254_g1_add_affine(bare.sum_a, key->alpha1));
    bare.b = zk_bn254_g2_add_affine(bare.b, key->beta2);

    /* No multiple of infinity hides it. Any finite A pairs to the same with a B at infinity. */
    if (zk_bn254_g1_affine_is_infinity(bare.a)) {
        bare.a = key->alpha1;
        bare.b = zk_bn254_g2_infinity();
    }
    out->a = zk_bn254_g1_to_affine(times_in_g1(bare.a, blinding->t_inverse));
    out->b = zk_bn254_g2_to_affine(
        times_in_g2(zk_bn254_g2_to_affine(zk_bn254_g2_add(bare.b, blinding->u_delta)), blinding->t));
    out->c = zk_bn254_g1_to_affine(
        zk_bn254_g1_add(zk_bn254_g1_add(bare.sum_c, bare.sum_h), times_in_g1(bare.a, blinding->u)));
    explicit_bzero(&bare, sizeof bare);
}
