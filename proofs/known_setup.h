/* For making a practice key, from a setup whose secret is known. */
#pragma once

#include "core/algebra/catalog.h"
#include "runtime/workload.h"

/* Gives many multiples of a group's generator, each in about twenty additions. That is as quick as
 * ZK_OP_POINT_SCALE on the fastest tier, and several times quicker on the others. */
typedef struct {
    const zk_group *group;
    const zk_host *host;
    void (*add_each)(void *sums, const void *const *addends, size_t count);
    unsigned window_bits, windows;
    uint8_t *points; /* for each window, every digit's multiple */
    uint64_t bytes;
} zk_generator_table;

/* For a group of a curve with Groth16 keys, sized for about 2^log_uses multiples. The caller holds a compute
 * slot, here and below. Fails:  ZK_E_NOMEM; the table may still be freed. */
zk_status zk_generator_table_make(zk_generator_table *out, zk_group_id group, unsigned log_uses,
                                  const zk_host *host, zk_error *err);

/* A table that is all zero is allowed. */
void zk_generator_table_free(const zk_generator_table *table);

/* Writes packed points. The logarithms are in Montgomery form. */
void zk_generator_multiples(void *out, const zk_generator_table *table, const zk_scalar *logarithms,
                            uint64_t count);

/* Over the powers of a root of order 2^log_n, the values at tau of Lagrange's polynomials first, first +
 * stride..., times `scale`. */
void zk_lagrange_at(zk_scalar *out, const zk_modulus *field, zk_scalar tau, zk_scalar root, unsigned log_n,
                    uint64_t first, uint64_t stride, uint64_t count, zk_scalar scale);
