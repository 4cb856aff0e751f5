/* Field expressions over the cells of polynomials, as a graph that only grows. Arithmetic on constants is
 * done at once. So a verifier, whose cells are all constants, gets values from the code that gives a prover
 * programs.
 *
 * Building cannot fail: once memory is short every term is zero, and zk_terms_check says so. */
#pragma once

#include "core/algebra/bn254.h"
#include "core/sys/error.h"

/* A node's index, which is greater than its operands'. */
typedef uint32_t zk_term;

enum { ZK_TERM_ZERO, ZK_TERM_ONE };

typedef enum { ZK_NODE_CONSTANT, ZK_NODE_CELL, ZK_NODE_ADD, ZK_NODE_SUB, ZK_NODE_MUL } zk_node_kind;

typedef struct {
    zk_node_kind kind;
    uint16_t registers; /* that evaluating it takes, if nothing is shared (Sethi and Ullman) */
    uint16_t degree;    /* in the cells, or UINT16_MAX if it is higher */
    union {
        zk_scalar constant;
        struct {
            uint32_t polynomial;
            int32_t rotation;
        };
        struct {
            zk_term a, b; /* of a product, only b may be a constant */
        };
    };
} zk_node;

/* All zero is empty. */
typedef struct {
    zk_node *nodes;
    uint32_t count, capacity;
    bool has_failed;
} zk_terms;

zk_term zk_term_constant(zk_terms *terms, zk_scalar value);
zk_term zk_term_cell(zk_terms *terms, uint32_t polynomial, int32_t rotation);
zk_term zk_term_add(zk_terms *terms, zk_term a, zk_term b);
zk_term zk_term_sub(zk_terms *terms, zk_term a, zk_term b);
zk_term zk_term_mul(zk_terms *terms, zk_term a, zk_term b);

/* a * factor + b */
zk_term zk_term_scale_add(zk_terms *terms, zk_term a, zk_scalar factor, zk_term b);

/* Comes before any node is read. Fails: ZK_E_NOMEM. */
zk_status zk_terms_check(zk_terms *terms, zk_error *err);

/* Leaves them empty. */
void zk_terms_free(zk_terms *terms);

static inline uint32_t zk_term_degree(const zk_terms *terms, zk_term term)
{
    return term > ZK_TERM_ONE ? terms->nodes[term].degree : 0;
}

static inline bool zk_node_has_operands(const zk_node *node)
{
    return node->kind != ZK_NODE_CONSTANT && node->kind != ZK_NODE_CELL;
}
