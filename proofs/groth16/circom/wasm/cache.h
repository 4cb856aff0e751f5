/* Compiled modules on disk, in the folder `wasm` of the cache. They are run as they are, so the folder is
 * used only if it is ours and nobody else may enter it. Whatever goes wrong here only means compiling again.
 */
#pragma once

#include "core/hash/digest.h"
#include "proofs/groth16/circom/wasm/compiler.h"

#define ZK_WASM_CACHE_BYTES (UINT64_C(1) << 30)

typedef struct {
    int folder; /* -1 if there is no cache to use */
    char name[4 * ZK_SHA256_BYTES + 2];
} zk_wasm_cache_entry;

/* Finds the module's place. `cache_folder` and `label` may be NULL. */
void zk_wasm_cache_open(zk_wasm_cache_entry *out, const char *cache_folder, const char *label,
                        zk_wasm_bytes module);
void zk_wasm_cache_close(const zk_wasm_cache_entry *entry);

/* Gives NULL if the entry is absent, damaged or stale, and otherwise its size too. */
wasmtime_module_t *zk_wasm_cache_load(uint64_t *code_bytes, const zk_wasm_cache_entry *entry);

/* Replaces the entry whole, and removes the least recently used until the folder is within its limit. */
void zk_wasm_cache_store(const zk_wasm_cache_entry *entry, zk_wasm_bytes code);

/* Removes every entry that has the label. */
void zk_wasm_cache_discard(const char *cache_folder, const char *label);
