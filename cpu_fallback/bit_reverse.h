/* The permutation between natural and bit-reversed order. */
#pragma once

#include "cpu_fallback/operations.h"

/* Permutes each vector of 2^log_n scalars in place. */
void zk_cpu_bit_reverse(const zk_cpu *cpu, zk_view data, unsigned log_n, uint64_t batch);
