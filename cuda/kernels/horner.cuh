/* One level of a division by (x - point): see ops/divide.c. */
#pragma once

#include "cuda/kernels/kernel.cuh"
#include "cuda/kernels/scalar_parameters.h"

namespace zk
{

/* One thread a run. */
template <class Field> ZK_DEVICE void horner(const zk_horner_parameters &p)
{
    const uint64_t vector = thread_number() / p.runs, run = thread_number() % p.runs;
    if (vector >= p.batch) return;
    Field point = *vector_of<Field>(p.point, vector), value = Field::zero();
#pragma unroll 1
    for (uint32_t i = 0; i < p.squarings; i++) point = point.squared();
    if (p.carries.address && run + 1 < p.runs) value = vector_of<Field>(p.carries, vector)[run];

    const uint64_t first = run << ZK_LOG_HORNER_RUN, end = min(first + (1 << ZK_LOG_HORNER_RUN), p.count);
#pragma unroll 1
    for (uint64_t i = end; i-- > first;) {
        if (p.quotient.address && i + 1 < p.count) vector_of<Field>(p.quotient, vector)[i] = value;
        const Field coefficient = vector_of<Field>(p.coefficients, vector)[i];
        value = value * point + coefficient;
    }
    if (p.values.address) vector_of<Field>(p.values, vector)[run] = value;
}

} // namespace zk
