/* Widening, inversion and prefixes. */
#pragma once

#include "cuda/kernels/column_parameters.h"
#include "cuda/kernels/inverse.cuh"
#include "cuda/kernels/kernel.cuh"

namespace zk
{

/* One thread an element. */
template <class Field> ZK_DEVICE void widen(const zk_widen_parameters &p)
{
    const uint64_t index = thread_number();
    if (index >= p.count) return;
    const zk_gpu_address at = p.integers + index * p.width;
    Field integer =
        Field::from_limbs([&](int i) { return 4 * i + 4 <= p.width ? array_at<uint32_t>(at)[i] : 0; });
    if (p.width < 4) integer.limb[0] = p.width == 1 ? *array_at<uint8_t>(at) : *array_at<uint16_t>(at);
    array_at<Field>(p.out)[index] = Field::from_integer(integer);
}

/* Montgomery's trick in each thread, whose products so far wait in `out`. */
template <class Field> ZK_DEVICE void invert(const zk_invert_parameters &p)
{
    using Element = typename Field::compact;
    if (thread_number() >= p.threads) return;
    const Element *in = array_at<Element>(p.in);
    Element *out = array_at<Element>(p.out), product = Element::one();
    uint32_t i = uint32_t(thread_number());
#pragma unroll 1
    for (; i < p.count; i += p.threads) {
        const Element divisor = in[i];
        out[i] = Element::select(divisor.is_zero(), divisor, product);
        if (!divisor.is_zero()) product = product * divisor;
    }
    product = inverse_of(product);
#pragma unroll 1
    while (i >= p.threads) {
        const Element divisor = in[i -= p.threads];
        if (divisor.is_zero()) continue;
        out[i] = product * out[i];
        product = product * divisor;
    }
}

/* One level of a scan, with one thread a run: see ops/columns.c. */
template <class Field> ZK_DEVICE void prefixes(const zk_prefixes_parameters &p)
{
    if (thread_number() >= p.runs) return;
    const uint32_t run = uint32_t(thread_number()), first = run << ZK_LOG_PREFIX_RUN;
    const uint32_t end = min(first + (1 << ZK_LOG_PREFIX_RUN), p.count);
    Field value = Field::from_limbs([&](int i) { return p.start.limb[i]; });
    if (p.carries) value = array_at<Field>(p.carries)[run];
#pragma unroll 1
    for (uint32_t i = first; i < end; i++) {
        if (p.out) array_at<Field>(p.out)[i] = value;
        const Field element = array_at<Field>(p.in)[i];
        value = p.is_product ? value * element : value + element;
    }
    if (p.out && end == p.count) array_at<Field>(p.out)[end] = value;
    if (p.totals) array_at<Field>(p.totals)[run] = value;
}

} // namespace zk
