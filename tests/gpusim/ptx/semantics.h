/* The operations of PTX that C has no operator for, as the PTX manual defines them. This
 * text follows thread.h in every translated kernel.
 *
 * Operands arrive extended to 64 bits by their type, and the caller cuts results down to theirs. */
#include <stdint.h>

#define OPERATION static inline __attribute__((always_inline, unused))

OPERATION uint64_t low_bits(uint64_t value, uint64_t bits)
{
    return bits >= 64 ? value : value & ((UINT64_C(1) << bits) - 1);
}

OPERATION uint64_t less(uint64_t a, uint64_t b, int is_signed)
{
    return is_signed ? (int64_t)a < (int64_t)b : a < b;
}

OPERATION uint64_t least(uint64_t a, uint64_t b, int is_signed)
{
    return less(a, b, is_signed) ? a : b;
}

OPERATION uint64_t most(uint64_t a, uint64_t b, int is_signed)
{
    return less(a, b, is_signed) ? b : a;
}

/* Those that set the variable `carry` are most of a kernel. They are macros, which compile sooner. */

/* Subtraction is a + ~b + 1 here as in the hardware, so the flag is the inverse of the borrow. */
#define ADD_CARRY(bits, a, b, carry_in) ADD_CARRY_##bits(a, b, carry_in)

#define ADD_CARRY_32(a, b, carry_in)                                         \
    ({                                                                       \
        uint64_t sum = (uint64_t)(uint32_t)(a) + (uint32_t)(b) + (carry_in); \
        carry = sum >> 32;                                                   \
        sum;                                                                 \
    })

#define ADD_CARRY_64(a, b, carry_in)                                       \
    ({                                                                     \
        unsigned __int128 sum = (unsigned __int128)(a) + (b) + (carry_in); \
        carry = (uint64_t)(sum >> 64);                                     \
        (uint64_t) sum;                                                    \
    })

/* The low and high halves of one 32-bit product, added in one chain. Adding the carry to a product
 * cannot overflow. */
#define MAD_PAIR(a, b, addend, carry_in)                                     \
    ({                                                                       \
        uint64_t before = (addend), after = (a) * (b) + (carry_in) + before; \
        carry = after < before;                                              \
        after;                                                               \
    })

/* The same when the high half has no .cc, so that the flag stays as the low half left it. */
#define MAD_LAST_PAIR(a, b, addend, carry_in)               \
    ({                                                      \
        uint64_t after = (a) * (b) + (carry_in) + (addend); \
        ADD_CARRY_32((a) * (b), addend, carry_in);          \
        after;                                              \
    })

OPERATION uint64_t mul_hi(uint64_t a, uint64_t b, unsigned bits, int is_signed)
{
    if (bits < 64) return a * b >> bits;
    if (is_signed) return (uint64_t)((__int128)(int64_t)a * (int64_t)b >> 64);
    return (uint64_t)((unsigned __int128)a * b >> 64);
}

OPERATION uint64_t mul24(uint64_t a, uint64_t b, int is_signed)
{
    if (is_signed) return (uint64_t)(((int64_t)(a << 40) >> 40) * ((int64_t)(b << 40) >> 40));
    return low_bits(a, 24) * low_bits(b, 24);
}

/* The manual leaves the result of a division by zero open. */
OPERATION uint64_t divide(uint64_t a, uint64_t b, int is_signed)
{
    if (b == 0) return UINT64_MAX;
    if (is_signed) return b == UINT64_MAX ? -a : (uint64_t)((int64_t)a / (int64_t)b);
    return a / b;
}

OPERATION uint64_t modulo(uint64_t a, uint64_t b, int is_signed)
{
    return b == 0 ? UINT64_MAX : a - b * divide(a, b, is_signed);
}

OPERATION uint64_t saturate(uint64_t value, int from_signed, unsigned bits, int to_signed)
{
    uint64_t highest = low_bits(UINT64_MAX, bits - (unsigned)to_signed);
    if (from_signed && (int64_t)value < 0) return to_signed ? most(value, ~highest, 1) : 0;
    return least(value, highest, 0);
}

OPERATION uint64_t shift_left(uint64_t a, uint64_t count)
{
    return count > 63 ? 0 : a << count;
}

OPERATION uint64_t shift_right(uint64_t a, uint64_t count, int is_signed)
{
    if (is_signed) return (uint64_t)((int64_t)a >> least(count, 63, 0));
    return count > 63 ? 0 : a >> count;
}

OPERATION uint64_t bit_length(uint64_t a)
{
    return a ? 64 - (uint64_t)__builtin_clzll(a) : 0;
}

OPERATION uint64_t bfind(uint64_t a, unsigned bits, int is_signed, int as_shift)
{
    uint64_t length = bit_length(less(a, 0, is_signed) ? ~a : a);
    return as_shift && length ? bits - length : length - 1;
}

OPERATION uint64_t brev(uint64_t a, unsigned bits)
{
    a = __builtin_bswap64(a);
    a = (a >> 4 & 0x0f0f0f0f0f0f0f0f) | (a & 0x0f0f0f0f0f0f0f0f) << 4;
    a = (a >> 2 & 0x3333333333333333) | (a & 0x3333333333333333) << 2;
    a = (a >> 1 & 0x5555555555555555) | (a & 0x5555555555555555) << 1;
    return a >> (64 - bits);
}

OPERATION uint64_t bfe(uint64_t a, uint8_t position, uint8_t length, int is_signed)
{
    if (length == 0) return 0;
    uint64_t unused = 64 - least(length, 64, 0);
    return shift_right(shift_right(a, position, is_signed) << unused, unused, is_signed);
}

OPERATION uint64_t bfi(uint64_t field, uint64_t base, uint8_t position, uint8_t length)
{
    uint64_t mask = shift_left(low_bits(UINT64_MAX, length), position);
    return (base & ~mask) | (shift_left(field, position) & mask);
}

OPERATION uint64_t lop3(uint64_t a, uint64_t b, uint64_t c, uint64_t table)
{
    uint64_t result = 0;
    for (unsigned row = 0; row < 8; row++)
        if (table >> row & 1) result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
    return result;
}

OPERATION uint64_t prmt(uint64_t a, uint64_t b, uint64_t selectors)
{
    uint64_t result = 0;
    for (unsigned i = 0; i < 4; i++, selectors >>= 4) {
        uint64_t byte = (b << 32 | a) >> 8 * (selectors & 7) & 0xff;
        result |= (selectors & 8 ? (byte >> 7) * 0xff : byte) << 8 * i;
    }
    return result;
}

/* Of two floats, with subnormals kept. A double holds their product exactly. */
OPERATION uint64_t multiply_toward_zero(uint64_t a, uint64_t b)
{
    union {
        uint32_t bits;
        float value;
    } x = {(uint32_t)a}, y = {(uint32_t)b}, nearest;
    double exact = (double)x.value * y.value;
    nearest.value = (float)exact;
    return __builtin_isnan(exact) ? 0x7fffffff
                                  : nearest.bits - (__builtin_fabs(nearest.value) > __builtin_fabs(exact));
}

/* In memory, whose place on the host need not be aligned. */
typedef uint8_t stored8;
typedef uint16_t __attribute__((aligned(1), may_alias)) stored16;
typedef uint32_t __attribute__((aligned(1), may_alias)) stored32;
typedef uint64_t __attribute__((aligned(1), may_alias)) stored64;
