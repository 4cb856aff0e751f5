/* Compiled code checks the engine's epoch in every loop and call, and stops for a callback when it has
 * changed. One thread advances it every 10 ms, and sleeps while no module runs. */
#pragma once

#include "core/sys/error.h"

/* Bracket a run. Safe from any thread, once wasmtime is loaded. Fails: ZK_E_SYSTEM; do not then call end. */
zk_status zk_wasm_epochs_begin(zk_error *err);
void zk_wasm_epochs_end(void);
