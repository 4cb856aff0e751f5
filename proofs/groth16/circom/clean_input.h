/* circom's input.json, in a form that every witness calculator reads alike.
 *
 * circom's calculators, in JavaScript and in C++, both pass a bare number through a double, which rounds
 * those above 2^53. Only the first takes a sign inside quotes, and the second rounds a fraction without a
 * word. So the clean form is UTF-8 with no byte-order mark or padding, in which
 *
 *     an integer above 2^53                 is the same digits in quotes;
 *     one below -2^53                       is its residue modulo the curve's r, in quotes;
 *     a whole number such as 3.0 or 2e3     is a bare integer, if its magnitude is below 2^53.
 *
 * Any other number with a fraction or an exponent is refused. All else, strings included, is left as it is.
 * Cleaning takes linear time and constant memory, wipes its buffers, and quotes nothing in a message. */
#pragma once

#include "core/algebra/pairing_curve.h"
#include "core/sys/json_stream.h"

/* Writes the clean form, in pieces of tens of KiB, unless `write` is NULL. The file may be a pipe.
 * Gives:  the size of the clean form, and in out->is_same whether the file is clean already.
 * Fails:  ZK_E_INPUT, with the line and the cause, unless it is one JSON object whose numbers are exact;
 *         ZK_E_SYSTEM; ZK_E_NOMEM; as `write` does. A part may have been written by then. */
zk_status zk_circom_input_clean(zk_json_copy *out, const char *path, zk_curve_id curve, zk_writer *write,
                                void *context, zk_error *err);
