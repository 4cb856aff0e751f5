#include "proofs/halo2/terms.h"

#include <stdlib.h>

#include "proofs/halo2/fr.h"

static zk_node constant_node(zk_scalar value)
{
    return (zk_node){ZK_NODE_CONSTANT, 1, .constant = value};
}

static bool has_room(zk_terms *terms)
{
    if (terms->has_failed || terms->count < terms->capacity) return !terms->has_failed;
    const uint32_t capacity = terms->capacity ? 2 * terms->capacity : 64;
    zk_node *nodes = realloc(terms->nodes, capacity * sizeof *nodes);
    terms->has_failed = !nodes;
    if (!nodes) return false;
    nodes[ZK_TERM_ZERO] = constant_node(fr_zero());
    nodes[ZK_TERM_ONE] = constant_node(fr_one());
    *terms = (zk_terms){nodes, (uint32_t)zk_max(terms->count, ZK_TERM_ONE + 1), .capacity = capacity};
    return true;
}

static zk_term append(zk_terms *terms, zk_node node)
{
    if (!has_room(terms)) return ZK_TERM_ZERO;
    terms->nodes[terms->count] = node;
    return terms->count++;
}

zk_term zk_term_constant(zk_terms *terms, zk_scalar value)
{
    if (zk_bn254_fr_is_zero(value)) return ZK_TERM_ZERO;
    return zk_bn254_fr_equal(value, fr_one()) ? ZK_TERM_ONE : append(terms, constant_node(value));
}

zk_term zk_term_cell(zk_terms *terms, uint32_t polynomial, int32_t rotation)
{
    return append(terms, (zk_node){ZK_NODE_CELL, 1, 1, .polynomial = polynomial, .rotation = rotation});
}

static zk_term combine(zk_terms *terms, zk_node_kind kind, zk_term a, zk_term b)
{
    if (!has_room(terms)) return ZK_TERM_ZERO;
    const zk_node *left = &terms->nodes[a], *right = &terms->nodes[b];
    if (left->kind == ZK_NODE_CONSTANT && right->kind == ZK_NODE_CONSTANT)
        return zk_term_constant(terms, kind == ZK_NODE_ADD   ? fr_add(left->constant, right->constant)
                                       : kind == ZK_NODE_SUB ? fr_sub(left->constant, right->constant)
                                                             : fr_mul(left->constant, right->constant));
    const uint16_t registers =
        (uint16_t)(zk_max(left->registers, right->registers) + (left->registers == right->registers));
    const uint16_t degree = (uint16_t)(kind == ZK_NODE_MUL ? zk_min(left->degree + right->degree, UINT16_MAX)
                                                           : zk_max(left->degree, right->degree));
    const bool swaps = kind == ZK_NODE_MUL && left->kind == ZK_NODE_CONSTANT;
    return append(terms, (zk_node){kind, registers, degree, .a = swaps ? b : a, .b = swaps ? a : b});
}

zk_term zk_term_add(zk_terms *terms, zk_term a, zk_term b)
{
    return a == ZK_TERM_ZERO ? b : b == ZK_TERM_ZERO ? a : combine(terms, ZK_NODE_ADD, a, b);
}

zk_term zk_term_sub(zk_terms *terms, zk_term a, zk_term b)
{
    return b == ZK_TERM_ZERO ? a : combine(terms, ZK_NODE_SUB, a, b);
}

zk_term zk_term_mul(zk_terms *terms, zk_term a, zk_term b)
{
    if (a == ZK_TERM_ZERO || b == ZK_TERM_ZERO) return ZK_TERM_ZERO;
    return a == ZK_TERM_ONE ? b : b == ZK_TERM_ONE ? a : combine(terms, ZK_NODE_MUL, a, b);
}

zk_term zk_term_scale_add(zk_terms *terms, zk_term a, zk_scalar factor, zk_term b)
{
    return zk_term_add(terms, zk_term_mul(terms, a, zk_term_constant(terms, factor)), b);
}

zk_status zk_terms_check(zk_terms *terms, zk_error *err)
{
    return has_room(terms) ? ZK_OK : zk_fail(err, ZK_E_NOMEM, "out of memory for a circuit's expressions");
}

void zk_terms_free(zk_terms *terms)
{
    free(terms->nodes);
    *terms = (zk_terms){0};
}
