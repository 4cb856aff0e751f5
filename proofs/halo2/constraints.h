/* A circuit's constraints at one point x: its gates, its permutation and its lookups. Folded by the challenge
 * y, they vanish on every row exactly if x^n - 1 divides them, and a proof commits to that quotient. */
#pragma once

#include "proofs/halo2/circuit.h"
#include "proofs/halo2/instances.h"

/* A running product at x, on the next row, and on the row where it ends. Only a product of the permutation
 * that another continues has the last. */
typedef struct {
    zk_scalar here, next, end;
} zk_halo2_product_values;

/* The input and the table are the sorted ones. */
typedef struct {
    zk_halo2_product_values product;
    zk_scalar input, previous_input, table;
} zk_halo2_lookup_values;

/* The challenges, and what the polynomials are said to be at x. The arrays are as long as the circuit's. */
typedef struct {
    zk_scalar theta, beta, gamma, y, x;
    zk_scalar *challenges, *queries, *sigmas;
    zk_halo2_product_values *products;
    zk_halo2_lookup_values *lookups;
} zk_halo2_evaluations;

/* The polynomial through an instance column, at a point outside the domain. Costs 6 multiplies a value. */
zk_scalar zk_halo2_instance_at(const zk_halo2_circuit *circuit, zk_halo2_instance_column column,
                               zk_scalar point);

/* What the quotient must be at x. `scratch` holds a value for each of the program's instructions. */
zk_scalar zk_halo2_quotient_at(const zk_halo2_circuit *circuit, const zk_halo2_evaluations *at,
                               zk_scalar *scratch);
