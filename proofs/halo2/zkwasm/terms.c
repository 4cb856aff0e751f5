#include "proofs/halo2/zkwasm/terms.h"

#include <search.h>
#include <stdlib.h>

#include "proofs/halo2/fr.h"

enum { ZERO, ONE }; /* the first instructions */

typedef struct node {
    zk_scalar value;           /* of a constant... */
    zk_halo2_instruction step; /* ...whose number is not here, since these two are the tree's key */
    uint32_t instruction, constant;
    const struct node *previous;
} node;

static int compare(const void *a, const void *b)
{
    return memcmp(a, b, offsetof(node, instruction));
}

static zk_halo2_term fail(zk_halo2_terms *terms, zk_status status)
{
    if (terms->status == ZK_OK) terms->status = status;
    return (zk_halo2_term){ZERO, false};
}

static zk_halo2_term find_or_add(zk_halo2_terms *terms, node wanted)
{
    node **found = tfind(&wanted, &terms->tree, compare);
    if (found) return (zk_halo2_term){(*found)->instruction & INT32_MAX, false};
    if (terms->instruction_count == ZK_HALO2_MAX_TERMS) return fail(terms, ZK_E_INPUT);
    wanted.instruction = terms->instruction_count;
    wanted.constant = terms->constant_count;
    wanted.previous = terms->newest;
    node *copy = malloc(sizeof *copy);
    if (copy) *copy = wanted;
    if (!copy || !tsearch(copy, &terms->tree, compare)) {
        free(copy);
        return fail(terms, ZK_E_NOMEM);
    }
    terms->newest = copy;
    terms->instruction_count++;
    terms->constant_count += wanted.step.opcode == ZK_HALO2_CONSTANT;
    return (zk_halo2_term){wanted.instruction & INT32_MAX, false};
}

static zk_halo2_term step(zk_halo2_terms *terms, zk_halo2_opcode opcode, uint32_t a, uint32_t b)
{
    return find_or_add(terms, (node){.step = {opcode, a, b}});
}

static zk_halo2_term negate_if(bool condition, zk_halo2_term term)
{
    return condition ? zk_halo2_term_negate(term) : term;
}

void zk_halo2_terms_init(zk_halo2_terms *terms)
{
    *terms = (zk_halo2_terms){0};
    zk_halo2_term_constant(terms, fr_zero());
    zk_halo2_term_constant(terms, fr_one());
}

zk_halo2_term zk_halo2_term_constant(zk_halo2_terms *terms, zk_scalar value)
{
    const bool is_negative = zk_bn254_fr_is_upper_half(value);
    const node wanted = {.value = is_negative ? zk_bn254_fr_neg(value) : value,
                         .step.opcode = ZK_HALO2_CONSTANT};
    return negate_if(is_negative, find_or_add(terms, wanted));
}

zk_halo2_term zk_halo2_term_query(zk_halo2_terms *terms, uint32_t query)
{
    return step(terms, ZK_HALO2_QUERY, query, 0);
}

zk_halo2_term zk_halo2_term_theta(zk_halo2_terms *terms)
{
    return step(terms, ZK_HALO2_THETA, 0, 0);
}

/* A difference stays as it was first written, so that few need an instruction for their sign. */
static zk_halo2_term subtract(zk_halo2_terms *terms, uint32_t a, uint32_t b)
{
    const node reversed = {.step = {ZK_HALO2_SUBTRACT, b, a}};
    if (tfind(&reversed, &terms->tree, compare)) return zk_halo2_term_negate(find_or_add(terms, reversed));
    return step(terms, ZK_HALO2_SUBTRACT, a, b);
}

zk_halo2_term zk_halo2_term_add(zk_halo2_terms *terms, zk_halo2_term a, zk_halo2_term b)
{
    const zk_halo2_term first = a.instruction < b.instruction ? a : b,
                        second = a.instruction < b.instruction ? b : a;
    if (first.instruction == ZERO) return second;
    if (a.is_negated == b.is_negated)
        return negate_if(a.is_negated, step(terms, ZK_HALO2_ADD, first.instruction, second.instruction));
    return a.is_negated ? subtract(terms, b.instruction, a.instruction)
                        : subtract(terms, a.instruction, b.instruction);
}

zk_halo2_term zk_halo2_term_multiply(zk_halo2_terms *terms, zk_halo2_term a, zk_halo2_term b)
{
    const zk_halo2_term first = a.instruction < b.instruction ? a : b,
                        second = a.instruction < b.instruction ? b : a;
    if (first.instruction == ZERO) return first;
    if (first.instruction == ONE) return negate_if(first.is_negated, second);
    return negate_if(a.is_negated != b.is_negated,
                     step(terms, ZK_HALO2_MULTIPLY, first.instruction, second.instruction));
}

uint32_t zk_halo2_term_instruction(zk_halo2_terms *terms, zk_halo2_term term)
{
    return (term.is_negated ? step(terms, ZK_HALO2_NEGATE, term.instruction, 0) : term).instruction;
}

zk_status zk_halo2_terms_finish(zk_halo2_program *out, zk_halo2_terms *terms, zk_error *err)
{
    *out = (zk_halo2_program){calloc(terms->instruction_count, sizeof *out->instructions),
                              calloc(terms->constant_count, sizeof *out->constants), terms->instruction_count,
                              terms->constant_count};
    if (!out->instructions || !out->constants) fail(terms, ZK_E_NOMEM);
    for (const node *it = terms->newest; it && terms->status == ZK_OK; it = it->previous) {
        out->instructions[it->instruction] = it->step;
        if (it->step.opcode != ZK_HALO2_CONSTANT) continue;
        out->instructions[it->instruction].a = it->constant;
        out->constants[it->constant] = it->value;
    }
    tdestroy(terms->tree, free);
    if (terms->status == ZK_E_INPUT)
        return zk_fail(err, ZK_E_INPUT,
                       "its expressions have more than %u different terms, which is the limit",
                       ZK_HALO2_MAX_TERMS);
    return terms->status == ZK_OK ? ZK_OK
                                  : zk_fail(err, ZK_E_NOMEM, "out of memory for a circuit's expressions");
}
