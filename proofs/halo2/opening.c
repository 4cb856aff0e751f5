/* Both schemes come down to e(W, s G2) = e(R + sum of weight * commitment - value * G1, G2), for a W and an
 * R that are made of the prover's last points. A divisor below is zero only if a challenge hits one of a few
 * values, which nobody can bring about. */
#include "proofs/halo2/opening.h"

#include <stdlib.h>

#include "proofs/halo2/fr.h"

typedef struct {
    zk_bn254_g1 witness, rest; /* W and R */
    zk_scalar *weights;        /* one for each commitment; they start as zeros */
    zk_scalar value;
} equation;

static bool is_true(const equation *sum, const zk_halo2_kzg_key *key, const zk_halo2_claims *claims)
{
    zk_bn254_g1 right = zk_bn254_g1_mul_many(claims->commitments, sum->weights, claims->commitment_count);
    right = zk_bn254_g1_add(right, sum->rest);
    const zk_bn254_g1 negated =
        zk_bn254_g1_add(zk_bn254_g1_mul_many(&key->g1, &sum->value, 1), zk_bn254_g1_neg(right));
    const zk_bn254_pair pairs[] = {{zk_bn254_g1_to_affine(sum->witness), &key->s_g2},
                                   {zk_bn254_g1_to_affine(negated), &key->g2}};
    return zk_bn254_pairing_is_one(pairs, ZK_COUNT_OF(pairs));
}

static zk_status out_of_memory(const zk_halo2_claims *claims, zk_error *err)
{
    return zk_fail(err, ZK_E_NOMEM, "out of memory for the opening of %u commitments",
                   claims->commitment_count);
}

/* GWC: a witness for each point. Powers of v fold the claims at one point, and powers of u the points. */
static zk_status fold_gwc(equation *sum, const zk_halo2_claims *claims, zk_halo2_proof_reader *reader,
                          zk_error *err)
{
    const uint32_t count = claims->point_count;
    zk_bn254_g1_affine *witnesses = calloc(count, sizeof *witnesses);
    zk_scalar *factors = calloc(count, sizeof *factors);
    const zk_status status = witnesses && factors ? ZK_OK : out_of_memory(claims, err);
    if (status != ZK_OK) goto done;

    const zk_scalar v = zk_halo2_squeeze(&reader->transcript);
    for (uint32_t i = 0; i < count; i++) witnesses[i] = zk_halo2_next_point(reader);
    const zk_scalar u = zk_halo2_squeeze(&reader->transcript);

    for (uint32_t i = 0; i < count; i++) factors[i] = fr_mul(fr_pow(u, i), claims->points[i]);
    sum->rest = zk_bn254_g1_mul_many(witnesses, factors, count);
    for (uint32_t i = 0; i < count; i++) factors[i] = fr_pow(u, i);
    sum->witness = zk_bn254_g1_mul_many(witnesses, factors, count);

    for (const zk_halo2_claim *claim = claims->claims; claim < claims->claims + claims->claim_count;
         claim++) {
        zk_scalar *factor = &factors[claim->point];
        sum->weights[claim->commitment] = fr_add(sum->weights[claim->commitment], *factor);
        sum->value = fr_add(sum->value, fr_mul(*factor, claim->value));
        *factor = fr_mul(*factor, v);
    }
done:
    free(factors);
    free(witnesses);
    return status;
}

/* SHPLONK */

typedef struct {
    uint64_t bits[ZK_HALO2_MAX_POINTS / 64];
} point_set;

/* The commitments that are opened at the same points. */
typedef struct {
    const point_set *points;
    zk_scalar next_weight;
} group;

/* The product of (at - z) over the set's points z, leaving out the one of index `skipped` if there is one. */
static zk_scalar vanishing(zk_scalar at, const point_set *set, uint32_t skipped,
                           const zk_halo2_claims *claims)
{
    zk_scalar product = fr_one();
    for (uint32_t i = 0; i < claims->point_count; i++)
        if (i != skipped && set->bits[i / 64] >> i % 64 & 1)
            product = fr_mul(product, fr_sub(at, claims->points[i]));
    return product;
}

