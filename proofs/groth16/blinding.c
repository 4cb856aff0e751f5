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
    out->x = zk_bn254_fr_from_wide_bytes(drawn[0]);
    out->y = zk_bn254_fr_from_wide_bytes(drawn[1]);
    zk_bn254_fr y = zk_bn254_fr_to_integer(out->y);
    out->a = zk_bn254_g1_mul_two(key->delta1, out->x, key->alpha1, zk_bn254_fr_one());
    out->b = zk_bn254_g2_add_affine(zk_bn254_g2_mul(key->delta2, y.word, ZK_SCALAR_WORDS), key->beta2);
    explicit_bzero(drawn, sizeof drawn);
    explicit_bzero(&y, sizeof y);
    return ZK_OK;
}

void zk_groth16_blind(zk_groth16_proof *out, const zk_groth16_blinding *blinding, const zk_zkey_header *key,
                      const zk_any_point sums[ZK_GROTH16_SUMS])
{
    zk_bn254_g1 in_g1[ZK_GROTH16_SUMS];
    zk_bn254_g2 b2;
    for (size_t i = 0; i < ZK_GROTH16_SUMS; i++) memcpy(&in_g1[i], &sums[i], sizeof in_g1[i]);
    memcpy(&b2, &sums[ZK_ZKEY_B2], sizeof b2);

    out->a = zk_bn254_g1_to_affine(zk_bn254_g1_add(blinding->a, in_g1[ZK_ZKEY_A]));
    out->b = zk_bn254_g2_to_affine(zk_bn254_g2_add(blinding->b, b2));
    zk_bn254_g1_affine b1 = zk_bn254_g1_to_affine(zk_bn254_g1_add_affine(in_g1[ZK_ZKEY_B1], key->beta1));
    zk_bn254_g1 c = zk_bn254_g1_add(in_g1[ZK_ZKEY_C], in_g1[ZK_ZKEY_H]);
    out->c =
        zk_bn254_g1_to_affine(zk_bn254_g1_add(c, zk_bn254_g1_mul_two(out->a, blinding->y, b1, blinding->x)));
    explicit_bzero(in_g1, sizeof in_g1);
    explicit_bzero(&b2, sizeof b2);
    explicit_bzero(&b1, sizeof b1);
    explicit_bzero(&c, sizeof c);
}
