/* Parses what a module declares: its version, variables, registers and function headers. */
#include "tests/gpusim/ptx/parser.h"

#include <stdlib.h>
#include <string.h>

void zk_ptx_bind(zk_ptx_parser *parser, zk_ptx_binding binding)
{
    *ZK_SIM_APPEND(parser->names, parser->name_count) = binding;
}

void zk_ptx_unbind(zk_ptx_parser *parser, size_t count)
{
    while (parser->name_count > count) free(parser->names[--parser->name_count].name);
}

/* Consumes a type and returns its width. Floating-point storage is allowed; few of its opcodes are. */
static unsigned take_type_bits(zk_ptx_lexer *lexer)
{
    static const char *const types[] = {".b8",  ".u8",  ".s8",  ".b16", ".u16", ".s16", ".b32",
                                        ".u32", ".s32", ".f32", ".b64", ".u64", ".s64", ".f64"};
    if (zk_ptx_accept(lexer, ".pred")) return 1;
    for (size_t i = 0; i < ZK_COUNT_OF(types); i++)
        if (zk_ptx_accept(lexer, types[i])) return (unsigned)strtoul(types[i] + 2, NULL, 10);
    zk_ptx_unexpected(lexer, "a scalar type");
    return 8;
}

static void parse_registers(zk_ptx_parser *parser)
{
    zk_ptx_lexer *lexer = &parser->lexer;
    zk_ptx_function *function = parser->function;
    unsigned bits = take_type_bits(lexer);
    do {
        zk_ptx_binding binding = {zk_ptx_take_word(lexer), ZK_PTX_REGISTER, function->register_count, 0};
        if (zk_ptx_accept(lexer, "<")) {
            binding.count = (uint32_t)zk_ptx_take_number(lexer);
            zk_ptx_expect(lexer, ">");
        }
        for (uint32_t i = 0; i < zk_max(binding.count, 1); i++)
            *ZK_SIM_APPEND(function->register_bits, function->register_count) = (uint8_t)bits;
        zk_ptx_bind(parser, binding);
    } while (zk_ptx_accept(lexer, ","));
}

static void parse_initialiser(zk_ptx_lexer *lexer, zk_ptx_variable *variable, size_t element_size)
{
    bool is_list = zk_ptx_accept(lexer, "{");
    do {
        uint64_t value = zk_ptx_take_number(lexer);
        for (size_t i = 0; i < element_size; i++)
            *ZK_SIM_APPEND(variable->initial, variable->initial_size) = (uint8_t)(value >> 8 * i);
    } while (is_list && zk_ptx_accept(lexer, ","));
    if (is_list) zk_ptx_expect(lexer, "}");
    if (!variable->size) variable->size = variable->initial_size;
    if (variable->initial_size > variable->size) zk_ptx_unexpected(lexer, "a shorter initialiser");
}

/* Parses what follows the state space. */
static void parse_variable(zk_ptx_parser *parser, zk_sim_space space)
{
    zk_ptx_lexer *lexer = &parser->lexer;
    zk_ptx_module *module = parser->module;
    zk_ptx_variable variable = {.space = space};
    if (zk_ptx_accept(lexer, ".align")) variable.alignment = zk_ptx_take_number(lexer);
    size_t element_size = zk_div_ceil(take_type_bits(lexer), 8);
    if (zk_ptx_accept(lexer, ".ptr")) { /* hints about what it points to */
        zk_ptx_accept(lexer, ".global");
        if (zk_ptx_accept(lexer, ".align")) zk_ptx_take_number(lexer);
    }
    variable.name = zk_ptx_take_word(lexer);
    variable.size = element_size;
    variable.alignment = zk_max(variable.alignment, element_size);
    while (zk_ptx_accept(lexer, "[")) {
        variable.size *= zk_ptx_at(lexer, "]") ? 0 : zk_ptx_take_number(lexer);
        zk_ptx_expect(lexer, "]");
    }
    if (zk_ptx_accept(lexer, "=")) parse_initialiser(lexer, &variable, element_size);
    variable.is_dynamic = space == ZK_SIM_SHARED && variable.size == 0;
    char *name = zk_sim_copy_text(variable.name, strlen(variable.name));
    zk_ptx_bind(parser, (zk_ptx_binding){name, ZK_PTX_VARIABLE, module->variable_count, 0});
    *ZK_SIM_APPEND(module->variables, module->variable_count) = variable;
}

bool zk_ptx_parse_declaration(zk_ptx_parser *parser)
{
    zk_ptx_lexer *lexer = &parser->lexer;
    if (zk_ptx_at(lexer, ".loc") || zk_ptx_at(lexer, ".file") || zk_ptx_at(lexer, ".pragma")) {
        zk_ptx_skip_line(lexer);
        return true;
    }
    if (parser->function && zk_ptx_accept(lexer, ".reg"))
        parse_registers(parser);
    else if (zk_ptx_accept(lexer, ".global"))
        parse_variable(parser, ZK_SIM_GLOBAL);
    else if (zk_ptx_accept(lexer, ".const"))
        parse_variable(parser, ZK_SIM_CONST);
    else if (zk_ptx_accept(lexer, ".shared"))
        parse_variable(parser, ZK_SIM_SHARED);
    else if (zk_ptx_accept(lexer, ".local") || zk_ptx_accept(lexer, ".param"))
        parse_variable(parser, ZK_SIM_LOCAL);
    else
        return false;
    zk_ptx_expect(lexer, ";");
    return true;
}

