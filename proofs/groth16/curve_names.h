/* What snarkjs and circom call the curves. */
#pragma once

#include "core/algebra/pairing_curve.h"
#include "core/sys/text.h"

/* As in their JSON, and after circom's --prime: "bn128". */
const char *zk_circom_curve_name(const zk_curve *curve);

/* Whether a label is that name, which has only digits and lower-case letters. As snarkjs does, this compares
 * only letters and digits, in either case. */
bool zk_snarkjs_spells(const char *label, const char *name);

/* Takes snarkjs's other names too. NULL if the label is no curve's. */
const zk_curve *zk_circom_curve_named(const char *label);

/* A generator names its curve by the order of the scalar field. False if that is no curve's. */
bool zk_curve_of_scalars(zk_curve_id *out, const zk_scalar *prime);

/* Every curve, with "or" between, for a message. */
zk_short_text zk_curve_names(void);
zk_short_text zk_circom_curve_names(void);
