#include "proofs/halo2/builder.h"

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

static zk_halo2_operand fail(zk_halo2_builder *builder, zk_status status)
{
    if (builder->status == ZK_OK) builder->status = status;
    return (zk_halo2_operand){ZERO, false};
}

static zk_halo2_operand find_or_add(zk_halo2_builder *builder, node wanted)
{
    node **found = tfind(&wanted, &builder->tree, compare);
    if (found) return (zk_halo2_operand){(*found)->instruction & INT32_MAX, false};
    if (builder->instruction_count == ZK_HALO2_MAX_TERMS) return fail(builder, ZK_E_INPUT);
    wanted.instruction = builder->instruction_count;
    wanted.constant = builder->constant_count;
    wanted.previous = builder->newest;
    node *copy = malloc(sizeof *copy);
    if (copy) *copy = wanted;
    if (!copy || !tsearch(copy, &builder->tree, compare)) {
        free(copy);
        return fail(builder, ZK_E_NOMEM);
    }
    builder->newest = copy;
    builder->instruction_count++;
    builder->constant_count += wanted.step.opcode == ZK_HALO2_CONSTANT;
    return (zk_halo2_operand){wanted.instruction & INT32_MAX, false};
}

static zk_halo2_operand step(zk_halo2_builder *builder, zk_halo2_opcode opcode, uint32_t a, uint32_t b)
{
    return find_or_add(builder, (node){.step = {opcode, a, b}});
}

static zk_halo2_operand negate_if(bool condition, zk_halo2_operand term)
{
    return condition ? zk_halo2_build_negate(term) : term;
}

void zk_halo2_builder_init(zk_halo2_builder *builder)
{
    *builder = (zk_halo2_builder){0};
    zk_halo2_build_constant(builder, fr_zero());
    zk_halo2_build_constant(builder, fr_one());
}

zk_halo2_operand zk_halo2_build_constant(zk_halo2_builder *builder, zk_scalar value)
{
    const bool is_negative = zk_bn254_fr_is_upper_half(value);
    const node wanted = {.value = is_negative ? zk_bn254_fr_neg(value) : value,
                         .step.opcode = ZK_HALO2_CONSTANT};
    return negate_if(is_negative, find_or_add(builder, wanted));
}

zk_halo2_operand zk_halo2_build_query(zk_halo2_builder *builder, uint32_t query)
{
    return step(builder, ZK_HALO2_QUERY, query, 0);
}

zk_halo2_operand zk_halo2_build_theta(zk_halo2_builder *builder)
{
    return step(builder, ZK_HALO2_THETA, 0, 0);
}

/* A difference stays as it was first written, so that few need an instruction for their sign. */
static zk_halo2_operand subtract(zk_halo2_builder *builder, uint32_t a, uint32_t b)
{
    const node reversed = {.step = {ZK_HALO2_SUBTRACT, b, a}};
    if (tfind(&reversed, &builder->tree, compare))
        return zk_halo2_build_negate(find_or_add(builder, reversed));
    return step(builder, ZK_HALO2_SUBTRACT, a, b);
}

zk_halo2_operand zk_halo2_build_add(zk_halo2_builder *builder, zk_halo2_operand a, zk_halo2_operand b)
{
    const zk_halo2_operand first = a.instruction < b.instruction ? a : b,
                           second = a.instruction < b.instruction ? b : a;
    if (first.instruction == ZERO) return second;
    if (a.is_negated == b.is_negated)
        return negate_if(a.is_negated, step(builder, ZK_HALO2_ADD, first.instruction, second.instruction));
    return a.is_negated ? subtract(builder, b.instruction, a.instruction)
                        : subtract(builder, a.instruction, b.instruction);
}

zk_halo2_operand zk_halo2_build_multiply(zk_halo2_builder *builder, zk_halo2_operand a, zk_halo2_operand b)
{
    const zk_halo2_operand first = a.instruction < b.instruction ? a : b,
                           second = a.instruction < b.instruction ? b : a;
    if (first.instruction == ZERO) return first;
    if (first.instruction == ONE) return negate_if(first.is_negated, second);
    return negate_if(a.is_negated != b.is_negated,
                     step(builder, ZK_HALO2_MULTIPLY, first.instruction, second.instruction));
}

uint32_t zk_halo2_build_instruction(zk_halo2_builder *builder, zk_halo2_operand term)
{
    return (term.is_negated ? step(builder, ZK_HALO2_NEGATE, term.instruction, 0) : term).instruction;
}

zk_status zk_halo2_builder_finish(zk_halo2_program *out, zk_halo2_builder *builder, zk_error *err)
{
    *out = (zk_halo2_program){calloc(builder->instruction_count, sizeof *out->instructions),
                              calloc(builder->constant_count, sizeof *out->constants),
                              builder->instruction_count, builder->constant_count};
    if (!out->instructions || !out->constants) fail(builder, ZK_E_NOMEM);
    for (const node *it = builder->newest; it && builder->status == ZK_OK; it = it->previous) {
        out->instructions[it->instruction] = it->step;
        if (it->step.opcode != ZK_HALO2_CONSTANT) continue;
        out->instructions[it->instruction].a = it->constant;
        out->constants[it->constant] = it->value;
    }
    tdestroy(builder->tree, free);
    if (builder->status == ZK_E_INPUT)
        return zk_fail(err, ZK_E_INPUT,
                       "its expressions have more than %u different terms, which is the limit",
                       ZK_HALO2_MAX_TERMS);
    return builder->status == ZK_OK ? ZK_OK
                                    : zk_fail(err, ZK_E_NOMEM, "out of memory for a circuit's expressions");
}
