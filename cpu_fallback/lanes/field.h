/* The field interface that the kernels in this folder are written over.
 *
 * A tier defines ZK_LANES, ZK_HASH_LANES, ZK_BANK_BYTES (which should fit the second-level cache),
 * ZK_NATIVE_IS_PACKED and ZK_LANES_TEMPLATE, then includes tier.h.
 * Given a core field ZK_F, the template defines the type V = <ZK_F>_lanes, which holds one element in
 * each lane, and the functions below, named V_add and so on.
 *
 * A tier multiplies with a Montgomery radix R, and H = R / p is a field's headroom there. The kernels need 32
 * of it in a scalar field, and 80 in a field of coordinates; a tier with less reduces every result.
 * limbs/bounds.h checks all this in a test build.
 *
 * Values are lazy, in one of three states. A tier may make all three the same.
 *     tight     in [0, 2p); valid everywhere
 *     loose     not carried: a product, or a sum or difference of values
 *     operand   a tight value, a product, or what one of the four functions for it gives
 *
 *     add, sub (a, b)            loose, from any values
 *     negate_where (mask, a)     loose
 *     select (mask, a, b)        a in the lanes of the mask, else b
 *     operand (a)                from a loose value above -8p; adds at most 8p
 *     unsigned_operand (a)       from a loose value that is not negative; adds nothing
 *     sum_operand (a, b)         the sum of two tight values or products
 *     difference_operand (a)     as operand, from up to three tight values or products less up to three;
 *                                fit only to be the second factor of a real product
 *     settle (a)                 tight, from a loose value in (-31p, 48p), or if H < 80 in (-3p, (H - 4) p)
 *     carry (a)                  an operand made fit to be a first factor; tight if it is a product
 *     mul_loose (a, b)           an operand of about p + a b / R at most, from a carried a and an
 *                                operand b, both below R
 *     mul (a, b)                 the same, carried
 *     sqr_loose (a)              likewise, from a tight value
 *     norm (a, b)                an operand: the sum of the squares of two tight values
 *     mul_both (a, &b, &c)       mul_loose of b and of c by a, which may be faster than one at a time
 *     mul_complex (out, a, b)    mul_loose of pairs that stand for a[0] + a[1] i, where i^2 = -1; a is
 *                                tight, and b is an operand below 20p
 *     equal (a, b)               the lanes in which values are congruent, if their difference can be settled
 *     invert (&a)                of a tight value; false if any lane is zero
 *     zero, one ()
 *     gather (out, rows, n)      reads n consecutive elements from each lane's address, and gives the
 *                                lanes whose bytes were all zero; n elements are a multiple of 32 bytes
 *     scatter (rows, in, n)      writes tight values back
 *     broadcast (words)          the same element in every lane
 *     reduce (a)                 the value below p, from a tight one
 *
 * Moving values converts nothing, so linear maps can work on packed data as it is. A tier may multiply
 * with a Montgomery radix other than the packed one; these convert:
 *     to_native (a)              tight, from a value below p
 *     to_packed, to_integer (a)  below p
 *     mul_packed (a, b)          the tight packed product of tight packed values, in a field of four
 *                                words; if that has only one spare bit, b must be below p
 *     from_wide (low, high)      packed and below p, from the halves of a double-width integer
 *
 * For transforms, with a type V_twiddle that holds one native element for all lanes:
 *     make_twiddles (out, a, n)  from the first n lanes
 *     mul_twiddle (a, twiddle)   loose in [0, 2p), from an operand or gathered integer; carry makes it tight
 *     butterfly (&a, &b, t)      a + t and a - t, for t in [0, 1.9p); a stays positive and grows by 2p.
 *                                Both serve as operands, until a has been through ZK_LAZY_LAYERS of
 *                                these since it was tight, or since unsigned_operand */
#pragma once

#include "cpu_fallback/kernels.h"
#include "cpu_fallback/limbs/bounds.h"

#define ZK_LAZY_LAYERS 3

/* One bit a lane. */
typedef uint8_t zk_mask;

#define ZK_ALL_LANES ((zk_mask)((1U << ZK_LANES) - 1))

/* Addresses for gather and scatter. */
typedef struct {
    void *lane[ZK_LANES];
} zk_rows;

/* Items first .. first + ZK_LANES - 1 of an array. Lanes past the end repeat the last item, which is
 * harmless even in place, as they compute and write the same bytes. */
ZK_INLINE zk_rows zk_rows_of_array(const void *array, size_t item_bytes, size_t first, size_t count)
{
    zk_rows rows;
    ZK_UNROLL
    for (size_t lane = 0; lane < ZK_LANES; lane++)
        rows.lane[lane] = (char *)array + zk_min(first + lane, count - 1) * item_bytes;
    return rows;
}

/* The same element of each lane's own array. */
ZK_INLINE zk_rows zk_rows_of_lines(const zk_scalar *const *lines, size_t index)
{
    zk_rows rows;
    ZK_UNROLL
    for (size_t lane = 0; lane < ZK_LANES; lane++) rows.lane[lane] = (zk_scalar *)lines[lane] + index;
    return rows;
}

ZK_INLINE zk_rows zk_rows_ahead(zk_rows rows, size_t bytes)
{
    ZK_UNROLL
    for (size_t lane = 0; lane < ZK_LANES; lane++) rows.lane[lane] = (char *)rows.lane[lane] + bytes;
    return rows;
}

/* Asks for a line to be brought as near as the second-level cache. */
ZK_INLINE void zk_prefetch_far(const void *address)
{
    __builtin_prefetch(address, 0, 2);
}

/* Addends first .. first + ZK_LANES - 1, with infinity past the end. Gives the lanes to subtract. */
ZK_INLINE zk_mask zk_rows_of_addends(zk_rows *rows, zk_addends addends, size_t first)
{
    const zk_addend *addend = addends.addend + first;
    zk_addend padded[ZK_LANES];
    if (ZK_UNLIKELY(first + ZK_LANES > addends.count)) {
        for (size_t lane = 0; lane < ZK_LANES; lane++)
            padded[lane] = first + lane < addends.count ? addend[lane] : (zk_addend)&zk_no_point;
        addend = padded;
    }
    unsigned negative = 0;
    ZK_UNROLL
    for (size_t lane = ZK_LANES; lane-- > 0;) {
        unsigned sign = (uintptr_t)addend[lane] & 1;
        rows->lane[lane] = (char *)addend[lane] - sign;
        negative = 2 * negative + sign;
    }
    return (zk_mask)negative;
}

/* Only whole vectors of addends are worth the test. `near` is for the first-level cache. */
ZK_INLINE void zk_prefetch_addends(zk_addends addends, size_t first, size_t point_bytes, bool near)
{
    if (first + ZK_LANES > addends.count) return;
    ZK_UNROLL
    for (size_t lane = 0; lane < ZK_LANES; lane++) {
        const char *point = addends.addend[first + lane];
        for (size_t offset = 0; offset < point_bytes; offset += ZK_CACHE_LINE)
            near ? __builtin_prefetch(point + offset) : zk_prefetch_far(point + offset);
    }
}
