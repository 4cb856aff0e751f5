/* Where a circuit failed. circom prints "Error in template NAME line: N" for each level, innermost first. A
 * module could print anything, such as its input. So a line counts only in that form, and only if its text up
 * to the number is a string in the module's file. */
#pragma once

#include "proofs/groth16/circom/wasm/program.h"

#define ZK_WASM_MESSAGE_SIZE 257 /* circom's buffer, and a terminator */
#define ZK_WASM_TRACE_LEVELS 3

/* All zero is empty. The text reads " in template A_0, line 5, called from template B_1, line 9". */
typedef struct {
    unsigned levels;
    char text[384];
} zk_wasm_trace;

/* Ignores a message of any other form, and one that does not fit. */
void zk_wasm_trace_add(zk_wasm_trace *trace, const char *message, const zk_wasm_program *program);
