/* BLS12-381: its two prime fields and G1. */
#pragma once

#include "core/algebra/catalog.h"

typedef struct {
    uint64_t word[6];
} zk_bls381_fq;
typedef zk_scalar zk_bls381_fr;

#include "core/algebra/bls381_constants.h"

#define ZK_F zk_bls381_fq
#include "core/algebra/field.tmpl.h"
#define ZK_F zk_bls381_fr
#include "core/algebra/field.tmpl.h"

#define ZK_G zk_bls381_g1
#define ZK_F zk_bls381_fq
#include "core/algebra/curve.tmpl.h"

/* Zcash's, which every library uses. */
static const zk_bls381_g1_affine zk_bls381_g1_generator = ZK_BLS381_G1_GENERATOR;
