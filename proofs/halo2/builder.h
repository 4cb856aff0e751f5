/* Builds a program from expression trees, with one instruction for all terms that are equal, or that differ
 * only in sign or in the order of two operands. Adding 0 and multiplying by 0, 1 or -1 take none. */
#pragma once

#include "proofs/halo2/program.h"

#define ZK_HALO2_MAX_TERMS (1U << 20) /* of about 100 bytes each */

typedef struct {
    uint32_t instruction : 31, is_negated : 1;
} zk_halo2_operand;

/* After a failure every operand is meaningless, and zk_halo2_builder_finish reports it. */
typedef struct {
    void *tree, *newest;
    uint32_t instruction_count, constant_count;
    zk_status status;
} zk_halo2_builder;

void zk_halo2_builder_init(zk_halo2_builder *builder);

zk_halo2_operand zk_halo2_build_constant(zk_halo2_builder *builder, zk_scalar value);
zk_halo2_operand zk_halo2_build_query(zk_halo2_builder *builder, uint32_t query);
zk_halo2_operand zk_halo2_build_theta(zk_halo2_builder *builder);
zk_halo2_operand zk_halo2_build_add(zk_halo2_builder *builder, zk_halo2_operand a, zk_halo2_operand b);
zk_halo2_operand zk_halo2_build_multiply(zk_halo2_builder *builder, zk_halo2_operand a, zk_halo2_operand b);

static inline zk_halo2_operand zk_halo2_build_negate(zk_halo2_operand a)
{
    a.is_negated = !a.is_negated;
    return a;
}

/* The instruction that has the term's value, sign and all. */
uint32_t zk_halo2_build_instruction(zk_halo2_builder *builder, zk_halo2_operand term);

/* Frees the builder. The caller frees the program's two arrays, after a failure too.
 * Fails:  ZK_E_INPUT if there were too many; ZK_E_NOMEM. */
zk_status zk_halo2_builder_finish(zk_halo2_program *out, zk_halo2_builder *builder, zk_error *err);
