/* Hashing and vector arithmetic: one thread an element. */
#pragma once

#include "cuda/kernels/blake2b.cuh"
#include "cuda/kernels/kernel.cuh"
#include "cuda/kernels/scalar_parameters.h"

namespace zk
{

template <class Field> ZK_DEVICE void hash(const zk_hash_parameters &p)
{
    const uint64_t vector = thread_number() / p.count, index = thread_number() % p.count;
    if (vector >= p.batch) return;
    uint64_t digest[8];
    blake2b_counter(digest, vector_of<uint64_t>(p.seeds, vector), uint32_t(index));
    auto half = [&](int first) {
        return Field::from_limbs([&](int i) { return uint32_t(digest[first + i / 2] >> 32 * (i % 2)); });
    };
    vector_of<Field>(p.out, vector)[index] = Field::from_wide(half(0), half(4));
}

template <class Field> ZK_DEVICE void vector(const zk_vector_parameters &p)
{
    const uint64_t vector = thread_number() / p.count, index = thread_number() % p.count;
    if (vector >= p.batch) return;
    const Field a = vector_of<Field>(p.a, vector)[index], b = vector_of<Field>(p.b, vector)[index];
    vector_of<Field>(p.out, vector)[index] = p.multiply ? a * b : p.subtract ? a - b : a + b;
}

} // namespace zk
