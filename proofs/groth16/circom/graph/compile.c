/* The nodes are read into the array of steps, and rewritten there, last first. Walking that way, a value is
 * first met at its last use, where it gets a slot, and gives the slot back at the node that makes it.
 *
 * Until then a step has its node's kind and operands, and its slot if a later step has asked for one. */
#include "proofs/groth16/circom/graph/compile.h"

#include "core/algebra/scalar.h"
#include "proofs/groth16/circom/graph/divisions.h"

#define NONE UINT32_MAX
#define NO_SLOT ((UINT32_C(1) << ZK_LINE_SLOT_BITS) - 1)
#define DROPPED 31     /* as a step's kind */
#define ZERO_OPERAND 1 /* the first constant */
#define IDLE_OPERAND 0 /* the first slot, for an operand that is not used */
#define NODES_AT_A_TIME 16384

typedef struct {
    zk_graph_code *code;
    zk_line_step
        *nodes; /* a constant has its number in a, and in b and c the factors for it and its inverse */
    zk_threads *threads;
    zk_canceller canceller;
    uint32_t constant_count, divisions;
    /* One word a node, for one job after another: new places, lists of wires, then counts of uses. The counts
     * are needed only before the node being rewritten, and the words from there on hold the stack of free
     * slots. */
    uint32_t *notes;
    uint32_t free_count;
} compiler;

static zk_status allocate(void *out, const zk_graph_code *code, uint64_t count, size_t size, zk_error *err)
{
    void *memory;
    const zk_status status = zk_budget_alloc(&memory, code->budget, count * size, "compiling the graph", err);
    memcpy(out, &memory, sizeof memory);
    return status;
}

static zk_status append(zk_scalar **array, uint32_t *count, uint32_t *capacity, zk_scalar value,
                        const zk_graph_code *code, zk_error *err)
{
    if (*count == *capacity) {
        zk_scalar *larger;
        const uint32_t wanted = *capacity + *capacity / 2 + 256;
        const zk_status status = allocate(&larger, code, wanted, sizeof value, err);
        if (status != ZK_OK) return status;
        if (*array) memcpy(larger, *array, *count * sizeof value);
        zk_budget_free(code->budget, *array, *capacity * sizeof value);
        *array = larger;
        *capacity = wanted;
    }
    (*array)[(*count)++] = value;
    return ZK_OK;
}

static zk_status add_constant(compiler *self, zk_scalar value, zk_error *err)
{
    zk_graph_code *code = self->code;
    return append(&code->line.constants, &self->constant_count, &code->constant_capacity, value, code, err);
}

static zk_status yield_now_and_then(const compiler *self, uint32_t index, zk_error *err)
{
    if (index % NODES_AT_A_TIME != 0) return ZK_OK;
    zk_threads_yield(self->threads);
    if (!zk_is_cancelled(self->canceller)) return ZK_OK;
    return zk_fail(err, ZK_E_CANCELLED, "compiling the graph was cancelled");
}

static zk_status keep_node(void *context, uint32_t index, const zk_graph_node *node, zk_error *err)
{
    compiler *self = context;
    const uint32_t *operands = node->operands;
    zk_status status = yield_now_and_then(self, index, err);
    self->nodes[index] = (zk_line_step){node->kind, false, NO_SLOT, operands[0], operands[1], operands[2]};
    self->divisions += node->kind == ZK_GRAPH_DIV;
    if (status != ZK_OK || node->kind != ZK_GRAPH_CONSTANT) return status;
    self->nodes[index] = (zk_line_step){node->kind, false, NO_SLOT, self->constant_count, NONE, NONE};
    return add_constant(self, node->constant, err);
}

