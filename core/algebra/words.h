/* Integers as little-endian arrays of 64-bit words. Inlined with a constant count, every loop unrolls.
 * Outputs may alias inputs. */
#pragma once

/* Clang has a header of this name, but without the additions. */
#if defined(__x86_64__) && !defined(__clang__) && __has_include(<x86gprintrin.h>)
#include <x86gprintrin.h>
#define ZK_CARRY_INTRINSICS
#endif

#include "core/algebra/modulus.h"

typedef unsigned __int128 zk_u128;

/* GCC keeps a carry in the flag only through the intrinsics. */
ZK_INLINE uint64_t zk_add_with_carry(uint64_t a, uint64_t b, unsigned char *carry)
{
#ifdef ZK_CARRY_INTRINSICS
    unsigned long long sum;
    *carry = _addcarry_u64(*carry, a, b, &sum);
#else
    zk_u128 sum = (zk_u128)a + b + *carry;
    *carry = (unsigned char)(sum >> 64);
#endif
    return (uint64_t)sum;
}

ZK_INLINE uint64_t zk_sub_with_borrow(uint64_t a, uint64_t b, unsigned char *borrow)
{
#ifdef ZK_CARRY_INTRINSICS
    unsigned long long difference;
    *borrow = _subborrow_u64(*borrow, a, b, &difference);
#else
    zk_u128 difference = (zk_u128)a - b - *borrow;
    *borrow = (unsigned char)(difference >> 127);
#endif
    return (uint64_t)difference;
}

/* Gives the carry. */
ZK_INLINE bool zk_words_add(uint64_t *out, const uint64_t *a, const uint64_t *b, unsigned count)
{
    unsigned char carry = 0;
    ZK_UNROLL
    for (unsigned i = 0; i < count; i++) out[i] = zk_add_with_carry(a[i], b[i], &carry);
    return carry;
}

/* Gives the borrow: whether a < b. */
ZK_INLINE bool zk_words_sub(uint64_t *out, const uint64_t *a, const uint64_t *b, unsigned count)
{
    unsigned char borrow = 0;
    ZK_UNROLL
    for (unsigned i = 0; i < count; i++) out[i] = zk_sub_with_borrow(a[i], b[i], &borrow);
    return borrow;
}

ZK_INLINE bool zk_words_less(const uint64_t *a, const uint64_t *b, unsigned count)
{
    uint64_t difference[ZK_MAX_WORDS];
    return zk_words_sub(difference, a, b, count);
}

ZK_INLINE bool zk_words_are_zero(const uint64_t *a, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        if (a[i]) return false;
    return true;
}

/* Bits first .. first + width - 1, with zeros past the end. width is below 64. */
ZK_INLINE uint64_t zk_words_bits(const uint64_t *a, unsigned count, unsigned first, unsigned width)
{
    unsigned index = first / 64, shift = first % 64;
    uint64_t low = index < count ? a[index] >> shift : 0;
    uint64_t high = index + 1 < count ? a[index + 1] << 1 << (63 - shift) : 0;
    return (low | high) & ((UINT64_C(1) << width) - 1);
}

/* out = a - b, plus the modulus if that is negative. */
ZK_INLINE void zk_words_sub_mod(uint64_t *out, const uint64_t *a, const uint64_t *b, const uint64_t *modulus,
                                unsigned count)
{
    uint64_t difference[ZK_MAX_WORDS], correction[ZK_MAX_WORDS];
    uint64_t negative = -(uint64_t)zk_words_sub(difference, a, b, count);
    ZK_UNROLL
    for (unsigned i = 0; i < count; i++) {
        correction[i] = modulus[i] & negative;
        __asm__ volatile(""
                         : "+r"(correction[i])); /* or GCC masks between the additions, and loses the flag */
    }
    zk_words_add(out, difference, correction, count);
}

/* out = a + b, less the modulus if it reaches that. The sum must not overflow. */
ZK_INLINE void zk_words_add_mod(uint64_t *out, const uint64_t *a, const uint64_t *b, const uint64_t *modulus,
                                unsigned count)
{
    uint64_t sum[ZK_MAX_WORDS];
    zk_words_add(sum, a, b, count);
    zk_words_sub_mod(out, sum, modulus, modulus, count);
}

/* Gives the low word of a * b + addend + *carry, and leaves the high word in *carry. */
ZK_INLINE uint64_t zk_multiply_add(uint64_t a, uint64_t b, uint64_t addend, uint64_t *carry)
{
    zk_u128 product = (zk_u128)a * b;
    uint64_t low = (uint64_t)product, high = (uint64_t)(product >> 64);
    high += __builtin_add_overflow(low, addend, &low);
    high += __builtin_add_overflow(low, *carry, &low);
    *carry = high;
    return low;
}

/* The Montgomery product without its final subtraction: out = a * b / R mod p, below a * b / R + p.
 * Needs a + p < R, so that the running sum never outgrows its words; b is any integer. */
ZK_INLINE void zk_words_montgomery(uint64_t *out, const uint64_t *a, const uint64_t *b, const zk_modulus *m,
                                   unsigned count)
{
    uint64_t sum[ZK_MAX_WORDS] = {0};
    ZK_UNROLL
    for (unsigned i = 0; i < count; i++) {
        uint64_t product_carry = 0, reduction_carry = 0;
        uint64_t low = zk_multiply_add(a[0], b[i], sum[0], &product_carry);
        uint64_t quotient = low * m->negated_inverse;
        zk_multiply_add(quotient, m->p[0], low, &reduction_carry);
        ZK_UNROLL
        for (unsigned j = 1; j < count; j++) {
            uint64_t column = zk_multiply_add(a[j], b[i], sum[j], &product_carry);
            sum[j - 1] = zk_multiply_add(quotient, m->p[j], column, &reduction_carry);
        }
        sum[count - 1] = product_carry + reduction_carry;
    }
    ZK_UNROLL
    for (unsigned i = 0; i < count; i++) out[i] = sum[i];
}

/* sum[0 .. count] += a * b, which must not overflow. */
ZK_INLINE void zk_words_add_row(uint64_t *sum, const uint64_t *a, uint64_t b, unsigned count)
{
    uint64_t carry = 0;
    ZK_UNROLL
    for (unsigned j = 0; j < count; j++) sum[j] = zk_multiply_add(a[j], b, sum[j], &carry);
    sum[count] += carry;
}

/* out = (a . b + c . d) / R mod p, below 2p: dot products of vectors of `length` elements, which share one
 * reduction. Needs p and the elements of a and c to sum to less than R, and those of b and d below p. */
ZK_INLINE void zk_words_montgomery_sum(uint64_t *out, const uint64_t *a, const uint64_t *b, const uint64_t *c,
                                       const uint64_t *d, unsigned length, const zk_modulus *m,
                                       unsigned count)
{
    uint64_t sum[2 * ZK_MAX_WORDS] = {0};
    ZK_UNROLL
    for (unsigned i = 0; i < count; i++) {
        ZK_UNROLL
        for (unsigned at = 0; at < length * count; at += count) {
            zk_words_add_row(sum + i, a + at, b[at + i], count);
            zk_words_add_row(sum + i, c + at, d[at + i], count);
        }
        zk_words_add_row(sum + i, m->p, sum[i] * m->negated_inverse, count);
    }
    ZK_UNROLL
    for (unsigned i = 0; i < count; i++) out[i] = sum[count + i];
}
