/* Depth first, and the operand that takes more registers before the other. */
#include "proofs/halo2/prover/compile.h"

#include <stdlib.h>

#define NONE UINT32_MAX
#define LEAF_AGEING 4 /* a cell or a constant is cheap to load again */

typedef struct {
    uint32_t uses;           /* that are still to come, unless something is computed again */
    uint32_t place;          /* among the program's cells or constants, plus 1 */
    uint16_t register_after; /* the one that holds it, plus 1 */
    bool is_shared;
} node_state;

typedef struct {
    zk_term holder; /* or NONE */
    uint32_t holds, used_at;
} register_state;

/* A step to be, over terms. */
typedef struct {
    zk_term term;
    zk_row_step_kind kind;
    zk_term a, b, factor; /* or NONE */
    unsigned operands_begun;
} pending;

typedef struct {
    zk_column_program *out;
    const zk_node *nodes;
    node_state *states;
    pending *stack;
    uint32_t step_capacity;
    uint64_t most_steps;
    unsigned register_count;
    register_state registers[ZK_MAX_ROW_REGISTERS];
    zk_error *err;
} compiler;

zk_status zk_halo2_refuse_as_too_large(unsigned registers, zk_error *err)
{
    return zk_fail(
        err, ZK_E_INPUT,
        "the circuit's expressions share too many terms to be evaluated in %u registers: give some of them "
        "advice columns of their own",
        registers);
}

static zk_status out_of_memory(zk_error *err)
{
    return zk_fail(err, ZK_E_NOMEM, "out of memory for compiling a circuit's expressions");
}

/* Choosing steps */

static bool is_scaling(const compiler *c, zk_term term)
{
    return c->nodes[term].kind == ZK_NODE_MUL && c->nodes[c->nodes[term].b].kind == ZK_NODE_CONSTANT;
}

static pending step_for(const compiler *c, zk_term term)
{
    const zk_node *node = &c->nodes[term];
    if (!zk_node_has_operands(node))
        return (pending){term, node->kind == ZK_NODE_CELL ? ZK_ROW_LOAD : ZK_ROW_CONSTANT, NONE, NONE, NONE,
                         0};
    if (is_scaling(c, term)) return (pending){term, ZK_ROW_SCALE, node->a, NONE, node->b, 0};
    const zk_term sides[] = {node->a, node->b};
    for (unsigned i = 0; i < 2 && node->kind == ZK_NODE_ADD; i++)
        if (is_scaling(c, sides[i]) && !c->states[sides[i]].is_shared)
            return (pending){term,         ZK_ROW_SCALE_ADD,     c->nodes[sides[i]].a,
                             sides[1 - i], c->nodes[sides[i]].b, 0};
    const zk_row_step_kind kind = node->kind == ZK_NODE_ADD   ? ZK_ROW_ADD
                                  : node->kind == ZK_NODE_SUB ? ZK_ROW_SUB
                                                              : ZK_ROW_MUL;
    return (pending){term, kind, node->a, node->b, NONE, 0};
}

static zk_term operand_in_turn(const compiler *c, const pending *step, unsigned turn)
{
    const bool b_is_first = step->b != NONE && c->nodes[step->b].registers > c->nodes[step->a].registers;
    return turn > 1 ? NONE : (turn == 0) == b_is_first ? step->b : step->a;
}

/* The index of a leaf among the program's cells or constants. */
static uint32_t place_of(compiler *c, zk_term leaf)
{
    zk_column_program *out = c->out;
    const zk_node *node = &c->nodes[leaf];
    uint32_t *place = &c->states[leaf].place;
    if (*place == 0 && node->kind == ZK_NODE_CELL) {
        out->cells[out->cell_count] = (zk_column_cell){node->polynomial, node->rotation};
        *place = ++out->cell_count;
    } else if (*place == 0) {
        out->constants[out->constant_count] = node->constant;
        *place = ++out->constant_count;
    }
    return *place - 1;
}

static zk_status append(compiler *c, zk_row_step step)
{
    zk_column_program *out = c->out;
    if (out->step_count == c->most_steps) return zk_halo2_refuse_as_too_large(c->register_count, c->err);
    if (out->step_count == c->step_capacity) {
        c->step_capacity = c->step_capacity ? 2 * c->step_capacity : 64;
        zk_row_step *steps = realloc(out->steps, c->step_capacity * sizeof *steps);
        if (!steps) return out_of_memory(c->err);
        out->steps = steps;
    }
    out->steps[out->step_count++] = step;
    return ZK_OK;
}

/* Registers */

static void hold(compiler *c, zk_term term)
{
    register_state *it = &c->registers[c->states[term].register_after - 1];
    it->holds++;
    it->used_at = c->out->step_count;
}

static void vacate(compiler *c, register_state *it)
{
    if (it->holder != NONE) c->states[it->holder].register_after = 0;
    it->holder = NONE;
}

