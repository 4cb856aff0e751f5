/* Proofs, public signals and verification keys in the JSON of snarkjs and rapidsnark. */
#pragma once

#include "core/sys/error.h"
#include "proofs/groth16/proof.h"
#include "proofs/json_integer.h"

#define ZK_GROTH16_MAX_JSON_BYTES ((size_t)256 << 20)

/* The readers take the text as zk_json_read does, numbers in decimal or as 0x and hex digits, and points in
 * affine or Jacobian coordinates. They ignore members that they do not know. They refuse a coordinate of q or
 * more, and leave it to the verifier to judge points and signals. A key that names no curve is BN254's. A
 * proof is read on its key's curve, and refused if it names another.
 * Gives:  *signals and out->ic, for the caller to free.
 * Fails:  ZK_E_INPUT, naming the member at fault; ZK_E_NOMEM. There is then nothing to free. */
zk_status zk_groth16_proof_from_json(zk_groth16_proof *out, const zk_curve *curve, const char *text,
                                     size_t length, zk_error *err);
zk_status zk_groth16_signals_from_json(zk_scalar **signals, uint64_t *count, const char *text, size_t length,
                                       zk_error *err);
zk_status zk_groth16_vkey_from_json(zk_groth16_vkey *out, const char *text, size_t length, zk_error *err);

typedef enum {
    ZK_JSON_AS_SNARKJS,    /* indented, and a proof names its curve; with a final newline */
    ZK_JSON_AS_RAPIDSNARK, /* one line without a newline */
} zk_groth16_json_style;

/* The writers give a C string, for the caller to free. Fail: ZK_E_NOMEM; *out is then NULL. */
zk_status zk_groth16_proof_to_json(char **out, const zk_curve *curve, const zk_groth16_proof *proof,
                                   zk_groth16_json_style style, zk_error *err);
zk_status zk_groth16_signals_to_json(char **out, const zk_scalar *signals, uint64_t count,
                                     zk_groth16_json_style style, zk_error *err);

/* As snarkjs exports it. Needs a key whose points are in their groups. */
zk_status zk_groth16_vkey_to_json(char **out, const zk_groth16_vkey *vkey, zk_error *err);
