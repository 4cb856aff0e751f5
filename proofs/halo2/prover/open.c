/* The polynomials' values around x, and the opening that shows them (proofs/halo2/opening.c). Dividing by X -
 * z drops the remainder, so the claimed values never have to be subtracted. */
#include <stdlib.h>

#include "proofs/halo2/fr.h"
#include "proofs/halo2/groups.h"
#include "proofs/halo2/prover/polynomials.h"

static zk_scalar point_at(const zk_halo2_prover *prover, int32_t rotation)
{
    return zk_halo2_rotate(prover->circuit, prover->plan.challenges.x, rotation);
}

static void evaluate_claims(zk_halo2_device *device, uint32_t polynomial, const void *context)
{
    (void)context;
    zk_halo2_prover *prover = device->prover;
    const zk_halo2_protocol *protocol = &prover->plan.protocol;
    for (uint32_t i = protocol->first_claims[polynomial]; i != ZK_HALO2_NO_CLAIM;
         i = protocol->claims[i].next)
        prover->values[i] =
            zk_halo2_evaluate(device, polynomial, point_at(prover, protocol->claims[i].rotation));
}

zk_status zk_halo2_prove_evaluations(zk_halo2_prover *prover, zk_error *err)
{
    const zk_halo2_protocol *protocol = &prover->plan.protocol;
    const zk_status status = zk_halo2_round(prover, protocol->first.quotient, evaluate_claims, NULL, err);
    for (uint32_t i = 0; i < protocol->sent_count && status == ZK_OK; i++)
        zk_halo2_put_scalar(&prover->writer, prover->values[protocol->sent[i]], true);
    return status;
}

/* Leaves `sum` held. */
static void fold_group(zk_halo2_device *device, uint32_t sum, uint32_t index, zk_scalar challenge)
{
    const zk_halo2_protocol *protocol = &device->prover->plan.protocol;
    const zk_halo2_group *group = &protocol->groups[index];
    zk_scalar *weights = calloc(group->polynomial_count, sizeof *weights);
    if (zk_halo2_has_memory(device, weights)) {
        for (uint32_t i = 0; i < group->polynomial_count; i++)
            weights[i] = zk_halo2_weight(protocol, challenge, i, group->polynomial_count);
        zk_halo2_combine(device, sum, group->polynomials, weights, group->polynomial_count);
    } else {
        zk_halo2_make(device, sum, ZK_HALO2_COEFFICIENTS);
    }
    free(weights);
}

static void add_to(zk_halo2_device *device, uint32_t sum, uint32_t polynomial, zk_scalar weight)
{
    zk_halo2_combine(device, sum, &polynomial, &weight, 1);
    zk_halo2_release(device, sum, ZK_HALO2_COEFFICIENTS);
}

static zk_bn254_g1_affine commit_to_quotient(zk_halo2_device *device, uint32_t polynomial, zk_scalar point)
{
    zk_halo2_divide(device, polynomial, point);
    const zk_bn254_g1_affine commitment = zk_halo2_commit_to(device, polynomial);
    zk_halo2_drop(device, polynomial, ZK_HALO2_COEFFICIENTS);
    return commitment;
}

/* GWC */

typedef struct {
    zk_scalar v;
    zk_bn254_g1_affine *witnesses;
} gwc;

static void open_at_point(zk_halo2_device *device, uint32_t group, const void *context)
{
    const gwc *opening = context;
    const zk_halo2_plan *plan = &device->prover->plan;
    fold_group(device, plan->witness, group, opening->v);
    zk_halo2_release(device, plan->witness, ZK_HALO2_COEFFICIENTS);
    opening->witnesses[group] = commit_to_quotient(
        device, plan->witness, point_at(device->prover, plan->protocol.groups[group].rotations[0]));
}

