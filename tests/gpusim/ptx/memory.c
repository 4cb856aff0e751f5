/* Loads, stores, atomics and address conversions. A device runs one thread at a time, so an atomic is a
 * load and a store, and fences and cache hints have nothing to do. */
#include "tests/gpusim/ptx/emitter.h"

#include <string.h>

static const char *const hints[] = {
    ".weak",
    ".volatile",
    ".relaxed",
    ".acquire",
    ".release",
    ".acq_rel",
    ".sc",
    ".cta",
    ".gpu",
    ".gl",
    ".sys",
    ".nc",
    ".ca",
    ".cg",
    ".cs",
    ".lu",
    ".cv",
    ".wb",
    ".wt",
    ".L1",
    ".L2",
    ".L2::64B",
    ".L2::128B",
    ".L2::256B",
    ".L1::no_allocate",
    ".L1::evict_first",
    ".L1::evict_last",
    ".L1::evict_normal",
};

/* The new value, from `old` and the sources `b` and `c`. */
static const struct {
    const char *modifier, *value;
    uint32_t sources;
} atomics[] = {
    {".add", "old + b", 1},
    {".and", "old & b", 1},
    {".or", "old | b", 1},
    {".xor", "old ^ b", 1},
    {".min", "least(old, b, $s)", 1},
    {".max", "most(old, b, $s)", 1},
    {".inc", "old >= b ? 0 : old + 1", 1},
    {".dec", "old == 0 || old > b ? b : old - 1", 1},
    {".exch", "b", 1},
    {".cas", "old == b ? c : old", 2},
};

static zk_sim_space take_space(zk_ptx_emitter *emitter)
{
    if (zk_ptx_take_modifier(emitter, ".global")) return ZK_SIM_GLOBAL;
    if (zk_ptx_take_modifier(emitter, ".shared")) return ZK_SIM_SHARED;
    if (zk_ptx_take_modifier(emitter, ".shared::cta")) return ZK_SIM_SHARED;
    if (zk_ptx_take_modifier(emitter, ".local")) return ZK_SIM_LOCAL;
    if (zk_ptx_take_modifier(emitter, ".const")) return ZK_SIM_CONST;
    return zk_ptx_take_modifier(emitter, ".param") ? ZK_SIM_PARAM : ZK_SIM_GENERIC;
}

/* An argument's words come one after another, and share an entry of the table. */
static void emit_local_offset(zk_ptx_emitter *emitter, uint32_t segment)
{
    if (emitter->in_piece && emitter->last_segment == segment) {
        zk_ptx_emit(emitter, "table[%u]", emitter->last_segment_entry);
        return;
    }
    emitter->last_segment = segment;
    emitter->last_segment_entry = emitter->table_length;
    zk_ptx_emit_parameter(emitter, (uint32_t)emitter->kernel->segments[segment].offset);
}

/* Writes the place of an access to a named variable, if it can be seen here to be sound. */
static bool emit_known_place(zk_ptx_emitter *emitter, const zk_ptx_operand *address, unsigned size,
                             zk_sim_direction direction)
{
    uint32_t number = emitter->kernel->segment_of[address->index];
    const zk_ptx_variable *variable = emitter->kernel->segments[number].variable;
    bool is_read_only = variable->space == ZK_SIM_CONST || variable->space == ZK_SIM_PARAM;
    if (variable->space == ZK_SIM_GLOBAL || (is_read_only && direction != ZK_SIM_READ) ||
        size > variable->size || address->value > variable->size - size ||
        (variable->alignment + address->value) % size != 0)
        return false;
    if (variable->space == ZK_SIM_LOCAL) {
        zk_ptx_emit(emitter, "local + ");
        emit_local_offset(emitter, number);
    } else {
        zk_ptx_emit(emitter, "t->block->storage[");
        zk_ptx_emit_parameter(emitter, number);
        zk_ptx_emit(emitter, "]");
    }
    zk_ptx_emit(emitter, " + %u", (unsigned)address->value);
    return true;
}

/* Opens a C block in which `place` points to the checked bytes. */
static void open_access(zk_ptx_emitter *emitter, const zk_ptx_operand *address, zk_sim_space space,
                        unsigned size, zk_sim_direction direction)
{
    if (!address->is_address) zk_ptx_reject(emitter->kernel, emitter->instruction, "expected an [address]");
    zk_ptx_emit(emitter, "{ uint8_t *place = ");
    if (space == ZK_SIM_PARAM && !emitter->routine->function->is_kernel) space = ZK_SIM_LOCAL;
    bool is_known = false;
    if (address->kind == ZK_PTX_VARIABLE) {
        zk_sim_space home = emitter->kernel->module->variables[address->index].space;
        if (space == ZK_SIM_GENERIC || (space == ZK_SIM_PARAM && home == ZK_SIM_LOCAL)) space = home;
        is_known = space == home && emit_known_place(emitter, address, size, direction);
    }
    if (!is_known) {
        const uint8_t *register_bits = emitter->routine->function->register_bits;
        unsigned bits = address->kind == ZK_PTX_REGISTER ? register_bits[address->index] : 64;
        zk_ptx_emit(emitter, "t->block->access%s(t, ", space == ZK_SIM_SHARED ? "_shared" : "");
        zk_ptx_emit_value(emitter, address, (zk_ptx_type){bits, false});
        zk_ptx_emit(emitter, ", %u, %d, %d, ", size, space, direction);
        zk_ptx_emit_parameter(emitter, emitter->number);
        zk_ptx_emit(emitter, ")");
    }
    zk_ptx_emit(emitter, "; ");
}

