/* The quotient h has d = degree - 1 pieces of n coefficients, so its values on any d cosets of the domain
 * give it. X^n is some constant t on a coset, so a polynomial's values there give its residue mod X^n - t.
 * That of the folded constraints is
 *
 *     part = (t - 1) * sum over j of t^j * piece j
 *
 * and each piece is a linear combination of the d parts. So is its commitment, and no piece is ever formed.
 *
 * Only constraints of the full degree are evaluated on the last coset. The others come to
 *
 *     lower + usable_rows * on_usable_rows
 *
 * in which both sums have fewer than d n coefficients. Their residues are then polynomials in t of a degree
 * below d, so those on the last coset follow from those on the other cosets and on the domain, where t is 1.
 * There the columns need no transform, and both sums are 0 but for the second one's few unusable rows. */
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

static zk_scalar t_of(const zk_halo2_prover *prover, uint32_t coset)
{
    return fr_pow(shift_of(coset), UINT64_C(1) << prover->circuit->log_n);
}

/* Where the residue of one kind's sum on a coset is kept. The last coset's two places are for its sum of the
 * full degree, and for the domain's on_usable_rows. */
static uint32_t residue_of(const zk_halo2_prover *prover, zk_halo2_constraint_kind kind, uint32_t coset)
{
    return prover->plan.residues + 2 * coset + (kind == ZK_HALO2_ON_USABLE_ROWS);
}

/* Sums. Each kind's is the temporary of that number. */

enum { ON_A_COSET, ON_THE_LAST_COSET, ON_THE_DOMAIN, PLACES };

static const struct {
    unsigned kinds;
    zk_halo2_form form;
} places[PLACES] = {
    [ON_A_COSET] = {ZK_HALO2_EVERY_KIND, ZK_HALO2_ON_COSET},
    [ON_THE_LAST_COSET] = {1 << ZK_HALO2_FULL_DEGREE, ZK_HALO2_ON_COSET},
    [ON_THE_DOMAIN] = {1 << ZK_HALO2_ON_USABLE_ROWS, ZK_HALO2_VALUES},
};

typedef struct {
    zk_column_program (*passes)[PLACES];
    bool has_full_degree;
    zk_term whole, selected; /* the three sums joined; and the last of them alone, with its selector */
} programs;

/* Leaves the place's sums held. */
static void sum_constraints(zk_halo2_device *device, const programs *all, unsigned place)
{
    const zk_halo2_plan *plan = &device->prover->plan;
    const zk_halo2_layout *first = &plan->protocol.first;
    for (zk_halo2_constraint_kind kind = 0; kind < ZK_HALO2_CONSTRAINT_KINDS; kind++)
        if (places[place].kinds >> kind & 1)
            zk_queue_zero(&device->cache.queue,
                          zk_halo2_make(device, plan->temporaries + kind, places[place].form),
                          zk_cache_column_bytes(&device->cache));
    for (uint32_t pass = 0; pass < plan->pass_count; pass++) {
        zk_halo2_run(device, &all->passes[pass][place], places[place].form);
        for (uint32_t i = 0; i < first->count; i++)
            if (plan->last_passes[i] <= pass && i != first->first_row)
                zk_halo2_drop(device, i, ZK_HALO2_ON_COSET);
    }
}

static void share_residue(zk_halo2_device *device, zk_halo2_constraint_kind kind, zk_halo2_form form,
                          uint32_t coset)
{
    const uint32_t residue = residue_of(device->prover, kind, coset);
    zk_halo2_interpolate(device, device->prover->plan.temporaries + kind, form, residue);
    zk_halo2_share(device, residue, ZK_HALO2_COEFFICIENTS);
}

/* Parts */

/* Leaves its coefficients held. They are those of a term on the device's coset. */
static void make_part(zk_halo2_device *device, uint32_t coset, zk_term term)
{
    const zk_halo2_plan *plan = &device->prover->plan;
    zk_halo2_assign(device, &plan->constraints.terms, &(zk_halo2_assignment){term, plan->temporaries}, 1,
                    ZK_HALO2_ON_COSET);
    zk_halo2_drop(device, plan->protocol.first.first_row, ZK_HALO2_ON_COSET);
    zk_halo2_interpolate(device, plan->temporaries, ZK_HALO2_ON_COSET, plan->parts + coset);
}

static void commit_to_part(zk_halo2_device *device, uint32_t coset)
{
    const uint32_t part = device->prover->plan.parts + coset;
    zk_halo2_share(device, part, ZK_HALO2_COEFFICIENTS);
    device->prover->commitments[part] = zk_halo2_commit_to(device, part);
}

static void begin_last_part(zk_halo2_device *device, const programs *all, uint32_t coset)
{
    const zk_halo2_layout *first = &device->prover->plan.protocol.first;
    sum_constraints(device, all, ON_THE_DOMAIN);
    zk_halo2_drop(device, first->identity, ZK_HALO2_VALUES);
    share_residue(device, ZK_HALO2_ON_USABLE_ROWS, ZK_HALO2_VALUES, coset);
    if (!all->has_full_degree) return;
    sum_constraints(device, all, ON_THE_LAST_COSET);
    zk_halo2_drop(device, first->first_row, ZK_HALO2_ON_COSET);
    share_residue(device, ZK_HALO2_FULL_DEGREE, ZK_HALO2_ON_COSET, coset);
}

