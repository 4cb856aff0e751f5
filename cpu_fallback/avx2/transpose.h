/* Moves words between four rows in memory and registers that hold one word of every row. */
#pragma once

#include "cpu_fallback/avx2/limbs.h"

/* `words` is even, here and below. */
ZK_INLINE void zk_load_transposed(zk_limb *word, void *const *rows, size_t words)
{
    ZK_UNROLL
    for (size_t i = 0; i < words; i += 2) {
        __m256i even =
            _mm256_loadu2_m128i((const __m128i *)rows[2] + i / 2, (const __m128i *)rows[0] + i / 2);
        __m256i odd = _mm256_loadu2_m128i((const __m128i *)rows[3] + i / 2, (const __m128i *)rows[1] + i / 2);
        word[i] = (zk_limb)_mm256_unpacklo_epi64(even, odd);
        word[i + 1] = (zk_limb)_mm256_unpackhi_epi64(even, odd);
    }
}

ZK_INLINE void zk_store_transposed(void *const *rows, const zk_limb *word, size_t words)
{
    ZK_UNROLL
    for (size_t i = 0; i < words; i += 2) {
        __m256i even = _mm256_unpacklo_epi64((__m256i)word[i], (__m256i)word[i + 1]);
        __m256i odd = _mm256_unpackhi_epi64((__m256i)word[i], (__m256i)word[i + 1]);
        _mm256_storeu2_m128i((__m128i *)rows[2] + i / 2, (__m128i *)rows[0] + i / 2, even);
        _mm256_storeu2_m128i((__m128i *)rows[3] + i / 2, (__m128i *)rows[1] + i / 2, odd);
    }
}

/* Gives lane i the value of lane i ^ distance. */
ZK_INLINE zk_limb zk_swap_lanes(zk_limb a, unsigned distance)
{
    const __m256i halves = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
    return (zk_limb)_mm256_permutevar8x32_epi32((__m256i)a, halves ^ _mm256_set1_epi32(2 * (int)distance));
}