static zk_status group_divisions(compiler *self, zk_error *err)
{
    const zk_graph_code *code = self->code;
    zk_graph_window_scratch *scratch;
    zk_status status = allocate(&scratch, code, 1, sizeof *scratch, err);
    for (uint32_t first = 0; status == ZK_OK && first < code->node_count; first += ZK_GRAPH_WINDOW) {
        const uint32_t count = (uint32_t)zk_min(code->node_count - first, ZK_GRAPH_WINDOW);
        zk_graph_group_divisions(self->nodes, self->notes, first, count, scratch);
        status = yield_now_and_then(self, first, err);
    }
    zk_budget_free(code->budget, scratch, sizeof *scratch);
    return status;
}

/* Sorts the wires by their nodes, through a linked list for each node. */
static zk_status order_wires(compiler *self, const zk_graph_file *file, zk_error *err)
{
    const zk_graph_code *code = self->code;
    uint32_t *next, *first = self->notes, *destination = code->line.destinations;
    zk_status status = allocate(&next, code, code->wire_count, sizeof *next, err);
    if (status == ZK_OK) status = zk_graph_read_wires(next, code->wire_count, file, err);
    if (status == ZK_OK) {
        for (uint32_t wire = 0; self->divisions > 1 && wire < code->wire_count; wire++)
            next[wire] = self->notes[next[wire]];
        memset(first, 0xff, code->node_count * sizeof *first);
        for (uint32_t wire = 0; wire < code->wire_count; wire++) {
            const uint32_t node = next[wire];
            next[wire] = first[node];
            first[node] = wire;
            self->nodes[node].is_output = true;
        }
        for (uint32_t node = 0; node < code->node_count; node++)
            for (uint32_t wire = first[node]; wire != NONE; wire = next[wire])
                *destination++ = 2 * wire + (next[wire] != NONE);
    }
    zk_budget_free(code->budget, next, code->wire_count * sizeof *next);
    return status;
}

static void count_uses(compiler *self)
{
    for (uint32_t index = 0; index < self->code->node_count; index++) {
        const zk_line_step node = self->nodes[index];
        const unsigned arity = zk_graph_arity(node.kind);
        self->notes[index] = node.is_output;
        if (arity > 0) self->notes[node.a]++;
        if (arity > 1) self->notes[node.b]++;
        if (arity > 2) self->notes[node.c]++;
    }
}

/* Choosing steps */

/* A step whose operands are still nodes, or NONE. The c of one that scales is a constant's node. */
typedef struct {
    zk_line_step_kind kind;
    uint32_t a, b, c;
    bool is_inverse; /* it scales by the inverse of that constant */
} choice;

static bool is_constant(const compiler *self, uint32_t node)
{
    return self->nodes[node].kind == ZK_GRAPH_CONSTANT;
}

/* The value of a constant below 256, or else NONE. */
static uint32_t byte_value(const compiler *self, uint32_t node)
{
    if (!is_constant(self, node)) return NONE;
    const uint64_t *words = self->code->line.constants[self->nodes[node].a].word;
    return words[0] < 256 && zk_words_are_zero(words + 1, ZK_SCALAR_WORDS - 1) ? (uint32_t)words[0] : NONE;
}

/* Whether the node is of that kind and has one use, so that its user can do its work. */
static bool can_absorb(const compiler *self, uint32_t node, zk_graph_kind kind)
{
    return self->nodes[node].kind == kind && self->notes[node] == 1;
}

static choice choose_product(const compiler *self, zk_line_step node)
{
    if (is_constant(self, node.a)) return (choice){ZK_LINE_SCALE, node.b, NONE, node.a, false};
    if (is_constant(self, node.b)) return (choice){ZK_LINE_SCALE, node.a, NONE, node.b, false};
    return (choice){ZK_LINE_MUL, node.a, node.b, NONE, false};
}

static choice choose_sum(const compiler *self, zk_line_step node)
{
    const uint32_t terms[] = {node.b, node.a};
    for (unsigned i = 0; i < 2; i++) {
        if (!can_absorb(self, terms[i], ZK_GRAPH_MUL)) continue;
        const choice product = choose_product(self, self->nodes[terms[i]]);
        if (product.kind == ZK_LINE_SCALE)
            return (choice){ZK_LINE_SCALE_ADD, product.a, terms[1 - i], product.c, false};
    }
    return (choice){ZK_LINE_ADD, node.a, node.b, NONE, false};
}

