/* Stands in for the compiler's header: the AVX-512 intrinsics that the IFMA tier uses, in plain C, from
 * the operations in Intel's manual. With it the tier's own source runs on any 64-bit processor. */
#pragma once

#include <stdint.h>
#include <string.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): these are the real names */

typedef unsigned long long __m512i __attribute__((vector_size(64)));
typedef unsigned long long __m256i __attribute__((vector_size(32)));

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares the name */
#define EACH_LANE(i) for (int i = 0; (i) < 8; (i)++)
#define LOW_52_BITS(value) ((value) & ((1ULL << 52) - 1))

static inline __m512i _mm512_madd52lo_epu64(__m512i sum, __m512i a, __m512i b)
{
    EACH_LANE(i) sum[i] += LOW_52_BITS(a[i] * b[i]);
    return sum;
}

static inline __m512i _mm512_madd52hi_epu64(__m512i sum, __m512i a, __m512i b)
{
    EACH_LANE(i) sum[i] += (uint64_t)((unsigned __int128)LOW_52_BITS(a[i]) * LOW_52_BITS(b[i]) >> 52);
    return sum;
}

static inline __m512i _mm512_mullo_epi64(__m512i a, __m512i b)
{
    return a * b;
}

static inline __m512i _mm512_mul_epu32(__m512i a, __m512i b)
{
    return (a & UINT32_MAX) * (b & UINT32_MAX);
}

static inline __m512i _mm512_mask_add_epi64(__m512i others, uint8_t mask, __m512i a, __m512i b)
{
    EACH_LANE(i) others[i] = mask >> i & 1 ? a[i] + b[i] : others[i];
    return others;
}

static inline uint8_t _mm512_cmplt_epu64_mask(__m512i a, __m512i b)
{
    unsigned mask = 0;
    EACH_LANE(i) mask |= (unsigned)(a[i] < b[i]) << i;
    return (uint8_t)mask;
}

enum { _MM_PERM_CCAA = 0xa0 };

static inline __m512i _mm512_mask_shuffle_epi32(__m512i others, uint16_t mask, __m512i a, int order)
{
    typedef uint32_t halves __attribute__((vector_size(64)));
    halves out = (halves)others, in = (halves)a;
    for (int i = 0; i < 16; i++)
        if (mask >> i & 1) out[i] = in[i / 4 * 4 + (order >> i % 4 * 2 & 3)];
    return (__m512i)out;
}

static inline __m512i _mm512_mask_blend_epi64(uint8_t mask, __m512i a, __m512i b)
{
    EACH_LANE(i) a[i] = mask >> i & 1 ? b[i] : a[i];
    return a;
}

static inline uint8_t _mm512_testn_epi64_mask(__m512i a, __m512i b)
{
    unsigned mask = 0;
    EACH_LANE(i) mask |= (unsigned)((a[i] & b[i]) == 0) << i;
    return (uint8_t)mask;
}

static inline uint8_t _mm512_movepi64_mask(__m512i a)
{
    unsigned mask = 0;
    EACH_LANE(i) mask |= (unsigned)(a[i] >> 63) << i;
    return (uint8_t)mask;
}

static inline __m512i _mm512_unpacklo_epi64(__m512i a, __m512i b)
{
    return (__m512i){a[0], b[0], a[2], b[2], a[4], b[4], a[6], b[6]};
}

static inline __m512i _mm512_unpackhi_epi64(__m512i a, __m512i b)
{
    return (__m512i){a[1], b[1], a[3], b[3], a[5], b[5], a[7], b[7]};
}

static inline __m512i _mm512_permutex2var_epi64(__m512i a, __m512i index, __m512i b)
{
    EACH_LANE(i) index[i] = index[i] & 8 ? b[index[i] & 7] : a[index[i] & 7];
    return index;
}

/* The upper half is undefined, so it is junk. */
static inline __m512i _mm512_castsi256_si512(__m256i a)
{
    return (__m512i){a[0], a[1], a[2], a[3], ~a[3], ~a[2], ~a[1], ~a[0]};
}

static inline __m512i _mm512_inserti64x4(__m512i a, __m256i b, int half)
{
    for (int i = 0; i < 4; i++) a[4 * half + i] = b[i];
    return a;
}

static inline __m256i _mm512_extracti64x4_epi64(__m512i a, int half)
{
    return half ? (__m256i){a[4], a[5], a[6], a[7]} : (__m256i){a[0], a[1], a[2], a[3]};
}

static inline __m256i _mm512_castsi512_si256(__m512i a)
{
    return _mm512_extracti64x4_epi64(a, 0);
}

static inline __m256i _mm256_loadu_si256(const void *from)
{
    __m256i value;
    memcpy(&value, from, sizeof value);
    return value;
}

static inline void _mm256_storeu_si256(void *to, __m256i value)
{
    memcpy(to, &value, sizeof value);
}

/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
