/* Limbs of 29 or 30 bits, four lanes to a register. The multiplier takes 32 bits by 32, and gives all 64. */
#pragma once

#include <immintrin.h>

#include "core/algebra/modulus.h"

#define ZK_LOOSE_BITS 40 /* the limbs of a loose value are within 2^40 of zero */
#define ZK_MAX_LIMBS 13
#define ZK_LIMBS_FOR(words) ((words) == ZK_SCALAR_WORDS ? 9U : ZK_MAX_LIMBS)

typedef uint64_t zk_limb __attribute__((vector_size(32)));

/* The fewest bits that leave the radix its room. */
ZK_INLINE unsigned zk_limb_bits(unsigned count)
{
    return count < ZK_MAX_LIMBS ? 29 : 30;
}

#include "cpu_fallback/limbs/limbs.h"

ZK_INLINE zk_limb zk_limb_product(zk_limb a, zk_limb b)
{
    return (zk_limb)_mm256_mul_epu32((__m256i)a, (__m256i)b);
}

ZK_INLINE zk_limb zk_limb_select(uint8_t mask, zk_limb a, zk_limb b)
{
    const zk_limb in_sign_bits = zk_splat(mask) << (zk_limb){63, 62, 61, 60};
    return (zk_limb)_mm256_blendv_pd((__m256d)b, (__m256d)a, (__m256d)in_sign_bits);
}

ZK_INLINE uint8_t zk_limb_is_negative(zk_limb a)
{
    return (uint8_t)_mm256_movemask_pd((__m256d)a);
}

ZK_INLINE uint8_t zk_limb_is_zero(zk_limb a)
{
    return zk_limb_is_negative((zk_limb)(a == 0));
}

/* Carries limbs that are not negative. */
ZK_INLINE void zk_limbs_carry_unsigned(zk_limb *a, unsigned count)
{
    ZK_UNROLL
    for (unsigned i = 0; i + 1 < count; i++) {
        a[i + 1] += a[i] >> zk_limb_bits(count);
        a[i] &= zk_limb_mask(count);
    }
}

/* Carries a loose value. AVX2 has no signed shift, so each limb first borrows from the next. */
ZK_INLINE void zk_limbs_carry(zk_limb *a, unsigned count)
{
    const uint64_t loan = UINT64_C(2) << ZK_LOOSE_BITS, repayment = loan >> zk_limb_bits(count);
    ZK_UNROLL
    for (unsigned i = 0; i < count; i++) a[i] += (i + 1 < count ? loan : 0) - (i > 0 ? repayment : 0);
    zk_limbs_carry_unsigned(a, count);
}

/* As `settle` in lanes/field.h. The quotient by p is estimated from the top limb, and is never too high. */
ZK_INLINE void zk_limbs_settle(zk_limb *a, const zk_limb_modulus *m, unsigned count)
{
    const uint64_t bias = zk_settling_bias(m);
    const uint64_t most_owed_by_lower_limbs = UINT64_C(2) << (ZK_LOOSE_BITS - zk_limb_bits(count));
    const unsigned dropped = 4; /* of the reciprocal's bits, for it to fit the multiplier */
    const zk_limb top = a[count - 1] + (bias * m->p[count - 1] - most_owed_by_lower_limbs);
    const zk_limb quotient =
        zk_limb_product(top, zk_splat(m->top_reciprocal >> dropped)) >> (ZK_RECIPROCAL_BITS - dropped);
    ZK_UNROLL
    for (unsigned i = 0; i < count; i++)
        a[i] += bias * m->p[i] - zk_limb_product(quotient, zk_splat(m->p[i]));
    zk_limbs_carry(a, count);
}
