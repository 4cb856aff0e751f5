/* Moves words between four rows in memory and registers that hold one word of every row. */
#pragma once

#include "cpu_fallback/avx2/limbs.h"

/* Pair `index` of two rows' words. The intrinsics for this and for its store need GCC 10. */
ZK_INLINE __m256i zk_load_pairs(const __m128i *low, const __m128i *high, size_t index)
{
    return _mm256_inserti128_si256(_mm256_castsi128_si256(_mm_loadu_si128(low + index)),
                                   _mm_loadu_si128(high + index), 1);
}

ZK_INLINE void zk_store_pairs(__m128i *low, __m128i *high, size_t index, __m256i pairs)
{
    _mm_storeu_si128(low + index, _mm256_castsi256_si128(pairs));
    _mm_storeu_si128(high + index, _mm256_extracti128_si256(pairs, 1));
}

/* `words` is even, here and below. */
ZK_INLINE void zk_load_transposed(zk_limb *word, void *const *rows, size_t words)
{
    ZK_UNROLL
    for (size_t i = 0; i < words; i += 2) {
        __m256i even = zk_load_pairs(rows[0], rows[2], i / 2), odd = zk_load_pairs(rows[1], rows[3], i / 2);
        word[i] = (zk_limb)_mm256_unpacklo_epi64(even, odd);
        word[i + 1] = (zk_limb)_mm256_unpackhi_epi64(even, odd);
    }
}

ZK_INLINE void zk_store_transposed(void *const *rows, const zk_limb *word, size_t words)
{
    ZK_UNROLL
    for (size_t i = 0; i < words; i += 2) {
        const __m256i first = (__m256i)word[i], second = (__m256i)word[i + 1];
        zk_store_pairs(rows[0], rows[2], i / 2, _mm256_unpacklo_epi64(first, second));
        zk_store_pairs(rows[1], rows[3], i / 2, _mm256_unpackhi_epi64(first, second));
    }
}

/* Gives lane i the value of lane i ^ distance. */
ZK_INLINE zk_limb zk_swap_lanes(zk_limb a, unsigned distance)
{
    const __m256i halves = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
    return (zk_limb)_mm256_permutevar8x32_epi32((__m256i)a, halves ^ _mm256_set1_epi32(2 * (int)distance));
}
