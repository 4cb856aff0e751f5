/* `zkrig verify`, for a halo2 key. */
#pragma once

#include "proofs/halo2/verifier.h"

/* Whether the path is a file that starts as such a key does. A pipe is not looked into, as that would take
 * from it. */
bool zk_is_halo2_vkey(const char *path);

/* `paths` are those of the key, the instances and the proof. The last two may be pipes, or "-" for standard
 * input. Gives ZK_OK for a false proof too. */
zk_status zk_verify_halo2_files(zk_halo2_verdict *out, const char *const *paths, zk_error *err);
