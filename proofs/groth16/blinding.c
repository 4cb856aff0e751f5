#include "proofs/groth16/blinding.h"

#include <string.h>

#include "core/algebra/bn254_pairing.h"
#include "core/sys/random.h"

zk_status zk_groth16_blinding_draw(zk_groth16_blinding *out, const zk_zkey_header *key, zk_error *err)
{
    /* Twice the bytes, so that reducing them leaves no bias to speak of. */
    uint8_t drawn[2][2 * sizeof(zk_bn254_fr)];
    zk_status status = zk_random_bytes(drawn, sizeof drawn, err);
    if (status != ZK_OK) return status;
    out->t = zk_bn254_fr_from_wide_bytes(drawn[0]);
    out->u = zk_bn254_fr_from_wide_bytes(drawn[1]);
    out->t_inverse = zk_bn254_fr_invert(out->t);
    out->u_delta = zk_bn254_g2_mul_many(&key->delta2, &out->u, 1);
    explicit_bzero(drawn, sizeof drawn);
    return ZK_OK;
}

void zk_groth16_blind(zk_groth16_proof *out, const zk_groth16_blinding *blinding, const zk_zkey_header *key,
                      const zk_any_point sums[ZK_GROTH16_POINTS])
{
    struct {
        zk_bn254_g1 sum_a, sum_c;
        zk_bn254_g1_affine a;
        zk_bn254_g2 b;
        zk_bn254_g2_affine shifted_b;
    } bare;
    memcpy(&bare.sum_a, &sums[ZK_ZKEY_A], sizeof bare.sum_a);
    memcpy(&bare.sum_c, &sums[ZK_ZKEY_C], sizeof bare.sum_c);
    memcpy(&bare.b, &sums[ZK_ZKEY_B2], sizeof bare.b);
    bare.a = zk_bn254_g1_to_affine(zk_bn254_g1_add_affine(bare.sum_a, key->alpha1));
    bare.b = zk_bn254_g2_add_affine(bare.b, key->beta2);

    /* No multiple of infinity hides it. Any finite A pairs to the same with a B at infinity. */
    if (zk_bn254_g1_affine_is_infinity(bare.a)) {
        bare.a = key->alpha1;
        bare.b = zk_bn254_g2_infinity();
    }
    bare.shifted_b = zk_bn254_g2_to_affine(zk_bn254_g2_add(bare.b, blinding->u_delta));
    out->a = zk_bn254_g1_to_affine(zk_bn254_g1_mul_many(&bare.a, &blinding->t_inverse, 1));
    out->b = zk_bn254_g2_to_affine(zk_bn254_g2_mul_many(&bare.shifted_b, &blinding->t, 1));
    out->c =
        zk_bn254_g1_to_affine(zk_bn254_g1_add(bare.sum_c, zk_bn254_g1_mul_many(&bare.a, &blinding->u, 1)));
    explicit_bzero(&bare, sizeof bare);
}
