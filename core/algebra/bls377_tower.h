/* BLS12-377: the extensions of Fq, and G2. */
#pragma once

#include "core/algebra/bls377.h"

typedef struct {
    zk_bls377_fq c0, c1;
} zk_bls377_fq2;

typedef struct {
    zk_bls377_fq2 x, y;
} zk_bls377_g2_affine;
