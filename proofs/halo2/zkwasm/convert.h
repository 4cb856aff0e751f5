/* Makes a proving key's file from zkWasm's params and circuit files. */
#pragma once

#include "core/sys/memory.h"
#include "core/sys/threads.h"
#include "proofs/halo2/vkey.h"

#define ZK_ZKWASM_MAX_INSTANCES (1U << 14) /* in a column; each takes 64 bytes of the verifying key */

typedef struct {
    const char *params_path, *circuit_path;
    zk_scalar digest; /* packed; what zkWasm's verifying key puts into a transcript */
    zk_halo2_transcript_kind transcript;
    zk_halo2_opening_kind opening;
} zk_zkwasm_setup;

/* Takes 64 bytes a row from the budget, however many columns there are.
 * Needs:  the caller holds no compute slot.
 * Fails:  ZK_E_INPUT, naming the file; ZK_E_NOMEM; ZK_E_SYSTEM. What was at key_path is then left. */
zk_status zk_zkwasm_convert(const char *key_path, const zk_zkwasm_setup *setup, zk_threads *threads,
                            zk_budget *budget, zk_error *err);
