/* Modular products of 29-bit and 30-bit limbs. */
#pragma once

#include "cpu_fallback/avx2/limbs.h"

/* Keeps the compiler from gathering a row's products before it adds them, for which it has no registers. */
ZK_INLINE zk_limb zk_add_product(zk_limb sum, zk_limb a, zk_limb b)
{
    sum += zk_limb_product(a, b);
#ifndef ZK_COMPACT_CODE
    __asm__ volatile("" : "+x"(sum));
#endif
    return sum;
}

/* sum[0 .. count - 1] += a * b */
ZK_INLINE void zk_limbs_add_row(zk_limb *sum, const zk_limb *a, zk_limb b, unsigned count)
{
    ZK_UNROLL
    for (unsigned j = 0; j < count; j++) sum[j] = zk_add_product(sum[j], a[j], b);
}

/* Adds the multiple of p that clears the lowest limb, and drops that limb. A p whose own lowest limb is 1
 * saves two multiplies. */
ZK_INLINE void zk_limbs_drop_lowest(zk_limb *sum, const zk_limb_modulus *m, unsigned count)
{
    const bool ends_in_one = m->p[0] == 1;
    zk_limb quotient = ends_in_one ? -sum[0] : zk_limb_product(sum[0], zk_splat(m->negated_inverse[0]));
    quotient &= zk_limb_mask(count);
    const zk_limb cleared = sum[0] + (ends_in_one ? quotient : zk_limb_product(quotient, zk_splat(m->p[0])));
    ZK_UNROLL
    for (unsigned j = 1; j < count; j++) sum[j - 1] = zk_add_product(sum[j], quotient, zk_splat(m->p[j]));
    sum[0] += cleared >> zk_limb_bits(count);
    sum[count - 1] = zk_splat(0);
}

/* Divides by a limb's base too, but need not wait for a quotient, and has one multiply less: the lowest limb
 * is multiplied by the base's inverse. That leaves the sum a limb longer than p, so two drops must follow. */
ZK_INLINE void zk_limbs_fold_lowest(zk_limb *sum, const zk_limb_modulus *m, unsigned count)
{
    const zk_limb lowest = sum[0] & zk_limb_mask(count);
    sum[1] += sum[0] >> zk_limb_bits(count);
    ZK_UNROLL
    for (unsigned j = 0; j + 1 < count; j++)
        sum[j] = zk_add_product(sum[j + 1], lowest, zk_splat(m->inverse_base[j]));
    sum[count - 1] = zk_limb_product(lowest, zk_splat(m->inverse_base[count - 1]));
}

/* How many of a product's rows are followed by a fold, and not a drop. */
ZK_INLINE unsigned zk_limbs_folds(const zk_limb_modulus *m, unsigned count)
{
    return m->p[0] == 1 ? 0 : count - 2;
}

/* Follows row i of a sum of one or two products. A column of 30-bit limbs has room for 15 terms, and a row
 * adds one for each product and one to reduce. The limbs that could overflow pass their carries on in time.
 */
ZK_INLINE void zk_limbs_relieve(zk_limb *sum, unsigned i, unsigned products, const zk_limb_modulus *m,
                                unsigned count)
{
    const unsigned crowded = m->crowded[products - 1], rows = 15 / (products + 1);
    if (!crowded || (i + 1 != rows && i + 1 != 2 * rows)) return;
    ZK_UNROLL
    for (unsigned j = count - 1; j > 0; j--) {
        if (!(crowded >> (j - 1) & 1)) continue;
        sum[j] += sum[j - 1] >> zk_limb_bits(count);
        sum[j - 1] &= zk_limb_mask(count);
    }
}

ZK_INLINE void zk_limbs_finish(zk_limb *out, zk_limb *sum, unsigned count)
{
    zk_limbs_carry_unsigned(sum, count);
    ZK_UNROLL
    for (unsigned i = 0; i < count; i++) out[i] = sum[i];
}

/* out = (a[0] * b[0] + a[1] * b[1]) / R mod p, or only the first of those: carried, and at most
 * (1 + 2^-27) p above the plain quotient. The rows stay a loop, which is no slower, and fits any processor's
 * cache of decoded instructions.
 *
 * No column may pass 2^64, which scripts/gen-constants checks. With 13 limbs the factors must be carried.
 * With 9, those of a single product may each be the sum of two carried values. */
