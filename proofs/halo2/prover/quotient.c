/* The quotient h has d = degree - 1 pieces of n coefficients, so its values on any d cosets of the domain
 * give it. X^n is some constant t on a coset. The folded constraints there are therefore the values of
 *
 *     part = (t - 1) * sum over j of t^j * piece j
 *
 * and each piece is a linear combination of the d parts. So is its commitment, and no piece is ever formed.
 */
#include <stdlib.h>

#include "proofs/halo2/fr.h"
#include "proofs/halo2/prover/polynomials.h"

#define GENERATOR 7 /* of the field: none of its first powers is in the domain, or in another's coset */

static zk_scalar shift_of(uint32_t coset)
{
    return fr_pow(zk_bn254_fr_from_u64(GENERATOR), coset + 1);
}

static uint32_t coset_count(const zk_halo2_prover *prover)
{
    return prover->circuit->degree - 1;
}

/* A coset */

/* The sum so far is the first temporary's. */
static void prove_part(zk_halo2_device *device, uint32_t coset, const void *context)
{
    const zk_term *sums = context;
    const zk_halo2_plan *plan = &device->prover->plan;
    const uint32_t sum = plan->temporaries, part = plan->parts + coset;
    device->shift = shift_of(coset);
    const zk_view slot = zk_halo2_make(device, sum, ZK_HALO2_ON_COSET);
    for (uint32_t pass = 0; pass < plan->pass_count; pass++) {
        zk_halo2_assign(device, &plan->constraints.terms, &(zk_halo2_assignment){sums[pass], sum}, 1,
                        ZK_HALO2_ON_COSET);
        zk_halo2_release(device, sum, ZK_HALO2_ON_COSET);
        for (uint32_t i = 0; i < plan->protocol.first.count; i++)
            if (plan->last_passes[i] <= pass) zk_halo2_drop(device, i, ZK_HALO2_ON_COSET);
    }
    const zk_ntt_op forward = zk_halo2_transform(device->cache.shape.log_n, slot, device->shift);
    zk_queue_op(&device->cache.queue, (zk_op){ZK_OP_NTT, .ntt = zk_ntt_inverse(&forward)});
    zk_cache_rename(&device->cache, zk_halo2_column_of(sum, ZK_HALO2_ON_COSET),
                    zk_halo2_column_of(part, ZK_HALO2_COEFFICIENTS));
    zk_halo2_share(device, part, ZK_HALO2_COEFFICIENTS);
    device->prover->commitments[part] = zk_halo2_commit_to(device, part);
}

static zk_status prove_parts(zk_halo2_prover *prover, zk_error *err)
{
    zk_halo2_plan *plan = &prover->plan;
    zk_term *sums = calloc(plan->pass_count, sizeof *sums);
    if (!sums) return zk_fail(err, ZK_E_NOMEM, "out of memory for the quotient's passes");
    const zk_term so_far = zk_term_cell(&plan->constraints.terms, plan->temporaries, 0);
    for (uint32_t pass = 0, first = 0; pass < plan->pass_count; first = plan->pass_ends[pass++])
        sums[pass] = zk_halo2_constraints_fold(&plan->constraints, pass ? so_far : ZK_TERM_ZERO, first,
                                               plan->pass_ends[pass], plan->challenges.y);
    const zk_status status = zk_halo2_round(prover, coset_count(prover), prove_part, sums, err);
    free(sums);
    return status;
}

/* The pieces */

/* Sets weights[j * d + c] to that of part c in piece j: coefficient j of the Lagrange polynomial of c's t,
 * over t - 1. */
static void weigh_parts(zk_scalar *weights, const zk_halo2_prover *prover)
{
    const uint32_t d = coset_count(prover);
    zk_scalar t[ZK_HALO2_MAX_DEGREE], vanishing[ZK_HALO2_MAX_DEGREE] = {fr_one()};
    for (uint32_t c = 0; c < d; c++) {
        t[c] = fr_pow(shift_of(c), UINT64_C(1) << prover->circuit->log_n);
        for (uint32_t j = c + 2; j-- > 0;)
            vanishing[j] = fr_sub(j ? vanishing[j - 1] : fr_zero(), fr_mul(t[c], vanishing[j]));
    }
    for (uint32_t c = 0; c < d; c++) {
        zk_scalar coefficient = fr_zero(), at_t = fr_zero();
        for (size_t j = d; j-- > 0;) {
            weights[j * d + c] = coefficient = fr_add(fr_mul(coefficient, t[c]), vanishing[j + 1]);
            at_t = fr_add(fr_mul(at_t, t[c]), coefficient);
        }
        const zk_scalar scale = fr_invert(fr_mul(at_t, fr_sub(t[c], fr_one())));
        for (size_t j = 0; j < d; j++) weights[j * d + c] = fr_mul(weights[j * d + c], scale);
    }
}

/* What is opened is the sum of x^(n j) times piece j. */
static void combine_at_x(zk_halo2_device *device, uint32_t item, const void *context)
{
    (void)item;
    const zk_scalar *weights = context;
    const zk_halo2_plan *plan = &device->prover->plan;
    const uint32_t d = coset_count(device->prover), quotient = plan->protocol.first.quotient;
    const zk_scalar across_piece = fr_pow(plan->challenges.x, UINT64_C(1) << device->cache.shape.log_n);
    uint32_t parts[ZK_HALO2_MAX_DEGREE];
    zk_scalar at_x[ZK_HALO2_MAX_DEGREE] = {0};
    for (uint32_t c = 0; c < d; c++) {
        parts[c] = plan->parts + c;
        for (size_t j = d; j-- > 0;) at_x[c] = fr_add(fr_mul(at_x[c], across_piece), weights[j * d + c]);
    }
    zk_halo2_combine(device, quotient, parts, at_x, d);
    zk_halo2_share(device, quotient, ZK_HALO2_COEFFICIENTS);
    for (uint32_t c = 0; c < d; c++) zk_halo2_drop(device, parts[c], ZK_HALO2_COEFFICIENTS);
}

zk_status zk_halo2_prove_quotient(zk_halo2_prover *prover, zk_error *err)
{
    const size_t d = coset_count(prover);
    zk_scalar *weights = calloc(d * d, sizeof *weights);
    if (!weights) return zk_fail(err, ZK_E_NOMEM, "out of memory for the quotient's weights");
    weigh_parts(weights, prover);
    prover->plan.challenges.y = zk_halo2_draw(&prover->writer);
    zk_status status = prove_parts(prover, err);
    if (status == ZK_OK) {
        for (size_t j = 0; j < d; j++) {
            const zk_bn254_g1 piece =
                zk_bn254_g1_mul_many(prover->commitments + prover->plan.parts, weights + j * d, d);
            zk_halo2_put_point(&prover->writer, zk_bn254_g1_to_affine(piece), true);
        }
        prover->plan.challenges.x = zk_halo2_draw(&prover->writer);
        status = zk_halo2_round(prover, 1, combine_at_x, weights, err);
    }
    free(weights);
    return status;
}
