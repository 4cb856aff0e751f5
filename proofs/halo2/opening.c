/* Both schemes come down to e(W, s G2) = e(R + sum of weight * commitment - value * G1, G2), for a W and an
 * R that are made of the prover's last points. A divisor below is zero only if a challenge hits one of a few
 * values, which nobody can bring about. */
#include "proofs/halo2/opening.h"

#include <stdlib.h>

#include "proofs/halo2/fr.h"
#include "proofs/halo2/groups.h"

typedef struct {
    zk_bn254_g1 witness, rest; /* W and R */
    zk_scalar *weights;        /* one for each commitment; they start as zeros */
    zk_scalar value;
    zk_scalar points[ZK_HALO2_MAX_POINTS], factors[ZK_HALO2_MAX_POINTS];
    zk_bn254_g1_affine witnesses[ZK_HALO2_MAX_POINTS];
} equation;

static bool is_true(const equation *sum, const zk_halo2_kzg_key *key, const zk_halo2_claimed *claimed)
{
    zk_bn254_g1 right =
        zk_bn254_g1_mul_many(claimed->commitments, sum->weights, claimed->protocol->first.count);
    right = zk_bn254_g1_add(right, sum->rest);
    const zk_bn254_g1 negated =
        zk_bn254_g1_add(zk_bn254_g1_mul_many(&key->g1, &sum->value, 1), zk_bn254_g1_neg(right));
    const zk_bn254_pair pairs[] = {{zk_bn254_g1_to_affine(sum->witness), &key->s_g2},
                                   {zk_bn254_g1_to_affine(negated), &key->g2}};
    return zk_bn254_pairing_is_one(pairs, ZK_COUNT_OF(pairs));
}

/* Adds a group's polynomials, folded by a challenge and then scaled. The value of each is its claims, weighed
 * by `factors`. */
static void add_group(equation *sum, const zk_halo2_claimed *claimed, const zk_halo2_group *group,
                      zk_scalar challenge, zk_scalar scale, const zk_scalar *factors)
{
    for (uint32_t i = 0; i < group->polynomial_count; i++) {
        const uint32_t polynomial = group->polynomials[i];
        const zk_scalar weight =
            fr_mul(scale, zk_halo2_weight(claimed->protocol, challenge, i, group->polynomial_count));
        sum->weights[polynomial] = fr_add(sum->weights[polynomial], weight);
        for (uint32_t j = 0; j < group->rotation_count; j++) {
            const uint32_t claim = zk_halo2_find_claim(claimed->protocol, polynomial, group->rotations[j]);
            sum->value = fr_add(sum->value, fr_mul(fr_mul(weight, factors[j]), claimed->values[claim]));
        }
    }
}

/* A witness for each point, and powers of u fold the points. zkWasm's own verifier draws u before the
 * witnesses, which lets a prover fit them to it. An honest prover never uses u, so here it is always drawn
 * after them. */
static void fold_gwc(equation *sum, const zk_halo2_claimed *claimed, zk_halo2_proof_reader *reader)
{
    const zk_halo2_protocol *protocol = claimed->protocol;
    const uint32_t count = protocol->group_count;
    const zk_scalar v = zk_halo2_next_challenge(reader), one = fr_one();
    for (uint32_t i = 0; i < count; i++) sum->witnesses[i] = zk_halo2_next_point(reader);
    const zk_scalar u = zk_halo2_next_challenge(reader);

    for (uint32_t i = 0; i < count; i++) {
        const zk_halo2_group *group = &protocol->groups[i];
        sum->factors[i] = fr_pow(u, i);
        sum->points[i] =
            fr_mul(sum->factors[i], zk_halo2_rotate(protocol->circuit, claimed->x, group->rotations[0]));
        add_group(sum, claimed, group, v, sum->factors[i], &one);
    }
    sum->witness = zk_bn254_g1_mul_many(sum->witnesses, sum->factors, count);
    sum->rest = zk_bn254_g1_mul_many(sum->witnesses, sum->points, count);
}

/* At `at`, each of the lowest polynomials that are 1 at one of the points and 0 at the others. */
static void lagrange_factors(zk_scalar *out, const zk_scalar *points, uint32_t count, zk_scalar at)
{
    for (uint32_t i = 0; i < count; i++) {
        zk_scalar numerator = fr_one(), denominator = fr_one();
        for (uint32_t j = 0; j < count; j++) {
            if (j == i) continue;
            numerator = fr_mul(numerator, fr_sub(at, points[j]));
            denominator = fr_mul(denominator, fr_sub(points[i], points[j]));
        }
        out[i] = fr_mul(numerator, fr_invert(denominator));
    }
}

/* Powers of y fold the polynomials of a group. A polynomial's value in the equation is, at u, that of the
 * lowest polynomial through its claims. */
static void fold_shplonk(equation *sum, const zk_halo2_claimed *claimed, zk_halo2_proof_reader *reader)
{
    const zk_halo2_protocol *protocol = claimed->protocol;
    const zk_scalar y = zk_halo2_next_challenge(reader), v = zk_halo2_next_challenge(reader);
    const zk_bn254_g1_affine quotient = zk_halo2_next_point(reader);
    const zk_scalar u = zk_halo2_next_challenge(reader);
    const zk_bn254_g1_affine witness = zk_halo2_next_point(reader);

    sum->witness = zk_bn254_g1_from_affine(witness);
    sum->rest = zk_bn254_g1_mul_two(witness, u, quotient,
                                    zk_bn254_fr_neg(zk_halo2_group_vanishing(protocol, 0, claimed->x, u)));
    for (uint32_t i = 0; i < protocol->group_count; i++) {
        const zk_halo2_group *group = &protocol->groups[i];
        for (uint32_t j = 0; j < group->rotation_count; j++)
            sum->points[j] = zk_halo2_rotate(protocol->circuit, claimed->x, group->rotations[j]);
        lagrange_factors(sum->factors, sum->points, group->rotation_count, u);
        add_group(sum, claimed, group, y, zk_halo2_shplonk_weight(protocol, i, claimed->x, v, u),
                  sum->factors);
    }
}

zk_status zk_halo2_check_opening(bool *holds, zk_halo2_opening_kind kind, const zk_halo2_kzg_key *key,
                                 const zk_halo2_claimed *claimed, zk_halo2_proof_reader *reader,
                                 zk_error *err)
{
    *holds = false;
    const uint32_t count = claimed->protocol->first.count;
    equation *sum = calloc(1, sizeof *sum + count * sizeof *sum->weights);
    if (!sum) return zk_fail(err, ZK_E_NOMEM, "out of memory for the opening of %u commitments", count);
    sum->weights = (zk_scalar *)(sum + 1);
    (kind == ZK_HALO2_SHPLONK ? fold_shplonk : fold_gwc)(sum, claimed, reader);
    *holds = is_true(sum, key, claimed);
    free(sum);
    return ZK_OK;
}