static choice choose(const compiler *self, zk_line_step node)
{
    switch (node.kind) {
    case ZK_GRAPH_INPUT:
        return (choice){ZK_LINE_INPUT, NONE, NONE, node.a, false};
    case ZK_GRAPH_CONSTANT:
        return (choice){ZK_LINE_COPY, NONE, NONE, NONE, false};
    case ZK_GRAPH_ID:
        return (choice){ZK_LINE_COPY, node.a, NONE, NONE, false};
    case ZK_GRAPH_NEG:
        return (choice){ZK_LINE_SUB, NONE, node.a, NONE, false};
    case ZK_GRAPH_SUB:
        return (choice){ZK_LINE_SUB, node.a, node.b, NONE, false};
    case ZK_GRAPH_ADD:
        return choose_sum(self, node);
    case ZK_GRAPH_MUL:
        return choose_product(self, node);
    case ZK_GRAPH_DIV:
        if (is_constant(self, node.b)) return (choice){ZK_LINE_SCALE, node.a, NONE, node.b, true};
        return (choice){ZK_LINE_DIV, node.a, node.b, NONE, false};
    case ZK_GRAPH_TERNARY:
        return (choice){ZK_LINE_SELECT, node.a, node.b, node.c, false};
    case ZK_GRAPH_BAND:
        if (byte_value(self, node.b) == 1 && can_absorb(self, node.a, ZK_GRAPH_SHR)) {
            const uint32_t bit = byte_value(self, self->nodes[node.a].b);
            if (bit != NONE) return (choice){ZK_LINE_BIT, self->nodes[node.a].a, NONE, bit, false};
        }
        break;
    default:
        break;
    }
    return (choice){ZK_LINE_CALL, node.a, zk_graph_arity(node.kind) == 2 ? node.b : node.a, node.kind, false};
}

/* Slots and factors */

/* The stack grows down from the end. It has at most an entry for each node that has been rewritten. */
static uint32_t *top_of_stack(const compiler *self)
{
    return self->notes + self->code->node_count - self->free_count;
}

/* Past the limit it gives slot 0, and slot_count tells. */
static uint32_t take_slot(compiler *self)
{
    if (self->free_count == 0) return self->code->line.slot_count++ % NO_SLOT;
    const uint32_t slot = *top_of_stack(self);
    self->free_count--;
    return slot;
}

static uint32_t operand_for(compiler *self, uint32_t index)
{
    if (index == NONE) return IDLE_OPERAND;
    zk_line_step *node = &self->nodes[index];
    if (node->kind == ZK_GRAPH_CONSTANT) return 2 * node->a + 1;
    if (node->slot == NO_SLOT) node->slot = take_slot(self);
    return 2 * (uint32_t)node->slot;
}

static zk_status find_factor(uint32_t *out, compiler *self, choice chosen, zk_error *err)
{
    zk_straight_line *line = &self->code->line;
    zk_line_step *node = &self->nodes[chosen.c];
    uint32_t *known = chosen.is_inverse ? &node->c : &node->b;
    const bool is_new = *known == NONE;
    *out = *known = is_new ? line->factor_count : *known;
    if (!is_new) return ZK_OK;
    const zk_modulus *field = zk_field_of(line->field);
    zk_scalar value = zk_scalar_from_integer(line->constants[node->a], field);
    if (chosen.is_inverse) value = zk_scalar_invert(value, field);
    return append(&line->factors, &line->factor_count, &self->code->factor_capacity, value, self->code, err);
}

