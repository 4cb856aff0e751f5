/* Code that every gate must refuse. */
#include "cuda/kernels/kernel.cuh"
#include "tests/cuda_code/chain.cuh"

#define MULTIPLY "mad.lo.u32 %0, %0, %0, %1;"
#define FOUR(text) text text text text

/* Exactly `count` multiplies, which also shows that the gates count rightly. They come 64 to a statement,
 * since nvcc is slow to unroll thousands. */
template <int count> ZK_DEVICE void waste(uint32_t &value, const uint32_t &addend)
{
#pragma unroll
    for (int i = 0; i < count / 64; i++) asm(FOUR(FOUR(FOUR(MULTIPLY))) : "+r"(value) : "r"(addend));
#pragma unroll
    for (int i = 0; i < count % 64; i++) asm(MULTIPLY : "+r"(value) : "r"(addend));
}

DEFINE_CHAINS(multiply_bls377_fr, uint32_t, uint32_t, waste<137>)
DEFINE_CHAINS(multiply_bls377_fq, uint32_t, uint32_t, waste<301>)
DEFINE_CHAINS(multiply_bls381_fr, uint32_t, uint32_t, waste<137>)
DEFINE_CHAINS(multiply_bls381_fq, uint32_t, uint32_t, waste<301>)
DEFINE_CHAINS(multiply_bn254_fr, uint32_t, uint32_t, waste<137>)
DEFINE_CHAINS(multiply_bn254_fq, uint32_t, uint32_t, waste<137>)
DEFINE_CHAINS(multiply_goldilocks, uint32_t, uint32_t, waste<22>) /* and its operand's load */
DEFINE_CHAINS(add_bls377_g1, uint32_t, uint32_t, waste<2875>)
DEFINE_CHAINS(add_bn254_g1, uint32_t, uint32_t, waste<1311>)

#define DEFINE_ACCUMULATION(kernel, count)                    \
    extern "C" __global__ void kernel(uint32_t *values)       \
    {                                                         \
        waste<count>(values[threadIdx.x], uint32_t(*values)); \
    }

DEFINE_ACCUMULATION(zk_accumulate_bls377_g1, 4788)
DEFINE_ACCUMULATION(zk_accumulate_bls381_g1, 3201)
DEFINE_ACCUMULATION(zk_accumulate_bls381_g2, 1801)
DEFINE_ACCUMULATION(zk_accumulate_bn254_g1, 2191)
DEFINE_ACCUMULATION(zk_accumulate_bn254_g2, 6571)
DEFINE_ACCUMULATION(zk_warp_accumulate_bls377_g1_tensor, 1151)
DEFINE_ACCUMULATION(zk_warp_accumulate_bn254_g1_tensor, 1371)

/* These bounds leave 32 registers. */
extern "C" __global__ void __launch_bounds__(1024, 2) spills(zk::bls377_fq *values)
{
    values[threadIdx.x] = values[threadIdx.x] * values[threadIdx.x + 1024];
}

/* An array that is indexed at run time cannot stay in registers. */
extern "C" __device__ __noinline__ uint32_t has_a_frame(const uint32_t *values)
{
    uint32_t counts[64] = {};
    for (uint32_t i = 0; i < values[0]; i++) counts[values[i] % 64]++;
    return counts[values[1] % 64];
}

extern "C" __global__ void calls_a_frame(uint32_t *values)
{
    values[threadIdx.x] = has_a_frame(values + threadIdx.x);
}
