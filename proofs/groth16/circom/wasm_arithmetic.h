/* Runs the costly part of a module's field arithmetic on our own code, which has 64-bit limbs to its 32.
 *
 * Every module begins with the same library of 81 functions. It is recognised by its bytes, since names can
 * be stripped or lie, and a module with any other runs as it is. A few bodies are replaced by requests to the
 * host. These go through exceptionHandler, with codes of our own, since a new import would renumber every
 * function. A module that forges the library or a request can change only its own memory. */
#pragma once

#include "proofs/groth16/circom/wasm_module.h"

/* The most that rewriting adds to a module's size. */
#define ZK_WASM_REWRITE_GROWTH 4096

/* Writes the module to be compiled, which has no custom sections either, and gives its size. */
size_t zk_wasm_rewrite(uint8_t *out, const uint8_t *file, const zk_wasm_module *module);

/* Serves a request, in the first `size` bytes of a module's memory. Gives false if `code` is not one, or if
 * an operand lies outside. */
bool zk_wasm_compute(uint8_t *memory, uint64_t size, uint32_t code);
