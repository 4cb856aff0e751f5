/* Parses function bodies: scopes, labels, instructions and their operands. */
#include "tests/gpusim/ptx/parser.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

bool zk_ptx_is(const zk_ptx_instruction *instruction, const char *stem)
{
    const char *opcode = instruction->opcode;
    while (*stem && *stem == *opcode) stem++, opcode++;
    return !*stem && (!*opcode || *opcode == '.');
}

static bool binding_matches(const zk_ptx_binding *binding, const zk_ptx_lexer *token, uint32_t *index)
{
    size_t length = strlen(binding->name);
    if (length > token->length || memcmp(binding->name, token->start, length) != 0) return false;
    *index = binding->index;
    if (!binding->count) return length == token->length;
    if (!isdigit((unsigned char)token->start[length])) return false;
    char *end = NULL;
    unsigned long number = strtoul(token->start + length, &end, 10);
    *index += (uint32_t)number;
    return end == token->start + token->length && number < binding->count;
}

/* Labels stay names until their scope closes, as they may be defined further on. */
static void parse_name(zk_ptx_parser *parser, zk_ptx_operand *operand)
{
    for (size_t i = parser->name_count; i-- > 0;) {
        const zk_ptx_binding *binding = &parser->names[i];
        if (binding->kind == ZK_PTX_LABEL || !binding_matches(binding, &parser->lexer, &operand->index))
            continue;
        operand->kind = binding->kind;
        zk_ptx_advance(&parser->lexer);
        return;
    }
    operand->kind = ZK_PTX_NAME;
    operand->name = zk_ptx_take_word(&parser->lexer);
}

static zk_ptx_operand parse_operand(zk_ptx_parser *parser)
{
    zk_ptx_lexer *lexer = &parser->lexer;
    zk_ptx_operand operand = {0};
    if (zk_ptx_accept(lexer, "_")) return operand;
    operand.is_negated = zk_ptx_accept(lexer, "!");
    operand.is_address = zk_ptx_accept(lexer, "[");
    if (zk_ptx_at_number(lexer)) {
        operand.kind = ZK_PTX_IMMEDIATE;
        operand.value = zk_ptx_take_number(lexer);
    } else {
        parse_name(parser, &operand);
    }
    if (zk_ptx_accept(lexer, "+") || zk_ptx_at(lexer, "-")) operand.value += zk_ptx_take_number(lexer);
    if (operand.is_address) zk_ptx_expect(lexer, "]");
    return operand;
}

static bool has_destination(const zk_ptx_instruction *instruction)
{
    if (zk_ptx_is(instruction, "bar") || zk_ptx_is(instruction, "barrier"))
        return strstr(instruction->opcode, ".red") != NULL;
    return !zk_ptx_is(instruction, "brx") && !zk_ptx_is(instruction, "nanosleep");
}

static void add_operand(zk_ptx_parser *parser, zk_ptx_instruction *instruction, unsigned position)
{
    zk_ptx_operand operand = parse_operand(parser);
    operand.position = (uint8_t)position;
    operand.is_written = position == 0 && !operand.is_address && has_destination(instruction);
    *ZK_SIM_APPEND(instruction->operands, instruction->operand_count) = operand;
}

static void parse_operands(zk_ptx_parser *parser, zk_ptx_instruction *instruction)
{
    zk_ptx_lexer *lexer = &parser->lexer;
    for (unsigned position = 0; zk_ptx_before(lexer, ";"); position++) {
        if (position) zk_ptx_expect(lexer, ",");
        const char *closer = zk_ptx_accept(lexer, "{") ? "}" : zk_ptx_accept(lexer, "(") ? ")" : NULL;
        if (closer && zk_ptx_accept(lexer, closer)) continue;
        do add_operand(parser, instruction, position);
        while (zk_ptx_accept(lexer, closer ? "," : "|"));
        if (closer) zk_ptx_expect(lexer, closer);
    }
}

static zk_ptx_instruction *add_instruction(zk_ptx_parser *parser, char *opcode, uint32_t line)
{
    zk_ptx_function *function = parser->function;
    zk_ptx_instruction *instruction = ZK_SIM_APPEND(function->instructions, function->instruction_count);
    instruction->opcode = opcode;
    instruction->line = line;
    instruction->is_labelled = parser->label_is_pending;
    parser->label_is_pending = false;
    return instruction;
}

/* A label or an instruction. The .branchtargets list of a brx.idx counts as an instruction. */
static void parse_statement(zk_ptx_parser *parser)
{
    zk_ptx_lexer *lexer = &parser->lexer;
    zk_ptx_operand guard = zk_ptx_accept(lexer, "@") ? parse_operand(parser) : (zk_ptx_operand){0};
    if (*lexer->start == '.' && !zk_ptx_at(lexer, ".branchtargets"))
        zk_ptx_unexpected(lexer, "a directive that the simulator knows");
    uint32_t line = lexer->line;
    char *word = zk_ptx_take_word(lexer);
    if (guard.kind == ZK_PTX_NONE && zk_ptx_accept(lexer, ":")) {
        zk_ptx_bind(parser, (zk_ptx_binding){word, ZK_PTX_LABEL, parser->function->instruction_count, 0});
        parser->label_is_pending = true;
        return;
    }
    zk_ptx_instruction *instruction = add_instruction(parser, word, line);
    instruction->guard = guard;
    parse_operands(parser, instruction);
}

static void resolve_label(const zk_ptx_parser *parser, size_t first_name, zk_ptx_operand *operand)
{
    for (size_t i = first_name; operand->kind == ZK_PTX_NAME && i < parser->name_count; i++) {
        const zk_ptx_binding *binding = &parser->names[i];
        if (binding->kind != ZK_PTX_LABEL || strcmp(binding->name, operand->name) != 0) continue;
        operand->kind = ZK_PTX_LABEL;
        operand->index = binding->index;
    }
}

static void parse_scope(zk_ptx_parser *parser)
{
    zk_ptx_function *function = parser->function;
    size_t first_name = parser->name_count;
    uint32_t first_instruction = function->instruction_count;
    zk_ptx_expect(&parser->lexer, "{");
    while (zk_ptx_before(&parser->lexer, "}")) {
        if (zk_ptx_at(&parser->lexer, "{"))
            parse_scope(parser);
        else if (!zk_ptx_accept(&parser->lexer, ";") && !zk_ptx_parse_declaration(parser))
            parse_statement(parser);
    }
    for (uint32_t i = first_instruction; i < function->instruction_count; i++)
        for (uint32_t k = 0; k < function->instructions[i].operand_count; k++)
            resolve_label(parser, first_name, &function->instructions[i].operands[k]);
    zk_ptx_unbind(parser, first_name);
}

void zk_ptx_parse_body(zk_ptx_parser *parser)
{
    parse_scope(parser);
    add_instruction(parser, zk_sim_copy_text("ret", strlen("ret")), parser->lexer.line);
}
