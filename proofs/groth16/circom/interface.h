/* A generator's interface once its format has described it: looked up by name, and kept as text. */
#pragma once

#include "proofs/groth16/circom/format.h"

/* Sorts the signals by hash, as the lookup needs.
 * Fails:  ZK_E_INPUT if two have one hash, or any lies outside the inputs. */
zk_status zk_circom_interface_index(zk_circom_interface *interface, zk_error *err);

/* NULL if there is none. */
const zk_circom_signal *zk_circom_signal_named(const zk_circom_interface *interface, const char *name,
                                               size_t length);

/* A pool stores this text, so later releases must go on reading it:
 *     {"wires":7,"inputs":2,"signals":[[HASH,FIRST,COUNT,NAME or null],...],"public":[INPUT or null,...]}
 * It ends with a member such as "curve":"bls12381", unless that is BN254.
 * The reader's result is indexed, and is to be destroyed whatever the outcome. Fail: ZK_E_NOMEM; ZK_E_INPUT.
 */
zk_status zk_circom_interface_to_json(char **out, const zk_circom_interface *interface, zk_error *err);
zk_status zk_circom_interface_from_json(zk_circom_interface *out, const char *text, zk_error *err);

void zk_circom_interface_destroy(zk_circom_interface *interface);
