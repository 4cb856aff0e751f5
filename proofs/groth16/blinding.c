#include "proofs/groth16/blinding.h"

#include <string.h>

#include "core/algebra/scalar.h"
#include "core/sys/random.h"

/* Of twice the bytes, so that reducing them leaves no bias to speak of. */
static zk_scalar reduce_wide(const zk_scalar halves[2], const zk_modulus *field)
{
    return zk_scalar_add(zk_scalar_from_integer(halves[0], field),
                         zk_scalar_from_integer(zk_scalar_from_integer(halves[1], field), field), field);
}

zk_status zk_groth16_blinding_draw(zk_groth16_blinding *out, const zk_groth16_header *key, zk_error *err)
{
    const zk_modulus *field = zk_field_of(key->curve->fr);
    zk_scalar drawn[2][2];
    zk_status status = zk_random_bytes(drawn, sizeof drawn, err);
    if (status != ZK_OK) return status;
    out->t = reduce_wide(drawn[0], field);
    out->u = reduce_wide(drawn[1], field);
    out->t_inverse = zk_scalar_invert(out->t, field);
    out->u_delta = (zk_any_point){0};
    key->curve->g2_ops.mul_many(&out->u_delta, &key->delta2, &out->u, 1);
    explicit_bzero(drawn, sizeof drawn);
    return ZK_OK;
}

void zk_groth16_blind(zk_groth16_proof *out, const zk_groth16_blinding *blinding,
                      const zk_groth16_header *key, const zk_any_point sums[ZK_GROTH16_POINTS])
{
    const zk_curve *curve = key->curve;
    const zk_group *g1 = zk_group_of(curve->g1), *g2 = zk_group_of(curve->g2);
    struct {
        zk_any_point bare_a, bare_b, a, b, c;
        zk_any_g1 affine_a;
        zk_any_g2 shifted_b;
    } it = {sums[ZK_GROTH16_A], sums[ZK_GROTH16_B2], .c = sums[ZK_GROTH16_C]};
    g1->add_affine(&it.bare_a, &key->alpha1);
    g1->to_affine(&it.affine_a, &it.bare_a);
    g2->add_affine(&it.bare_b, &key->beta2);

    /* No multiple of infinity hides it. Any finite A pairs to the same with a B at infinity. */
    if (zk_g1_is_infinity(&it.affine_a)) {
        it.affine_a = key->alpha1;
        it.bare_b = (zk_any_point){0};
    }
    g2->add(&it.bare_b, &blinding->u_delta);
    g2->to_affine(&it.shifted_b, &it.bare_b);
    curve->g1_ops.mul_many(&it.a, &it.affine_a, &blinding->t_inverse, 1);
    curve->g2_ops.mul_many(&it.b, &it.shifted_b, &blinding->t, 1);
    curve->g1_ops.mul_many(&it.c, &it.affine_a, &blinding->u, 1);
    *out = (zk_groth16_proof){zk_g1_to_affine(curve, &it.a), zk_g2_to_affine(curve, &it.b),
                              zk_g1_to_affine(curve, &it.c)};
    explicit_bzero(&it, sizeof it);
}
