/* zkWasm's circuit files, such as NAME.circuit.finalized.data. Integers are little-endian, of 4 bytes, and a
 * list starts with its length. A file has the degree, k, the constraint system, the compressed commitments to
 * the fixed columns and the sigmas, the fixed columns as they are in memory, and for each permuted cell the
 * column and the row that it is sent to. It is not trusted, and the caller puts its name before a message. */
#pragma once

#include "core/sys/source.h"
#include "proofs/halo2/vkey.h"

typedef struct {
    zk_halo2_vkey vkey; /* only the circuit, which has been checked, and the commitments */
    const zk_source *source;
    uint64_t fixed_at, cells_at;
} zk_zkwasm_circuit;

/* Reads all but the columns, and borrows the source.
 * Fails:  ZK_E_INPUT; ZK_E_NOMEM; ZK_E_SYSTEM. Free it after a failure too. */
zk_status zk_zkwasm_circuit_read(zk_zkwasm_circuit *out, const zk_source *source, zk_error *err);
void zk_zkwasm_circuit_free(zk_zkwasm_circuit *circuit);

/* The n packed values of a key's column: the fixed ones come first, and then the sigmas.
 * Fails:  ZK_E_INPUT, naming the row; ZK_E_NOMEM; ZK_E_SYSTEM. */
zk_status zk_zkwasm_circuit_column(zk_scalar *out, const zk_zkwasm_circuit *circuit, uint32_t column,
                                   zk_error *err);
