/* Reads circom's input JSON as circom's own calculator does.
 *
 * A member's value is a number, arrays of numbers nested in any way, which are flattened, or a bus: an
 * object, or arrays of objects, whose members are named as in "path[3].left". Numbers are as in number.h, and
 * true and false are 1 and 0. Unlike that calculator, this reads large bare integers exactly, takes arrays in
 * which only some numbers have quotes, and refuses a signal that is given twice. */
#pragma once

#include "proofs/groth16/circom/interface.h"

/* Takes one of the circuit's input values, plain and reduced. */
typedef void zk_circom_input_store(void *context, uint32_t index, const zk_scalar *value);

/* Stores each value once, in any order, in linear time and with a bit of memory for each.
 * Needs:  an interface that is indexed.
 * Fails:  ZK_E_INPUT, naming the signal and quoting no value; ZK_E_SYSTEM; ZK_E_NOMEM. Some values may have
 *         been stored by then. */
zk_status zk_circom_input_read(const zk_source *input, const zk_circom_interface *interface,
                               zk_circom_input_store *store, void *context, zk_error *err);
