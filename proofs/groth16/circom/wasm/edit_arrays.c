/* circom fills a constant array with a call of Fr_copy for each element. Poseidon's tables so become 700 kB
 * of straight code, which is most of the time to compile it and half of the time to run it. Each run of such
 * calls is turned into one request, and their sources go into a list. */
#include "proofs/groth16/circom/wasm/edits.h"
#include "proofs/groth16/circom/wasm/layout.h"

#define LEAST_RUN 8 /* which is longer than a request */

/* `at` is NULL once the code has not been what was expected. */
typedef struct {
    const uint8_t *at, *end;
} cursor;

/* Fr_copy(local + index * 40, source) */
typedef struct {
    uint32_t index, local, source;
} statement;

/* Gives the low 32 bits of a LEB128 number, and sign-extends nothing. */
static uint32_t take_number(cursor *code)
{
    uint32_t value = 0;
    for (unsigned shift = 0; code->at && code->at < code->end; shift += 7) {
        const uint8_t byte = *code->at++;
        if (shift < 32) value |= (uint32_t)(byte & 0x7f) << shift;
        if (byte < 0x80) return value;
    }
    code->at = NULL;
    return 0;
}

static void take_opcode(cursor *code, uint8_t opcode)
{
    code->at = code->at && code->at < code->end && *code->at == opcode ? code->at + 1 : NULL;
}

static uint32_t take_instruction(cursor *code, uint8_t opcode)
{
    take_opcode(code, opcode);
    return take_number(code);
}

/* Takes one from 0 to 2^31 - 1 only. */
static uint32_t take_constant(cursor *code)
{
    const uint32_t value = take_instruction(code, OP_I32_CONST);
    if (code->at && code->at[-1] & 0x40) code->at = NULL;
    return value;
}

static bool take_statement(statement *out, cursor *code, uint32_t copy)
{
    out->index = take_constant(code);
    if (take_constant(code) != sizeof(zk_wasm_element)) return false;
    take_opcode(code, OP_I32_MUL);
    out->local = take_instruction(code, OP_LOCAL_GET);
    take_opcode(code, OP_I32_ADD);
    out->source = take_constant(code);
    return take_instruction(code, OP_CALL) == copy && code->at;
}

/* Takes statements that fill one element after another, adds their sources to the list, and gives the first.
 */
static statement take_run(cursor *code, uint32_t copy, zk_wasm_sources *sources)
{
    statement first = {0}, next;
    cursor rest = *code;
    for (uint32_t count = 0; count < ZK_WASM_MAX_COPIES && take_statement(&next, &rest, copy); count++) {
        if (count == 0) first = next;
        if (next.local != first.local || next.index != first.index + count) break;
        sources->addresses[sources->count++] = next.source;
        *code = rest;
    }
    return first;
}

/* Knows the integer instructions of WebAssembly 1, but for br_table. */
static void skip_instruction(cursor *code)
{
    switch (*code->at++) {
    case 0x00 ... 0x01: /* unreachable, nop */
    case 0x05:          /* else */
    case OP_END:
    case OP_RETURN:
    case 0x1a ... 0x1b: /* drop, select */
    case 0x45 ... 0xbf: /* arithmetic */
        return;
    case 0x02 ... OP_IF: /* blocks */
    case 0x0c ... 0x0d:  /* branches */
    case OP_CALL:
    case OP_LOCAL_GET ... 0x22: /* locals */
    case 0x3f ... OP_I64_CONST: /* memory.size, memory.grow, constants */
        take_number(code);
        return;
    case 0x11:                 /* call_indirect */
    case OP_I32_LOAD ... 0x3e: /* loads and stores */
        take_number(code);
        take_number(code);
        return;
    default:
        code->at = NULL;
    }
}

static uint8_t *put_request(uint8_t *out, statement first, uint32_t first_source, uint32_t count)
{
    return zk_wasm_put(
        out, (zk_wasm_code)CODE(
                 REQUEST_WORD(0, OP_I32_CONST, PADDED_LEB(first.index), CONST(sizeof(zk_wasm_element)),
                              OP_I32_MUL, OP_LOCAL_GET, PADDED_LEB(first.local), OP_I32_ADD),
                 REQUEST_WORD(1, OP_I32_CONST, PADDED_LEB(first_source)),
                 REQUEST_WORD(2, OP_I32_CONST, PADDED_LEB(count)), REQUEST(ZK_WASM_FILL_ARRAY)));
}

uint8_t *zk_wasm_edit_arrays(uint8_t *out, zk_wasm_code body, uint32_t copy, zk_wasm_sources *sources)
{
    cursor code = {body.bytes, body.bytes + body.size};
    for (uint64_t left = 2 * (uint64_t)take_number(&code); left > 0 && code.at; left--)
        take_number(&code); /* locals */

    size_t written = 0; /* of the body */
    while (code.at && code.at < code.end) {
        const uint8_t *start = code.at;
        const uint32_t first_source = sources->count;
        const statement first = *start == OP_I32_CONST ? take_run(&code, copy, sources) : (statement){0};
        const uint32_t count = sources->count - first_source;
        if (count == 0) skip_instruction(&code);
        if (count < LEAST_RUN) {
            sources->count = first_source;
            continue;
        }
        out = mempcpy(out, body.bytes + written, (size_t)(start - body.bytes) - written);
        out = put_request(out, first, first_source, count);
        written = (size_t)(code.at - body.bytes);
    }
    return mempcpy(out, body.bytes + written, body.size - written);
}
