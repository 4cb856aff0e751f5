/* Modular products of 52-bit limbs. */
#pragma once

#include "cpu_fallback/ifma/limbs.h"

#define ZK_MOST_PAIRED_LIMBS 5 /* two longer products do not fit the registers */

/* sum[0 .. count] += a * b */
ZK_INLINE void zk_limbs_add_row(zk_limb *sum, const zk_limb *a, zk_limb b, unsigned count)
{
    ZK_UNROLL
    for (unsigned j = 0; j < count; j++) sum[j] = zk_add_low_product(sum[j], a[j], b);
    ZK_UNROLL
    for (unsigned j = 0; j < count; j++) sum[j + 1] = zk_add_high_product(sum[j + 1], a[j], b);
}

/* Starts the columns of a Montgomery product. Those that will be cleared carry their value over 2^52,
 * rounded up: starting them at 2^52 - 1 makes that a plain shift. */
ZK_INLINE void zk_limbs_start_columns(zk_limb *sum, unsigned count)
{
    ZK_UNROLL
    for (unsigned i = 0; i < 2 * count; i++) sum[i] = zk_splat(i < count ? ZK_LIMB_MASK : 0);
}

/* Adds the multiple of p that clears sum[0], and carries it into sum[1] without waiting for the quotient.
 * Mod 2^52 the column started one short, which the quotient makes up for. */
ZK_INLINE void zk_limbs_clear_lowest(zk_limb *sum, const zk_limb_modulus *m, unsigned count)
{
    zk_limb inverse = zk_splat(m->negated_inverse), quotient = zk_add_low_product(inverse, sum[0], inverse);
    sum[1] += zk_limb_carry(sum[0]);
    ZK_UNROLL
    for (unsigned j = 1; j < count; j++) sum[j] = zk_add_low_product(sum[j], quotient, zk_splat(m->p[j]));
    ZK_UNROLL
    for (unsigned j = 0; j < count; j++)
        sum[j + 1] = zk_add_high_product(sum[j + 1], quotient, zk_splat(m->p[j]));
    /* The compiler's scheduler would mix in later rows, for which long operands leave no registers. */
    if (count > ZK_MOST_PAIRED_LIMBS) __asm__ volatile("");
}

/* out[k] = a * b[k] / R mod p, for one or two products: below a * b[k] / R + p and not carried, in 4 count^2
 * multiplies each. b need not be carried: that is done row by row, where it delays nothing. A product runs a
 * row ahead of its reduction, which keeps it off the chain from one quotient to the next. Two take turns row
 * by row, and so fill each other's waits. */
ZK_INLINE void zk_limbs_montgomery(zk_limb *const *out, const zk_limb *a, const zk_limb *const *b,
                                   unsigned products, const zk_limb_modulus *m, unsigned count)
{
    zk_limb sum[2][2 * ZK_MAX_LIMBS], row[2];
    ZK_UNROLL
    for (unsigned k = 0; k < products; k++) {
        zk_limbs_start_columns(sum[k], count);
        zk_limbs_add_row(sum[k], a, row[k] = b[k][0], count);
    }
    ZK_UNROLL
    for (unsigned turn = 0; turn < count * products; turn++) {
        unsigned i = turn / products, k = turn % products;
        if (i + 1 < count)
            zk_limbs_add_row(sum[k] + i + 1, a, row[k] = b[k][i + 1] + zk_limb_carry(row[k]), count);
        zk_limbs_clear_lowest(sum[k] + i, m, count);
    }
    ZK_UNROLL
    for (unsigned i = 0; i < count * products; i++)
        out[i / count][i % count] = sum[i / count][count + i % count];
}

/* The same for the square of a carried value, in 3 count^2 + count multiplies. Row i holds the products of
 * limb i with those above it, which count twice; once it is in, columns 2i and 2i + 1 are complete. */
