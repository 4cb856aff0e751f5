/* The products and `wide` sums of lanes.h, for vectors that multiply 32 bits by 32. The tier has defined:
 *
 *     multiply_low_halves(a, b)
 *     join_low_halves(low, high)   the words whose halves are the low halves of the two */
#pragma once

#include "core/algebra/goldilocks.h"

typedef struct {
    lanes low, high;
} product;

ZK_INLINE lanes times_epsilon(lanes x)
{
    return multiply_low_halves(x, (lanes){0} + ZK_GL_EPSILON);
}

ZK_INLINE product multiply_wide(lanes a, lanes b)
{
    const lanes a_high = a >> 32, b_high = b >> 32, lowest = multiply_low_halves(a, b);
    const lanes first = multiply_low_halves(a_high, b) + (lowest >> 32);
    const lanes second = multiply_low_halves(a, b_high) + (first & UINT32_MAX);
    return (product){join_low_halves(lowest, second),
                     multiply_low_halves(a_high, b_high) + (first >> 32) + (second >> 32)};
}

/* low + high * 2^32, with both below 2^62. */
typedef struct {
    lanes low, high;
} wide;

ZK_INLINE wide widen(lanes x)
{
    return (wide){x & UINT32_MAX, x >> 32};
}

ZK_INLINE wide wide_add(wide a, wide b)
{
    return (wide){a.low + b.low, a.high + b.high};
}

ZK_INLINE wide wide_shift(wide a, unsigned bits)
{
    return (wide){a.low << bits, a.high << bits};
}

ZK_INLINE lanes narrow(wide a)
{
    const lanes rest = a.low + times_epsilon(a.high >> 32), sum = rest + (a.high << 32);
    return add_if_less(sum, sum, rest, ZK_GL_EPSILON);
}
