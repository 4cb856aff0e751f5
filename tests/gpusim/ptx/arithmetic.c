/* Instructions that compute a register from registers. The operations named are in semantics.h. */
#include "tests/gpusim/ptx/emitter.h"

#include <string.h>

typedef struct {
    const char *name, *types, *value; /* as for zk_ptx_emit_template */
} formula;

static const formula formulas[] = {
    {"mov", "tt", "$1"},
    {"add", "ttt", "$1 + $2"},
    {"add.cc", "ttt", "ADD_CARRY($w, $1, $2, 0)"},
    {"addc", "ttt", "$1 + $2 + carry"},
    {"addc.cc", "ttt", "ADD_CARRY($w, $1, $2, carry)"},
    {"add.sat", "ttt", "saturate($1 + $2, 1, $w, 1)"},
    {"sub", "ttt", "$1 - $2"},
    {"sub.cc", "ttt", "ADD_CARRY($w, $1, ~$2, 1)"},
    {"subc", "ttt", "$1 + ~$2 + carry"},
    {"subc.cc", "ttt", "ADD_CARRY($w, $1, ~$2, carry)"},
    {"sub.sat", "ttt", "saturate($1 - $2, 1, $w, 1)"},
    {"mul.lo", "ttt", "$1 * $2"},
    {"mul.hi", "ttt", "mul_hi($1, $2, $w, $s)"},
    {"mul.wide", "wtt", "$1 * $2"},
    {"mad.lo", "tttt", "$1 * $2 + $3"},
    {"mad.hi", "tttt", "mul_hi($1, $2, $w, $s) + $3"},
    {"mad.wide", "wttw", "$1 * $2 + $3"},
    {"mad.lo.cc", "tttt", "ADD_CARRY($w, $1 * $2, $3, 0)"},
    {"mad.hi.cc", "tttt", "ADD_CARRY($w, mul_hi($1, $2, $w, $s), $3, 0)"},
    {"madc.lo", "tttt", "$1 * $2 + $3 + carry"},
    {"madc.hi", "tttt", "mul_hi($1, $2, $w, $s) + $3 + carry"},
    {"madc.lo.cc", "tttt", "ADD_CARRY($w, $1 * $2, $3, carry)"},
    {"madc.hi.cc", "tttt", "ADD_CARRY($w, mul_hi($1, $2, $w, $s), $3, carry)"},
    {"mul24.lo", "ttt", "mul24($1, $2, $s)"},
    {"mul24.hi", "ttt", "mul24($1, $2, $s) >> 16"},
    {"mad24.lo", "tttt", "mul24($1, $2, $s) + $3"},
    {"mad24.hi", "tttt", "(mul24($1, $2, $s) >> 16) + $3"},
    {"sad", "tttt", "most($1, $2, $s) - least($1, $2, $s) + $3"},
    {"div", "ttt", "divide($1, $2, $s)"},
    {"rem", "ttt", "modulo($1, $2, $s)"},
    {"abs", "tt", "less($1, 0, 1) ? -$1 : $1"},
    {"neg", "tt", "-$1"},
    {"min", "ttt", "least($1, $2, $s)"},
    {"max", "ttt", "most($1, $2, $s)"},
    {"and", "ttt", "$1 & $2"},
    {"or", "ttt", "$1 | $2"},
    {"xor", "ttt", "$1 ^ $2"},
    {"not", "tt", "~$1"},
    {"cnot", "tt", "!$1"},
    {"lop3", "ttttu", "lop3($1, $2, $3, $4)"},
    {"shl", "ttu", "shift_left($1, $2)"},
    {"shr", "ttu", "shift_right($1, $2, $s)"},
    {"shf.l.wrap", "tttu", "($2 << 32 | $1) << ($3 & 31) >> 32"},
    {"shf.l.clamp", "tttu", "($2 << 32 | $1) << least($3, 32, 0) >> 32"},
    {"shf.r.wrap", "tttu", "($2 << 32 | $1) >> ($3 & 31)"},
    {"shf.r.clamp", "tttu", "($2 << 32 | $1) >> least($3, 32, 0)"},
    {"popc", "ut", "__builtin_popcountll($1)"},
    {"clz", "ut", "$w - bit_length($1)"},
    {"bfind", "ut", "bfind($1, $w, $s, 0)"},
    {"bfind.shiftamt", "ut", "bfind($1, $w, $s, 1)"},
    {"brev", "tt", "brev($1, $w)"},
    {"bfe", "ttuu", "bfe($1, $2, $3, $s)"},
    {"bfi", "tttuu", "bfi($1, $2, $3, $4)"},
    {"prmt", "tttt", "prmt($1, $2, $3)"},
    {"selp", "tttp", "$3 ? $1 : $2"},
    {"slct", "tttT", "less($3, 0, 1) ? $2 : $1"},
    {"cvt", "tT", "$1"},
    {"cvt.sat", "tT", "saturate($1, $S, $w, $s)"},
    /* The only ones on floats, whose bits are read and written as words. */
    {"mov.f32", "uu", "$1"},
    {"mul.rz.f32", "uuu", "multiply_toward_zero($1, $2)"},
};