static zk_status prove_gwc(zk_halo2_prover *prover, zk_error *err)
{
    const uint32_t count = prover->plan.protocol.group_count;
    const gwc opening = {zk_halo2_draw(&prover->writer), calloc(count, sizeof *opening.witnesses)};
    if (!opening.witnesses) return zk_fail(err, ZK_E_NOMEM, "out of memory for an opening");
    const zk_status status = zk_halo2_round(prover, count, open_at_point, &opening, err);
    for (uint32_t i = 0; i < count && status == ZK_OK; i++)
        zk_halo2_put_point(&prover->writer, opening.witnesses[i], true);
    free(opening.witnesses);
    return status;
}

/* SHPLONK */

typedef struct {
    zk_scalar y, v, u;
} shplonk;

static void combine_group(zk_halo2_device *device, uint32_t group, const void *context)
{
    const uint32_t combination = device->prover->plan.combinations + group;
    fold_group(device, combination, group, ((const shplonk *)context)->y);
    zk_halo2_share(device, combination, ZK_HALO2_COEFFICIENTS);
}

/* The sum of each group's combination, divided by the polynomial that vanishes on its points. */
static void commit_to_first_witness(zk_halo2_device *device, uint32_t item, const void *context)
{
    (void)item;
    zk_halo2_prover *prover = device->prover;
    const zk_halo2_plan *plan = &prover->plan;
    const zk_halo2_protocol *protocol = &plan->protocol;
    for (uint32_t i = 0; i < protocol->group_count; i++) {
        add_to(device, plan->temporaries, plan->combinations + i, fr_one());
        for (uint32_t j = 0; j < protocol->groups[i].rotation_count; j++)
            zk_halo2_divide(device, plan->temporaries, point_at(prover, protocol->groups[i].rotations[j]));
        add_to(device, plan->witness, plan->temporaries,
               zk_halo2_weight(protocol, ((const shplonk *)context)->v, i, protocol->group_count));
        zk_halo2_drop(device, plan->temporaries, ZK_HALO2_COEFFICIENTS);
    }
    prover->commitments[plan->witness] = zk_halo2_commit_to(device, plan->witness);
}

static void commit_to_second_witness(zk_halo2_device *device, uint32_t item, const void *context)
{
    (void)item;
    const shplonk *opening = context;
    zk_halo2_prover *prover = device->prover;
    const zk_halo2_plan *plan = &prover->plan;
    const zk_scalar x = plan->challenges.x;
    add_to(device, plan->temporaries, plan->witness,
           zk_bn254_fr_neg(zk_halo2_group_vanishing(&plan->protocol, 0, x, opening->u)));
    for (uint32_t i = 0; i < plan->protocol.group_count; i++)
        add_to(device, plan->temporaries, plan->combinations + i,
               zk_halo2_shplonk_weight(&plan->protocol, i, x, opening->v, opening->u));
    prover->commitments[plan->witness] = commit_to_quotient(device, plan->temporaries, opening->u);
}

static zk_status prove_shplonk(zk_halo2_prover *prover, zk_error *err)
{
    shplonk opening;
    opening.y = zk_halo2_draw(&prover->writer);
    opening.v = zk_halo2_draw(&prover->writer);
    zk_status status =
        zk_halo2_round(prover, prover->plan.protocol.group_count, combine_group, &opening, err);
    if (status == ZK_OK) status = zk_halo2_round(prover, 1, commit_to_first_witness, &opening, err);
    if (status != ZK_OK) return status;
    zk_halo2_put_point(&prover->writer, prover->commitments[prover->plan.witness], true);
    opening.u = zk_halo2_draw(&prover->writer);
    status = zk_halo2_round(prover, 1, commit_to_second_witness, &opening, err);
    if (status == ZK_OK) zk_halo2_put_point(&prover->writer, prover->commitments[prover->plan.witness], true);
    return status;
}

zk_status zk_halo2_prove_opening(zk_halo2_prover *prover, zk_error *err)
{
    return prover->job.key->vkey->opening == ZK_HALO2_GWC ? prove_gwc(prover, err)
                                                          : prove_shplonk(prover, err);
}
