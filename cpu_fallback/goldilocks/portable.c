/* Goldilocks for any 64-bit processor: one word at a time. */
#include "core/algebra/goldilocks.h"

#define LANES 1
typedef uint64_t lanes;
typedef unsigned __int128 wide;

typedef struct {
    lanes low, high;
} product;

/* With a mask, as a branch here would be mispredicted half the time. */
ZK_INLINE lanes add_if_less(lanes x, lanes a, lanes b, uint64_t addend)
{
    return x + (-(uint64_t)(a < b) & addend);
}

ZK_INLINE lanes times_epsilon(lanes x)
{
    return (uint32_t)x * ZK_GL_EPSILON;
}

ZK_INLINE product multiply_wide(lanes a, lanes b)
{
    const wide whole = (wide)a * b;
    return (product){(uint64_t)whole, (uint64_t)(whole >> 64)};
}

ZK_INLINE void transpose(const lanes *rows)
{
    (void)rows;
}

ZK_INLINE wide widen(lanes x)
{
    return x;
}

ZK_INLINE wide wide_add(wide a, wide b)
{
    return a + b;
}

ZK_INLINE wide wide_shift(wide a, unsigned bits)
{
    return a << bits;
}

ZK_INLINE lanes narrow(wide a)
{
    const lanes folded = times_epsilon((uint64_t)(a >> 64)), sum = (uint64_t)a + folded;
    return add_if_less(sum, sum, folded, ZK_GL_EPSILON);
}

#include "cpu_fallback/goldilocks/permutation.h"
#include "cpu_fallback/goldilocks/transform.h"

const zk_gl_kernels zk_gl_portable = {take_step, finish_chunk, swap_squares, permute};
