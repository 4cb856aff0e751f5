/* Turns terms into a program for a device's registers. A shared term stays in its register while there is
 * room, and is otherwise computed again. */
#pragma once

#include "proofs/halo2/terms.h"
#include "runtime/column_program.h"

/* For each node that a program uses. Computing terms again could otherwise take exponentially many. */
#define ZK_HALO2_MAX_STEPS_A_NODE 32

typedef struct {
    zk_term term;
    uint32_t polynomial; /* that gets its value on each row; no later assignment's term may read it */
} zk_halo2_assignment;

/* The program's columns are the polynomials' numbers.
 * Fails:  ZK_E_INPUT if it takes more registers or steps than there are; ZK_E_NOMEM. It is to be freed even
 * then. */
zk_status zk_halo2_compile(zk_column_program *out, const zk_terms *terms,
                           const zk_halo2_assignment *assignments, uint32_t count, unsigned registers,
                           zk_error *err);

void zk_halo2_program_free(zk_column_program *program);

/* Gives that ZK_E_INPUT. */
zk_status zk_halo2_refuse_as_too_large(unsigned registers, zk_error *err);
