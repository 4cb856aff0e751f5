/* The product of polynomials over BLS12-377's scalar field. It stays on one device from the first transform
 * to the last. */
#pragma once

#include "lib/api/engine.h"

typedef struct {
    size_t count;
    const void *const *elements;
    const size_t *lengths;
} zk_factors;

/* Checks the factors, and writes out only on success. Needs log_n <= ZK_MAX_LOG_DOMAIN. */
zk_status zk_snarkvm_multiply(zk_scalar *out, zkrig_engine *engine, zk_factors polynomials,
                              zk_factors evaluations, unsigned log_n, zk_error *err);
