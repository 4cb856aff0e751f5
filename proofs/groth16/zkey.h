/* snarkjs's Groth16 proving keys. An open one holds no memory to speak of. */
#pragma once

#include "proofs/groth16/key.h"

/* snarkjs's root of order 2^log_n: a power of 5, the least non-square in the scalar field of each curve. It
 * need not be the field's standard root. */
zk_scalar zk_zkey_root_of_unity(const zk_curve *curve, unsigned log_n);

/* The header of such a key but for its terms and points, which is enough to plan for it. */
zk_groth16_header zk_zkey_outline(const zk_curve *curve, uint64_t wires, uint64_t signals, unsigned log_rows);

/* Words by which these two refusals can be told from the others. */
#define ZK_ZKEY_NOT_GROTH16 "expected a Groth16 key"
#define ZK_ZKEY_OTHER_CURVE "expected a key for the curve"

/* Checks the container, the protocol, the curve, the header and the size of every section. The second
 * borrows the memory until the key is closed, and the third takes the source.
 * Fails:  ZK_E_INPUT, also for a pipe; ZK_E_SYSTEM; ZK_E_NOMEM. *out is then NULL. */
zk_status zk_zkey_open(zk_groth16_key **out, const char *path, zk_error *err);
zk_status zk_zkey_open_memory(zk_groth16_key **out, const void *memory, uint64_t size, zk_error *err);
zk_status zk_zkey_open_source(zk_groth16_key **out, zk_source source, zk_error *err);
