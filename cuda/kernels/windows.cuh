#pragma once

#include "cuda/kernels/carry.cuh"
#include "cuda/kernels/msm_parameters.h"

namespace zk
{

ZK_DEVICE unsigned window_bits(const zk_gpu_windows &windows, unsigned index)
{
    return windows.narrow_bits + (index < windows.wide_count);
}

ZK_DEVICE unsigned window_offset(const zk_gpu_windows &windows, unsigned index)
{
    return index * windows.narrow_bits + min(index, windows.wide_count);
}

} // namespace zk
