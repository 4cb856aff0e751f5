/* The groups, as the kernels in points.cu see them.
 *
 *     point       what goes in and comes out: packed and affine
 *     sum::base   a prepared point
 *     sum         what buckets hold; zero bytes are an empty one
 *     hot_sum     the same in memory, for the accumulation. That does nine tenths of the work, and it alone
 *                 has its multiplies inlined */
#pragma once

#include "cuda/kernels/edwards.cuh"
#include "cuda/kernels/kernel.cuh"
#include "cuda/kernels/quadratic.cuh"
#include "cuda/kernels/windows.cuh"
#include "cuda/kernels/xyzz.cuh"

namespace zk
{

template <class Coordinate> struct weierstrass_group {
    using coordinate = typename Coordinate::compact;
    using point = affine<coordinate>;
    using sum = xyzz<coordinate>;
    using hot_sum = xyzz<Coordinate>;
    static constexpr bool can_lose_sums = false;
    static constexpr int hot_blocks = 0; /* the least on a multiprocessor; 0 leaves that to ptxas */
};

template <class Coordinate, class Form> struct edwards_group {
    using coordinate = typename Coordinate::compact;
    using point = affine<coordinate>;
    using sum = edwards<coordinate, Form>;
    using hot_sum = hasty_edwards<Coordinate, Form>;
    static constexpr bool can_lose_sums = true;
    static constexpr int hot_blocks = 3; /* left alone, it spills on sm_90 to gain a fourth */
};

/* ops/windows.h knows which is which. */
using bls377_g1 = edwards_group<bls377_fq, zk_bls377_edwards_form>;
using bn254_g1 = weierstrass_group<bn254_fq>;
using bn254_g2 = weierstrass_group<quadratic<bn254_fq>>;

template <class Sum, class Lanes> ZK_DEVICE Sum doubled(Sum value, unsigned times, const Lanes &lanes)
{
#pragma unroll 1
    for (; times > 0 && !value.is_empty(); times--) value.twice(lanes);
    return value;
}

template <class Field> __device__ __noinline__ Field called_inverse(Field value)
{
    return inverse_of(value);
}

} // namespace zk
