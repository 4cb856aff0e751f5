/* Takes opcodes apart and writes operands as C. */
#include "tests/gpusim/ptx/emitter.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name, *value;
} special_registers[] = {
    {"%tid.x", "t->tid[0]"},
    {"%tid.y", "t->tid[1]"},
    {"%tid.z", "t->tid[2]"},
    {"%ntid.x", "t->block->ntid[0]"},
    {"%ntid.y", "t->block->ntid[1]"},
    {"%ntid.z", "t->block->ntid[2]"},
    {"%ctaid.x", "t->block->ctaid[0]"},
    {"%ctaid.y", "t->block->ctaid[1]"},
    {"%ctaid.z", "t->block->ctaid[2]"},
    {"%nctaid.x", "t->block->nctaid[0]"},
    {"%nctaid.y", "t->block->nctaid[1]"},
    {"%nctaid.z", "t->block->nctaid[2]"},
    {"%dynamic_smem_size", "t->block->dynamic_shared"},
    {"%laneid", "t->lane"},
    {"%warpid", "t->warp"},
    {"%lanemask_eq", "(1u << t->lane)"},
    {"%lanemask_lt", "~(~0u << t->lane)"},
    {"%lanemask_le", "~(~1u << t->lane)"},
    {"%lanemask_ge", "(~0u << t->lane)"},
    {"%lanemask_gt", "(~1u << t->lane)"},
    {"WARP_SZ", "32"},
};

/* The integer type that a modifier names, if any. Others stay in the name, which no table then has. */
static zk_ptx_type type_named(const char *modifier, size_t length)
{
    if (length == strlen(".pred") && zk_sim_starts_with(modifier, ".pred")) return (zk_ptx_type){1, false};
    if (length < 3 || modifier[0] != '.' || !strchr("bus", modifier[1])) return (zk_ptx_type){0};
    char *end = NULL;
    unsigned bits = (unsigned)strtoul(modifier + 2, &end, 10);
    bool is_type = end == modifier + length && (bits == 8 || bits == 16 || bits == 32 || bits == 64);
    return (zk_ptx_type){is_type ? bits : 0, modifier[1] == 's'};
}

void zk_ptx_select(zk_ptx_emitter *emitter, uint32_t index)
{
    emitter->instruction = &emitter->routine->function->instructions[index];
    emitter->number = emitter->routine->first_instruction + index;
    zk_ptx_opcode *opcode = &emitter->opcode;
    *opcode = (zk_ptx_opcode){0};
    for (const char *part = emitter->instruction->opcode; *part;) {
        size_t length = 1 + strcspn(part + 1, ".");
        zk_ptx_type type = type_named(part, length);
        if (type.bits)
            *(opcode->type.bits ? &opcode->second_type : &opcode->type) = type;
        else
            strncat(opcode->name, part, zk_min(length, sizeof opcode->name - 1 - strlen(opcode->name)));
        part += length;
    }
}

bool zk_ptx_take_modifier(zk_ptx_emitter *emitter, const char *modifier)
{
    size_t length = strlen(modifier);
    for (char *at = emitter->opcode.name; (at = strstr(at, modifier)); at++) {
        if (at[length] != '.' && at[length] != '\0') continue;
        memmove(at, at + length, strlen(at + length) + 1);
        return true;
    }
    return false;
}

bool zk_ptx_has_operands(zk_ptx_emitter *emitter, uint32_t count)
{
    uint32_t found = emitter->instruction->operand_count;
    if (found != count)
        zk_ptx_reject(emitter->kernel, emitter->instruction, "%u operands, expected %u", found, count);
    return found == count;
}

void zk_ptx_emit(zk_ptx_emitter *emitter, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    zk_sim_vprint(emitter->out, format, arguments);
    va_end(arguments);
}

void zk_ptx_emit_parameter(zk_ptx_emitter *emitter, uint32_t value)
{
    if (!emitter->in_piece) {
        zk_ptx_emit(emitter, "%u", value);
        return;
    }
    zk_ptx_emit(emitter, "table[%u]", emitter->table_length);
    *ZK_SIM_APPEND(emitter->table, emitter->table_length) = value;
}

static void emit_register(zk_ptx_emitter *emitter, uint32_t index)
{
    if (emitter->in_piece)
        zk_ptx_emit(emitter, "v%u", emitter->registers[index].local);
    else
        zk_ptx_emit(emitter, "r[%u]", emitter->registers[index].slot - 1);
}

