/* Small practice circuits, each with a key of its own. */
#pragma once

#include "pool/client/key_cache.h"
#include "proofs/groth16/json.h"
#include "proofs/groth16/system.h"
#include "proofs/groth16/verifier.h"

#define ZK_TEST_CIRCUITS 4

typedef struct {
    uint8_t *key, *witness;
    size_t key_bytes, witness_bytes;
    zk_key_hash hash;
    char hex[2 * ZK_SHA256_BYTES + 1];
    char route[96];       /* of its key, at a pool */
    uint8_t *bad_witness; /* well formed, and of the same size */
} zk_test_circuit;

/* Makes them all, once. As an unchecked fixture, it serves every test of a case. */
void zk_test_circuits_make(void);

/* 0 and 1 are of one size, and 2 and 3 of about twice that. */
const zk_test_circuit *zk_test_circuit_at(size_t index);

/* Any other circuit, with no bad witness. It borrows the bytes. */
zk_test_circuit zk_test_circuit_of(void *key, size_t key_bytes, void *witness, size_t witness_bytes);

/* Whether it verifies, with the public signals of the circuit's witness. */
bool zk_test_circuit_accepts_json(const zk_test_circuit *circuit, const char *proof);
