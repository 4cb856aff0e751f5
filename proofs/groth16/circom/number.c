#include "proofs/groth16/circom/number.h"

#include "core/algebra/scalar.h"
#include "core/sys/text.h"

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

/* A plain value times a Montgomery one is plain. */
static void fold(zk_quoted_number *number)
{
    const zk_scalar shifted =
        zk_scalar_mul(number->value, zk_scalar_from_integer((zk_scalar){{number->weight + 1}}, number->field),
                      number->field);
    number->value = zk_scalar_add(shifted, (zk_scalar){{number->latest}}, number->field);
    number->latest = number->weight = 0;
}

static void add_digit(zk_quoted_number *number, char character)
{
    const unsigned base = number->base ? number->base : 10, digit = (unsigned)zk_hex_value(character);
    if (digit >= base) {
        number->place = ZK_NO_NUMBER;
        return;
    }
    const bool may_be_prefix = number->place <= ZK_BEFORE_DIGITS && !number->base && digit == 0;
    number->place = may_be_prefix ? ZK_AFTER_ZERO : ZK_IN_DIGITS;
    if (number->weight >> 59) fold(number);
    number->latest = number->latest * base + digit;
    number->weight = (number->weight + 1) * base - 1;
}

/* 0 if it names none. */
static unsigned base_named(char letter)
{
    const int lower = letter | ' ';
    return lower == 'x' ? 16 : lower == 'o' ? 8 : lower == 'b' ? 2 : 0;
}

void zk_quoted_number_add(zk_quoted_number *number, char character)
{
    if (number->place == ZK_NO_NUMBER) return;
    if (character == ' ' || (character >= '\t' && character <= '\r')) {
        if (number->place == ZK_BEFORE_NUMBER) return;
        number->place = number->place == ZK_BEFORE_DIGITS ? ZK_NO_NUMBER : ZK_AFTER_NUMBER;
    } else if (number->place == ZK_AFTER_NUMBER) {
        number->place = ZK_NO_NUMBER;
    } else if (number->place == ZK_BEFORE_NUMBER && (character == '-' || character == '+')) {
        number->is_negative = character == '-';
        number->place = ZK_BEFORE_DIGITS;
    } else if (number->place == ZK_AFTER_ZERO && base_named(character)) {
        number->base = base_named(character);
        number->place = ZK_BEFORE_DIGITS;
    } else {
        add_digit(number, character);
    }
}

bool zk_quoted_number_value(zk_scalar *out, zk_quoted_number *number)
{
    fold(number);
    *out = number->is_negative ? zk_scalar_neg(number->value, number->field) : number->value;
    return number->place != ZK_NO_NUMBER && number->place != ZK_BEFORE_DIGITS;
}

/* From the letter e, or `end` for none. It saturates far beyond what a number's digits could make up for. */
static int64_t exponent_of(const char *at, const char *end)
{
    int64_t exponent = 0, sign = 1;
    for (; at < end; at++) {
        if (*at == '-') sign = -1;
        if (is_digit(*at) && exponent < INT32_MAX) exponent = 10 * exponent + (*at - '0');
    }
    return sign * exponent;
}

/* For a number that has a fraction or an exponent after `whole_digits` digits. */
static zk_status read_whole(uint64_t *out, const char *digits, size_t whole_digits, const char *end,
                            zk_error *err)
{
    const char *stop = digits;
    while (stop < end && *stop != 'e' && *stop != 'E') stop++;
    int64_t places = (int64_t)whole_digits + exponent_of(stop, end); /* digits yet to come before the point */
    uint64_t value = 0;
    for (const char *at = digits; at < stop && value < ZK_EXACT_DOUBLE_LIMIT; at++) {
        if (*at == '.') continue;
        if (places-- > 0)
            value = 10 * value + (uint64_t)(*at - '0');
        else if (*at != '0')
            return zk_fail(err, ZK_E_INPUT,
                           "found a number with a fraction, expected an integer: scale or round it first");
    }
    for (; places > 0 && value > 0 && value < ZK_EXACT_DOUBLE_LIMIT; places--) value *= 10;
    *out = value;
    if (value < ZK_EXACT_DOUBLE_LIMIT) return ZK_OK;
    return zk_fail(err, ZK_E_INPUT,
                   "found a floating-point number of 2^53 or more, which may have been rounded already: "
                   "write all the integer's digits, in quotes");
}

zk_status zk_bare_number_value(zk_scalar *out, const zk_modulus *field, const char *number, size_t length,
                               zk_error *err)
{
    zk_quoted_number integer = {field, .is_negative = *number == '-'};
    const char *digits = number + integer.is_negative, *end = number + length;
    size_t count = 0;
    while (digits + count < end && is_digit(digits[count])) count++;

    zk_status status = ZK_OK;
    if (digits + count < end)
        status = read_whole(&integer.latest, digits, count, end, err);
    else
        for (size_t i = 0; i < count; i++) add_digit(&integer, digits[i]);
    zk_quoted_number_value(out, &integer);
    explicit_bzero(&integer, sizeof integer);
    return status;
}
