/* Goldilocks for the adx tier: four words at once. */
#include <immintrin.h>

#include "core/sys/compiler.h"

#define LANES 4
typedef uint64_t lanes __attribute__((vector_size(32)));

ZK_INLINE lanes add_if_less(lanes x, lanes a, lanes b, uint64_t addend)
{
    /* AVX2 compares only signed words. */
    const uint64_t sign = UINT64_C(1) << 63;
    return x + ((lanes)_mm256_cmpgt_epi64((__m256i)(b ^ sign), (__m256i)(a ^ sign)) & addend);
}

ZK_INLINE lanes multiply_low_halves(lanes a, lanes b)
{
    return (lanes)_mm256_mul_epu32((__m256i)a, (__m256i)b);
}

ZK_INLINE lanes join_low_halves(lanes low, lanes high)
{
    return (lanes)_mm256_blend_epi32((__m256i)low, (__m256i)(high << 32), 0xaa);
}

ZK_INLINE void transpose(lanes *rows)
{
    const __m256i even_01 = _mm256_unpacklo_epi64((__m256i)rows[0], (__m256i)rows[1]);
    const __m256i odd_01 = _mm256_unpackhi_epi64((__m256i)rows[0], (__m256i)rows[1]);
    const __m256i even_23 = _mm256_unpacklo_epi64((__m256i)rows[2], (__m256i)rows[3]);
    const __m256i odd_23 = _mm256_unpackhi_epi64((__m256i)rows[2], (__m256i)rows[3]);
    rows[0] = (lanes)_mm256_permute2x128_si256(even_01, even_23, 0x20);
    rows[1] = (lanes)_mm256_permute2x128_si256(odd_01, odd_23, 0x20);
    rows[2] = (lanes)_mm256_permute2x128_si256(even_01, even_23, 0x31);
    rows[3] = (lanes)_mm256_permute2x128_si256(odd_01, odd_23, 0x31);
}

#include "cpu_fallback/goldilocks/halves.h"
#include "cpu_fallback/goldilocks/permutation.h"
#include "cpu_fallback/goldilocks/transform.h"

const zk_gl_kernels zk_gl_avx2 = {take_step, finish_chunk, swap_squares, permute};
