/* BN254: the extensions of Fq, and G2. */
#pragma once

#include "core/algebra/bn254.h"

typedef struct {
    zk_bn254_fq c0, c1;
} zk_bn254_fq2;

#include "core/algebra/bn254_tower_constants.h"

#define ZK_C zk_bn254
#include "core/algebra/fq2.tmpl.h"
#define ZK_C zk_bn254
#include "core/algebra/fq6.tmpl.h"
#define ZK_C zk_bn254
#include "core/algebra/fq12.tmpl.h"

#define ZK_G zk_bn254_g2
#define ZK_F zk_bn254_fq2
#include "core/algebra/curve.tmpl.h"

static const zk_bn254_g2_affine zk_bn254_g2_generator = ZK_BN254_G2_GENERATOR;
