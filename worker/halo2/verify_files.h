/* `zkrig verify`, for a halo2 key. */
#pragma once

#include "proofs/halo2/verifier.h"
#include "worker/input_files.h"

/* Whether what was read starts as a verifying key does, or is one in a pool's JSON. */
bool zk_is_halo2_vkey(const zk_key_input *key);

/* `paths` are those of the key, the instances and the proof, which is its bytes or a pool's JSON. Gives ZK_OK
 * for a false proof too. */
zk_status zk_verify_halo2_files(zk_halo2_verdict *out, zk_key_input *key, const char *const *paths,
                                zk_error *err);
