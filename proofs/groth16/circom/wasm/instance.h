/* An instance of a module, which makes one witness at a time. */
#pragma once

#include "proofs/groth16/circom/wasm/program.h"

typedef struct zk_wasm_instance zk_wasm_instance;

/* Charges the budget for its memory. The program outlives it.
 * Fails:  ZK_E_NOMEM; ZK_E_SETTING; ZK_E_SYSTEM. *out is then NULL. */
zk_status zk_wasm_instance_new(zk_wasm_instance **out, const zk_wasm_program *program, zk_error *err);

/* Gives its memory back to the system. NULL is allowed. */
void zk_wasm_instance_free(zk_wasm_instance *instance);

/* As `run` in format.h, but needs a compute slot, and leaves the values in the instance. */
zk_status zk_wasm_instance_run(zk_scalar *wires, zk_wasm_instance *instance, const zk_scalar *inputs,
                               zk_canceller canceller, zk_error *err);

/* Makes it the same as a new one, whatever the outcome of its run. Gives false if it cannot be, as its memory
 * has grown. */
bool zk_wasm_instance_reset(zk_wasm_instance *instance);
