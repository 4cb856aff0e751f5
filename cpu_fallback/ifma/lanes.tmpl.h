/* The field interface (lanes/field.h) over limbs.h. Included by lanes/tier.h, once a field. */

#define WORDS ((unsigned)(sizeof(ZK_F) / sizeof(uint64_t)))
#define LIMBS ((64 * WORDS + ZK_LIMB_BITS - 1) / ZK_LIMB_BITS)
#define MODULUS ZK_CAT(ZK_F, _limbs)

typedef struct {
    zk_limb limb[LIMBS];
} V;

/* The plain value w, and floor(w R / p). */
typedef struct {
    uint64_t value[LIMBS], over_p[LIMBS];
} F(_twiddle);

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

ZK_INLINE V F(_carry)(V a)
{
    zk_limbs_carry(a.limb, LIMBS);
    return a;
}

ZK_INLINE V F(_operand)(V a)
{
    return F(_add_multiple_of_p)(a, 8);
}

ZK_INLINE V F(_settle)(V a)
{
    zk_limbs_settle(a.limb, &MODULUS, LIMBS);
    return a;
}

ZK_INLINE V F(_reduce)(V a)
{
    V less = F(_carry)(F(_add_multiple_of_p)(a, -1));
    return F(_select)(zk_limb_is_negative(less.limb[LIMBS - 1]), a, less);
}

ZK_INLINE V F(_mul_loose)(V a, V b)
{
    V product;
    zk_limbs_montgomery((zk_limb *[]){product.limb}, a.limb, (const zk_limb *[]){b.limb}, 1, &MODULUS, LIMBS);
    return product;
}

ZK_INLINE V F(_sqr_loose)(V a)
{
    V square;
    zk_limbs_montgomery_square(square.limb, a.limb, &MODULUS, LIMBS);
    return square;
}

ZK_INLINE V F(_mul)(V a, V b)
{
    return F(_carry)(F(_mul_loose)(a, b));
}

ZK_INLINE void F(_mul_both)(V a, V *b, V *c)
{
    if (LIMBS > ZK_MOST_PAIRED_LIMBS) {
        *b = F(_mul_loose)(a, *b);
        *c = F(_mul_loose)(a, *c);
        return;
    }
    zk_limbs_montgomery((zk_limb *[]){b->limb, c->limb}, a.limb, (const zk_limb *[]){b->limb, c->limb}, 2,
                        &MODULUS, LIMBS);
}

ZK_INLINE void F(_mul_complex)(V out[2], const V a[2], const V b[2])
{
    zk_limbs_montgomery_complex((zk_limb *[]){out[0].limb, out[1].limb},
                                (const zk_limb *[]){a[0].limb, a[1].limb},
                                (const zk_limb *[]){b[0].limb, b[1].limb}, &MODULUS, LIMBS);
}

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

/* With five limbs the two radices differ by a factor of only 16. */
ZK_INLINE V F(_to_native)(V a)
{
    const unsigned gap = ZK_LIMB_BITS * LIMBS - 64 * WORDS;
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

/* a is w R mod p, which is w R - floor(w R / p) p. Mod R, that gives the quotient as a * (-1/p). */
static inline void F(_make_twiddles)(F(_twiddle) * out, V a, size_t count)
{
    V value = F(_reduce)(F(_mul)(a, F(_constant)((uint64_t[LIMBS]){1}))), over_p = F(_zero)();
    zk_limbs_add_low_half(over_p.limb, F(_reduce)(a).limb, MODULUS.negated_inverse, LIMBS);
    over_p = F(_carry)(over_p);
    for (size_t lane = 0; lane < count; lane++) {
        for (unsigned i = 0; i < LIMBS; i++) {
            out[lane].value[i] = value.limb[i][lane];
            out[lane].over_p[i] = over_p.limb[i][lane] & ZK_LIMB_MASK;
        }
    }
}

ZK_INLINE V F(_mul_twiddle)(V a, const F(_twiddle) * twiddle)
{
    V product;
    zk_limbs_carry_unmasked(a.limb, LIMBS);
    zk_limbs_shoup(product.limb, a.limb, twiddle->value, twiddle->over_p, &MODULUS, LIMBS);
    return product;
}

ZK_INLINE void F(_butterfly)(V *a, V *b, V t)
{
    *b = F(_sub)(F(_add_multiple_of_p)(*a, 2), t);
    *a = F(_add)(*a, t);
}

#undef MODULUS
#undef LIMBS
#undef WORDS