/* Gives a held term's register for one use. */
static uint8_t use(compiler *c, zk_term term)
{
    if (term == NONE) return 0;
    node_state *state = &c->states[term];
    const unsigned index = state->register_after - 1U;
    state->uses -= state->uses > 0;
    if (--c->registers[index].holds == 0 && state->uses == 0) vacate(c, &c->registers[index]);
    return (uint8_t)index;
}

/* The first that is empty, or else the one that has been idle longest. NONE if all are held. */
static uint32_t choose_register(const compiler *c)
{
    uint32_t best = NONE;
    uint64_t oldest = 0;
    for (unsigned i = 0; i < c->register_count; i++) {
        const register_state *it = &c->registers[i];
        if (it->holder == NONE) return i;
        const uint64_t age = (uint64_t)(c->out->step_count + 1 - it->used_at) *
                             (zk_node_has_operands(&c->nodes[it->holder]) ? 1 : LEAF_AGEING);
        if (it->holds == 0 && age > oldest) oldest = age, best = i;
    }
    return best;
}

/* Needs its operands to be held, and leaves its result so. */
static zk_status emit(compiler *c, const pending *it)
{
    zk_row_step step = {.kind = (uint8_t)it->kind};
    step.a = use(c, it->a);
    step.b = use(c, it->b);
    if (it->a == NONE || it->factor != NONE) step.c = place_of(c, it->a == NONE ? it->term : it->factor);
    const uint32_t out = choose_register(c);
    if (out == NONE) return zk_halo2_refuse_as_too_large(c->register_count, c->err);
    vacate(c, &c->registers[out]);
    c->registers[out].holder = it->term;
    c->states[it->term].register_after = (uint16_t)(out + 1);
    c->out->registers = (uint32_t)zk_max(c->out->registers, out + 1);
    step.out = (uint8_t)out;
    hold(c, it->term);
    return append(c, step);
}

/* Leaves the term held. */
static zk_status compute(compiler *c, zk_term root)
{
    zk_status status = ZK_OK;
    size_t depth = 0;
    for (zk_term next = root; status == ZK_OK;) {
        if (depth > 0 && next == NONE)
            status = emit(c, &c->stack[--depth]);
        else if (c->states[next].register_after)
            hold(c, next);
        else
            c->stack[depth++] = step_for(c, next);
        if (depth == 0) break;
        pending *top = &c->stack[depth - 1];
        next = operand_in_turn(c, top, top->operands_begun++);
    }
    return status;
}

/* The whole */

static void count_use(node_state *state)
{
    state->is_shared = ++state->uses > 1;
}

/* Gives the number of nodes that are used. */
static uint32_t count_uses(compiler *c, uint32_t node_count, const zk_halo2_assignment *assignments,
                           uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) count_use(&c->states[assignments[i].term]);
    uint32_t used = 0;
    for (uint32_t i = node_count; i-- > 0;) {
        if (c->states[i].uses == 0) continue;
        used++;
        if (!zk_node_has_operands(&c->nodes[i])) continue;
        count_use(&c->states[c->nodes[i].a]);
        count_use(&c->states[c->nodes[i].b]);
    }
    return used;
}

/* A store names its assignment until all the other cells are known. */
static zk_status assign_all(compiler *c, const zk_halo2_assignment *assignments, uint32_t count)
{
    zk_column_program *out = c->out;
    zk_status status = ZK_OK;
    for (uint32_t i = 0; i < count && status == ZK_OK; i++) {
        status = compute(c, assignments[i].term);
        if (status == ZK_OK)
            status = append(c, (zk_row_step){ZK_ROW_STORE, .a = use(c, assignments[i].term), .c = i});
    }
    for (uint32_t i = 0; i < out->step_count; i++)
        if (out->steps[i].kind == ZK_ROW_STORE) out->steps[i].c += out->cell_count;
    for (uint32_t i = 0; i < count; i++)
        out->cells[out->cell_count++] = (zk_column_cell){assignments[i].polynomial, 0};
    return status;
}

zk_status zk_halo2_compile(zk_column_program *out, const zk_terms *terms,
                           const zk_halo2_assignment *assignments, uint32_t count, unsigned registers,
                           zk_error *err)
{
    *out = (zk_column_program){0};
    compiler c = {out, terms->nodes, calloc(terms->count, sizeof *c.states), .register_count = registers,
                  .err = err};
    if (!c.states) return out_of_memory(err);
    for (unsigned i = 0; i < registers; i++) c.registers[i].holder = NONE;
    const size_t used = count_uses(&c, terms->count, assignments, count) + 1;
    c.most_steps = ZK_HALO2_MAX_STEPS_A_NODE * used;
    c.stack = malloc(used * sizeof *c.stack);
    out->cells = malloc((used + count) * sizeof *out->cells);
    out->constants = malloc(used * sizeof *out->constants);
    const zk_status status =
        c.stack && out->cells && out->constants ? assign_all(&c, assignments, count) : out_of_memory(err);
    free(c.stack);
    free(c.states);
    return status;
}

void zk_halo2_program_free(zk_column_program *program)
{
    free(program->steps);
    free(program->cells);
    free(program->constants);
}
