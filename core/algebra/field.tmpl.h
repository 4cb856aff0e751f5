/* A prime field. Define ZK_F as its type, a struct of `word[]`, with a zk_modulus named <ZK_F>_modulus.
 * No include guard, on purpose. Elements are in Montgomery form and below p. */
#include <string.h>

#include "core/algebra/words.h"

#define F(name) ZK_CAT(ZK_F, name)
#define WORDS (sizeof(ZK_F) / sizeof(uint64_t))

static inline ZK_F F(_zero)(void)
{
    return (ZK_F){{0}};
}

static inline ZK_F F(_one)(void)
{
    ZK_F one;
    memcpy(&one, F(_modulus).one, sizeof one);
    return one;
}

static inline bool F(_is_zero)(ZK_F a)
{
    return zk_words_are_zero(a.word, WORDS);
}

static inline bool F(_equal)(ZK_F a, ZK_F b)
{
    return memcmp(&a, &b, sizeof a) == 0;
}

ZK_INLINE ZK_F F(_add)(ZK_F a, ZK_F b)
{
    zk_words_add_mod(a.word, a.word, b.word, F(_modulus).p, WORDS);
    return a;
}

ZK_INLINE ZK_F F(_sub)(ZK_F a, ZK_F b)
{
    zk_words_sub_mod(a.word, a.word, b.word, F(_modulus).p, WORDS);
    return a;
}

ZK_INLINE ZK_F F(_neg)(ZK_F a)
{
    return F(_sub)(F(_zero)(), a);
}

ZK_INLINE ZK_F F(_twice)(ZK_F a)
{
    return F(_add)(a, a);
}

static inline ZK_F F(_mul)(ZK_F a, ZK_F b)
{
    ZK_F product;
    zk_mod_mul(product.word, a.word, b.word, &F(_modulus));
    return product;
}

static inline ZK_F F(_sqr)(ZK_F a)
{
    return F(_mul)(a, a);
}

/* Gives 0 for 0. */
static inline ZK_F F(_invert)(ZK_F a)
{
    zk_mod_invert(a.word, a.word, &F(_modulus));
    return a;
}

/* Gives one of the square roots, or false if there is none. */
static inline bool F(_sqrt)(ZK_F *out, ZK_F a)
{
    return zk_mod_sqrt(out->word, a.word, &F(_modulus));
}

/* Into Montgomery form, reducing any integer that fits the type. */
static inline ZK_F F(_from_integer)(ZK_F integer)
{
    zk_mod_mul(integer.word, F(_modulus).r_squared, integer.word, &F(_modulus));
    return integer;
}

static inline ZK_F F(_from_u64)(uint64_t value)
{
    return F(_from_integer)((ZK_F){{value}});
}

static inline ZK_F F(_to_integer)(ZK_F a)
{
    return F(_mul)(a, (ZK_F){{1}});
}

/* Reads sizeof(ZK_F) little-endian bytes. A value of p or more is refused, never reduced. */
static inline bool F(_from_bytes)(ZK_F *out, const uint8_t *bytes)
{
    ZK_F integer;
    memcpy(&integer, bytes, sizeof integer);
    if (!zk_words_less(integer.word, F(_modulus).p, WORDS)) return false;
    *out = F(_from_integer)(integer);
    return true;
}

/* Reads twice as many little-endian bytes and reduces them, as for a hash. */
static inline ZK_F F(_from_wide_bytes)(const uint8_t *bytes)
{
    ZK_F half[2];
    memcpy(half, bytes, sizeof half);
    zk_mod_mul(half[1].word, F(_modulus).r_cubed, half[1].word, &F(_modulus));
    return F(_add)(F(_from_integer)(half[0]), half[1]);
}

static inline void F(_to_bytes)(uint8_t *bytes, ZK_F a)
{
    ZK_F integer = F(_to_integer)(a);
    memcpy(bytes, &integer, sizeof integer);
}

/* Whether a, as an integer, is above (p - 1) / 2. */
static inline bool F(_is_upper_half)(ZK_F a)
{
    ZK_F integer = F(_to_integer)(a), negated = F(_neg)(integer);
    return zk_words_less(negated.word, integer.word, WORDS);
}

#undef WORDS
#undef F
#undef ZK_F
