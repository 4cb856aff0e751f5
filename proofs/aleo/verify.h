/* Checks shares. A verifier serves one thread at a time, and allocates only when it is made. */
#pragma once

#include "proofs/aleo/setup.h"

typedef struct zk_aleo_verifier zk_aleo_verifier;

typedef enum {
    ZK_ALEO_VALID,
    ZK_ALEO_MALFORMED,   /* the commitment or the proof does not encode a point of G1 */
    ZK_ALEO_WRONG_PROOF, /* the pairing check failed */
} zk_aleo_outcome;

typedef struct {
    zk_aleo_outcome outcome;
    char reason[160]; /* empty for a valid share; holds no text from the share */
} zk_aleo_verdict;

/* The setup and the CPU device outlive the verifier. The device's budget is charged under 1 MiB. */
zk_status zk_aleo_verifier_new(zk_aleo_verifier **out, const zk_aleo_setup *setup, zk_device *cpu,
                               zk_error *err);

/* NULL is allowed. */
void zk_aleo_verifier_free(zk_aleo_verifier *verifier);

/* Decides whether the share's untrusted commitment and proof belong to its challenge, address and nonce.
 * Its target is for the caller to check first, with zk_aleo_target, which is far cheaper.
 * Needs:  the caller holds a compute slot.
 * Fails:  only if the check could not be made: ZK_E_INPUT if the challenge is not valid or is too large for
 *         the setup, or the device's error. The verdict is then not ZK_ALEO_VALID. */
zk_status zk_aleo_verify(zk_aleo_verdict *verdict, zk_aleo_verifier *verifier, const zk_aleo_share *share,
                         zk_error *err);

#define ZK_ALEO_MOST_AT_ONCE 16

/* The same for up to that many shares, of any challenges. Valid ones share one pairing check, which is most
 * of the cost; if any is wrong, each gets its own. */
zk_status zk_aleo_verify_many(zk_aleo_verdict *verdicts, zk_aleo_verifier *verifier,
                              const zk_aleo_share *shares, size_t count, zk_error *err);
