/* Integers in vectors: register i holds limb i of every lane. Limbs are signed and have bits to spare, so
 * sums need no carries. A value is carried when every limb but the top one is in [0, 2^bits). The Montgomery
 * radix is 2^(bits * count). Inlined with a constant count, every loop unrolls.
 *
 * The including tier has defined zk_limb, ZK_MAX_LIMBS and zk_limb_bits(count). */
#pragma once

#include "cpu_fallback/limbs/bounds.h"

#define ZK_RECIPROCAL_BITS 52

/* R is the tier's radix, and P the packed form's. */
typedef struct {
    uint64_t headroom; /* R / p, rounded down */
    uint64_t p[ZK_MAX_LIMBS];
    uint64_t negated_inverse;   /* -1/p, mod a limb's base */
    uint64_t top_reciprocal;    /* 2^ZK_RECIPROCAL_BITS / (p's top limb + 1) */
    uint64_t one[ZK_MAX_LIMBS]; /* R mod p */
    /* Factors for conversions, mod p: R^2 / P, P, R / P, RP and RP^2. */
    uint64_t from_packed[ZK_MAX_LIMBS], to_packed[ZK_MAX_LIMBS], to_integer[ZK_MAX_LIMBS];
    uint64_t from_integer[ZK_MAX_LIMBS], from_high_integer[ZK_MAX_LIMBS];
    /* The rest is for AVX2's products. Fold i is 2^(bits (i + 2 - count)) mod p. */
    uint32_t folds[ZK_MAX_LIMBS - 2][ZK_MAX_LIMBS];
    /* Of a product, and of one by halves: the columns that are folded, and any that folds could overflow. */
    unsigned carried_columns, carried_half_columns;
} zk_limb_modulus;

/* How many times p is added to a value to settle it, for it to be positive. The sum must stay below R. */
ZK_INLINE uint64_t zk_settling_bias(const zk_limb_modulus *m)
{
    return m->headroom >= 80 ? 32 : 4;
}

ZK_INLINE zk_limb zk_splat(uint64_t value)
{
    return (zk_limb){0} + value;
}

ZK_INLINE uint64_t zk_limb_mask(unsigned count)
{
    return (UINT64_C(1) << zk_limb_bits(count)) - 1;
}

/* Splits words, each holding that word of every lane, into carried limbs. */
ZK_INLINE void zk_limbs_from_words(zk_limb *out, unsigned count, const zk_limb *word, unsigned words)
{
    const unsigned bits = zk_limb_bits(count);
    ZK_UNROLL
    for (unsigned i = 0; i < count; i++) {
        unsigned index = i * bits / 64, shift = i * bits % 64;
        out[i] = word[index] >> shift;
        if (shift + bits > 64 && index + 1 < words) out[i] |= word[index + 1] << (64 - shift);
        if (shift + bits != 64 && i + 1 < count) out[i] &= zk_limb_mask(count);
    }
}

/* Joins carried limbs, whose value fits the words. */
ZK_INLINE void zk_limbs_to_words(zk_limb *word, unsigned words, const zk_limb *a, unsigned count)
{
    const unsigned bits = zk_limb_bits(count);
    ZK_UNROLL
    for (unsigned i = 0; i < words; i++) word[i] = zk_splat(0);
    ZK_UNROLL
    for (unsigned i = 0; i < count; i++) {
        unsigned index = i * bits / 64, shift = i * bits % 64;
        word[index] |= a[i] << shift;
        if (shift + bits > 64 && index + 1 < words) word[index + 1] |= a[i] >> (64 - shift);
    }
}