/* Powers of y fold the polynomials of a group, and powers of v the groups, both in order of first appearance.
 * With Z_i vanishing on group i's points, that group is also scaled by Z_0(u) / Z_i(u). A polynomial's value
 * in the equation is, at u, that of the lowest polynomial through its claims. */
static zk_status fold_shplonk(equation *sum, const zk_halo2_claims *claims, zk_halo2_proof_reader *reader,
                              zk_error *err)
{
    point_set *sets = calloc(claims->commitment_count, sizeof *sets);
    group *groups = calloc(claims->commitment_count, sizeof *groups);
    bool *is_weighted = calloc(claims->commitment_count, sizeof *is_weighted);
    const zk_status status = sets && groups && is_weighted ? ZK_OK : out_of_memory(claims, err);
    if (status != ZK_OK) goto done;

    const zk_scalar y = zk_halo2_squeeze(&reader->transcript), v = zk_halo2_squeeze(&reader->transcript);
    const zk_bn254_g1_affine quotient = zk_halo2_next_point(reader);
    const zk_scalar u = zk_halo2_squeeze(&reader->transcript);
    const zk_bn254_g1_affine witness = zk_halo2_next_point(reader);

    const zk_halo2_claim *const first = claims->claims, *const end = first + claims->claim_count;
    for (const zk_halo2_claim *claim = first; claim < end; claim++)
        sets[claim->commitment].bits[claim->point / 64] |= (uint64_t)1 << claim->point % 64;
    const zk_scalar z_0 = vanishing(u, &sets[first->commitment], UINT32_MAX, claims);
    sum->witness = zk_bn254_g1_from_affine(witness);
    sum->rest = zk_bn254_g1_mul_two(witness, u, quotient, zk_bn254_fr_neg(z_0));

    uint32_t group_count = 0;
    for (const zk_halo2_claim *claim = first; claim < end; claim++) {
        const point_set *set = &sets[claim->commitment];
        zk_scalar *weight = &sum->weights[claim->commitment];
        if (!is_weighted[claim->commitment]) {
            uint32_t i = 0;
            while (i < group_count && memcmp(groups[i].points, set, sizeof *set) != 0) i++;
            if (i == group_count) {
                const zk_scalar scale = fr_mul(z_0, fr_invert(vanishing(u, set, UINT32_MAX, claims)));
                groups[group_count++] = (group){set, fr_mul(fr_pow(v, i), scale)};
            }
            *weight = groups[i].next_weight;
            groups[i].next_weight = fr_mul(*weight, y);
            is_weighted[claim->commitment] = true;
        }
        const zk_scalar lagrange =
            fr_mul(vanishing(u, set, claim->point, claims),
                   fr_invert(vanishing(claims->points[claim->point], set, claim->point, claims)));
        sum->value = fr_add(sum->value, fr_mul(*weight, fr_mul(lagrange, claim->value)));
    }
done:
    free(is_weighted);
    free(groups);
    free(sets);
    return status;
}

zk_status zk_halo2_check_opening(bool *holds, zk_halo2_opening_kind kind, const zk_halo2_kzg_key *key,
                                 const zk_halo2_claims *claims, zk_halo2_proof_reader *reader, zk_error *err)
{
    *holds = false;
    equation sum = {.weights = calloc(claims->commitment_count, sizeof *sum.weights)};
    if (!sum.weights) return out_of_memory(claims, err);
    const zk_status status = kind == ZK_HALO2_SHPLONK ? fold_shplonk(&sum, claims, reader, err)
                                                      : fold_gwc(&sum, claims, reader, err);
    if (status == ZK_OK) *holds = is_true(&sum, key, claims);
    free(sum.weights);
    return status;
}
