/* Rewrites a module of circom's so that it makes the same witness sooner.
 *
 * Every such module of one field begins with the same library of field arithmetic, the functions Fr_*. It is
 * recognised by its bytes, since names can be stripped or lie, and a module with any other keeps its code as
 * it is. */
#pragma once

#include "core/algebra/pairing_curve.h"
#include "proofs/groth16/circom/wasm/module.h"
#include "proofs/groth16/circom/wasm/requests.h"

/* The room that zk_wasm_rewrite needs, in bytes and in addresses. */
uint64_t zk_wasm_rewritten_bytes(const zk_wasm_module *module);
uint64_t zk_wasm_most_sources(const zk_wasm_module *module);

typedef struct {
    uint64_t bytes, largest_body;
} zk_wasm_sizes;

/* Writes the module to be compiled, and adds to `sources`. It has no custom sections, and no data, which each
 * instance is given from the file. So what is hashed, compiled and cached is only the code. */
zk_wasm_sizes zk_wasm_rewrite(uint8_t *out, zk_wasm_sources *sources, const uint8_t *file,
                              const zk_wasm_module *module, zk_curve_id curve);