ZK_INLINE void zk_limbs_montgomery(zk_limb *out, const zk_limb *const *a, const zk_limb *const *b,
                                   unsigned products, const zk_limb_modulus *m, unsigned count)
{
    /* Looping over the caller's own values would keep them in memory, for GCC to move by string copies. */
    zk_limb sum[ZK_MAX_LIMBS] = {0}, factors[2][ZK_MAX_LIMBS], rows[2][ZK_MAX_LIMBS];
    ZK_UNROLL
    for (unsigned i = 0; i < count; i++) {
        factors[0][i] = a[0][i], rows[0][i] = b[0][i];
        if (products == 2) factors[1][i] = a[1][i], rows[1][i] = b[1][i];
    }
    ZK_KEEP_LOOP
    for (unsigned i = 0; i < zk_limbs_folds(m, count); i++) {
        ZK_UNROLL
        for (unsigned k = 0; k < products; k++) zk_limbs_add_row(sum, factors[k], rows[k][i], count);
        zk_limbs_fold_lowest(sum, m, count);
        zk_limbs_relieve(sum, i, products, m, count);
    }
    ZK_KEEP_LOOP
    for (unsigned i = zk_limbs_folds(m, count); i < count; i++) {
        ZK_UNROLL
        for (unsigned k = 0; k < products; k++) zk_limbs_add_row(sum, factors[k], rows[k][i], count);
        zk_limbs_drop_lowest(sum, m, count);
        zk_limbs_relieve(sum, i, products, m, count);
    }
    zk_limbs_finish(out, sum, count);
}

/* The same for the square of a carried value. Row i holds limb i's products with itself and those above. */
ZK_INLINE void zk_limbs_montgomery_square(zk_limb *out, const zk_limb *a, const zk_limb_modulus *m,
                                          unsigned count)
{
    zk_limb sum[ZK_MAX_LIMBS] = {0};
    ZK_UNROLL
    for (unsigned i = 0; i < count; i++) {
        sum[i] = zk_add_product(sum[i], a[i], a[i]);
        zk_limbs_add_row(sum + i + 1, a + i + 1, a[i] + a[i], count - 1 - i);
        if (i < zk_limbs_folds(m, count))
            zk_limbs_fold_lowest(sum, m, count);
        else
            zk_limbs_drop_lowest(sum, m, count);
        zk_limbs_relieve(sum, i, 1, m, count);
    }
    zk_limbs_finish(out, sum, count);
}

/* sum += a * row, where the row is the same in every lane. */
ZK_INLINE void zk_limbs_add_constant_row(zk_limb *sum, zk_limb a, const uint32_t *row, unsigned count)
{
    ZK_UNROLL
    for (unsigned j = 0; j < count; j++)
        sum[j] = zk_add_product(sum[j], a, (zk_limb)_mm256_set1_epi32((int)row[j]));
}

/* out = a * w mod p, for a carried a in [0, R) and a constant w: carried, and below (1 + a / R + 2^-24) p.
 *
 * Most of the reduction is done beforehand. There are count - 1 rows of count limbs, and row i is
 * w 2^(bits (i + 2)) mod p. Each limb of a takes its own row, and the sum drops two limbs. The top limb
 * comes in between those drops, and so shares the last row. For BN254 that is 101 multiplies, not 171. */
ZK_INLINE void zk_limbs_multiply_by_rows(zk_limb *out, const zk_limb *a, const uint32_t *rows,
                                         const zk_limb_modulus *m, unsigned count)
{
    zk_limb sum[ZK_MAX_LIMBS] = {0};
    /* In a loop, the compiler would first copy every broadcast to the stack, though most serve only once. */
    __asm__ volatile("" : "+r"(rows));
    ZK_UNROLL
    for (size_t i = 0; i + 1 < count; i++) zk_limbs_add_constant_row(sum, a[i], rows + i * count, count);
    zk_limbs_drop_lowest(sum, m, count);
    zk_limbs_add_constant_row(sum, a[count - 1], rows + (size_t)(count - 2) * count, count);
    zk_limbs_drop_lowest(sum, m, count);
    zk_limbs_finish(out, sum, count);
}
