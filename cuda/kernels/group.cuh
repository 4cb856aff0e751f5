/* The groups, as the kernels in points.cu see them. */
#pragma once

#include "cuda/kernels/kernel.cuh"
#include "cuda/kernels/msm_parameters.h"
#include "cuda/kernels/xyzz.cuh"

namespace zk
{

template <class Coordinate, class Scalar> struct group {
    using coordinate = Coordinate;
    using scalar = Scalar;
    using point = affine<Coordinate>;
    using sum = xyzz<Coordinate>;
};

using bls377_g1 = group<bls377_fq, bls377_fr>;

ZK_DEVICE unsigned window_bits(const zk_gpu_windows &windows, unsigned index)
{
    return windows.narrow_bits + (index < windows.wide_count);
}

} // namespace zk