static zk_status rewrite(compiler *self, uint32_t index, zk_error *err)
{
    const zk_line_step node = self->nodes[index];
    zk_line_step *step = &self->nodes[index];
    /* A remainder by zero fails the witness, even if nothing uses it. */
    if (node.slot == NO_SLOT && !node.is_output && node.kind != ZK_GRAPH_MOD) {
        step->kind = DROPPED;
        return ZK_OK;
    }
    const choice chosen = choose(self, node);
    if (node.slot == NO_SLOT) step->slot = take_slot(self);
    self->free_count++;
    *top_of_stack(self) = step->slot;

    step->kind = chosen.kind;
    step->a = operand_for(self, chosen.a);
    step->b = operand_for(self, chosen.b);
    step->c = chosen.kind == ZK_LINE_SELECT ? operand_for(self, chosen.c) : chosen.c;
    if (node.kind == ZK_GRAPH_CONSTANT) step->a = 2 * node.a + 1;
    if (node.kind == ZK_GRAPH_NEG) step->a = ZERO_OPERAND;
    const bool scales = chosen.kind == ZK_LINE_SCALE || chosen.kind == ZK_LINE_SCALE_ADD;
    return scales ? find_factor(&step->c, self, chosen, err) : ZK_OK;
}

static zk_status make_steps(compiler *self, zk_error *err)
{
    zk_straight_line *line = &self->code->line;
    count_uses(self);
    for (uint32_t index = self->code->node_count; index-- > 0;) {
        zk_status status = yield_now_and_then(self, index, err);
        if (status == ZK_OK) status = rewrite(self, index, err);
        if (status != ZK_OK) return status;
    }
    if (line->slot_count > NO_SLOT)
        return zk_fail(err, ZK_E_INPUT, "the graph needs %u values at once, and the limit is %u",
                       line->slot_count, NO_SLOT);
    for (uint32_t index = 0; index < self->code->node_count; index++)
        if (line->steps[index].kind != DROPPED) line->steps[line->step_count++] = line->steps[index];
    zk_graph_count_divisions(line);
    return ZK_OK;
}

zk_status zk_graph_compile(zk_graph_code *out, const zk_graph_file *file, uint32_t inputs, zk_budget *budget,
                           zk_threads *threads, zk_canceller canceller, zk_error *err)
{
    *out = (zk_graph_code){{.field = zk_curve_of(file->curve)->fr, .call = zk_graph_apply},
                           budget,
                           file->node_count,
                           .wire_count = file->wire_count};
    compiler self = {.code = out, .threads = threads, .canceller = canceller};
    zk_straight_line *line = &out->line;
    zk_status status = allocate(&line->steps, out, out->node_count, sizeof *line->steps, err);
    self.nodes = line->steps;
    if (status == ZK_OK) status = allocate(&self.notes, out, out->node_count, sizeof *self.notes, err);
    if (status == ZK_OK) status = allocate(&line->destinations, out, out->wire_count, sizeof(uint32_t), err);
    if (status == ZK_OK) status = add_constant(&self, (zk_scalar){{0}}, err);
    if (status == ZK_OK) status = zk_graph_visit_nodes(file, inputs, keep_node, &self, err);
    if (status == ZK_OK && self.divisions > 1) status = group_divisions(&self, err);
    if (status == ZK_OK) status = order_wires(&self, file, err);
    if (status == ZK_OK) status = make_steps(&self, err);
    zk_budget_free(budget, self.notes, out->node_count * sizeof *self.notes);
    return status;
}

void zk_graph_code_destroy(zk_graph_code *code)
{
    const zk_straight_line *line = &code->line;
    zk_budget_free(code->budget, line->steps, code->node_count * sizeof *line->steps);
    zk_budget_free(code->budget, line->destinations, code->wire_count * sizeof *line->destinations);
    zk_budget_free(code->budget, line->constants, code->constant_capacity * sizeof(zk_scalar));
    zk_budget_free(code->budget, line->factors, code->factor_capacity * sizeof(zk_scalar));
    *code = (zk_graph_code){0};
}
