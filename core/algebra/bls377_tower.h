/* BLS12-377: the extensions of Fq, and G2. */
#pragma once

#include "core/algebra/bls377.h"

typedef struct {
    zk_bls377_fq c0, c1;
} zk_bls377_fq2;

#include "core/algebra/bls377_tower_constants.h"

#define ZK_C zk_bls377
#include "core/algebra/fq2.tmpl.h"
#define ZK_C zk_bls377
#include "core/algebra/fq6.tmpl.h"
#define ZK_C zk_bls377
#include "core/algebra/fq12.tmpl.h"

#define ZK_G zk_bls377_g2
#define ZK_F zk_bls377_fq2
#include "core/algebra/curve.tmpl.h"
