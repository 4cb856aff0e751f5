/* The groups, as the kernels in points.cu see them.
 *
 *     point       what goes in and comes out: packed and affine
 *     sum::base   a prepared point
 *     sum         what buckets hold; zero bytes are an empty one
 *     hot_sum     the same in memory, for the accumulation. That does nine tenths of the work, and it alone
 *                 has its multiplies inlined, but for BLS12-381's G2, where they would not fit the
 *                 instruction cache */
#pragma once

#include <type_traits>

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
using bls381_g1 = weierstrass_group<bls381_fq>;
using bls381_g2 = weierstrass_group<quadratic<bls381_fq::compact>>;
using bn254_g1 = weierstrass_group<bn254_fq>;
using bn254_g2 = weierstrass_group<quadratic<bn254_fq>>;

/* A sum that would not fit in one thread's registers beside a formula's own values. It stays in memory, where
 * each coordinate is read as it is needed: its multiplies are calls, so nothing read is kept across them. A
 * team's members each take one product at a time, so they do have the room. */
template <class Sum> constexpr bool is_bulky = sizeof(Sum) > 256;

/* What a lone thread works on: a copy in registers, or a bulky sum itself. */
template <class Sum> using working = std::conditional_t<is_bulky<Sum>, Sum &, Sum>;

template <class Sum, class Lanes>
ZK_DEVICE void double_in_place(Sum &value, unsigned times, const Lanes &lanes)
{
#pragma unroll 1
    for (; times > 0 && !value.is_empty(); times--) value.twice(lanes);
}

template <class Sum, class Lanes> ZK_DEVICE Sum doubled(Sum value, unsigned times, const Lanes &lanes)
{
    double_in_place(value, times, lanes);
    return value;
}

template <class Field> __device__ __noinline__ Field called_inverse(Field value)
{
    return inverse_of(value);
}

} // namespace zk
