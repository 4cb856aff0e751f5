/* Makes machine code of a module, and loads it.
 *
 * wasmtime's compiler cannot be interrupted or limited, and aborts when it runs out of memory. So it runs in
 * a child process, which can be limited and killed. */
#pragma once

#include "core/sys/cancel.h"
#include "core/sys/memory.h"
#include "proofs/groth16/circom/wasm/wasmtime.h"

/* Charged to a budget, and freed with zk_budget_free. */
typedef struct {
    void *data;
    uint64_t bytes;
} zk_wasm_bytes;

typedef struct {
    double seconds;  /* of one core */
    uint64_t memory; /* charged to the budget meanwhile */
    zk_canceller canceller;
} zk_wasm_compile_limits;

/* Gives the module in wasmtime's serialised form. Needs a compute slot, which stands for the child.
 * Fails:  ZK_E_INPUT if the module is not valid, or needs more memory than the limit; ZK_E_TIMEOUT;
 *         ZK_E_CANCELLED; ZK_E_NOMEM; ZK_E_SYSTEM. *out is then empty. */
zk_status zk_wasm_compile(zk_wasm_bytes *out, zk_wasm_bytes module, const zk_wasm_compile_limits *limits,
                          zk_budget *budget, zk_error *err);

/* Needs bytes that zk_wasm_compile gave: they are run as they are.
 * Fails:  ZK_E_SYSTEM, as when they were for another release of wasmtime or another processor. */
zk_status zk_wasm_code_load(wasmtime_module_t **out, zk_wasm_bytes code, zk_error *err);

/* Needs its instances to be gone. NULL is allowed. */
void zk_wasm_code_unload(wasmtime_module_t *module);