ZK_INLINE void zk_limbs_montgomery_square(zk_limb *out, const zk_limb *a, const zk_limb_modulus *m,
                                          unsigned count)
{
    zk_limb cross[2 * ZK_MAX_LIMBS] = {0}, sum[2 * ZK_MAX_LIMBS];
    zk_limbs_start_columns(sum, count);
    ZK_UNROLL
    for (size_t i = 0; i < count; i++) {
        zk_limbs_add_row(cross + 2 * i + 1, a + i + 1, a[i], count - 1 - (unsigned)i);
        sum[2 * i] += zk_add_low_product(cross[2 * i] + cross[2 * i], a[i], a[i]);
        sum[2 * i + 1] += zk_add_high_product(cross[2 * i + 1] + cross[2 * i + 1], a[i], a[i]);
        zk_limbs_clear_lowest(sum + i, m, count);
    }
    ZK_UNROLL
    for (unsigned i = 0; i < count; i++) out[i] = sum[count + i];
}

/* The Montgomery product of a[0] + a[1] i and b[0] + b[1] i, where i^2 = -1, in the same way. Each part is
 * two products and one reduction, so 12 count^2 multiplies in all. Karatsuba's 10 do not fit the registers.
 * Needs b[1] < 20p. */
ZK_INLINE void zk_limbs_montgomery_complex(zk_limb *const out[2], const zk_limb *const a[2],
                                           const zk_limb *const b[2], const zk_limb_modulus *m,
                                           unsigned count)
{
    zk_limb real[2 * ZK_MAX_LIMBS], imaginary[2 * ZK_MAX_LIMBS];
    zk_limb row[3] = {0};
    zk_limbs_start_columns(real, count);
    zk_limbs_start_columns(imaginary, count);
    ZK_UNROLL
    for (unsigned i = 0; i < count; i++) {
        row[0] = b[0][i] + zk_limb_carry(row[0]);
        row[1] = b[1][i] + zk_limb_carry(row[1]);
        row[2] = 20 * m->p[i] - b[1][i] + zk_limb_carry(row[2]);
        zk_limbs_add_row(real + i, a[0], row[0], count);
        zk_limbs_add_row(real + i, a[1], row[2], count);
        if (i > 0) zk_limbs_clear_lowest(imaginary + i - 1, m, count);
        zk_limbs_add_row(imaginary + i, a[0], row[1], count);
        zk_limbs_clear_lowest(real + i, m, count);
        zk_limbs_add_row(imaginary + i, a[1], row[0], count);
    }
    zk_limbs_clear_lowest(imaginary + count - 1, m, count);
    ZK_UNROLL
    for (unsigned i = 0; i < count; i++) out[0][i] = real[count + i], out[1][i] = imaginary[count + i];
}

/* out = a * w mod p, for a constant w: not carried, and below (1 + a / R + 2^-48) p.
 *
 * Most of the reduction is done beforehand. There are count - 1 rows of count limbs, and row i is
 * w 2^(52 (i + 2)) mod p. Each limb of a takes its own row, and two columns are cleared. The top limb shares
 * the last row, one column higher. For five limbs that is 70 multiplies, not 100. */
ZK_INLINE void zk_limbs_multiply_by_rows(zk_limb *out, const zk_limb *a, const uint64_t *rows,
                                         const zk_limb_modulus *m, unsigned count)
{
    zk_limb sum[ZK_MAX_LIMBS + 2] = {zk_splat(ZK_LIMB_MASK), zk_splat(ZK_LIMB_MASK)}, row[ZK_MAX_LIMBS] = {0};
    ZK_UNROLL
    for (unsigned i = 0; i + 1 < count; i++) {
        ZK_UNROLL
        for (unsigned j = 0; j < count; j++) row[j] = zk_splat(rows[i * count + j]);
        zk_limbs_add_row(sum, row, a[i], count);
    }
    zk_limbs_add_row(sum + 1, row, a[count - 1], count);
    zk_limbs_clear_lowest(sum, m, count);
    zk_limbs_clear_lowest(sum + 1, m, count);
    ZK_UNROLL
    for (unsigned i = 0; i < count; i++) out[i] = sum[i + 2];
}