static uint32_t parse_parameters(zk_ptx_parser *parser, zk_sim_space space)
{
    uint32_t count = 0;
    if (!zk_ptx_accept(&parser->lexer, "(")) return 0;
    for (; zk_ptx_before(&parser->lexer, ")"); count++) {
        if (count) zk_ptx_expect(&parser->lexer, ",");
        zk_ptx_expect(&parser->lexer, ".param");
        parse_variable(parser, space);
    }
    return count;
}

static uint32_t parse_block_shape(zk_ptx_lexer *lexer, uint32_t shape[3])
{
    for (int axis = 0; axis < 3; axis++)
        shape[axis] = axis == 0 || zk_ptx_accept(lexer, ",") ? (uint32_t)zk_ptx_take_number(lexer) : 1;
    return shape[0] * shape[1] * shape[2];
}

static void parse_launch_bounds(zk_ptx_lexer *lexer, zk_ptx_function *function)
{
    for (;;) {
        uint32_t shape[3];
        if (zk_ptx_accept(lexer, ".maxntid"))
            function->max_threads = parse_block_shape(lexer, shape);
        else if (zk_ptx_accept(lexer, ".reqntid"))
            function->max_threads = parse_block_shape(lexer, function->required_block);
        else if (zk_ptx_accept(lexer, ".minnctapersm") || zk_ptx_accept(lexer, ".maxnreg"))
            zk_ptx_take_number(lexer);
        else if (!zk_ptx_accept(lexer, ".noreturn"))
            return;
    }
}

static void parse_function(zk_ptx_parser *parser, bool is_kernel)
{
    zk_ptx_module *module = parser->module;
    size_t outer_names = parser->name_count;
    zk_ptx_function function = {.is_kernel = is_kernel, .first_variable = module->variable_count};
    function.result_count = parse_parameters(parser, ZK_SIM_LOCAL);
    function.name = zk_ptx_take_word(&parser->lexer);
    function.parameter_count = parse_parameters(parser, is_kernel ? ZK_SIM_PARAM : ZK_SIM_LOCAL);
    parse_launch_bounds(&parser->lexer, &function);
    if (zk_ptx_accept(&parser->lexer, ";")) {
        free(function.name);
    } else {
        parser->function = ZK_SIM_APPEND(module->functions, module->function_count);
        *parser->function = function;
        zk_ptx_parse_body(parser);
        parser->function = NULL;
    }
    zk_ptx_unbind(parser, outer_names);
}

static void parse_header(zk_ptx_lexer *lexer, zk_ptx_module *module)
{
    zk_ptx_expect(lexer, ".version");
    char *end = NULL;
    module->version = 10 * (unsigned)strtoul(lexer->start, &end, 10);
    if (*end == '.') module->version += (unsigned)strtoul(end + 1, NULL, 10);
    zk_ptx_advance(lexer);
    zk_ptx_expect(lexer, ".target");
    if (zk_sim_starts_with(lexer->start, "sm_"))
        module->target = (unsigned)strtoul(lexer->start + strlen("sm_"), NULL, 10);
    else
        zk_ptx_unexpected(lexer, "a target such as sm_70");
    zk_ptx_skip_line(lexer);
    zk_ptx_expect(lexer, ".address_size");
    zk_ptx_expect(lexer, "64");
}

void zk_ptx_parse(zk_ptx_module *module, const char *text)
{
    zk_ptx_parser parser = {.module = module};
    zk_ptx_lexer *lexer = &parser.lexer;
    zk_ptx_start(lexer, text, &module->error);
    parse_header(lexer, module);
    while (lexer->length) {
        if (zk_ptx_at(lexer, ".visible") || zk_ptx_at(lexer, ".extern") || zk_ptx_at(lexer, ".weak"))
            zk_ptx_advance(lexer);
        else if (zk_ptx_accept(lexer, ".entry"))
            parse_function(&parser, true);
        else if (zk_ptx_accept(lexer, ".func"))
            parse_function(&parser, false);
        else if (zk_ptx_accept(lexer, ".section")) /* debugging information */
            while (zk_ptx_before(lexer, "}")) zk_ptx_advance(lexer);
        else if (!zk_ptx_parse_declaration(&parser))
            zk_ptx_unexpected(lexer, "a directive that the simulator knows");
    }
    zk_ptx_unbind(&parser, 0);
    free(parser.names);
}

const zk_ptx_function *zk_ptx_find_function(const zk_ptx_module *module, const char *name)
{
    for (uint32_t i = 0; i < module->function_count; i++)
        if (strcmp(module->functions[i].name, name) == 0) return &module->functions[i];
    return NULL;
}
