/* One verification, from files: what `zkrig verify` and the drop-in `verifier` share. */
#pragma once

#include "proofs/groth16/verifier.h"
#include "worker/input_files.h"

/* Reads the key, unless it is a .zkey. */
zk_status zk_read_key_input(zk_key_input *out, const char *path, zk_error *err);

/* `paths` are those of the key (in JSON, or a .zkey), the public signals and the proof. Gives ZK_OK for a
 * false proof too. */
zk_status zk_verify_files(zk_groth16_verdict *out, const zk_key_input *key, const char *const *paths,
                          zk_error *err);
