/* What a circuit's proofs need, before any challenge is known: the passes in which a coset's constraints are
 * evaluated, and a device's memory. */
#pragma once

#include "proofs/halo2/constraints.h"
#include "proofs/halo2/prover/compile.h"
#include "runtime/cost.h"

#define ZK_HALO2_TEMPORARIES ZK_HALO2_CONSTRAINT_KINDS
#define ZK_HALO2_EVERY_KIND ((1U << ZK_HALO2_CONSTRAINT_KINDS) - 1)
#define ZK_HALO2_TERMS_A_PASS 16 /* of a linear combination */

/* A device may have a polynomial in each of these forms, as a column of its cache. */
typedef enum { ZK_HALO2_VALUES, ZK_HALO2_COEFFICIENTS, ZK_HALO2_ON_COSET, ZK_HALO2_FORMS } zk_halo2_form;

static inline uint32_t zk_halo2_column_of(uint32_t polynomial, zk_halo2_form form)
{
    return polynomial * ZK_HALO2_FORMS + form;
}

typedef struct {
    zk_halo2_protocol protocol;
    zk_halo2_challenges challenges; /* random, until a prover sets them */
    zk_halo2_constraints constraints;

    /* The prover's own polynomials, after the protocol's. */
    uint32_t parts;        /* the quotient's, one for each coset */
    uint32_t residues;     /* two for each coset: see quotient.c */
    uint32_t combinations; /* one for each group of the opening */
    uint32_t witness;      /* of the opening */
    uint32_t temporaries, polynomial_count;

    uint32_t *pass_ends, pass_count; /* among the constraints */
    uint32_t *last_passes;           /* that needs each of the protocol's polynomials */
    uint32_t most_live;              /* polynomials on a coset at once */
    uint32_t span;                   /* from the lowest rotation to the highest */

    zk_column_program largest; /* the counts that no program passes, once a device has given its registers */
} zk_halo2_plan;

/* It must not move afterwards, and is to be freed even after ZK_E_NOMEM. */
zk_status zk_halo2_plan_init(zk_halo2_plan *out, const zk_halo2_circuit *circuit,
                             zk_halo2_opening_kind opening, zk_error *err);
void zk_halo2_plan_free(zk_halo2_plan *plan);

/* A program that adds a pass's constraints to the temporary whose number is their kind. `kinds` has a bit for
 * each that is wanted. It has no steps if there are none. Fails: as zk_halo2_compile. */
zk_status zk_halo2_compile_pass(zk_column_program *out, zk_halo2_plan *plan, uint32_t pass, unsigned kinds,
                                unsigned registers, zk_error *err);

zk_cost zk_halo2_plan_cost(const zk_halo2_plan *plan);

typedef struct {
    zk_cache_shape cache;
    zk_workspace_needs needs;
    uint32_t slice_rows;   /* a column is summed in slices, which bounds the scratch */
    uint32_t most_spilled; /* columns */
} zk_halo2_device_plan;

/* Takes as many slots as are of use and fit the room, or the least for work that `commits_only`.
 * Fails:  ZK_E_NOMEM, with the bytes needed, and *out is then the least plan; ZK_E_INPUT as zk_halo2_compile.
 */
zk_status zk_halo2_plan_device(zk_halo2_device_plan *out, zk_halo2_plan *plan, const zk_device *device,
                               zk_footprint room, bool commits_only, zk_error *err);

/* The polynomials that one device makes and others read. */
uint32_t zk_halo2_shared_count(const zk_halo2_plan *plan);

/* The operations that the plan has made room for. */

/* Gives a point in parts. */
zk_op zk_halo2_sum_slice(const zk_bases *g_lagrange, zk_view values, zk_view sum, uint64_t first,
                         uint64_t rows);

/* From coefficients to the values on the coset of `shift`, both in natural order. */
zk_ntt_op zk_halo2_transform(unsigned log_n, zk_view data, zk_scalar shift);
