/* The numbers in circom's input, as elements of a scalar field. No message quotes one. */
#pragma once

#include "core/algebra/modulus.h"
#include "core/sys/error.h"

#define ZK_EXACT_DOUBLE_LIMIT (UINT64_C(1) << 53)

/* An integer of any size in a string, a character at a time. It is read as JavaScript's BigInt does: decimal
 * digits, or others after 0x, 0o or 0b, with spaces around them, and 0 if there are none. A sign may come
 * before any base. All zero but the field is the empty string. */
typedef struct {
    const zk_modulus *field;
    enum {
        ZK_BEFORE_NUMBER,
        ZK_BEFORE_DIGITS,
        ZK_AFTER_ZERO,
        ZK_IN_DIGITS,
        ZK_AFTER_NUMBER,
        ZK_NO_NUMBER
    } place;
    unsigned base; /* 0 until a prefix gives it */
    bool is_negative;
    zk_scalar value;         /* plain and reduced: of the digits before... */
    uint64_t latest, weight; /* ...these, whose number is the logarithm of weight + 1 */
} zk_quoted_number;

void zk_quoted_number_add(zk_quoted_number *number, char character);

/* Gives the plain, reduced value, or false if the string is no integer. */
bool zk_quoted_number_value(zk_scalar *out, zk_quoted_number *number);

/* The same for a well-formed bare number of JSON. One with a fraction or an exponent must be whole, and below
 * 2^53 in magnitude, since it has been through floating point. Fails: ZK_E_INPUT. */
zk_status zk_bare_number_value(zk_scalar *out, const zk_modulus *field, const char *number, size_t length,
                               zk_error *err);