/* The last coset is the first item, while the columns still have their values. */
static void prove_coset(zk_halo2_device *device, uint32_t item, const void *context)
{
    const programs *all = context;
    const uint32_t coset = coset_count(device->prover) - 1 - item;
    device->shift = shift_of(coset);
    if (item == 0) return begin_last_part(device, all, coset);
    sum_constraints(device, all, ON_A_COSET);
    zk_halo2_release(device, device->prover->plan.temporaries, ZK_HALO2_ON_COSET);
    make_part(device, coset, all->whole);
    share_residue(device, ZK_HALO2_LOWER_DEGREE, ZK_HALO2_ON_COSET, coset);
    share_residue(device, ZK_HALO2_ON_USABLE_ROWS, ZK_HALO2_ON_COSET, coset);
    commit_to_part(device, coset);
}

/* At the last coset's t, the Lagrange polynomial of each other coset's, and in the last place that of 1. */
static void weigh_residues(zk_scalar *weights, const zk_halo2_prover *prover)
{
    const uint32_t d = coset_count(prover);
    const zk_scalar at = t_of(prover, d - 1);
    zk_scalar t[ZK_HALO2_MAX_DEGREE];
    for (uint32_t c = 0; c < d; c++) t[c] = c + 1 < d ? t_of(prover, c) : fr_one();
    for (uint32_t c = 0; c < d; c++) {
        zk_scalar numerator = fr_one(), denominator = fr_one();
        for (uint32_t other = 0; other < d; other++) {
            if (other == c) continue;
            numerator = fr_mul(numerator, fr_sub(at, t[other]));
            denominator = fr_mul(denominator, fr_sub(t[c], t[other]));
        }
        weights[c] = fr_mul(numerator, fr_invert(denominator));
    }
}

/* Adds one kind's first residues to a polynomial, which is left held, and drops them. */
static void add_residues(zk_halo2_device *device, uint32_t sum, zk_halo2_constraint_kind kind,
                         const zk_scalar *weights, uint32_t count)
{
    uint32_t residues[ZK_HALO2_MAX_DEGREE] = {0};
    for (uint32_t c = 0; c < count; c++) residues[c] = residue_of(device->prover, kind, c);
    zk_halo2_combine(device, sum, residues, weights, count);
    for (uint32_t c = 0; c < count; c++) zk_halo2_drop(device, residues[c], ZK_HALO2_COEFFICIENTS);
}

static void finish_last_part(zk_halo2_device *device, uint32_t item, const void *context)
{
    (void)item;
    const programs *all = context;
    const zk_halo2_plan *plan = &device->prover->plan;
    const uint32_t d = coset_count(device->prover), part = plan->parts + d - 1,
                   on_usable_rows = plan->temporaries + ZK_HALO2_ON_USABLE_ROWS;
    zk_scalar weights[ZK_HALO2_MAX_DEGREE];
    weigh_residues(weights, device->prover);
    device->shift = shift_of(d - 1);
    add_residues(device, on_usable_rows, ZK_HALO2_ON_USABLE_ROWS, weights, d);
    zk_halo2_release(device, on_usable_rows, ZK_HALO2_COEFFICIENTS);
    make_part(device, d - 1, all->selected);
    zk_halo2_drop(device, on_usable_rows, ZK_HALO2_COEFFICIENTS);
    zk_halo2_drop(device, on_usable_rows, ZK_HALO2_ON_COSET);

    weights[d - 1] = fr_one();
    zk_halo2_release(device, part, ZK_HALO2_COEFFICIENTS);
    add_residues(device, part, ZK_HALO2_LOWER_DEGREE, weights, d - 1 + all->has_full_degree);
    commit_to_part(device, d - 1);
}

/* A proof's devices are all of one kind, so they share their programs. */
static zk_status compile_programs(programs *out, zk_halo2_prover *prover, zk_error *err)
{
    zk_halo2_plan *plan = &prover->plan;
    zk_terms *terms = &plan->constraints.terms;
    zk_term sums[ZK_HALO2_CONSTRAINT_KINDS];
    for (uint32_t kind = 0; kind < ZK_HALO2_CONSTRAINT_KINDS; kind++)
        sums[kind] = zk_term_cell(terms, plan->temporaries + kind, 0);
    out->selected = zk_term_mul(terms, plan->constraints.usable_rows, sums[ZK_HALO2_ON_USABLE_ROWS]);
    out->whole = zk_term_add(
        terms, zk_term_add(terms, sums[ZK_HALO2_FULL_DEGREE], sums[ZK_HALO2_LOWER_DEGREE]), out->selected);
    zk_status status = ZK_OK;
    for (uint32_t pass = 0; pass < plan->pass_count; pass++) {
        zk_column_program *at = out->passes[pass];
        for (unsigned place = 0; place < PLACES && status == ZK_OK; place++)
            status = zk_halo2_compile_pass(&at[place], plan, pass, places[place].kinds,
                                           zk_halo2_registers(prover->devices[0]), err);
        at[ON_THE_DOMAIN].first_row = zk_halo2_usable_rows(prover->circuit);
        out->has_full_degree |= at[ON_THE_LAST_COSET].step_count > 0;
    }
    return status;
}

static zk_status prove_parts(zk_halo2_prover *prover, zk_error *err)
{
    programs all = {.passes = calloc(prover->plan.pass_count, sizeof *all.passes)};
    if (!all.passes) return zk_fail(err, ZK_E_NOMEM, "out of memory for the quotient's passes");
    zk_status status = compile_programs(&all, prover, err);
    if (status == ZK_OK) status = zk_halo2_round(prover, coset_count(prover), prove_coset, &all, err);
    if (status == ZK_OK) status = zk_halo2_round(prover, 1, finish_last_part, &all, err);
    for (uint32_t pass = 0; pass < prover->plan.pass_count; pass++)
        for (unsigned place = 0; place < PLACES; place++) zk_halo2_program_free(&all.passes[pass][place]);
    free(all.passes);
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
        t[c] = t_of(prover, c);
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
