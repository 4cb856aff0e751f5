/* Integers in base 2^52, eight at a time: register i holds limb i of every lane.
 *
 * Limbs are signed and have 12 bits to spare, so sums need no carries. The multiplier reads only the low
 * 52 bits of its inputs, so factors must be carried first. The Montgomery radix is 2^(52 * count), which
 * is at least 84p. Inlined with a constant count, every loop unrolls. */
#pragma once

#include <immintrin.h>

#include "core/sys/compiler.h"

#define ZK_LIMB_BITS 52
#define ZK_LIMB_MASK ((UINT64_C(1) << ZK_LIMB_BITS) - 1)
#define ZK_MAX_LIMBS 8
#define ZK_MOST_PAIRED_LIMBS 5 /* two longer products do not fit the registers */

typedef uint64_t zk_limb __attribute__((vector_size(64)));
typedef int64_t zk_signed_limb __attribute__((vector_size(64)));

/* R is this tier's radix, and P the packed form's. */
typedef struct {
    uint64_t p[ZK_MAX_LIMBS];
    uint64_t negated_p[ZK_MAX_LIMBS], negated_inverse[ZK_MAX_LIMBS]; /* -p and -1/p, mod R */
    uint64_t top_reciprocal;                                         /* 2^52 / (p's top limb + 1) */
    uint64_t one[ZK_MAX_LIMBS];                                      /* R mod p */
    /* Factors for conversions, mod p: R^2 / P, P, R / P, RP and RP^2. */
    uint64_t from_packed[ZK_MAX_LIMBS], to_packed[ZK_MAX_LIMBS], to_integer[ZK_MAX_LIMBS];
    uint64_t from_integer[ZK_MAX_LIMBS], from_high_integer[ZK_MAX_LIMBS];
} zk_limb_modulus;

ZK_INLINE zk_limb zk_splat(uint64_t value)
{
    return (zk_limb){0} + value;
}

ZK_INLINE zk_limb zk_add_low_product(zk_limb sum, zk_limb a, zk_limb b)
{
    return (zk_limb)_mm512_madd52lo_epu64((__m512i)sum, (__m512i)a, (__m512i)b);
}

ZK_INLINE zk_limb zk_add_high_product(zk_limb sum, zk_limb a, zk_limb b)
{
    return (zk_limb)_mm512_madd52hi_epu64((__m512i)sum, (__m512i)a, (__m512i)b);
}

ZK_INLINE zk_limb zk_limb_select(uint8_t mask, zk_limb a, zk_limb b)
{
    return (zk_limb)_mm512_mask_blend_epi64(mask, (__m512i)b, (__m512i)a);
}

ZK_INLINE uint8_t zk_limb_is_zero(zk_limb a)
{
    return _mm512_testn_epi64_mask((__m512i)a, (__m512i)a);
}

ZK_INLINE uint8_t zk_limb_is_negative(zk_limb a)
{
    return _mm512_movepi64_mask((__m512i)a);
}

ZK_INLINE zk_limb zk_limb_carry(zk_limb a)
{
    return (zk_limb)((zk_signed_limb)a >> ZK_LIMB_BITS);
}

/* Adds each limb's carry to the next, and leaves it in place too: enough for the multiplier alone. */
ZK_INLINE void zk_limbs_carry_unmasked(zk_limb *a, unsigned count)
{
    ZK_UNROLL
    for (unsigned i = 1; i < count; i++) a[i] += zk_limb_carry(a[i - 1]);
}

/* Brings every limb but the top one into [0, 2^52). */
ZK_INLINE void zk_limbs_carry(zk_limb *a, unsigned count)
{
    zk_limbs_carry_unmasked(a, count);
    ZK_UNROLL
    for (unsigned i = 0; i + 1 < count; i++) a[i] &= ZK_LIMB_MASK;
}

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
    zk_limb inverse = zk_splat(m->negated_inverse[0]),
            quotient = zk_add_low_product(inverse, sum[0], inverse);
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

/* sum += a * b mod R, in count^2 multiplies, where b is the same in every lane. */
ZK_INLINE void zk_limbs_add_low_half(zk_limb *sum, const zk_limb *a, const uint64_t *b, unsigned count)
{
    ZK_UNROLL
    for (unsigned i = 0; i < count; i++) {
        ZK_UNROLL
        for (unsigned j = 0; i + j < count; j++)
            sum[i + j] = zk_add_low_product(sum[i + j], a[i], zk_splat(b[j]));
        ZK_UNROLL
        for (unsigned j = 0; i + j + 1 < count; j++)
            sum[i + j + 1] = zk_add_high_product(sum[i + j + 1], a[i], zk_splat(b[j]));
    }
}

