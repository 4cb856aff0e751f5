/* The field interface (lanes/field.h) with one lane of 64-bit words. A field with two spare bits keeps
 * every value in [0, 2p), so a product needs no final subtraction. Another keeps them below p. Included by
 * lanes/tier.h, once a field. */

#include "cpu_fallback/scalar/products.h"

#define WORDS ((unsigned)(sizeof(ZK_F) / sizeof(uint64_t)))
#define MODULUS ZK_CAT(ZK_F, _modulus)
#define IS_LAZY (MODULUS.bits + 2 <= 64 * WORDS)

typedef ZK_F V;

/* See zk_words_multiply_by_rows. */
typedef struct {
    uint64_t rows[(WORDS - 1) * WORDS];
} F(_twiddle);

/* Word by word: a wider copy of words that were just written would wait for them to reach the cache. */
ZK_INLINE V F(_broadcast)(const uint64_t *words)
{
    V value;
    ZK_UNROLL
    for (unsigned i = 0; i < WORDS; i++) value.word[i] = words[i];
    return value;
}

ZK_INLINE V F(_zero)(void)
{
    return (V){{0}};
}

ZK_INLINE V F(_one)(void)
{
    return F(_broadcast)(MODULUS.one);
}

/* Every value is below this. */
ZK_INLINE V F(_limit)(void)
{
    if (!IS_LAZY) return F(_broadcast)(MODULUS.p);
    V value;
    ZK_UNROLL
    for (unsigned i = 0; i < WORDS; i++) value.word[i] = MODULUS.p[i] << 1 | (i ? MODULUS.p[i - 1] >> 63 : 0);
    return value;
}

ZK_INLINE V F(_add)(V a, V b)
{
    zk_words_add_mod(a.word, a.word, b.word, F(_limit)().word, WORDS);
    return a;
}

ZK_INLINE V F(_sub)(V a, V b)
{
    zk_words_sub_mod(a.word, a.word, b.word, F(_limit)().word, WORDS);
    return a;
}

/* Signs are random, so this must not branch. */
ZK_INLINE V F(_negate_where)(zk_mask mask, V a)
{
    V kept, taken;
    ZK_UNROLL
    for (unsigned i = 0; i < WORDS; i++) {
        taken.word[i] = a.word[i] & -(uint64_t)mask;
        kept.word[i] = a.word[i] ^ taken.word[i];
    }
    return F(_sub)(kept, taken);
}

ZK_INLINE V F(_select)(zk_mask mask, V a, V b)
{
    return ZK_UNLIKELY(mask) ? a : b;
}

ZK_INLINE V F(_operand)(V a)
{
    return a;
}

ZK_INLINE V F(_unsigned_operand)(V a)
{
    return a;
}

ZK_INLINE V F(_difference_operand)(V a)
{
    return a;
}

ZK_INLINE V F(_sum_operand)(V a, V b)
{
    return F(_add)(a, b);
}

ZK_INLINE V F(_carry)(V a)
{
    return a;
}

ZK_INLINE V F(_settle)(V a)
{
    return a;
}

ZK_INLINE V F(_reduce)(V a)
{
    if (IS_LAZY) zk_words_sub_mod(a.word, a.word, MODULUS.p, MODULUS.p, WORDS);
    return a;
}

/* b may be any integer. */
ZK_INLINE V F(_mul)(V a, V b)
{
    V product;
    zk_words_montgomery(product.word, a.word, b.word, &MODULUS, WORDS);
    if (!IS_LAZY) zk_words_sub_mod(product.word, product.word, MODULUS.p, MODULUS.p, WORDS);
    return product;
}

ZK_INLINE void F(_mul_both)(V a, V *b, V *c)
{
    *b = F(_mul)(a, *b);
    *c = F(_mul)(a, *c);
}

ZK_INLINE V F(_mul_loose)(V a, V b)
{
    return F(_mul)(a, b);
}

ZK_INLINE V F(_mul_packed)(V a, V b)
{
    return F(_mul)(a, b);
}

ZK_INLINE V F(_sqr_loose)(V a)
{
    return F(_mul)(a, a);
}

ZK_INLINE V F(_norm)(V a, V b)
{
    return F(_add)(F(_sqr_loose)(a), F(_sqr_loose)(b));
}

/* Karatsuba's three products. */
static inline void F(_mul_complex)(V out[2], const V a[2], const V b[2])
{
    V reals = F(_mul)(a[0], b[0]), imaginaries = F(_mul)(a[1], b[1]);
    V sums = F(_mul)(F(_add)(a[0], a[1]), F(_add)(b[0], b[1]));
    out[0] = F(_sub)(reals, imaginaries);
    out[1] = F(_sub)(F(_sub)(sums, reals), imaginaries);
}

ZK_INLINE zk_mask F(_equal)(V a, V b)
{
    return zk_words_are_zero(F(_reduce)(F(_sub)(a, b)).word, WORDS);
}

static inline bool F(_invert)(V *a)
{
    *a = F(_reduce)(*a);
    if (memcmp(a, MODULUS.one, sizeof *a) != 0) zk_mod_invert(a->word, a->word, &MODULUS);
    return !zk_words_are_zero(a->word, WORDS);
}

ZK_INLINE zk_mask F(_gather)(V *out, zk_rows rows, unsigned count)
{
    const uint64_t *words = rows.lane[0];
    ZK_UNROLL
    for (size_t i = 0; i < count; i++) out[i] = F(_broadcast)(words + i * WORDS);
    return ZK_UNLIKELY(words[0] == 0) && zk_words_are_zero(words, count * WORDS);
}

ZK_INLINE void F(_scatter)(zk_rows rows, const V *in, unsigned count)
{
    uint64_t *words = rows.lane[0];
    ZK_UNROLL
    for (unsigned i = 0; i < count * WORDS; i++) words[i] = in[i / WORDS].word[i % WORDS];
}

ZK_INLINE V F(_to_native)(V a)
{
    return a;
}

ZK_INLINE V F(_to_packed)(V a)
{
    return F(_reduce)(a);
}

ZK_INLINE V F(_to_integer)(V a)
{
    return F(_reduce)(F(_mul)(a, (V){{1}}));
}

ZK_INLINE V F(_from_wide)(V low, V high)
{
    low = F(_mul)(F(_broadcast)(MODULUS.r_squared), low);
    return F(_reduce)(F(_add)(low, F(_mul)(F(_broadcast)(MODULUS.r_cubed), high)));
}

/* a stands for w R: reduced, it is the last row. Dividing by 2^64 gives the row before. */
static inline void F(_make_twiddles)(F(_twiddle) * out, V a, size_t count)
{
    (void)count;
    const V one_word_less = {.word[WORDS - 1] = 1};
    for (size_t row = WORDS - 1; row-- > 0;) {
        a = F(_reduce)(a);
        memcpy(out->rows + row * WORDS, &a, sizeof a);
        if (row > 0) a = F(_mul)(a, one_word_less);
    }
}

ZK_INLINE V F(_mul_twiddle)(V a, const F(_twiddle) * twiddle)
{
    zk_words_multiply_by_rows(a.word, a.word, twiddle->rows, &MODULUS, WORDS);
    if (!IS_LAZY) zk_words_sub_mod(a.word, a.word, MODULUS.p, MODULUS.p, WORDS);
    return a;
}

ZK_INLINE void F(_butterfly)(V *a, V *b, V t)
{
    *b = F(_sub)(*a, t);
    *a = F(_add)(*a, t);
}

#undef IS_LAZY
#undef MODULUS
#undef WORDS