/* Over `a` and `b`, as setp has one or two destinations before them. */
static const struct {
    const char *modifier, *value;
} comparisons[] = {
    {".eq", "a == b"},          {".ne", "a != b"},         {".lt", "less(a, b, $s)"},
    {".le", "!less(b, a, $s)"}, {".gt", "less(b, a, $s)"}, {".ge", "!less(a, b, $s)"},
    {".lo", "a < b"},           {".ls", "a <= b"},         {".hi", "a > b"},
    {".hs", "a >= b"},
};

static const char *take_comparison(zk_ptx_emitter *emitter)
{
    for (size_t i = 0; i < ZK_COUNT_OF(comparisons); i++)
        if (zk_ptx_take_modifier(emitter, comparisons[i].modifier)) return comparisons[i].value;
    return NULL;
}

static const char *take_combiner(zk_ptx_emitter *emitter)
{
    if (zk_ptx_take_modifier(emitter, ".and")) return " & c";
    if (zk_ptx_take_modifier(emitter, ".or")) return " | c";
    return zk_ptx_take_modifier(emitter, ".xor") ? " ^ c" : "";
}

static uint32_t count_destinations(const zk_ptx_instruction *instruction)
{
    uint32_t count = 0;
    while (count < instruction->operand_count && instruction->operands[count].position == 0) count++;
    return count;
}

/* setp gives a predicate and perhaps its opposite; set gives a word of ones or zeros. */
static bool emit_comparison(zk_ptx_emitter *emitter)
{
    const char *comparison = take_comparison(emitter), *combiner = take_combiner(emitter);
    bool is_set = strcmp(emitter->opcode.name, "set") == 0;
    if (!comparison || (!is_set && strcmp(emitter->opcode.name, "setp") != 0)) return false;
    const zk_ptx_operand *operands = emitter->instruction->operands;
    uint32_t destinations = count_destinations(emitter->instruction);
    if (!zk_ptx_has_operands(emitter, destinations + (*combiner ? 3 : 2))) return true;

    zk_ptx_type result = zk_ptx_type_of_letter(emitter, is_set ? 't' : 'p');
    if (is_set) emitter->opcode.type = emitter->opcode.second_type;
    for (uint32_t i = 0; destinations + i < emitter->instruction->operand_count; i++) {
        zk_ptx_emit(emitter, "%s %c = ", i ? "," : "{ uint64_t", "abc"[i]);
        zk_ptx_emit_value(emitter, &operands[destinations + i], zk_ptx_type_of_letter(emitter, "ttp"[i]));
    }
    for (uint32_t i = 0; i < destinations; i++) {
        zk_ptx_emit(emitter, "; ");
        zk_ptx_emit_target(emitter, &operands[i], result);
        zk_ptx_emit(emitter, "%s(%s(", is_set ? "-" : "", i ? "!" : "");
        zk_ptx_emit_template(emitter, comparison, "");
        zk_ptx_emit(emitter, ")%s)", combiner);
    }
    zk_ptx_emit(emitter, "; }");
    return true;
}

/* mov between one register and two or four narrower ones, the lowest first. */
static void emit_packing(zk_ptx_emitter *emitter)
{
    const zk_ptx_operand *operands = emitter->instruction->operands;
    uint32_t parts = emitter->instruction->operand_count - 1;
    zk_ptx_type whole = emitter->opcode.type, part = {whole.bits / parts, false};
    if ((parts != 2 && parts != 4) || part.bits < 8) {
        zk_ptx_has_operands(emitter, 2);
    } else if (count_destinations(emitter->instruction) == 1) {
        zk_ptx_emit_target(emitter, &operands[0], whole);
        for (uint32_t i = 0; i < parts; i++) {
            zk_ptx_emit(emitter, i ? " | " : "(");
            zk_ptx_emit_value(emitter, &operands[1 + i], part);
            zk_ptx_emit(emitter, " << %u", i * part.bits);
        }
        zk_ptx_emit(emitter, ");");
    } else {
        for (uint32_t i = 0; i < parts; i++) {
            zk_ptx_emit_target(emitter, &operands[i], part);
            zk_ptx_emit(emitter, "(");
            zk_ptx_emit_value(emitter, &operands[parts], whole);
            zk_ptx_emit(emitter, " >> %u); ", i * part.bits);
        }
    }
}

static uint32_t half_held(const zk_ptx_emitter *emitter, const zk_ptx_operand *operand)
{
    return operand->kind == ZK_PTX_REGISTER ? emitter->registers[operand->index].half : 0;
}