static void emit_transfer(zk_ptx_emitter *emitter, zk_sim_space space, uint32_t count, bool is_store)
{
    if (!zk_ptx_has_operands(emitter, count + 1)) return;
    const zk_ptx_operand *operands = emitter->instruction->operands;
    zk_ptx_type type = emitter->opcode.type;
    unsigned size = (unsigned)zk_max(type.bits / 8, 1);
    open_access(emitter, &operands[is_store ? 0 : count], space, count * size,
                is_store ? ZK_SIM_WRITE : ZK_SIM_READ);
    for (uint32_t i = 0; i < count; i++) {
        if (is_store) {
            zk_ptx_emit(emitter, "((stored%u *)place)[%u] = ", 8 * size, i);
            zk_ptx_emit_value(emitter, &operands[1 + i], type);
        } else {
            zk_ptx_emit_target(emitter, &operands[i], type);
            zk_ptx_emit(emitter, "((stored%u *)place)[%u]", 8 * size, i);
        }
        zk_ptx_emit(emitter, "; ");
    }
    zk_ptx_emit(emitter, "}");
}

static bool emit_atomic(zk_ptx_emitter *emitter, zk_sim_space space)
{
    size_t row = 0;
    while (row < ZK_COUNT_OF(atomics) && !zk_ptx_take_modifier(emitter, atomics[row].modifier)) row++;
    if (row == ZK_COUNT_OF(atomics) || strchr(emitter->opcode.name, '.')) return false;
    uint32_t results = zk_ptx_is(emitter->instruction, "atom");
    if (!zk_ptx_has_operands(emitter, results + 1 + atomics[row].sources)) return true;

    const zk_ptx_operand *operands = emitter->instruction->operands;
    zk_ptx_type type = emitter->opcode.type;
    open_access(emitter, &operands[results], space, (unsigned)zk_max(type.bits / 8, 1), ZK_SIM_UPDATE);
    zk_ptx_emit(emitter, "uint64_t old = (%sint%u_t)*(stored%u *)place", type.is_signed ? "" : "u", type.bits,
                type.bits);
    for (uint32_t i = 0; i < atomics[row].sources; i++) {
        zk_ptx_emit(emitter, ", %c = ", "bc"[i]);
        zk_ptx_emit_value(emitter, &operands[results + 1 + i], type);
    }
    zk_ptx_emit(emitter, "; *(stored%u *)place = ", type.bits);
    zk_ptx_emit_template(emitter, atomics[row].value, "");
    zk_ptx_emit(emitter, "; ");
    if (results) zk_ptx_emit_target(emitter, &operands[0], type);
    zk_ptx_emit(emitter, results ? "old; }" : "}");
    return true;
}

/* cvta, cvta.to and isspacep. Global addresses are generic already. */
static bool emit_conversion(zk_ptx_emitter *emitter, zk_sim_space space)
{
    bool is_test = zk_ptx_is(emitter->instruction, "isspacep");
    bool is_to_space = zk_ptx_take_modifier(emitter, ".to");
    if (space == ZK_SIM_GENERIC || strchr(emitter->opcode.name, '.')) return false;
    if (!zk_ptx_has_operands(emitter, 2)) return true;
    const zk_ptx_operand *operands = emitter->instruction->operands;
    zk_ptx_emit_target(emitter, &operands[0], zk_ptx_type_of_letter(emitter, is_test ? 'p' : 't'));
    zk_ptx_emit(emitter, "(");
    zk_ptx_emit_value(emitter, &operands[1], (zk_ptx_type){64, false});
    if (is_test && space == ZK_SIM_GLOBAL)
        zk_ptx_emit(emitter, " >> 40 != ZK_SIM_WINDOW(0) >> 40");
    else if (is_test)
        zk_ptx_emit(emitter, " >> 32 == ZK_SIM_WINDOW(%d) >> 32", space);
    else if (space != ZK_SIM_GLOBAL)
        zk_ptx_emit(emitter, " %c ZK_SIM_WINDOW(%d)", is_to_space ? '-' : '+', space);
    zk_ptx_emit(emitter, ");");
    return true;
}

bool zk_ptx_emit_memory(zk_ptx_emitter *emitter)
{
    const zk_ptx_instruction *instruction = emitter->instruction;
    zk_sim_space space = take_space(emitter);
    if (zk_ptx_is(instruction, "cvta") || zk_ptx_is(instruction, "isspacep"))
        return emit_conversion(emitter, space);
    for (size_t i = 0; i < ZK_COUNT_OF(hints); i++) zk_ptx_take_modifier(emitter, hints[i]);
    if (zk_ptx_is(instruction, "atom") || zk_ptx_is(instruction, "red")) return emit_atomic(emitter, space);

    uint32_t count = zk_ptx_take_modifier(emitter, ".v4") ? 4 : zk_ptx_take_modifier(emitter, ".v2") ? 2 : 1;
    const char *name = emitter->opcode.name;
    bool is_store = strcmp(name, "st") == 0;
    if (is_store || strcmp(name, "ld") == 0 || strcmp(name, "ldu") == 0) {
        emit_transfer(emitter, space, count, is_store);
        return true;
    }
    return strcmp(name, "membar") == 0 || strcmp(name, "fence") == 0 || strcmp(name, "prefetch") == 0;
}
