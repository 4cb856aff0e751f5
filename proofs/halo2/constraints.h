/* A circuit's constraints, as terms: its gates, its copies, its lookups and its shuffles. Folded by the
 * challenge y, they vanish on every row exactly if X^n - 1 divides them, and a proof commits to that
 * quotient. */
#pragma once

#include "proofs/halo2/protocol.h"
#include "proofs/halo2/terms.h"

typedef struct {
    zk_scalar *circuits; /* one for each of the circuit's own */
    zk_scalar theta, beta, gamma, y, x;
} zk_halo2_challenges;

/* The prover sums each kind apart, since only the first needs every coset (prover/quotient.c). */
typedef enum {
    ZK_HALO2_FULL_DEGREE, /* the circuit's */
    ZK_HALO2_LOWER_DEGREE,
    ZK_HALO2_ON_USABLE_ROWS, /* of a lower degree without that selector */
    ZK_HALO2_CONSTRAINT_KINDS
} zk_halo2_constraint_kind;

/* The product of the two is 0 on every row. Neighbours often have the same selector. */
typedef struct {
    zk_term selector, value;
    zk_halo2_constraint_kind kind;
} zk_halo2_constraint;

typedef struct {
    zk_term numerator, denominator;
} zk_halo2_fraction;

/* All zero is empty. */
typedef struct {
    zk_terms terms;
    zk_term *queries, *instructions;
    zk_term usable_rows;          /* 1 there, and else 0 */
    zk_halo2_fraction *fractions; /* what each running column gains on a row */
    zk_halo2_constraint *list;    /* in the order of their powers of y, highest first; the gates begin it */
    uint32_t count;
} zk_halo2_constraints;

/* A polynomial's value at x omega^rotation. */
typedef zk_scalar zk_halo2_value_fn(const void *context, uint32_t polynomial, int32_t rotation);

/* Replaces what is there. With `value_at`, every term is a constant; without, they are over cells.
 * Fails:  ZK_E_NOMEM. They are to be freed even then. */
zk_status zk_halo2_constraints_build(zk_halo2_constraints *out, const zk_halo2_protocol *protocol,
                                     const zk_halo2_challenges *challenges, zk_halo2_value_fn *value_at,
                                     const void *context, zk_error *err);

/* `sum`, plus the constraints from `first` to before `end`, each with the power of y that it has in the
 * whole. */
zk_term zk_halo2_constraints_fold(zk_halo2_constraints *constraints, zk_term sum, uint32_t first,
                                  uint32_t end, zk_scalar y);

/* The same for those of one kind. It leaves out the selector that all of ZK_HALO2_ON_USABLE_ROWS have. */
zk_term zk_halo2_constraints_fold_kind(zk_halo2_constraints *constraints, zk_halo2_constraint_kind kind,
                                       zk_term sum, uint32_t first, uint32_t end, zk_scalar y);

/* Leaves them empty. */
void zk_halo2_constraints_free(zk_halo2_constraints *constraints);
