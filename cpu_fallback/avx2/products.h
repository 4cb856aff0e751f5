/* Modular products of 29-bit and 30-bit limbs.
 *
 * They go a column at a time, with one factor in registers and the other in memory. Each column's carry is
 * then passed on while the next is multiplied: as a chain of its own it would leave the processor idle.
 * No column may pass 2^64, which scripts/gen-constants checks. */
#pragma once

#include "cpu_fallback/avx2/limbs.h"

/* Keeps the compiler from gathering a column's products before it adds them, for which it has no registers.
 */
ZK_INLINE zk_limb zk_add_product(zk_limb sum, zk_limb a, zk_limb b)
{
    sum += zk_limb_product(a, b);
#ifndef ZK_COMPACT_CODE
    __asm__ volatile("" : "+x"(sum));
#endif
    return sum;
}

/* Gives a column's limb, and replaces the carry into it by the carry out. */
ZK_INLINE zk_limb zk_finish_column(zk_limb sum, zk_limb *carry, unsigned count)
{
    sum += *carry;
    *carry = sum >> zk_limb_bits(count);
    return sum & zk_limb_mask(count);
}

/* Column k of a product whose first `carried` columns are carried. */
ZK_INLINE zk_limb zk_product_column(zk_limb sum, zk_limb *carry, unsigned k, unsigned carried, unsigned count)
{
    return k < carried ? zk_finish_column(sum, carry, count) : k == carried ? sum + *carry : sum;
}

ZK_INLINE void zk_limbs_copy(zk_limb *to, const zk_limb *from, unsigned count)
{
    ZK_UNROLL
    for (unsigned i = 0; i < count; i++) to[i] = from[i];
}

/* The 2 count columns of start + a * b, of which the first `carried` are carried. `start` may be NULL, and so
 * may b, for a square. */
ZK_INLINE void zk_limbs_multiply(zk_limb *column, const zk_limb *start, const zk_limb *a, const zk_limb *b,
                                 unsigned carried, unsigned count)
{
    zk_limb held[ZK_MAX_LIMBS], carry = zk_splat(0);
    zk_limbs_copy(held, a, count);
    ZK_UNROLL
    for (unsigned k = 0; k < 2 * count; k++) {
        zk_limb sum = zk_splat(0);
        ZK_UNROLL
        for (unsigned i = 0; i < count; i++)
            if (k - i < count && (b || i < k - i)) sum = zk_add_product(sum, held[i], (b ? b : held)[k - i]);
        if (!b) sum = k % 2 ? sum + sum : zk_add_product(sum + sum, held[k / 2], held[k / 2]);
        if (start) sum += start[k];
        column[k] = zk_product_column(sum, &carry, k, carried, count);
    }
}

/* Montgomery's reduction by two limbs, of a number that is given a column at a time. */
typedef struct {
    zk_limb quotient[2], carry;
} zk_dropper;

/* Takes column k, from 0 to count + 1. From 2 on, it gives limb k - 2 of the result, which is carried.
 * A p whose lowest limb is 1 saves four multiplies. */
ZK_INLINE zk_limb zk_drop_column(zk_dropper *d, zk_limb sum, unsigned k, const zk_limb_modulus *m,
                                 unsigned count)
{
    ZK_UNROLL
    for (unsigned i = 0; i < 2; i++)
        if (i < k && k - i < count) sum = zk_add_product(sum, d->quotient[i], zk_splat(m->p[k - i]));
    if (k > count) return sum + d->carry;
    if (k >= 2) return zk_finish_column(sum, &d->carry, count);

    const bool ends_in_one = m->p[0] == 1;
    sum += d->carry;
    const zk_limb quotient =
        (ends_in_one ? -sum : zk_limb_product(sum, zk_splat(m->negated_inverse))) & zk_limb_mask(count);
    sum += ends_in_one ? quotient : zk_limb_product(quotient, zk_splat(m->p[0]));
    d->quotient[k] = quotient;
    d->carry = sum >> zk_limb_bits(count);
    return sum;
}

/* Divides count + by columns by 2^(bits by), mod p: carried, and at most (1 + 2^-26) p above the plain
 * quotient. The lowest by - 2 columns are carried, and each is folded onto the rest by a constant of its own,
 * so none waits for another. Then two more are dropped. */
