/* Moves words between eight rows in memory and registers that hold one word of every row. Whole-vector
 * loads and shuffles are several times as fast as the gather and scatter instructions. */
#pragma once

#include "cpu_fallback/ifma/limbs.h"

/* Transposes the 4 by 4 words in the low halves of four registers, and likewise in their high halves. */
ZK_INLINE void zk_transpose_halves(zk_limb *quad)
{
    const __m512i first = (__m512i)(zk_limb){0, 1, 8, 9, 4, 5, 12, 13};
    const __m512i second = (__m512i)(zk_limb){2, 3, 10, 11, 6, 7, 14, 15};
    __m512i even_01 = _mm512_unpacklo_epi64((__m512i)quad[0], (__m512i)quad[1]);
    __m512i odd_01 = _mm512_unpackhi_epi64((__m512i)quad[0], (__m512i)quad[1]);
    __m512i even_23 = _mm512_unpacklo_epi64((__m512i)quad[2], (__m512i)quad[3]);
    __m512i odd_23 = _mm512_unpackhi_epi64((__m512i)quad[2], (__m512i)quad[3]);
    quad[0] = (zk_limb)_mm512_permutex2var_epi64(even_01, first, even_23);
    quad[1] = (zk_limb)_mm512_permutex2var_epi64(odd_01, first, odd_23);
    quad[2] = (zk_limb)_mm512_permutex2var_epi64(even_01, second, even_23);
    quad[3] = (zk_limb)_mm512_permutex2var_epi64(odd_01, second, odd_23);
}

/* `words` is a multiple of 4, here and below. */
ZK_INLINE void zk_load_transposed(zk_limb *word, void *const *rows, size_t words)
{
    ZK_UNROLL
    for (size_t first = 0; first < words; first += 4) {
        ZK_UNROLL
        for (size_t row = 0; row < 4; row++) {
            __m256i low = _mm256_loadu_si256((const void *)((const uint64_t *)rows[row] + first));
            __m256i high = _mm256_loadu_si256((const void *)((const uint64_t *)rows[row + 4] + first));
            word[first + row] = (zk_limb)_mm512_inserti64x4(_mm512_castsi256_si512(low), high, 1);
        }
        zk_transpose_halves(word + first);
    }
}

/* Overwrites `word`. */
ZK_INLINE void zk_store_transposed(void *const *rows, zk_limb *word, size_t words)
{
    ZK_UNROLL
    for (size_t first = 0; first < words; first += 4) {
        zk_transpose_halves(word + first);
        ZK_UNROLL
        for (size_t row = 0; row < 4; row++) {
            __m512i both = (__m512i)word[first + row];
            _mm256_storeu_si256((void *)((uint64_t *)rows[row] + first), _mm512_castsi512_si256(both));
            _mm256_storeu_si256((void *)((uint64_t *)rows[row + 4] + first),
                                _mm512_extracti64x4_epi64(both, 1));
        }
    }
}

/* Gives lane i the value of lane i ^ distance. */
ZK_INLINE zk_limb zk_swap_lanes(zk_limb a, unsigned distance)
{
    zk_limb partner = (zk_limb){0, 1, 2, 3, 4, 5, 6, 7} ^ distance;
    return (zk_limb)_mm512_permutex2var_epi64((__m512i)a, (__m512i)partner, (__m512i)a);
}
