#include "proofs/groth16/circom/clean_input.h"

#include <inttypes.h>
#include <stdio.h>

#include "proofs/groth16/json.h"

#define EXACT_LIMIT (UINT64_C(1) << 53)
#define EXACT_LIMIT_TEXT "9007199254740992"

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

/* Needs digits with no leading zero. */
static bool is_above_limit(const char *digits, size_t count)
{
    const size_t width = strlen(EXACT_LIMIT_TEXT);
    return count > width || (count == width && memcmp(digits, EXACT_LIMIT_TEXT, width) > 0);
}

static void quote_negative(char out[ZK_JSON_RESPELT_SIZE], const char *digits, size_t count)
{
    zk_bn254_fr value = zk_bn254_fr_zero();
    const zk_bn254_fr ten = zk_bn254_fr_from_u64(10);
    for (size_t i = 0; i < count; i++)
        value = zk_bn254_fr_sub(zk_bn254_fr_mul(value, ten), zk_bn254_fr_from_u64((uint64_t)digits[i] - '0'));
    char decimal[ZK_DECIMAL_SIZE];
    snprintf(out, ZK_JSON_RESPELT_SIZE, "\"%s\"", zk_decimal(decimal, zk_bn254_fr_to_integer(value).word));
    explicit_bzero(decimal, sizeof decimal);
    explicit_bzero(&value, sizeof value);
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
    for (const char *at = digits; at < stop && value < EXACT_LIMIT; at++) {
        if (*at == '.') continue;
        if (places-- > 0)
            value = 10 * value + (uint64_t)(*at - '0');
        else if (*at != '0')
            return zk_fail(err, ZK_E_INPUT,
                           "found a number with a fraction, expected an integer: scale or round it first");
    }
    for (; places > 0 && value > 0 && value < EXACT_LIMIT; places--) value *= 10;
    *out = value;
    if (value < EXACT_LIMIT) return ZK_OK;
    return zk_fail(err, ZK_E_INPUT,
                   "found a floating-point number of 2^53 or more, which may have been rounded already: "
                   "write all the integer's digits, in quotes");
}

static zk_status respell(char out[ZK_JSON_RESPELT_SIZE], const char *number, size_t length, zk_error *err)
{
    const bool is_negative = *number == '-';
    const char *digits = number + is_negative, *end = number + length;
    size_t count = 0;
    while (digits + count < end && is_digit(digits[count])) count++;

    if (digits + count < end) {
        uint64_t value;
        const zk_status status = read_whole(&value, digits, count, end, err);
        if (status == ZK_OK)
            snprintf(out, ZK_JSON_RESPELT_SIZE, "%s%" PRIu64, is_negative && value > 0 ? "-" : "", value);
        return status;
    }
    if (!is_above_limit(digits, count)) return ZK_OK;
    if (is_negative)
        quote_negative(out, digits, count);
    else
        snprintf(out, ZK_JSON_RESPELT_SIZE, "\"%.*s\"", (int)count, digits);
    return ZK_OK;
}

zk_status zk_circom_input_clean(zk_json_copy *out, const char *path, zk_writer *write, void *context,
                                zk_error *err)
{
    return zk_json_stream(out, path, respell, write, context, err);
}