/* Shoup's product by a constant w < p, given w_over_p = floor(w R / p): out = a * w mod p, not carried,
 * and below (1 + a / R + 2^-48) p. For five limbs it takes 84 multiplies to Montgomery's 100, and has no
 * chain of quotients. Only the top half of a * w_over_p is computed, with one more column as a guard. */
ZK_INLINE void zk_limbs_shoup(zk_limb *out, const zk_limb *a, const uint64_t *w, const uint64_t *w_over_p,
                              const zk_limb_modulus *m, unsigned count)
{
    zk_limb column[2 * ZK_MAX_LIMBS] = {0}, sum[ZK_MAX_LIMBS] = {0};
    ZK_UNROLL
    for (unsigned i = 0; i < count; i++) {
        ZK_UNROLL
        for (unsigned j = 0; j < count; j++) {
            zk_limb factor = zk_splat(w_over_p[j]);
            if (i + j + 1 >= count) column[i + j] = zk_add_low_product(column[i + j], a[i], factor);
            if (i + j + 2 >= count) column[i + j + 1] = zk_add_high_product(column[i + j + 1], a[i], factor);
        }
    }
    zk_limbs_add_low_half(sum, a, w, count);
    zk_limbs_carry_unmasked(column + count - 1, count + 1);
    zk_limbs_add_low_half(sum, column + count, m->negated_p, count);

    /* The top limb is right mod 2^52, and small, but may be negative until the others carry into it. */
    const unsigned spare = 64 - ZK_LIMB_BITS;
    sum[count - 1] = (zk_limb)((zk_signed_limb)(sum[count - 1] << spare) >> spare);
    ZK_UNROLL
    for (unsigned i = 0; i < count; i++) out[i] = sum[i];
}

/* Takes a from (-31p, 48p) to [0, 2p), carried. The quotient by p is estimated from the top limbs, never
 * too high, with 32p added so that it is positive. */
ZK_INLINE void zk_limbs_settle(zk_limb *a, const zk_limb_modulus *m, unsigned count)
{
    const uint64_t bias = 32;
    zk_limb top = a[count - 1] + zk_limb_carry(a[count - 2]) + (bias * m->p[count - 1] - 1);
    zk_limb quotient = zk_add_high_product(zk_splat(-bias), top, zk_splat(m->top_reciprocal));
    ZK_UNROLL
    for (unsigned i = 0; i < count; i++)
        a[i] -= (zk_limb)_mm512_mullo_epi64((__m512i)quotient, (__m512i)zk_splat(m->p[i]));
    zk_limbs_carry(a, count);
}

/* Splits words, each holding that word of every lane, into carried limbs. */
ZK_INLINE void zk_limbs_from_words(zk_limb *out, unsigned count, const zk_limb *word, unsigned words)
{
    ZK_UNROLL
    for (unsigned i = 0; i < count; i++) {
        unsigned index = i * ZK_LIMB_BITS / 64, shift = i * ZK_LIMB_BITS % 64;
        out[i] = word[index] >> shift;
        if (shift > 64 - ZK_LIMB_BITS && index + 1 < words) out[i] |= word[index + 1] << (64 - shift);
        if (shift + ZK_LIMB_BITS != 64 && i + 1 < count) out[i] &= ZK_LIMB_MASK;
    }
}

/* Joins carried limbs, whose value fits the words. */
ZK_INLINE void zk_limbs_to_words(zk_limb *word, unsigned words, const zk_limb *a, unsigned count)
{
    ZK_UNROLL
    for (unsigned i = 0; i < words; i++) {
        unsigned index = i * 64 / ZK_LIMB_BITS, filled = ZK_LIMB_BITS - i * 64 % ZK_LIMB_BITS;
        word[i] = a[index] >> (ZK_LIMB_BITS - filled) | a[index + 1] << filled;
        if (filled + ZK_LIMB_BITS < 64 && index + 2 < count)
            word[i] |= a[index + 2] << (filled + ZK_LIMB_BITS);
    }
}
