/* A made-up circuit with the shape of zkWasm's: as many columns of each kind, gates, products, sums and
 * advice queries, the same degree and rotations, and advice that is mostly bits and short integers. Every
 * cell is a function of its column and row, so nothing has to be kept. */
#pragma once

#include "proofs/halo2/circuit.h"
#include "runtime/column.h"

#define ZK_HALO2_PRACTICE_LEAST_LOG_N 5
#define ZK_HALO2_PRACTICE_ADVICE 68
#define ZK_HALO2_PRACTICE_FIXED 19
#define ZK_HALO2_PRACTICE_PERMUTED 12
#define ZK_HALO2_PRACTICE_INSTANCES 4

/* It is to be freed even after ZK_E_NOMEM. */
zk_status zk_halo2_practice_circuit(zk_halo2_circuit *out, unsigned log_n, zk_error *err);
void zk_halo2_practice_circuit_free(zk_halo2_circuit *circuit);

/* The rows and the width of a column, with no values. An instance's are plain integers of 32 bytes. */
zk_column zk_halo2_practice_column(const zk_halo2_circuit *circuit, zk_halo2_column_kind kind,
                                   uint32_t column);

/* Write `count` of those values, or of a sigma's n packed ones, from a row on. */
void zk_halo2_practice_values(void *out, const zk_halo2_circuit *circuit, zk_halo2_column_kind kind,
                              uint32_t column, uint32_t first, uint32_t count);
void zk_halo2_practice_sigma(zk_scalar *out, const zk_halo2_circuit *circuit, uint32_t column, uint32_t first,
                             uint32_t count);
