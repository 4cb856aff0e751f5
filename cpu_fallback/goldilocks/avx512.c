/* Goldilocks for the ifma tier: eight words at once. */
#include <immintrin.h>

#include "core/sys/compiler.h"

#define LANES 8
typedef uint64_t lanes __attribute__((vector_size(64)));

ZK_INLINE lanes add_if_less(lanes x, lanes a, lanes b, uint64_t addend)
{
    return (lanes)_mm512_mask_add_epi64((__m512i)x, _mm512_cmplt_epu64_mask((__m512i)a, (__m512i)b),
                                        (__m512i)x, (__m512i)((lanes){0} + addend));
}

ZK_INLINE lanes multiply_low_halves(lanes a, lanes b)
{
    return (lanes)_mm512_mul_epu32((__m512i)a, (__m512i)b);
}

#define HAS_IFMA

/* Adds bits 52 and up of the product of the low 52 bits of each. */
ZK_INLINE lanes add_high_product(lanes sum, lanes a, lanes b)
{
    return (lanes)_mm512_madd52hi_epu64((__m512i)sum, (__m512i)a, (__m512i)b);
}

ZK_INLINE lanes join_low_halves(lanes low, lanes high)
{
    return (lanes)_mm512_mask_shuffle_epi32((__m512i)low, 0xaaaa, (__m512i)high, _MM_PERM_CCAA);
}

/* Trades the blocks off the diagonal, in every square of twice this side. */
ZK_INLINE void trade_blocks(lanes *rows, unsigned side)
{
    const lanes lane = {0, 1, 2, 3, 4, 5, 6, 7};
    const lanes upper = lane + (lane & side) / side * (LANES - side), lower = upper + side;
    ZK_UNROLL
    for (unsigned i = 0; i < LANES; i++) {
        if (i & side) continue;
        const __m512i top = (__m512i)rows[i], bottom = (__m512i)rows[i + side];
        rows[i] = (lanes)_mm512_permutex2var_epi64(top, (__m512i)upper, bottom);
        rows[i + side] = (lanes)_mm512_permutex2var_epi64(top, (__m512i)lower, bottom);
    }
}

ZK_INLINE void transpose(lanes *rows)
{
    trade_blocks(rows, 1);
    trade_blocks(rows, 2);
    trade_blocks(rows, 4);
}

#include "cpu_fallback/goldilocks/halves.h"
#include "cpu_fallback/goldilocks/permutation.h"
#include "cpu_fallback/goldilocks/transform.h"

const zk_gl_kernels zk_gl_avx512 = {take_step, finish_chunk, swap_squares, permute};
