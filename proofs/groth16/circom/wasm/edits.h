/* The two kinds of edit that rewrite.c makes to a function, and what they write WebAssembly with. */
#pragma once

#include <string.h>

#include "proofs/groth16/circom/wasm/opcodes.h"
#include "proofs/groth16/circom/wasm/requests.h"

#define ZK_WASM_LIBRARY_FUNCTIONS 81
#define ZK_WASM_FR_COPY 33 /* its place in the library */

typedef struct {
    const uint8_t *bytes;
    size_t size;
} zk_wasm_code;

/* Each takes a body without its length, which may be malformed, and gives the end of what it has written. */

/* Adds less than this to the library. */
#define ZK_WASM_LIBRARY_GROWTH 4096
uint8_t *zk_wasm_edit_library(uint8_t *out, zk_wasm_code body, uint32_t function);

/* Adds nothing, and takes at least this many bytes of the body for each source. `copy` is Fr_copy's index. */
#define ZK_WASM_BYTES_PER_SOURCE 12
uint8_t *zk_wasm_edit_arrays(uint8_t *out, zk_wasm_code body, uint32_t copy, zk_wasm_sources *sources);

/* Instructions, with operands in the order of the stack. Constants are below 8192, and offsets below 128. */
#define CODE(...)                                                              \
    {                                                                          \
        (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}) \
    }
#define CONST(n) OP_I32_CONST, 0x80 | (0x7f & (n)), (n) >> 7
#define STORE32(offset) OP_I32_STORE, 0, offset
#define REQUEST_WORD(i, ...) CONST(ZK_WASM_REQUEST_ADDRESS), __VA_ARGS__, STORE32(4 * (i))
#define REQUEST(code) CONST(code), OP_CALL, 0 /* exceptionHandler */

static inline uint8_t *zk_wasm_put(uint8_t *out, zk_wasm_code code)
{
    return code.size ? mempcpy(out, code.bytes, code.size) : out;
}

/* LEB128 of a fixed length. It serves as signed too, below 2^31. */
#define PADDED_LEB_BYTES 5
#define LEB_BYTE(n, i) (uint8_t)(0x80 | (n) >> 7 * (i))
#define PADDED_LEB(n) LEB_BYTE(n, 0), LEB_BYTE(n, 1), LEB_BYTE(n, 2), LEB_BYTE(n, 3), (uint8_t)((n) >> 28)
