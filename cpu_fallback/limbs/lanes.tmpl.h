/* The field interface (lanes/field.h) over a tier's limbs. Included by lanes/tier.h, once a field.
 * The tier's ZK_PRODUCTS_TEMPLATE supplies all that multiplies, with its operands, `carry` and the twiddles.
 */

#define WORDS ((unsigned)(sizeof(ZK_F) / sizeof(uint64_t)))
#define LIMBS ZK_LIMBS_FOR(WORDS)
#define MODULUS ZK_CAT(ZK_F, _limbs)
#define RADIX_GAP                                                                            \
    (zk_limb_bits(LIMBS) * LIMBS - 64 * WORDS) /* the bits of this radix over the packed one \
                                                */

typedef struct {
    zk_limb limb[LIMBS];
#ifdef ZK_CHECK_BOUNDS
    zk_bounds bounds;
#endif
} V;

ZK_INLINE V F(_constant)(const uint64_t *limbs)
{
    V value;
    ZK_UNROLL
    for (unsigned i = 0; i < LIMBS; i++) value.limb[i] = zk_splat(limbs[i]);
    ZK_BOUND(value, 0, 1);
    return value;
}

ZK_INLINE V F(_zero)(void)
{
    V zero = F(_constant)((uint64_t[LIMBS]){0});
    ZK_BOUND(zero, 0, 0);
    return zero;
}

ZK_INLINE V F(_one)(void)
{
    return F(_constant)(MODULUS.one);
}

ZK_INLINE V F(_add)(V a, V b)
{
    ZK_UNROLL
    for (unsigned i = 0; i < LIMBS; i++) a.limb[i] += b.limb[i];
    ZK_BOUND(a, ZK_LEAST(a) + ZK_LEAST(b), ZK_MOST(a) + ZK_MOST(b));
    return a;
}

ZK_INLINE V F(_sub)(V a, V b)
{
    ZK_UNROLL
    for (unsigned i = 0; i < LIMBS; i++) a.limb[i] -= b.limb[i];
    ZK_BOUND(a, ZK_LEAST(a) - ZK_MOST(b), ZK_MOST(a) - ZK_LEAST(b));
    return a;
}

ZK_INLINE V F(_add_multiple_of_p)(V a, int multiple)
{
    ZK_UNROLL
    for (unsigned i = 0; i < LIMBS; i++) a.limb[i] += (uint64_t)multiple * MODULUS.p[i];
    ZK_BOUND(a, ZK_LEAST(a) + multiple, ZK_MOST(a) + multiple);
    return a;
}

/* Not carried. */
ZK_INLINE V F(_times_radix_ratio)(V a)
{
    ZK_UNROLL
    for (unsigned i = 0; i < LIMBS; i++) a.limb[i] <<= RADIX_GAP;
    ZK_BOUND(a, ZK_LEAST(a) * (1LL << RADIX_GAP), ZK_MOST(a) * (1LL << RADIX_GAP));
    return a;
}

ZK_INLINE V F(_select)(zk_mask mask, V a, V b)
{
    ZK_UNROLL
    for (unsigned i = 0; i < LIMBS; i++) a.limb[i] = zk_limb_select(mask, a.limb[i], b.limb[i]);
    ZK_IF_CHECKED(a.bounds = zk_either_bounds(a.bounds, b.bounds));
    return a;
}

ZK_INLINE V F(_negate_where)(zk_mask mask, V a)
{
    return F(_select)(mask, F(_sub)(F(_zero)(), a), a);
}

ZK_INLINE V F(_settle)(V a)
{
    ZK_REQUIRE(a, 1.0 - zk_settling_bias(&MODULUS),
               zk_min(48, MODULUS.headroom - zk_settling_bias(&MODULUS)));
    zk_limbs_settle(a.limb, &MODULUS, LIMBS);
    ZK_BOUND(a, 0, 2);
    return a;
}

ZK_INLINE V F(_reduce)(V a)
{
    ZK_REQUIRE(a, 0, 2);
    V less = F(_add_multiple_of_p)(a, -1);
    zk_limbs_carry(less.limb, LIMBS);
    a = F(_select)(zk_limb_is_negative(less.limb[LIMBS - 1]), a, less);
    ZK_BOUND(a, 0, 1);
    return a;
}

#ifdef ZK_CHECK_BOUNDS
/* A value from memory is bounded by the first multiple of p that is above all of its lanes. */
static void F(_measure)(V *a)
{
    unsigned multiple = 0;
    for (V rest = *a; zk_limb_is_negative(rest.limb[LIMBS - 1]) != ZK_ALL_LANES; multiple++) {
        rest = F(_add_multiple_of_p)(rest, -1);
        zk_limbs_carry(rest.limb, LIMBS);
    }
    ZK_BOUND(*a, 0, multiple);
}
#endif

#include ZK_PRODUCTS_TEMPLATE

ZK_INLINE V F(_operand)(V a)
{
    return F(_unsigned_operand)(F(_add_multiple_of_p)(a, 8));
}

/* A product in six words is long enough that a call costs nothing, and G2 has several. */
__attribute__((noinline, unused)) static void F(_long_complex_product)(V out[2], const V a[2], const V b[2])
{
    F(_complex_product)(out, a, b);
}

