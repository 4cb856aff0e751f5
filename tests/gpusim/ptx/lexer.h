/* PTX text as tokens. After the first error the lexer stays at the end, so loops need no other test. */
#pragma once

#include "tests/gpusim/base/util.h"

typedef struct {
    const char *start; /* of the current token */
    size_t length;     /* 0 at the end */
    uint32_t line;
    zk_sim_text *error;
} zk_ptx_lexer;

void zk_ptx_start(zk_ptx_lexer *lexer, const char *text, zk_sim_text *error);
void zk_ptx_advance(zk_ptx_lexer *lexer);
void zk_ptx_skip_line(zk_ptx_lexer *lexer);

bool zk_ptx_at(const zk_ptx_lexer *lexer, const char *token);
bool zk_ptx_at_number(const zk_ptx_lexer *lexer);
bool zk_ptx_accept(zk_ptx_lexer *lexer, const char *token);
void zk_ptx_expect(zk_ptx_lexer *lexer, const char *token);

/* True while a list goes on; consumes the token that closes it. */
bool zk_ptx_before(zk_ptx_lexer *lexer, const char *closer);

/* Consumes a word and returns a copy for the caller to own. */
char *zk_ptx_take_word(zk_ptx_lexer *lexer);

/* Consumes an integer, perhaps negative. */
uint64_t zk_ptx_take_number(zk_ptx_lexer *lexer);

/* Records "expected ..., found ..." unless there is an earlier error. */
void zk_ptx_unexpected(zk_ptx_lexer *lexer, const char *expected);
