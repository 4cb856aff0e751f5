/* Tests of values that come from a caller or a file. */
#pragma once

#include "core/algebra/words.h"

/* Whether the 32 bytes at `element`, which need not be aligned, are below a modulus of that size. */
static inline bool zk_is_reduced(const void *element, const zk_modulus *field)
{
    enum { TOP = ZK_SCALAR_WORDS - 1 };
    uint64_t words[ZK_SCALAR_WORDS];
    __builtin_memcpy(words, element, sizeof words);
    return words[TOP] < field->p[TOP] || zk_words_less(words, field->p, ZK_SCALAR_WORDS);
}

/* Whether it is 1, 2, 4, 8, 16 or 32: the bytes of an integer that can be widened to a field's element. */
static inline bool zk_is_integer_width(uint32_t width)
{
    return width <= sizeof(zk_scalar) && __builtin_popcount(width) == 1;
}
