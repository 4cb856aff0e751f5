#include "proofs/groth16/circom/clean_input.h"

#include <stdio.h>

#include "proofs/groth16/circom/number.h"
#include "proofs/groth16/json.h"

#define EXACT_LIMIT_TEXT "9007199254740992" /* ZK_EXACT_DOUBLE_LIMIT */

/* Needs digits with no leading zero. */
static bool is_above_limit(const char *digits, size_t count)
{
    const size_t width = strlen(EXACT_LIMIT_TEXT);
    return count > width || (count == width && memcmp(digits, EXACT_LIMIT_TEXT, width) > 0);
}

static zk_status respell(char out[ZK_JSON_RESPELT_SIZE], const char *number, size_t length, const void *field,
                         zk_error *err)
{
    const bool is_negative = *number == '-';
    const char *digits = number + is_negative;
    const size_t count = length - is_negative;
    const bool is_integer =
        !memchr(digits, '.', count) && !memchr(digits, 'e', count) && !memchr(digits, 'E', count);
    if (is_integer && !is_above_limit(digits, count)) return ZK_OK;
    if (is_integer && !is_negative) {
        snprintf(out, ZK_JSON_RESPELT_SIZE, "\"%.*s\"", (int)count, digits);
        return ZK_OK;
    }

    /* A large negative integer's residue, or else a magnitude. */
    zk_scalar value;
    char decimal[ZK_DECIMAL_SIZE];
    const zk_status status = is_integer ? zk_bare_number_value(&value, field, number, length, err)
                                        : zk_bare_number_value(&value, field, digits, count, err);
    zk_decimal(decimal, value.word);
    if (is_integer)
        snprintf(out, ZK_JSON_RESPELT_SIZE, "\"%s\"", decimal);
    else
        snprintf(out, ZK_JSON_RESPELT_SIZE, "%s%s", is_negative && value.word[0] ? "-" : "", decimal);
    explicit_bzero(decimal, sizeof decimal);
    explicit_bzero(&value, sizeof value);
    return status;
}

zk_status zk_circom_input_clean(zk_json_copy *out, const char *path, zk_curve_id curve, zk_writer *write,
                                void *context, zk_error *err)
{
    return zk_json_stream(out, path, respell, zk_scalar_field_of(curve), write, context, err);
}
