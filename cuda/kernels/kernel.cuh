/* What every kernel's file needs: the fields, addressing, and the way to name an instance. */
#pragma once

#include "cuda/kernels/address.h"
#include "cuda/kernels/bls377_constants.cuh"
#include "cuda/kernels/bls381_constants.cuh"
#include "cuda/kernels/bn254_constants.cuh"
#include "cuda/kernels/field.cuh"

namespace zk
{

using bls377_fq = field<zk_bls377_fq_modulus>;
using bls377_fr = field<zk_bls377_fr_modulus>;
using bls381_fq = field<zk_bls381_fq_modulus>;
using bls381_fr = field<zk_bls381_fr_modulus>;
using bn254_fq = field<zk_bn254_fq_modulus>;
using bn254_fr = field<zk_bn254_fr_modulus>;

constexpr unsigned warp_lanes = 32, whole_warp = 0xffffffff;

/* Tells the compiler that the address is in global memory, which spares it generic accesses. Where the
 * address came from is hidden, since nvcc 12.9 never finishes some kernels if it sees a parameter there. */
template <class Item> ZK_DEVICE Item *array_at(zk_gpu_address address)
{
    asm("" : "+l"(address));
    return static_cast<Item *>(__cvta_global_to_generic(address));
}

template <class Item> ZK_DEVICE Item *vector_of(zk_gpu_view view, uint64_t vector)
{
    return array_at<Item>(view.address + vector * view.stride);
}

ZK_DEVICE bool bit_at(zk_gpu_address bits, uint32_t index)
{
    return array_at<uint32_t>(bits)[index / 32] >> index % 32 & 1;
}

ZK_DEVICE unsigned lane_number()
{
    return threadIdx.x % warp_lanes;
}

ZK_DEVICE uint32_t thread_count()
{
    return gridDim.x * blockDim.x;
}

ZK_DEVICE uint64_t thread_number()
{
    return uint64_t(blockIdx.x) * blockDim.x + threadIdx.x;
}

} // namespace zk

/* Defines zk_<name>_<instance>, which calls zk::<name><zk::instance>(zk_<name>_parameters). The rest of
 * the arguments are its launch bounds. The two levels let the instance be a macro. */
#define ZK_DEFINE_KERNEL(name, instance, ...) ZK_DEFINE_EXPANDED_KERNEL(name, instance, __VA_ARGS__)
#define ZK_DEFINE_EXPANDED_KERNEL(name, instance, ...)         \
    extern "C" __global__ void __launch_bounds__(__VA_ARGS__)  \
        zk_##name##_##instance(const zk_##name##_parameters p) \
    {                                                          \
        zk::name<zk::instance>(p);                             \
    }
