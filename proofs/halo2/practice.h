/* Made-up columns for the commit stage, with answers that owe nothing to any backend.
 *
 * The bases have known logarithms. Each column is a pattern rotated by the column's number, which only moves
 * its extension along and scales its coefficients. So the slow arithmetic is done once for each pattern, and
 * every result of every column can be checked in no time: the commitment whole, the rest by samples. */
#pragma once

#include "proofs/halo2/column.h"
#include "runtime/workload.h"

#define ZK_HALO2_PRACTICE_LOG_EXTENSION 3 /* as in zkWasm */

typedef struct zk_halo2_practice zk_halo2_practice;

/* Columns are uniform, or if `small` are bits, bytes and 16-bit values in turn, with halo2's few random rows.
 */
uint64_t zk_halo2_practice_bytes(unsigned log_n, bool small);

/* Needs the caller to hold no compute slot. */
zk_status zk_halo2_practice_new(zk_halo2_practice **out, unsigned log_n, bool small, const zk_host *host,
                                zk_error *err);
void zk_halo2_practice_free(zk_halo2_practice *practice);

/* The rest are safe from many threads at once. */

const zk_bn254_g1_affine *zk_halo2_practice_bases(const zk_halo2_practice *practice);
void zk_halo2_practice_fill(zk_scalar *values, const zk_halo2_practice *practice, uint64_t column);

bool zk_halo2_practice_has_commitment(const zk_halo2_practice *practice, uint64_t column,
                                      const zk_bn254_g1_affine *commitment);
bool zk_halo2_practice_has_coefficients(const zk_halo2_practice *practice, uint64_t column,
                                        const zk_scalar *coefficients);
bool zk_halo2_practice_has_part(const zk_halo2_practice *practice, uint64_t column, uint64_t part,
                                const zk_scalar *values);

/* Its name and limits only: lib/commit_bench.h times it. */
extern const zk_workload zk_halo2_commit_workload;