ZK_INLINE void F(_mul_complex)(V out[2], const V a[2], const V b[2])
{
    if (WORDS > ZK_SCALAR_WORDS)
        F(_long_complex_product)(out, a, b);
    else
        F(_complex_product)(out, a, b);
    for (unsigned i = 0; i < 2; i++) {
        ZK_REQUIRE(a[i], 0, 2);
        ZK_REQUIRE(b[i], 0, 20);
        ZK_BOUND(out[i], 0, 1 + (ZK_MOST(a[0]) + ZK_MOST(a[1])) * 20 / MODULUS.headroom + 0x1p-26);
    }
}

ZK_INLINE V F(_mul_twiddle)(V a, const F(_twiddle) * twiddle)
{
    ZK_REQUIRE(a, 0, MODULUS.headroom);
    V product = F(_twiddle_product)(a, twiddle);
    ZK_BOUND(product, 0, 1 + ZK_MOST(a) / MODULUS.headroom + 0x1p-24);
    return product;
}

/* These two are not in any inner loop, and inlined would be much of the code. */

__attribute__((noinline)) static V F(_seldom_mul)(V a, V b)
{
    return F(_mul)(a, b);
}

__attribute__((noinline)) static zk_mask F(_equal)(V a, V b)
{
    V difference = F(_reduce)(F(_settle)(F(_sub)(a, b)));
    zk_limb any_bit = zk_splat(0);
    ZK_UNROLL
    for (unsigned i = 0; i < LIMBS; i++) any_bit |= difference.limb[i];
    return zk_limb_is_zero(any_bit);
}

ZK_INLINE zk_mask F(_gather)(V *out, zk_rows rows, unsigned count)
{
    zk_limb word[2 * WORDS], any_bit = zk_splat(0);
    zk_load_transposed(word, rows.lane, (size_t)count * WORDS);
    ZK_UNROLL
    for (size_t i = 0; i < count; i++) zk_limbs_from_words(out[i].limb, LIMBS, word + i * WORDS, WORDS);
    ZK_IF_CHECKED(for (size_t i = 0; i < count; i++) F(_measure)(&out[i]));
    ZK_UNROLL
    for (unsigned i = 0; i < count * WORDS; i++) any_bit |= word[i];
    return zk_limb_is_zero(any_bit);
}

ZK_INLINE void F(_scatter)(zk_rows rows, const V *in, unsigned count)
{
    ZK_IF_CHECKED(for (size_t i = 0; i < count; i++) ZK_REQUIRE(in[i], 0, 2));
    zk_limb word[2 * WORDS];
    ZK_UNROLL
    for (size_t i = 0; i < count; i++) zk_limbs_to_words(word + i * WORDS, WORDS, in[i].limb, LIMBS);
    zk_store_transposed(rows.lane, word, (size_t)count * WORDS);
}

ZK_INLINE V F(_broadcast)(const uint64_t *words)
{
    zk_limb word[WORDS];
    ZK_UNROLL
    for (unsigned i = 0; i < WORDS; i++) word[i] = zk_splat(words[i]);
    V value;
    zk_limbs_from_words(value.limb, LIMBS, word, WORDS);
    ZK_IF_CHECKED(F(_measure)(&value));
    return value;
}

/* Radices that differ by a factor of only 16 need no product. */
ZK_INLINE V F(_to_native)(V a)
{
    return RADIX_GAP > 4 ? F(_seldom_mul)(a, F(_constant)(MODULUS.from_packed))
                         : F(_settle)(F(_times_radix_ratio)(a));
}

ZK_INLINE V F(_to_packed)(V a)
{
    return F(_reduce)(F(_seldom_mul)(a, F(_constant)(MODULUS.to_packed)));
}

ZK_INLINE V F(_to_integer)(V a)
{
    return F(_reduce)(F(_mul)(a, F(_constant)(MODULUS.to_integer)));
}

ZK_INLINE V F(_from_wide)(V low, V high)
{
    low = F(_mul_loose)(low, F(_constant)(MODULUS.from_integer));
    high = F(_mul_loose)(high, F(_constant)(MODULUS.from_high_integer));
    return F(_reduce)(F(_settle)(F(_add)(low, high)));
}

/* One scalar inversion serves all lanes: each ends with the product of them all, and of all the others. */
static inline bool F(_invert)(V *a)
{
    if (F(_equal)(*a, F(_one)()) == ZK_ALL_LANES) return true;
    V all = *a, others = F(_one)();
    for (unsigned distance = 1; distance < ZK_LANES; distance *= 2) {
        V partner = all;
        ZK_UNROLL
        for (unsigned i = 0; i < LIMBS; i++) partner.limb[i] = zk_swap_lanes(all.limb[i], distance);
        all = F(_seldom_mul)(all, partner);
        others = F(_seldom_mul)(others, partner);
    }
    zk_limb word[WORDS];
    zk_limbs_to_words(word, WORDS, F(_to_packed)(all).limb, LIMBS);
    ZK_F product;
    for (unsigned i = 0; i < WORDS; i++) product.word[i] = word[i][0];
    if (ZK_CAT(ZK_F, _is_zero)(product)) return false;
    *a = F(_seldom_mul)(others, F(_to_native)(F(_broadcast)(ZK_CAT(ZK_F, _invert)(product).word)));
    return true;
}

ZK_INLINE void F(_butterfly)(V *a, V *b, V t)
{
    *b = F(_sub)(F(_minuend)(*a), t);
    *a = F(_add)(*a, t);
}

#undef RADIX_GAP
#undef MODULUS
#undef LIMBS
#undef WORDS
