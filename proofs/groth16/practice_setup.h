/* The trusted setup of the practice circuit, as the discrete logarithms of the key's points. With a known
 * trapdoor they are plain arithmetic in Fr. All are in Montgomery form. */
#pragma once

#include "proofs/groth16/practice_circuit.h"

#define ZK_PRACTICE_PIECE 8192

typedef struct {
    zk_scalar tau, alpha, beta, gamma, delta;
} zk_practice_trapdoor;

/* delta is -gamma, so that zk_groth16_is_forgeable knows the key, even from its verifying key alone. */
zk_practice_trapdoor zk_practice_trapdoor_of(zk_practice_shape shape);

/* For up to ZK_PRACTICE_PIECE wires or rows. */
typedef struct {
    zk_scalar a[ZK_PRACTICE_PIECE], b[ZK_PRACTICE_PIECE], c[ZK_PRACTICE_PIECE];
    zk_scalar lagrange[ZK_PRACTICE_PIECE + ZK_PRACTICE_REACH]; /* working memory */
} zk_practice_logarithms;

/* Sets a, b and c to those of the points A, B and C of some private wires. */
void zk_practice_private_wires(zk_practice_logarithms *out, zk_practice_shape shape, uint64_t first,
                               uint64_t count);

/* Sets a, b and c to those of the points A, B and IC of the wires before the first private one. It takes a
 * pass over all rows, since all use the constant wire. */
void zk_practice_public_wires(zk_practice_logarithms *out, zk_practice_shape shape);

/* Sets a to those of the points H of some rows. */
void zk_practice_quotient(zk_practice_logarithms *out, zk_practice_shape shape, uint64_t first,
                          uint64_t count);
