#include "proofs/groth16/circom/wasm/trace.h"

#include <stdio.h>
#include <string.h>

#define DIGITS "0123456789"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_$" DIGITS
#define MAX_LINE_DIGITS 6

/* Gives what follows the words, or NULL if the text does not start with them. */
static const char *after(const char *text, const char *words)
{
    return text && strncmp(text, words, strlen(words)) == 0 ? text + strlen(words) : NULL;
}

static bool is_string_of(const zk_wasm_program *program, const char *text, size_t length)
{
    for (uint32_t i = 0; i < program->module.segment_count; i++) {
        const zk_wasm_range data = program->module.segments[i].data;
        if (data.bytes == length + 1 && memcmp(zk_wasm_bytes_at(program, data), text, length) == 0)
            return true;
    }
    return false;
}

void zk_wasm_trace_add(zk_wasm_trace *trace, const char *message, const zk_wasm_program *program)
{
    const char *place = after(message, "Error in ");
    const char *name = after(place, "template ") ? after(place, "template ") : after(place, "function ");
    const char *name_end = name ? name + strspn(name, NAME_CHARACTERS) : NULL;
    const char *line = after(name_end, " line: ");
    const size_t digits = line ? strspn(line, DIGITS) : 0;
    if (digits == 0 || digits > MAX_LINE_DIGITS || line[digits] != '\0' ||
        !is_string_of(program, message, (size_t)(name_end - message)))
        return;

    const size_t used = strlen(trace->text), room = sizeof trace->text - used;
    const int length =
        snprintf(trace->text + used, room, "%s %.*s, line %s", trace->levels ? ", called from" : " in",
                 (int)(name_end - place), place, line);
    if ((size_t)length < room)
        trace->levels++;
    else
        trace->text[used] = '\0';
}
