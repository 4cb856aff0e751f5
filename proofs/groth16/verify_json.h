/* Verification, from the three JSON documents. */
#pragma once

#include "proofs/groth16/verifier.h"

typedef struct {
    const char *name; /* for messages */
    const char *text;
    size_t length;
} zk_document;

/* These fail as the functions of json.h and verifier.h do, with the document's name before the message. */
zk_status zk_groth16_verifier_of_json(zk_groth16_verifier **out, zk_document vkey, zk_error *err);
zk_status zk_groth16_verify_json(zk_groth16_verdict *out, const zk_groth16_verifier *verifier,
                                 zk_document signals, zk_document proof, zk_error *err);
