/* The bits of an index. Counts are below 32. */
#pragma once

#include "cuda/kernels/carry.cuh"

namespace zk
{

ZK_DEVICE uint32_t low_bits(uint32_t value, unsigned count)
{
    return value & (1U << count) - 1;
}

/* The low bits in the opposite order. Higher ones are ignored. */
ZK_DEVICE uint32_t reverse_bits(uint32_t value, unsigned count)
{
    return __funnelshift_l(__brev(value), 0, count);
}

} // namespace zk
