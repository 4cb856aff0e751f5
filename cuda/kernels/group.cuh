/* The groups, as the kernels in points.cu see them. */
#pragma once

#include "cuda/kernels/kernel.cuh"
#include "cuda/kernels/quadratic.cuh"
#include "cuda/kernels/windows.cuh"
#include "cuda/kernels/xyzz.cuh"

namespace zk
{

/* Only the accumulation, which does nine tenths of the work, has its multiplies inlined. The two kinds of
 * point are the same in memory. */
template <class Coordinate> struct group {
    using coordinate = typename Coordinate::compact;
    using point = affine<coordinate>;
    using sum = xyzz<coordinate>;
    using inlined_point = affine<Coordinate>;
    using inlined_sum = xyzz<Coordinate>;
};

using bls377_g1 = group<bls377_fq>;
using bn254_g1 = group<bn254_fq>;
using bn254_g2 = group<quadratic<bn254_fq>>;

} // namespace zk
