/* Montgomery multiplication with mulx, adcx and adox, for x86-64 processors that have them. Compilers cannot
 * keep two carry flags alive, so one row of a product is assembly, and the loops around it are C. */
#pragma once

#include "core/algebra/words.h"

/* clang-format off */

/* Adds word j of the row: the low half on the overflow flag's chain, the high half on the carry's. */
#define ADD_PRODUCT(j, next) \
    "mulx 8*" #j "(%[a]), %[low], %[high]\n\t" \
    "adox %[low], %[sum" #j "]\n\t" \
    "adcx %[high], %[sum" #next "]\n\t"
#define CLEAR_FLAGS "xor %k[low], %k[low]\n\t"
#define ADD_LAST_OVERFLOW(top) "mov $0, %k[low]\n\t" "adox %[low], %[sum" #top "]"
#define SUM(j) [sum##j] "+&r"(sum[j])
#define TEMPORARIES [low] "=&r"(low), [high] "=&r"(high)
#define FACTORS(words) [a] "r"(a), "m"(*(const uint64_t(*)[words])a), "d"(b)

/* sum[0 .. count] += a * b, which must not overflow. */
/* NOLINTNEXTLINE(readability-non-const-parameter): the assembly writes to it */
ZK_INLINE void zk_adx_add_row(uint64_t *sum, const uint64_t *a, uint64_t b, unsigned count)
{
    uint64_t low, high;
    if (count == ZK_SCALAR_WORDS)
        __asm__(CLEAR_FLAGS
                ADD_PRODUCT(0, 1) ADD_PRODUCT(1, 2) ADD_PRODUCT(2, 3) ADD_PRODUCT(3, 4)
                ADD_LAST_OVERFLOW(4)
                : SUM(0), SUM(1), SUM(2), SUM(3), SUM(4), TEMPORARIES
                : FACTORS(4)
                : "cc");
    else
        __asm__(CLEAR_FLAGS
                ADD_PRODUCT(0, 1) ADD_PRODUCT(1, 2) ADD_PRODUCT(2, 3) ADD_PRODUCT(3, 4)
                ADD_PRODUCT(4, 5) ADD_PRODUCT(5, 6)
                ADD_LAST_OVERFLOW(6)
                : SUM(0), SUM(1), SUM(2), SUM(3), SUM(4), SUM(5), SUM(6), TEMPORARIES
                : FACTORS(6)
                : "cc");
}

#undef FACTORS
#undef TEMPORARIES
#undef SUM
#undef ADD_LAST_OVERFLOW
#undef CLEAR_FLAGS
#undef ADD_PRODUCT

/* clang-format on */

/* As zk_words_montgomery_sum. If c is NULL there is only the first product. */
ZK_INLINE void zk_adx_montgomery_sum(uint64_t *out, const uint64_t *a, const uint64_t *b, const uint64_t *c,
                                     const uint64_t *d, unsigned length, const zk_modulus *m, unsigned count)
{
    uint64_t sum[2 * ZK_MAX_WORDS + 1] = {0};
    ZK_UNROLL
    for (unsigned i = 0; i < count; i++) {
        ZK_UNROLL
        for (unsigned at = 0; at < length * count; at += count) {
            zk_adx_add_row(sum + i, a + at, b[at + i], count);
            if (c) zk_adx_add_row(sum + i, c + at, d[at + i], count);
        }
        zk_adx_add_row(sum + i, m->p, sum[i] * m->negated_inverse, count);
    }
    ZK_UNROLL
    for (unsigned i = 0; i < count; i++) out[i] = sum[count + i];
}
