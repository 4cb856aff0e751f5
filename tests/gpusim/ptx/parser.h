/* The parser's state, shared by declarations.c (modules, functions, variables) and statements.c. */
#pragma once

#include "tests/gpusim/ptx/lexer.h"
#include "tests/gpusim/ptx/module.h"

/* A name in scope. `%r<9>` is one entry, with the name "%r" and a count of 9. */
typedef struct {
    char *name;
    zk_ptx_operand_kind kind;
    uint32_t index, count;
} zk_ptx_binding;

typedef struct {
    zk_ptx_lexer lexer;
    zk_ptx_module *module;
    zk_ptx_function *function; /* the one being parsed */
    zk_ptx_binding *names;     /* innermost last */
    size_t name_count;
    bool label_is_pending;
} zk_ptx_parser;

/* Takes ownership of the name. */
void zk_ptx_bind(zk_ptx_parser *parser, zk_ptx_binding binding);

/* Forgets all but the first `count` names. */
void zk_ptx_unbind(zk_ptx_parser *parser, size_t count);

/* Parses a declaration of registers or of a variable, or a directive without effect, if one is next. */
bool zk_ptx_parse_declaration(zk_ptx_parser *parser);

/* Parses the current function's body, from its opening brace. */
void zk_ptx_parse_body(zk_ptx_parser *parser);
