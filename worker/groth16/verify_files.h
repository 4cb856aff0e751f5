/* One verification, from files: what `zkrig verify` and the drop-in `verifier` share. */
#pragma once

#include "proofs/groth16/verifier.h"

/* `paths` are those of the key (in JSON, or a .zkey), the public signals and the proof. JSON may come from a
 * pipe, or "-" for standard input. Gives ZK_OK for a false proof too. */
zk_status zk_verify_files(zk_groth16_verdict *out, const char *const *paths, zk_error *err);
