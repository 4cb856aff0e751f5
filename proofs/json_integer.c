#include "proofs/json_integer.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "core/algebra/words.h"

#define TEN_TO_19 10000000000000000000u

char *zk_wide_decimal(char *out, const uint64_t *integer, unsigned words)
{
    uint64_t rest[ZK_MAX_WORDS], groups[ZK_MAX_WORDS + 1]; /* of 19 digits, lowest first */
    memcpy(rest, integer, words * sizeof *rest);
    size_t count = 0;
    do {
        zk_u128 remainder = 0;
        for (unsigned i = words; i-- > 0; remainder %= TEN_TO_19) {
            remainder = remainder << 64 | rest[i];
            rest[i] = (uint64_t)(remainder / TEN_TO_19);
        }
        groups[count++] = (uint64_t)remainder;
    } while (!zk_words_are_zero(rest, words));

    char *end = out + sprintf(out, "%" PRIu64, groups[--count]);
    while (count > 0) end += sprintf(end, "%019" PRIu64, groups[--count]);
    return out;
}

char *zk_decimal(char out[ZK_DECIMAL_SIZE], const uint64_t integer[ZK_SCALAR_WORDS])
{
    return zk_wide_decimal(out, integer, ZK_SCALAR_WORDS);
}

zk_status zk_json_refuse_value(json_object *value, const char *expected, zk_error *err)
{
    return zk_fail(err, ZK_E_INPUT, "expected %s, found %s", expected,
                   value ? zk_json_excerpt(value).text : "nothing");
}

/* JavaScript rounds bare numbers above 2^53, so such a one may not be what its writer meant. */
zk_status zk_json_read_wide_integer(uint64_t *out, unsigned words, json_object *value, zk_error *err)
{
    memset(out, 0, words * sizeof *out);
    if (json_object_is_type(value, json_type_int)) {
        out[0] = (uint64_t)json_object_get_int64(value);
        if (out[0] >> 53 == 0) return ZK_OK;
        return zk_fail(err, ZK_E_INPUT,
                       "expected decimal digits in quotes, found a bare number that is negative or large");
    }
    const char *digits = json_object_is_type(value, json_type_string) ? json_object_get_string(value) : "";
    const bool is_hex = digits[0] == '0' && (digits[1] == 'x' || digits[1] == 'X');
    if (is_hex) digits += 2;
    if (!*digits || digits[strspn(digits, is_hex ? "0123456789abcdefABCDEF" : "0123456789")])
        return zk_json_refuse_value(value, "decimal digits, or 0x and hex digits, in quotes", err);
    for (const uint64_t base = is_hex ? 16 : 10; *digits; digits++) {
        uint64_t carry = (uint64_t)zk_hex_value(*digits);
        for (unsigned i = 0; i < words; i++) out[i] = zk_multiply_add(out[i], base, 0, &carry);
        if (carry)
            return zk_fail(err, ZK_E_INPUT, "expected a number below 2^%u, found %s", 64 * words,
                           zk_json_excerpt(value).text);
    }
    return ZK_OK;
}

zk_status zk_json_read_integer(uint64_t out[ZK_SCALAR_WORDS], json_object *value, zk_error *err)
{
    return zk_json_read_wide_integer(out, ZK_SCALAR_WORDS, value, err);
}
