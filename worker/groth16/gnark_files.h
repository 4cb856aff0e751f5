/* `zkrig prove` and `zkrig verify`, for gnark's files. */
#pragma once

#include "proofs/groth16/verifier.h"
#include "worker/groth16/prove_files.h"

/* As zk_prove_files, for a key for a pool and a solved witness, which stays in its file. */
zk_status zk_prove_gnark_files(zk_prove_report *out, const zk_prove_job *job, zk_error *err);

/* Whether the path is a file that starts as a verifying key does, alone or in a pool's JSON, or as a key for
 * a pool. So do bytes of no known kind, which may be a key for another curve. */
bool zk_is_gnark_key(const char *path);

/* `paths` are those of such a key; the public inputs, as gnark's witness or a JSON list; and the proof, as
 * its bytes or a pool's JSON. Gives ZK_OK for a false proof too. */
zk_status zk_verify_gnark_files(zk_groth16_verdict *out, const char *const *paths, zk_error *err);
