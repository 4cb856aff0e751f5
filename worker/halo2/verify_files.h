/* `zkrig verify`, for a halo2 key. */
#pragma once

#include "proofs/halo2/verifier.h"

/* Whether the path is a file that starts as a verifying key does, alone or in a pool's JSON, or as a proving
 * key. A pipe is not looked into, as that would take from it. */
bool zk_is_halo2_key(const char *path);

/* `paths` are those of the key, the instances and the proof, which is its bytes or a pool's JSON. The last
 * two may be pipes, or "-" for standard input. Gives ZK_OK for a false proof too. */
zk_status zk_verify_halo2_files(zk_halo2_verdict *out, const char *const *paths, zk_error *err);
