/* Where circom 2 keeps a circuit's inputs and wires in a module's memory. Every release from 2.0 to 2.2
 * writes these five data segments in a row:
 *
 *     the prime
 *     the flags of the shared buffer, through which values go in
 *     a hash table of the inputs: a name's hash, its first signal, and its length
 *     for each wire, the index of its signal
 *     signal 0, which the others follow */
#pragma once

#include "proofs/groth16/circom/format.h"
#include "proofs/groth16/circom/wasm/module.h"

/* A field element, in memory. */
typedef struct {
    int32_t short_value;
    uint32_t flags;
    zk_scalar long_value;
} zk_wasm_element;

#define ZK_WASM_LONG UINT32_C(0x80000000)       /* else only the short value counts */
#define ZK_WASM_MONTGOMERY UINT32_C(0x40000000) /* the form of the long value */

typedef struct {
    uint32_t shared_buffer, signals; /* addresses; the buffer and signal 0 lie inside the memory */
    zk_wasm_range input_table, wire_signals;
    zk_curve_id curve;
} zk_wasm_layout;

/* As `describe` in format.h, and gives the signals in the order of their values. The caller destroys the
 * module too, whatever the outcome. */
zk_status zk_wasm_examine(zk_circom_interface *out, zk_wasm_module *module, zk_wasm_layout *layout,
                          const zk_source *file, uint32_t public_count, zk_error *err);
