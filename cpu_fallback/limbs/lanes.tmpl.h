/* The field interface (lanes/field.h) over a tier's limbs. Included by lanes/tier.h, once a field.
 * The tier's ZK_PRODUCTS_TEMPLATE supplies all that multiplies, with `operand`, `carry` and the twiddles. */

#define WORDS ((unsigned)(sizeof(ZK_F) / sizeof(uint64_t)))
#define LIMBS ZK_LIMBS_FOR(WORDS)
#define MODULUS ZK_CAT(ZK_F, _limbs)

typedef struct {
    zk_limb limb[LIMBS];
} V;

ZK_INLINE V F(_constant)(const uint64_t *limbs)
{
    V value;
    ZK_UNROLL
    for (unsigned i = 0; i < LIMBS; i++) value.limb[i] = zk_splat(limbs[i]);
    return value;
}

ZK_INLINE V F(_zero)(void)
{
    return F(_constant)((uint64_t[LIMBS]){0});
}

ZK_INLINE V F(_one)(void)
{
    return F(_constant)(MODULUS.one);
}

ZK_INLINE V F(_add)(V a, V b)
{
    ZK_UNROLL
    for (unsigned i = 0; i < LIMBS; i++) a.limb[i] += b.limb[i];
    return a;
}

ZK_INLINE V F(_sub)(V a, V b)
{
    ZK_UNROLL
    for (unsigned i = 0; i < LIMBS; i++) a.limb[i] -= b.limb[i];
    return a;
}

ZK_INLINE V F(_add_multiple_of_p)(V a, int multiple)
{
    ZK_UNROLL
    for (unsigned i = 0; i < LIMBS; i++) a.limb[i] += (uint64_t)multiple * MODULUS.p[i];
    return a;
}

ZK_INLINE V F(_select)(zk_mask mask, V a, V b)
{
    ZK_UNROLL
    for (unsigned i = 0; i < LIMBS; i++) a.limb[i] = zk_limb_select(mask, a.limb[i], b.limb[i]);
    return a;
}

ZK_INLINE V F(_negate_where)(zk_mask mask, V a)
{
    return F(_select)(mask, F(_sub)(F(_zero)(), a), a);
}

ZK_INLINE V F(_settle)(V a)
{
    zk_limbs_settle(a.limb, &MODULUS, LIMBS);
    return a;
}

ZK_INLINE V F(_reduce)(V a)
{
    V less = F(_add_multiple_of_p)(a, -1);
    zk_limbs_carry(less.limb, LIMBS);
    return F(_select)(zk_limb_is_negative(less.limb[LIMBS - 1]), a, less);
}

#include ZK_PRODUCTS_TEMPLATE

ZK_INLINE zk_mask F(_equal)(V a, V b)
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
    ZK_UNROLL
    for (unsigned i = 0; i < count * WORDS; i++) any_bit |= word[i];
    return zk_limb_is_zero(any_bit);
}

ZK_INLINE void F(_scatter)(zk_rows rows, const V *in, unsigned count)
{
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
    return value;
}

/* Radices that differ by a factor of only 16 need no product. */
ZK_INLINE V F(_to_native)(V a)
{
    const unsigned gap = zk_limb_bits(LIMBS) * LIMBS - 64 * WORDS;
    if (gap > 4) return F(_mul)(a, F(_constant)(MODULUS.from_packed));
    ZK_UNROLL
    for (unsigned i = 0; i < LIMBS; i++) a.limb[i] <<= gap;
    return F(_settle)(a);
}

ZK_INLINE V F(_to_packed)(V a)
{
    return F(_reduce)(F(_mul)(a, F(_constant)(MODULUS.to_packed)));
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
        V partner;
        ZK_UNROLL
        for (unsigned i = 0; i < LIMBS; i++) partner.limb[i] = zk_swap_lanes(all.limb[i], distance);
        all = F(_mul)(all, partner);
        others = F(_mul)(others, partner);
    }
    zk_limb word[WORDS];
    zk_limbs_to_words(word, WORDS, F(_to_packed)(all).limb, LIMBS);
    ZK_F product;
    for (unsigned i = 0; i < WORDS; i++) product.word[i] = word[i][0];
    if (ZK_CAT(ZK_F, _is_zero)(product)) return false;
    *a = F(_mul)(others, F(_to_native)(F(_broadcast)(ZK_CAT(ZK_F, _invert)(product).word)));
    return true;
}

ZK_INLINE void F(_butterfly)(V *a, V *b, V t)
{
    *b = F(_sub)(F(_add_multiple_of_p)(*a, 2), t);
    *a = F(_add)(*a, t);
}

#undef MODULUS
#undef LIMBS
#undef WORDS
