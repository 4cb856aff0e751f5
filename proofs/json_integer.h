/* Integers of up to 256 bits, as users' JSON files hold coordinates and public values. */
#pragma once

#include "core/algebra/modulus.h"
#include "core/sys/json.h"

#define ZK_DECIMAL_SIZE 79 /* the digits of 2^256, and a terminator */

/* Writes the integer as a C string, and gives out. */
char *zk_decimal(char out[ZK_DECIMAL_SIZE], const uint64_t integer[ZK_SCALAR_WORDS]);

/* Takes a string of decimal digits, or of 0x and hex digits, or a bare number below 2^53.
 * Fails:  ZK_E_INPUT, saying what is wrong; the caller adds where. */
zk_status zk_json_read_integer(uint64_t out[ZK_SCALAR_WORDS], json_object *value, zk_error *err);

/* Reports "expected ..., found ...", for a value that may be NULL. Gives ZK_E_INPUT. */
zk_status zk_json_refuse_value(json_object *value, const char *expected, zk_error *err);
