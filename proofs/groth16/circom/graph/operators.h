/* The nodes of a circom-witnesscalc graph, and what its operators mean in version 0.3.0 of that crate.
 * Shifts and operators on bits work on as many bits as r has, as circom's do. */
#pragma once

#include "core/algebra/modulus.h"

/* The binary, unary and ternary operators are each in the order of their numbers in a file. */
typedef enum {
    ZK_GRAPH_MUL,
    ZK_GRAPH_DIV,
    ZK_GRAPH_ADD,
    ZK_GRAPH_SUB,
    ZK_GRAPH_POW,
    ZK_GRAPH_IDIV,
    ZK_GRAPH_MOD,
    ZK_GRAPH_EQ,
    ZK_GRAPH_NEQ,
    ZK_GRAPH_LT,
    ZK_GRAPH_GT,
    ZK_GRAPH_LEQ,
    ZK_GRAPH_GEQ,
    ZK_GRAPH_LAND,
    ZK_GRAPH_LOR,
    ZK_GRAPH_SHL,
    ZK_GRAPH_SHR,
    ZK_GRAPH_BOR,
    ZK_GRAPH_BAND,
    ZK_GRAPH_BXOR,

    ZK_GRAPH_NEG,
    ZK_GRAPH_ID,
    ZK_GRAPH_LNOT,
    ZK_GRAPH_BNOT,
    ZK_GRAPH_SQRT,

    ZK_GRAPH_TERNARY,

    ZK_GRAPH_INPUT,
    ZK_GRAPH_CONSTANT,
} zk_graph_kind;

static inline unsigned zk_graph_arity(zk_graph_kind kind)
{
    return kind < ZK_GRAPH_NEG ? 2 : kind < ZK_GRAPH_TERNARY ? 1 : kind == ZK_GRAPH_TERNARY ? 3 : 0;
}

/* The `call` of core/algebra/straight_line.h, for the operators that have no step of their own: POW to BXOR,
 * and LNOT to SQRT, which ignore b. Gives false, and 0, only for a remainder by zero, where the crate panics.
 */
bool zk_graph_apply(zk_scalar *out, uint32_t kind, const zk_scalar *a, const zk_scalar *b,
                    const zk_modulus *field);
