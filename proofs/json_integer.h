/* Integers as users' JSON files hold coordinates and public values: of ZK_SCALAR_WORDS words, or of up to
 * ZK_MAX_WORDS where a function asks how many. */
#pragma once

#include "core/algebra/modulus.h"
#include "core/sys/json.h"

#define ZK_DECIMAL_SIZE 79       /* the digits of 2^256, and a terminator */
#define ZK_WIDE_DECIMAL_SIZE 117 /* likewise of 2^384 */

/* Writes the integer as a C string, and gives out. */
char *zk_decimal(char out[ZK_DECIMAL_SIZE], const uint64_t integer[ZK_SCALAR_WORDS]);
char *zk_wide_decimal(char *out, const uint64_t *integer, unsigned words);

/* Takes a string of decimal digits, or of 0x and hex digits, or a bare number below 2^53.
 * Fails:  ZK_E_INPUT, saying what is wrong; the caller adds where. */
zk_status zk_json_read_integer(uint64_t out[ZK_SCALAR_WORDS], json_object *value, zk_error *err);
zk_status zk_json_read_wide_integer(uint64_t *out, unsigned words, json_object *value, zk_error *err);

/* Reports "expected ..., found ...", for a value that may be NULL. Gives ZK_E_INPUT. */
zk_status zk_json_refuse_value(json_object *value, const char *expected, zk_error *err);