ZK_INLINE void zk_limbs_divide(zk_limb *out, const zk_limb *column, unsigned by, const zk_limb_modulus *m,
                               unsigned count)
{
    const unsigned folded = by - 2;
    zk_limb held[ZK_MAX_LIMBS];
    zk_dropper dropper = {0};
    zk_limbs_copy(held, column, folded);
    ZK_UNROLL
    for (unsigned k = 0; k < count + 2; k++) {
        zk_limb sum = column[folded + k];
        ZK_UNROLL
        for (unsigned i = 0; i < folded; i++)
            if (k < count) sum = zk_add_product(sum, held[i], zk_splat(m->folds[count - by + i][k]));
        sum = zk_drop_column(&dropper, sum, k, m, count);
        if (k >= 2) out[k - 2] = sum;
    }
}

/* out = (start + a * b) / R mod p, with the arguments of zk_limbs_multiply. */
ZK_INLINE void zk_limbs_montgomery(zk_limb *out, const zk_limb *start, const zk_limb *a, const zk_limb *b,
                                   const zk_limb_modulus *m, unsigned count)
{
    zk_limb column[2 * ZK_MAX_LIMBS];
    zk_limbs_multiply(column, start, a, b, m->carried_columns, count);
    zk_limbs_divide(out, column, count, m, count);
}

/* b = a * b / R mod p, given a divided by count / 2 limbs. The low limbs of b take that, and the high ones
 * take a, which leaves only half of the division to do. */
ZK_INLINE void zk_limbs_montgomery_by_halves(zk_limb *b, const zk_limb *a, const zk_limb *divided,
                                             const zk_limb_modulus *m, unsigned count)
{
    const unsigned low = count / 2, high = count - low;
    zk_limb held[ZK_MAX_LIMBS], column[2 * ZK_MAX_LIMBS], carry = zk_splat(0);
    zk_limbs_copy(held, b, count);
    ZK_UNROLL
    for (unsigned k = 0; k < count + high; k++) {
        zk_limb sum = zk_splat(0);
        ZK_UNROLL
        for (unsigned i = 0; i < count; i++) {
            const unsigned j = i < low ? k - i : k + low - i;
            if (j < count) sum = zk_add_product(sum, held[i], (i < low ? divided : a)[j]);
        }
        column[k] = zk_product_column(sum, &carry, k, m->carried_half_columns, count);
    }
    zk_limbs_divide(b, column, high, m, count);
}

ZK_INLINE zk_limb zk_broadcast_limb(uint32_t limb)
{
    return (zk_limb)_mm256_set1_epi32((int)limb);
}

/* out = a * w mod p, for an a in [0, R) and a constant w: carried, and below (1 + a / R + 2^-24) p.
 *
 * Most of the reduction is done beforehand. There are count - 1 rows of count limbs, and row i is
 * w 2^(bits (i + 2)) mod p. Each limb of a takes its own row, and the sum drops two limbs. The top limb
 * shares the last row, one column higher. For BN254 that is 101 multiplies, not 164. */
ZK_INLINE void zk_limbs_multiply_by_rows(zk_limb *out, const zk_limb *a, const uint32_t *rows,
                                         const zk_limb_modulus *m, unsigned count)
{
    zk_dropper dropper = {0};
    /* In a loop, the compiler would first copy every broadcast to the stack, though most serve only once. */
    __asm__ volatile("" : "+r"(rows));
    ZK_UNROLL
    for (unsigned k = 0; k < count + 2; k++) {
        zk_limb sum = zk_splat(0);
        if (k - 1 < count)
            sum = zk_add_product(sum, a[count - 1], zk_broadcast_limb(rows[(count - 2) * count + k - 1]));
        ZK_UNROLL
        for (unsigned i = 0; i + 1 < count; i++)
            if (k < count) sum = zk_add_product(sum, a[i], zk_broadcast_limb(rows[i * count + k]));
        sum = zk_drop_column(&dropper, sum, k, m, count);
        if (k >= 2) out[k - 2] = sum;
    }
}
