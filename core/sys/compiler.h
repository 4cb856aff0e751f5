/* Small macros that every layer uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Expands both arguments, then pastes them: how template headers form their names. */
#define ZK_CAT(a, b) ZK_CAT_EXPANDED(a, b)
#define ZK_CAT_EXPANDED(a, b) a##b

#define ZK_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define ZK_PRINTF(format_index, first_argument) __attribute__((format(printf, format_index, first_argument)))
#define ZK_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* For arithmetic whose speed depends on living in registers. ZK_COMPACT_CODE leaves both choices to
 * the compiler, which would otherwise spend minutes instrumenting or emulating the unrolled vectors. */
#ifdef ZK_COMPACT_CODE
#define ZK_INLINE static inline
#define ZK_UNROLL
#else
#define ZK_INLINE static inline __attribute__((always_inline))
#define ZK_UNROLL _Pragma("GCC unroll 32")
#endif
#define ZK_KEEP_LOOP _Pragma("GCC unroll 1")

static inline uint64_t zk_min(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t zk_max(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline uint64_t zk_clamp(uint64_t value, uint64_t least, uint64_t most)
{
    return zk_min(zk_max(value, least), most);
}

static inline uint64_t zk_div_ceil(uint64_t a, uint64_t b)
{
    return a / b + (a % b != 0);
}

static inline uint64_t zk_round_up(uint64_t value, uint64_t multiple)
{
    return zk_div_ceil(value, multiple) * multiple;
}

/* The number of bits needed to write the value; 0 for 0. */
static inline unsigned zk_bit_length(uint64_t value)
{
    return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

/* The low `bits` bits of the value, in reverse order. */
static inline uint64_t zk_reverse_bits(uint64_t value, unsigned bits)
{
    value = __builtin_bswap64(value);
    value = (value >> 4 & 0x0f0f0f0f0f0f0f0f) | (value & 0x0f0f0f0f0f0f0f0f) << 4;
    value = (value >> 2 & 0x3333333333333333) | (value & 0x3333333333333333) << 2;
    value = (value >> 1 & 0x5555555555555555) | (value & 0x5555555555555555) << 1;
    return bits ? value >> (64 - bits) : 0;
}
