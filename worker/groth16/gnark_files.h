/* `zkrig prove` and `zkrig verify`, for gnark's files. */
#pragma once

#include "proofs/groth16/verifier.h"
#include "worker/groth16/prove_files.h"
#include "worker/input_files.h"

/* As zk_prove_files, for a key for a pool and a solved witness, which stays in its file. */
zk_status zk_prove_gnark_files(zk_prove_report *out, const zk_prove_job *job, zk_error *err);

/* Whether what was read starts as a verifying key does, or is one in a pool's JSON. Bytes of no known kind
 * count too, since they may be a key for another curve. */
bool zk_is_gnark_vkey(const zk_key_input *key);

/* `paths` are those of the key; the public inputs, as gnark's witness or a JSON list; and the proof, as
 * its bytes or a pool's JSON. Gives ZK_OK for a false proof too. */
zk_status zk_verify_gnark_files(zk_groth16_verdict *out, zk_key_input *key, const char *const *paths,
                                zk_error *err);
