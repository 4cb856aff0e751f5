/* Factors that many words are multiplied by, in the form that suits the including tier. */
#pragma once

#include "cpu_fallback/goldilocks/lanes.h"

#ifndef HAS_IFMA

enum { FACTOR_WORDS = 1 };

/* `twist` is the factor times 2^64, reduced. */
ZK_INLINE void prepare_factor(lanes *factor, lanes twist)
{
    factor[0] = twist;
}

/* Of any word, and reduced. */
ZK_INLINE lanes times_factor(lanes x, const lanes *factor)
{
    return twist_by(x, factor[0]);
}

#else

/* Shoup's method, in 14 instructions for Montgomery's 22. With x cut in halves, x * w is x0 * w + x1 * v,
 * where v is w * 2^32 mod p. The quotient of that by p has 33 bits, so IFMA finds it with 20 bits of
 * fraction, and the remainder needs only the low 64 bits of each product. */

enum { WHOLE, HIGH_EXCESS, LOW_FRACTION, HIGH_FRACTION, FACTOR_WORDS };

#define FRACTION_BITS 20
#define ROUNDING 8 /* in the quotient's last place: more than the fractions and their products lose */

/* x / p, to 52 bits. */
ZK_INLINE lanes fraction_of(lanes x)
{
    return (x + (x >> 32)) >> 12;
}

ZK_INLINE void prepare_factor(lanes *factor, lanes twist)
{
    const lanes for_high = divide_by_power_of_2(twist, 32), for_low = divide_by_power_of_2(for_high, 32);
    factor[WHOLE] = for_low;
    factor[HIGH_EXCESS] = for_high - (for_low << 32);
    factor[LOW_FRACTION] = fraction_of(for_low);
    factor[HIGH_FRACTION] = fraction_of(for_high);
}

ZK_INLINE lanes times_factor(lanes x, const lanes *factor)
{
    const lanes high = x >> 32;
    lanes estimate = add_high_product(broadcast(ROUNDING), x << FRACTION_BITS, factor[LOW_FRACTION]);
    estimate = add_high_product(estimate, high << FRACTION_BITS, factor[HIGH_FRACTION]);
    const lanes quotient = estimate >> FRACTION_BITS;
    const lanes remainder = x * factor[WHOLE] + high * factor[HIGH_EXCESS] + (quotient << 32) - quotient;
    /* The estimate's fraction bounds the remainder, unless rounding up has made that negative. */
    return add_if_less(remainder, estimate << (64 - FRACTION_BITS), remainder, ZK_GL_MODULUS);
}

#endif
