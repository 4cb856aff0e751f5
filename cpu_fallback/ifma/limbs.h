/* Limbs of 52 bits, eight lanes to a register. The multiplier reads only the low 52 bits of its inputs, so
 * factors must be carried first. */
#pragma once

#include <immintrin.h>

#include "core/sys/compiler.h"

#define ZK_LIMB_BITS 52
#define ZK_LIMB_MASK ((UINT64_C(1) << ZK_LIMB_BITS) - 1)
#define ZK_MAX_LIMBS 8
#define ZK_LIMBS_FOR(words) ((64 * (words) + ZK_LIMB_BITS - 1) / ZK_LIMB_BITS)

typedef uint64_t zk_limb __attribute__((vector_size(64)));
typedef int64_t zk_signed_limb __attribute__((vector_size(64)));

ZK_INLINE unsigned zk_limb_bits(unsigned count)
{
    (void)count;
    return ZK_LIMB_BITS;
}

#include "cpu_fallback/limbs/limbs.h"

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

/* As `settle` in lanes/field.h. The quotient by p is estimated from the top limbs, and is never too high. */
ZK_INLINE void zk_limbs_settle(zk_limb *a, const zk_limb_modulus *m, unsigned count)
{
    const uint64_t bias = zk_settling_bias(m);
    zk_limb top = a[count - 1] + zk_limb_carry(a[count - 2]) + (bias * m->p[count - 1] - 1);
    zk_limb quotient = zk_add_high_product(zk_splat(-bias), top, zk_splat(m->top_reciprocal));
    ZK_UNROLL
    for (unsigned i = 0; i < count; i++)
        a[i] -= (zk_limb)_mm512_mullo_epi64((__m512i)quotient, (__m512i)zk_splat(m->p[i]));
    zk_limbs_carry(a, count);
}
