/* Groth16 verification. It runs on the calling thread and on core/algebra alone, so it shares no
 * kernel with the devices whose proofs it checks. */
#pragma once

#include "proofs/groth16/key.h"

/* Why any bytes are not a point of the group, as words to follow the point's name; or NULL if they are. */
const char *zk_groth16_fault_in_g1(const zk_curve *curve, const zk_any_g1 *point);

/* A verifying key, checked and prepared. It is immutable, so any number of threads may use it. */
typedef struct zk_groth16_verifier zk_groth16_verifier;

/* What one takes, for the caller to charge to its budget. */
uint64_t zk_groth16_verifier_bytes(const zk_curve *curve, uint64_t signal_count);

/* The verifier keeps nothing of its argument. Either takes about as long as checking one proof, and on
 * a curve with a cofactor a subgroup test for each signal.
 * Fails:  ZK_E_INPUT for a point that is outside its group; ZK_E_NOMEM; ZK_E_SYSTEM. *out is then NULL. */
zk_status zk_groth16_verifier_new(zk_groth16_verifier **out, const zk_groth16_vkey *vkey, zk_error *err);
zk_status zk_groth16_verifier_of_key(zk_groth16_verifier **out, const zk_groth16_key *key, zk_error *err);

/* NULL is allowed. */
void zk_groth16_verifier_free(zk_groth16_verifier *verifier);

const zk_curve *zk_groth16_verifier_curve(const zk_groth16_verifier *verifier);

/* Whether to warn with ZK_GROTH16_FORGEABLE. */
bool zk_groth16_verifier_is_forgeable(const zk_groth16_verifier *verifier);

typedef struct {
    bool is_valid;
    char reason[160]; /* why not, worded like an error's message */
} zk_groth16_verdict;

/* Judges a proof, whose points may be any bytes, against signals that may be any integers. Allocates nothing.
 * Gives:  ZK_OK for a false proof too.
 * Fails:  ZK_E_INPUT if the key is for another number of signals; out->is_valid is then false. */
zk_status zk_groth16_verify(zk_groth16_verdict *out, const zk_groth16_verifier *verifier,
                            const zk_groth16_proof *proof, const zk_scalar *signals, uint64_t signal_count,
                            zk_error *err);

/* A proof, and as many signals as its key has. */
typedef struct {
    const zk_groth16_proof *proof;
    const zk_scalar *signals;
    const zk_any_g1 *committed; /* or NULL; added to the sum over IC, and may be any bytes */
    zk_groth16_verdict verdict; /* out */
} zk_groth16_claim;

/* Gives each claim the verdict that zk_groth16_verify would, but checks up to 64 at once, with random
 * weights. A check that holds a false proof passes at most once in 2^128.
 * Fails:  ZK_E_SYSTEM if no weights can be drawn; the claims not yet judged are then not valid.
 * Allocates nothing, and takes under 115 KB of stack for any count and curve. */
zk_status zk_groth16_verify_many(zk_groth16_claim *claims, size_t count, const zk_groth16_verifier *verifier,
                                 zk_error *err);
