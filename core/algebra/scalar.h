/* Arithmetic in a scalar field that is chosen at run time: for setting up work, not for inner loops. */
#pragma once

#include <string.h>

#include "core/algebra/words.h"

static inline zk_scalar zk_scalar_one(const zk_modulus *field)
{
    zk_scalar one;
    memcpy(&one, field->one, sizeof one);
    return one;
}

static inline bool zk_scalar_is_one(zk_scalar a, const zk_modulus *field)
{
    return memcmp(&a, field->one, sizeof a) == 0;
}

static inline bool zk_scalar_is_zero(zk_scalar a)
{
    return zk_words_are_zero(a.word, ZK_SCALAR_WORDS);
}

static inline bool zk_scalar_equal(zk_scalar a, zk_scalar b)
{
    return memcmp(&a, &b, sizeof a) == 0;
}

static inline zk_scalar zk_scalar_add(zk_scalar a, zk_scalar b, const zk_modulus *field)
{
    zk_words_add_mod(a.word, a.word, b.word, field->p, ZK_SCALAR_WORDS);
    return a;
}

static inline zk_scalar zk_scalar_sub(zk_scalar a, zk_scalar b, const zk_modulus *field)
{
    zk_words_sub_mod(a.word, a.word, b.word, field->p, ZK_SCALAR_WORDS);
    return a;
}

static inline zk_scalar zk_scalar_neg(zk_scalar a, const zk_modulus *field)
{
    return zk_scalar_sub((zk_scalar){{0}}, a, field);
}

static inline zk_scalar zk_scalar_mul(zk_scalar a, zk_scalar b, const zk_modulus *field)
{
    zk_mod_mul(a.word, a.word, b.word, field);
    return a;
}

static inline zk_scalar zk_scalar_invert(zk_scalar a, const zk_modulus *field)
{
    zk_mod_invert(a.word, a.word, field);
    return a;
}

static inline zk_scalar zk_scalar_pow(zk_scalar a, uint64_t exponent, const zk_modulus *field)
{
    zk_mod_pow(a.word, a.word, &exponent, 1, field);
    return a;
}

/* Into Montgomery form, reducing any 256-bit integer. */
static inline zk_scalar zk_scalar_from_integer(zk_scalar integer, const zk_modulus *field)
{
    zk_mod_mul(integer.word, field->r_squared, integer.word, field);
    return integer;
}

static inline zk_scalar zk_scalar_to_integer(zk_scalar a, const zk_modulus *field)
{
    return zk_scalar_mul(a, (zk_scalar){{1}}, field);
}

/* The field's standard root of order 2^log_n. Needs log_n <= two_adicity. */
static inline zk_scalar zk_scalar_root_of_unity(unsigned log_n, const zk_modulus *field)
{
    zk_scalar root;
    memcpy(&root, field->root_of_unity, sizeof root);
    for (unsigned i = log_n; i < field->two_adicity; i++) root = zk_scalar_mul(root, root, field);
    return root;
}
