/* A modular product of 64-bit words, for factors that are used many times. */
#pragma once

#include "core/algebra/words.h"

/* One column of a product, with what the columns below it have carried. */
typedef struct {
    uint64_t low, middle, high;
} zk_word_column;

ZK_INLINE void zk_word_column_add(zk_word_column *column, uint64_t a, uint64_t b)
{
    zk_u128 sum = (zk_u128)a * b;
#if defined(__x86_64__)
    /* Given the plain C, GCC moves each column's carry through the stack. */
    __asm__("add %3, %0\n\tadc %4, %1\n\tadc $0, %2"
            : "+&r"(column->low), "+r"(column->middle), "+r"(column->high)
            : "r"((uint64_t)sum), "r"((uint64_t)(sum >> 64))
            : "cc");
#else
    column->high += __builtin_add_overflow(sum, (zk_u128)column->middle << 64 | column->low, &sum);
    column->low = (uint64_t)sum;
    column->middle = (uint64_t)(sum >> 64);
#endif
}

/* Gives the column's word, and leaves its carry as the start of the next. */
ZK_INLINE uint64_t zk_word_column_finish(zk_word_column *column)
{
    const uint64_t word = column->low;
    *column = (zk_word_column){column->middle, column->high, 0};
    return word;
}

/* out = a * w mod p, for any integer a and a constant w: below (1 + a / R + 2^-60) p.
 *
 * Most of the reduction is done beforehand. There are count - 1 rows of count words, and row i is
 * w 2^(64 (i + 2)) mod p. Each word of a takes its own row, and Montgomery's reduction drops two words of the
 * sum. The top word shares the last row, one column higher. For four words that is 26 multiplies, not 36. */
ZK_INLINE void zk_words_multiply_by_rows(uint64_t *out, const uint64_t *a, const uint64_t *rows,
                                         const zk_modulus *m, size_t count)
{
    enum { DROPPED = 2 };
    uint64_t quotient[DROPPED], product[ZK_MAX_WORDS];
    zk_word_column column = {0};
    /* Operands in memory take no registers, which a loop would fill with copies of them. */
    __asm__ volatile("" : "+r"(rows), "+r"(m));
    ZK_UNROLL
    for (size_t k = 0; k <= count; k++) {
        ZK_UNROLL
        for (size_t i = 0; i + 1 < count; i++)
            if (k < count) zk_word_column_add(&column, a[i], rows[i * count + k]);
        if (k > 0) zk_word_column_add(&column, a[count - 1], rows[(count - 2) * count + k - 1]);
        ZK_UNROLL
        for (size_t i = 0; i < DROPPED; i++) {
            if (i == k) quotient[i] = column.low * m->negated_inverse;
            if (i <= k && k - i < count) zk_word_column_add(&column, quotient[i], m->p[k - i]);
        }
        const uint64_t word = zk_word_column_finish(&column);
        if (k >= DROPPED) product[k - DROPPED] = word;
    }
    product[count - 1] = column.low;
    ZK_UNROLL
    for (size_t i = 0; i < count; i++) out[i] = product[i];
}
