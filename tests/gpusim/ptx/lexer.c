#include "tests/gpusim/ptx/lexer.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static bool is_word_character(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '$' || c == '%' || c == '.';
}

static const char *skip_blanks(const char *at, uint32_t *line)
{
    for (bool in_comment = false; *at; at++) {
        *line += *at == '\n';
        if (at[0] == (in_comment ? '*' : '/') && at[1] == (in_comment ? '/' : '*')) {
            in_comment = !in_comment;
            at++;
        } else if (!in_comment && at[0] == '/' && at[1] == '/') {
            at += strcspn(at, "\n") - 1;
        } else if (!in_comment && !isspace((unsigned char)*at)) {
            break;
        }
    }
    return at;
}

static size_t token_length(const char *at)
{
    if (*at == '"') {
        size_t length = 1 + strcspn(at + 1, "\"");
        return length + (at[length] == '"');
    }
    if (!is_word_character(*at)) return *at != '\0';
    size_t length = 0;
    for (;;) {
        while (is_word_character(at[length])) length++;
        if (at[length] != ':' || at[length + 1] != ':') return length;
        length += 2; /* as in ld.global.L2::128B */
    }
}

void zk_ptx_start(zk_ptx_lexer *lexer, const char *text, zk_sim_text *error)
{
    *lexer = (zk_ptx_lexer){.start = text, .line = 1, .error = error};
    zk_ptx_advance(lexer);
}

void zk_ptx_advance(zk_ptx_lexer *lexer)
{
    lexer->start = skip_blanks(lexer->start + lexer->length, &lexer->line);
    lexer->length = token_length(lexer->start);
}

void zk_ptx_skip_line(zk_ptx_lexer *lexer)
{
    lexer->length = strcspn(lexer->start, "\n");
    zk_ptx_advance(lexer);
}

bool zk_ptx_at(const zk_ptx_lexer *lexer, const char *token)
{
    return *lexer->start == *token && strncmp(lexer->start, token, lexer->length) == 0 &&
           token[lexer->length] == '\0';
}

bool zk_ptx_at_number(const zk_ptx_lexer *lexer)
{
    return isdigit((unsigned char)*lexer->start) || *lexer->start == '-';
}

bool zk_ptx_accept(zk_ptx_lexer *lexer, const char *token)
{
    if (!zk_ptx_at(lexer, token)) return false;
    zk_ptx_advance(lexer);
    return true;
}

void zk_ptx_expect(zk_ptx_lexer *lexer, const char *token)
{
    if (!zk_ptx_accept(lexer, token)) zk_ptx_unexpected(lexer, token);
}

bool zk_ptx_before(zk_ptx_lexer *lexer, const char *closer)
{
    if (lexer->length && !zk_ptx_at(lexer, closer)) return true;
    zk_ptx_expect(lexer, closer);
    return false;
}

char *zk_ptx_take_word(zk_ptx_lexer *lexer)
{
    if (!is_word_character(*lexer->start)) zk_ptx_unexpected(lexer, "a name");
    char *word = zk_sim_copy_text(lexer->start, lexer->length);
    zk_ptx_advance(lexer);
    return word;
}

uint64_t zk_ptx_take_number(zk_ptx_lexer *lexer)
{
    bool is_negative = zk_ptx_accept(lexer, "-");
    bool is_float = zk_sim_starts_with(lexer->start, "0f"); /* its bits, in hexadecimal */
    int base = is_float ? 16 : zk_sim_starts_with(lexer->start, "0b") ? 2 : 0;
    char *end = NULL;
    uint64_t value = strtoull(lexer->start + (base ? 2 : 0), &end, base);
    if (!lexer->length || end + (*end == 'U') != lexer->start + lexer->length)
        zk_ptx_unexpected(lexer, "an integer");
    zk_ptx_advance(lexer);
    return is_negative ? -value : value;
}

void zk_ptx_unexpected(zk_ptx_lexer *lexer, const char *expected)
{
    if (!lexer->error->length)
        zk_sim_print(lexer->error, "PTX line %u: expected %s, found '%.*s'", lexer->line, expected,
                     (int)lexer->length, lexer->start);
    lexer->start = "";
    lexer->length = 0;
}
