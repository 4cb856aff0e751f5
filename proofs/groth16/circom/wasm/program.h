/* A compiled module, as its instances see it. Nothing here changes once it has been made. */
#pragma once

#include "proofs/groth16/circom/wasm/compiler.h"
#include "proofs/groth16/circom/wasm/layout.h"
#include "proofs/groth16/circom/wasm/requests.h"

typedef struct {
    const zk_generator_settings *settings;
    zk_threads *threads;
    zk_budget *budget;
    zk_wasm_bytes file;
    zk_wasm_module module;
    zk_wasm_layout layout;
    zk_circom_interface interface; /* with its signals in the order of their values */
    const zk_modulus *field;
    zk_wasm_sources sources;
    wasmtime_module_t *code;
    uint64_t code_bytes; /* charged */
} zk_wasm_program;

static inline const uint8_t *zk_wasm_bytes_at(const zk_wasm_program *program, zk_wasm_range range)
{
    return (const uint8_t *)program->file.data + range.at;
}