static void emit_formula(zk_ptx_emitter *emitter, const formula *row)
{
    if (!zk_ptx_has_operands(emitter, (uint32_t)strlen(row->types))) return;
    zk_ptx_emit_target(emitter, emitter->instruction->operands,
                       zk_ptx_type_of_letter(emitter, row->types[0]));
    zk_ptx_emit(emitter, "(");
    zk_ptx_emit_template(emitter, row->value, row->types);
    zk_ptx_emit(emitter, ");");

    const zk_ptx_instruction *instruction = emitter->instruction;
    const zk_ptx_operand *to = instruction->operands, *from = to + 1;
    bool is_copy = zk_ptx_is(instruction, "mov") && instruction->guard.kind == ZK_PTX_NONE && !from->value;
    if (is_copy && to->kind == ZK_PTX_REGISTER) emitter->registers[to->index].half = half_held(emitter, from);
}

bool zk_ptx_emit_arithmetic(zk_ptx_emitter *emitter)
{
    const zk_ptx_instruction *instruction = emitter->instruction;
    if (zk_ptx_is(instruction, "setp") || zk_ptx_is(instruction, "set")) return emit_comparison(emitter);
    if (strcmp(emitter->opcode.name, "mov") == 0 && instruction->operand_count > 2) {
        emit_packing(emitter);
        return true;
    }
    for (size_t i = 0; i < ZK_COUNT_OF(formulas); i++) {
        if (strcmp(formulas[i].name, emitter->opcode.name) != 0) continue;
        emit_formula(emitter, &formulas[i]);
        return true;
    }
    return false;
}

unsigned zk_ptx_wide_multiplies(const zk_ptx_emitter *emitter)
{
    const zk_ptx_instruction *instruction = emitter->instruction;
    if (!zk_ptx_is(instruction, "mul") && !zk_ptx_is(instruction, "mad") && !zk_ptx_is(instruction, "madc"))
        return 0;
    if (strstr(instruction->opcode, ".lo")) return 0; /* counted with its high half, if it has one */
    unsigned limbs = emitter->opcode.type.bits / 32;
    return limbs * limbs;
}

static bool same_value(const zk_ptx_operand *a, const zk_ptx_operand *b)
{
    if (a->kind != b->kind || a->value != b->value) return false;
    return a->kind == ZK_PTX_IMMEDIATE || (a->kind == ZK_PTX_REGISTER && a->index == b->index);
}

static bool is_plain_mad(const zk_ptx_instruction *instruction, const char *opcode, const char *other)
{
    return (strcmp(instruction->opcode, opcode) == 0 || strcmp(instruction->opcode, other) == 0) &&
           instruction->guard.kind == ZK_PTX_NONE && instruction->operand_count == 4 &&
           instruction->operands[0].kind == ZK_PTX_REGISTER;
}

bool zk_ptx_starts_pair(const zk_ptx_instruction *instruction)
{
    if (!is_plain_mad(instruction, "mad.lo.cc.u32", "madc.lo.cc.u32") ||
        !is_plain_mad(instruction + 1, "madc.hi.u32", "madc.hi.cc.u32") || instruction[1].is_labelled)
        return false;
    const zk_ptx_operand *low = instruction[0].operands, *high = instruction[1].operands;
    for (int i = 1; i < 4; i++)
        if (same_value(&low[0], &high[i])) return false;
    return same_value(&low[1], &high[1]) && same_value(&low[2], &high[2]);
}

/* An addend that an earlier pair computed is used whole, which spares splitting and joining it. */
static void emit_addend(zk_ptx_emitter *emitter, const zk_ptx_operand *low, const zk_ptx_operand *high)
{
    uint32_t half = half_held(emitter, low);
    if (half && half % 2 == 0 && half_held(emitter, high) == half + 1) {
        zk_ptx_emit(emitter, "pair%u", half / 2);
        return;
    }
    zk_ptx_emit_value(emitter, high, emitter->opcode.type);
    zk_ptx_emit(emitter, " << 32 | ");
    zk_ptx_emit_value(emitter, low, emitter->opcode.type);
}

void zk_ptx_emit_pair(zk_ptx_emitter *emitter)
{
    const zk_ptx_instruction *low = emitter->instruction, *high = low + 1;
    const char *carry_in = zk_ptx_is(low, "madc") ? "carry" : "0";
    uint32_t pair = ++emitter->pair_count;
    zk_ptx_emit(emitter, "uint64_t pair%u = %s", pair,
                zk_ptx_is(high, "madc.hi.cc") ? "MAD_PAIR" : "MAD_LAST_PAIR");
    zk_ptx_emit_template(emitter, "($1, $2, ", "ttt");
    emit_addend(emitter, &low->operands[3], &high->operands[3]);
    zk_ptx_emit(emitter, ", %s); ", carry_in);
    for (uint32_t half = 0; half < 2; half++) {
        const zk_ptx_operand *destination = low[half].operands;
        zk_ptx_emit_target(emitter, destination, emitter->opcode.type);
        zk_ptx_emit(emitter, "(pair%u >> %u); ", pair, 32 * half);
        emitter->registers[destination->index].half = 2 * pair + half;
    }
}
