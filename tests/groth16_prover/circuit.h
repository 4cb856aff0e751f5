/* Circuits to prove, as the bytes of a key and a witness. */
#pragma once

#include "core/algebra/bn254_tower.h"
#include "proofs/groth16/practice.h"
#include "proofs/groth16/wtns.h"
#include "proofs/groth16/zkey.h"

typedef struct {
    uint8_t *bytes;
    size_t size;
} zk_test_file;

typedef struct {
    zk_test_file key_file, witness_file;
    zk_groth16_key *key; /* over key_file, so that a change to its points or terms takes effect */
    zk_scalar *values;   /* a copy of the witness, which a test may change */
    uint64_t wires;
} zk_test_circuit;

typedef struct {
    uint64_t wires, signals, constraints;
    unsigned terms_a_row; /* in each of A and B */
    bool shuffled;        /* the terms are in no order */
} zk_test_shape;

/* Random constraints, which a random witness with zeros, ones and r - 1 in it satisfies. The setup is slow
 * and plain, and shares nothing with the practice key's. */
zk_test_circuit zk_test_circuit_make(zk_test_shape shape);

zk_test_circuit zk_test_circuit_practice(unsigned log_n, zk_witness_kind witness); /* on BN254 */
zk_test_circuit zk_test_circuit_of_practice(zk_practice_shape shape);

/* A key of one wire whose 2^log_n points H are all at infinity: quick to make, and good only for planning. */
zk_test_circuit zk_test_circuit_hollow(unsigned log_n);

void zk_test_circuit_free(zk_test_circuit *circuit);

/* Brings the witness file up to date with `values`, and opens it. */
zk_wtns *zk_test_witness_open(const zk_test_circuit *circuit);

/* Where a section's bytes start. */
uint8_t *zk_test_section(zk_test_file file, uint32_t id);

/* The key's sections. */
enum {
    ZK_TEST_HEADER = 2,
    ZK_TEST_IC,
    ZK_TEST_TERMS,
    ZK_TEST_A,
    ZK_TEST_B1,
    ZK_TEST_B2,
    ZK_TEST_C,
    ZK_TEST_H
};
