/* BLS12-381: the extensions of Fq, and G2. */
#pragma once

#include "core/algebra/bls381.h"

typedef struct {
    zk_bls381_fq c0, c1;
} zk_bls381_fq2;

#include "core/algebra/bls381_tower_constants.h"

#define ZK_C zk_bls381
#include "core/algebra/fq2.tmpl.h"
#define ZK_C zk_bls381
#include "core/algebra/fq6.tmpl.h"
#define ZK_C zk_bls381
#include "core/algebra/fq12.tmpl.h"

#define ZK_G zk_bls381_g2
#define ZK_F zk_bls381_fq2
#include "core/algebra/curve.tmpl.h"

static const zk_bls381_g2_affine zk_bls381_g2_generator = ZK_BLS381_G2_GENERATOR;
