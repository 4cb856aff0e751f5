/* The Goldilocks field, p = 2^64 - 2^32 + 1, one element at a time. An element is a plain word, not in
 * Montgomery form. Arguments may be any word, and results are below p. */
#pragma once

#include "core/sys/compiler.h"

#define ZK_GL_MODULUS UINT64_C(0xffffffff00000001)
#define ZK_GL_EPSILON UINT64_C(0xffffffff) /* 2^64 mod p; and 2^96 is -1 */
#define ZK_GL_GENERATOR 7
#define ZK_GL_TWO_ADICITY 32

static inline uint64_t zk_gl_reduce(uint64_t word)
{
    return word >= ZK_GL_MODULUS ? word - ZK_GL_MODULUS : word;
}

static inline uint64_t zk_gl_reduce_wide(unsigned __int128 value)
{
    const uint64_t high = (uint64_t)(value >> 64);
    uint64_t sum;
    const bool borrowed = __builtin_sub_overflow((uint64_t)value, high >> 32, &sum);
    sum -= borrowed * ZK_GL_EPSILON;
    const bool carried = __builtin_add_overflow(sum, (uint32_t)high * ZK_GL_EPSILON, &sum);
    return zk_gl_reduce(sum + carried * ZK_GL_EPSILON);
}

static inline uint64_t zk_gl_add(uint64_t a, uint64_t b)
{
    return zk_gl_reduce_wide((unsigned __int128)a + b);
}

static inline uint64_t zk_gl_mul(uint64_t a, uint64_t b)
{
    return zk_gl_reduce_wide((unsigned __int128)a * b);
}

static inline uint64_t zk_gl_pow(uint64_t base, uint64_t exponent)
{
    uint64_t power = 1;
    for (; exponent > 0; exponent >>= 1, base = zk_gl_mul(base, base))
        if (exponent & 1) power = zk_gl_mul(power, base);
    return power;
}

/* Gives 0 for 0. */
static inline uint64_t zk_gl_invert(uint64_t a)
{
    return zk_gl_pow(a, ZK_GL_MODULUS - 2);
}

/* The standard root of order 2^log_n. That of order 8 is -2^24. Needs log_n <= ZK_GL_TWO_ADICITY. */
static inline uint64_t zk_gl_root_of_unity(unsigned log_n)
{
    return zk_gl_pow(ZK_GL_GENERATOR, (ZK_GL_MODULUS - 1) >> log_n);
}
