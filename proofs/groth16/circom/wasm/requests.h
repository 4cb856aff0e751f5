/* What a rewritten module asks of the host. It leaves three words at a fixed address, and calls
 * exceptionHandler with a code of ours, since a new import would renumber every function. Any module may
 * forge a request, which can change only its own memory. */
#pragma once

#include "core/algebra/modulus.h"

/* The scratch of Fr_int_inverseMod, which no longer needs it. It has 288 bytes. */
#define ZK_WASM_REQUEST_ADDRESS 320
#define ZK_WASM_REQUEST_WORDS 3

#define ZK_WASM_MAX_COPIES 4096 /* in one request, which so takes about as long as a power */

/* circom's own codes are below 8. */
enum {
    /* The words point to two operands of 32 bytes, and to the result. */
    ZK_WASM_MULTIPLY = 32,
    ZK_WASM_FROM_MONTGOMERY,
    ZK_WASM_INVERT, /* of a plain integer */
    ZK_WASM_POWER,
    /* The words are the address of an array of elements, the place of the first one's source, and a count. */
    ZK_WASM_FILL_ARRAY,
};

/* The addresses of the elements that a module's arrays are filled from. */
typedef struct {
    uint32_t *addresses;
    uint32_t count;
} zk_wasm_sources;

/* Gives false if `code` is no request, or if the request reaches outside the `size` bytes of memory. */
bool zk_wasm_serve(uint8_t *memory, uint64_t size, uint32_t code, const zk_modulus *field,
                   const zk_wasm_sources *sources);
