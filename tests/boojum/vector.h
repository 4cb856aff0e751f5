/* One commitment by the boojum crate. Word i of its input, counting down each column in turn, is (i + 1)^3
 * times 0x9e3779b97f4a7c15, mod 2^64. */
#pragma once

#include "proofs/boojum/tree.h"

typedef struct {
    zk_boojum_shape shape;
    uint64_t checksum; /* sum = 3 * sum + word, mod 2^64, over every block of each column in turn */
    uint64_t leaf;     /* whose path is given */
    zk_gl_digest cap[16], path[16];
} zk_boojum_vector;
