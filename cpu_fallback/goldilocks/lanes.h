/* Goldilocks arithmetic on one word in each lane. The including tier has defined:
 *
 *     LANES, lanes                   a type with C's operators that holds so many words
 *     add_if_less(x, a, b, addend)   x + addend in the lanes where a < b, and x in the others
 *     times_epsilon(x)               the low 32 bits of x, times 2^32 - 1
 *     multiply_wide(a, b)            the 128-bit products, as a struct `product` of `low` and `high`
 *     transpose(rows)                of LANES by LANES words
 *
 * and a type `wide`, in which words are added and shifted without reduction, up to 2^30 times a word:
 *
 *     widen(x), wide_add(a, b), wide_shift(a, bits), and narrow(a), which gives a word equal to it mod p. */
#pragma once

#include <string.h>

#include "cpu_fallback/goldilocks/kernels.h"

ZK_INLINE lanes broadcast(uint64_t word)
{
    return (lanes){0} + word;
}

ZK_INLINE lanes load(const uint64_t *from)
{
    lanes x;
    memcpy(&x, from, sizeof x);
    return x;
}

ZK_INLINE void store(uint64_t *to, lanes x)
{
    memcpy(to, &x, sizeof x);
}

/* Needs b <= p. The result is reduced if a - b < p. */
ZK_INLINE lanes subtract(lanes a, lanes b)
{
    return add_if_less(a - b, a, b, ZK_GL_MODULUS);
}

/* Needs b <= p. The result is reduced if a + b < 2p. */
ZK_INLINE lanes add(lanes a, lanes b)
{
    return subtract(a, ZK_GL_MODULUS - b);
}

ZK_INLINE lanes reduce(lanes x)
{
    return subtract(x, broadcast(ZK_GL_MODULUS));
}

/* Of any words, and not reduced. */
ZK_INLINE lanes multiply(lanes a, lanes b)
{
    const product x = multiply_wide(a, b);
    const lanes folded = times_epsilon(x.high), sum = subtract(x.low, x.high >> 32) + folded;
    return add_if_less(sum, sum, folded, ZK_GL_EPSILON);
}

/* x / 2^64, reduced. Needs x.high < p. As 1 / p is 2^32 + 1 mod 2^64, Montgomery's method only shifts. */
ZK_INLINE lanes divide_by_2_64(product x)
{
    const lanes quotient = x.low + (x.low << 32);
    return subtract(x.high, add_if_less(quotient - (quotient >> 32), quotient, x.low, UINT64_MAX));
}

/* x * factor / 2^64, reduced. Needs factor < p. */
ZK_INLINE lanes twist_by(lanes x, lanes factor)
{
    return divide_by_2_64(multiply_wide(x, factor));
}

/* The next three give reduced words. */

ZK_INLINE lanes times_2_24(lanes x)
{
    return add(x << 24, times_epsilon(x >> 40));
}

/* Needs 1 <= bits <= 32. 2^-32 is -epsilon. */
ZK_INLINE lanes divide_by_power_of_2(lanes x, unsigned bits)
{
    return subtract(x >> bits, times_epsilon(x << (32 - bits)));
}

ZK_INLINE lanes divide_by_2_48(lanes x)
{
    return divide_by_2_64((product){.low = x << 16, .high = x >> 48});
}
