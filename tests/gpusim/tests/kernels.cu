/* Kernels in ordinary CUDA C++, so that the simulator is tested on what nvcc really emits. */
#include "tests/gpusim/tests/kernels.h"

#include <assert.h>
#include <initializer_list>

#define KERNEL extern "C" __global__ void

static __device__ unsigned thread_index()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

/* sum += (a[0], a[2], ...) * b, as one carry chain. */
static __device__ __forceinline__ void add_products(uint32_t *sum, const uint32_t *a, uint32_t b)
{
    asm volatile("mad.lo.cc.u32 %0, %2, %3, %0; madc.hi.cc.u32 %1, %2, %3, %1;"
                 : "+r"(sum[0]), "+r"(sum[1])
                 : "r"(a[0]), "r"(b));
#pragma unroll
    for (int i = 2; i < LIMBS; i += 2)
        asm volatile("madc.lo.cc.u32 %0, %2, %3, %0; madc.hi.cc.u32 %1, %2, %3, %1;"
                     : "+r"(sum[i]), "+r"(sum[i + 1])
                     : "r"(a[i]), "r"(b));
    asm volatile("addc.u32 %0, %0, 0;" : "+r"(sum[LIMBS]));
}

/* a * b / 2^384 mod p, below 2p. sums[0] takes the products that start at even limbs, sums[1] the rest. */
static __device__ __forceinline__ element multiply(const element &a, const element &b)
{
    uint32_t sums[2][2 * LIMBS + 2] = {}, pending = 0;
#pragma unroll
    for (int i = 0; i < LIMBS; i++) {
        uint32_t *here = sums[i % 2] + i, *other = sums[1 - i % 2] + i;
        add_products(here, a.limbs, b.limbs[i]);
        add_products(other + 1, a.limbs + 1, b.limbs[i]);
        uint32_t factor = -(here[0] + other[0] + pending);
        add_products(here, modulus, factor);
        add_products(other + 1, modulus + 1, factor);
        pending = ((uint64_t)here[0] + other[0] + pending) >> 32;
    }
    element product;
    asm volatile("add.cc.u32 %0, %0, 0xffffffff;" : "+r"(pending));
#pragma unroll
    for (int i = 0; i < LIMBS; i++)
        asm volatile("addc.cc.u32 %0, %1, %2;"
                     : "=r"(product.limbs[i])
                     : "r"(sums[0][LIMBS + i]), "r"(sums[1][LIMBS + i]));
    return product;
}

/* Each round is CHAIN_LENGTH inlined multiplications, x = xy and y = yx in turn. Odd lanes do `odd_rounds`.
 */
KERNEL multiply_chain(element *pairs, unsigned even_rounds, unsigned odd_rounds)
{
    element x = pairs[2 * thread_index()], y = pairs[2 * thread_index() + 1];
#pragma unroll 1
    for (unsigned rounds = threadIdx.x % 2 ? odd_rounds : even_rounds; rounds > 0; rounds--) {
#pragma unroll
        for (int i = 0; i < CHAIN_LENGTH / 2; i++) {
            x = multiply(x, y);
            y = multiply(y, x);
        }
    }
    pairs[2 * thread_index() + 1] = y;
}

KERNEL scramble_all(char unused, recipe with, uint64_t *words)
{
    uint64_t *word = &words[thread_index()];
    *word = scramble(*word, word, &with);
}

static __device__ __noinline__ uint32_t warp_prefix(uint32_t value)
{
    for (unsigned step = 1; step < 32; step *= 2) {
        uint32_t below = __shfl_up_sync(~0u, value, step);
        if (threadIdx.x % 32 >= step) value += below;
    }
    return value;
}

/* Inclusive prefix sums within each block. */
template <bool with_barrier> static __device__ void scan(uint32_t *values)
{
    extern __shared__ uint32_t warp_totals[];
    uint32_t sum = warp_prefix(values[thread_index()]);
    if (threadIdx.x % 32 == 31) warp_totals[threadIdx.x / 32] = sum;
    if (with_barrier) __syncthreads();
    for (unsigned warp = 0; warp < threadIdx.x / 32; warp++) sum += warp_totals[warp];
    values[thread_index()] = sum;
}

KERNEL scan_blocks(uint32_t *values)
{
    scan<true>(values);
}

KERNEL scan_without_barrier(uint32_t *values)
{
    scan<false>(values);
}

__device__ unsigned long long byte_counts[256];
__device__ int blocks_left = 1000;

/* Counts bytes, with one atomic for each group of lanes that hold the same. */
KERNEL __launch_bounds__(128) count_bytes(const uchar4 *__restrict__ quads, unsigned count)
{
    __shared__ unsigned counts[256];
    for (unsigned i = threadIdx.x; i < 256; i += blockDim.x) counts[i] = 0;
    __syncthreads();
    for (unsigned i = thread_index(); i < count; i += gridDim.x * blockDim.x) {
        uchar4 quad = __ldg(&quads[i]);
        for (unsigned byte : {quad.x, quad.y, quad.z, quad.w}) {
            unsigned peers = __match_any_sync(__activemask(), byte);
            if (__ffs(peers) - 1 == threadIdx.x % 32) atomicAdd(&counts[byte], __popc(peers));
        }
    }
    __syncthreads();
    for (unsigned i = threadIdx.x; i < 256; i += blockDim.x) atomicAdd(&byte_counts[i], counts[i]);
    __threadfence();
    if (threadIdx.x == 0) atomicSub(&blocks_left, 1);
}

/* Writes, at each thread's place in the whole grid, its turn. */
KERNEL take_turns(uint32_t *turns, uint32_t *next)
{
    unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    turns[block * blockDim.x * blockDim.y * blockDim.z + thread] = atomicAdd(next, 1);
}

KERNEL fill_up_to(uint32_t *words, unsigned last, unsigned value)
{
    assert(value != 0);
    if (thread_index() <= last) words[thread_index()] = value;
}

KERNEL copy_far(uint4 *vectors, uint64_t to, uint64_t from)
{
    vectors[to] = vectors[from];
}

/* Volatile accesses keep their order, so all the words are in registers at once. */
KERNEL hoard_registers(volatile uint32_t *words)
{
    uint32_t held[104];
#pragma unroll
    for (int i = 0; i < 104; i++) held[i] = words[i];
#pragma unroll
    for (int i = 0; i < 104; i++) words[103 - i] = held[i];
}