static void emit_variable_address(zk_ptx_emitter *emitter, uint32_t index)
{
    uint32_t segment = emitter->kernel->segment_of[index];
    const bool is_global = emitter->kernel->module->variables[index].space == ZK_SIM_GLOBAL;
    zk_ptx_emit(emitter, is_global ? "t->block->addresses[" : "(uint64_t)");
    zk_ptx_emit_parameter(emitter,
                          is_global ? segment : (uint32_t)zk_ptx_segment_address(emitter->kernel, segment));
    if (is_global) zk_ptx_emit(emitter, "]");
}

static void emit_special_register(zk_ptx_emitter *emitter, const char *name)
{
    for (size_t i = 0; i < ZK_COUNT_OF(special_registers); i++) {
        if (strcmp(special_registers[i].name, name) != 0) continue;
        zk_ptx_emit(emitter, "%s", special_registers[i].value);
        return;
    }
    zk_ptx_reject(emitter->kernel, emitter->instruction, "unknown operand %s", name);
}

static void emit_cast(zk_ptx_emitter *emitter, zk_ptx_type type)
{
    if (!type.bits) zk_ptx_reject(emitter->kernel, emitter->instruction, "it lacks an integer type");
    if (type.bits > 1) zk_ptx_emit(emitter, "(%sint%u_t)", type.is_signed ? "" : "u", type.bits);
}

void zk_ptx_emit_value(zk_ptx_emitter *emitter, const zk_ptx_operand *operand, zk_ptx_type type)
{
    zk_ptx_emit(emitter, "(uint64_t)");
    emit_cast(emitter, type);
    zk_ptx_emit(emitter, operand->is_negated ? "(~" : "(");
    if (operand->kind == ZK_PTX_REGISTER)
        emit_register(emitter, operand->index);
    else if (operand->kind == ZK_PTX_VARIABLE)
        emit_variable_address(emitter, operand->index);
    else if (operand->kind == ZK_PTX_NAME)
        emit_special_register(emitter, operand->name);
    else if (operand->kind == ZK_PTX_IMMEDIATE)
        zk_ptx_emit(emitter, "%#" PRIx64 "ul", type.bits == 1 ? operand->value != 0 : operand->value);
    else
        zk_ptx_reject(emitter->kernel, emitter->instruction, "an operand has no value");
    if (operand->value && operand->kind != ZK_PTX_IMMEDIATE)
        zk_ptx_emit(emitter, " + %#" PRIx64 "ul", operand->value);
    zk_ptx_emit(emitter, type.bits == 1 ? " & 1)" : ")");
}

void zk_ptx_emit_target(zk_ptx_emitter *emitter, const zk_ptx_operand *operand, zk_ptx_type type)
{
    if (operand->kind == ZK_PTX_NONE) {
        zk_ptx_emit(emitter, "(void)");
    } else if (operand->kind == ZK_PTX_REGISTER && operand->is_written) {
        emit_register(emitter, operand->index);
        zk_ptx_emit(emitter, " = ");
        emit_cast(emitter, type);
        emitter->registers[operand->index].half = 0;
    } else {
        zk_ptx_reject(emitter->kernel, emitter->instruction, "the destination %s is not a declared register",
                      operand->name ? operand->name : "operand");
    }
}

zk_ptx_type zk_ptx_type_of_letter(const zk_ptx_emitter *emitter, char letter)
{
    zk_ptx_type type = emitter->opcode.type;
    switch (letter) {
    case 'T':
        return emitter->opcode.second_type;
    case 'w':
        return (zk_ptx_type){type.bits < 64 ? 2 * type.bits : 0, type.is_signed};
    case 'u':
        return (zk_ptx_type){32, false};
    case 'p':
        return (zk_ptx_type){1, false};
    default:
        return type;
    }
}

void zk_ptx_emit_template(zk_ptx_emitter *emitter, const char *text, const char *types)
{
    for (const char *mark; (mark = strchr(text, '$')); text = mark + 2) {
        zk_ptx_emit(emitter, "%.*s", (int)(mark - text), text);
        if (mark[1] == 'w')
            zk_ptx_emit(emitter, "%u", emitter->opcode.type.bits);
        else if (mark[1] == 's')
            zk_ptx_emit(emitter, "%d", emitter->opcode.type.is_signed);
        else if (mark[1] == 'S')
            zk_ptx_emit(emitter, "%d", emitter->opcode.second_type.is_signed);
        else
            zk_ptx_emit_value(emitter, &emitter->instruction->operands[mark[1] - '0'],
                              zk_ptx_type_of_letter(emitter, types[mark[1] - '0']));
    }
    zk_ptx_emit(emitter, "%s", text);
}
