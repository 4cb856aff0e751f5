/* BLS12-377: its two prime fields and G1. */
#pragma once

#include "core/algebra/catalog.h"

typedef struct {
    uint64_t word[6];
} zk_bls377_fq;
typedef zk_scalar zk_bls377_fr;

#include "core/algebra/bls377_constants.h"

#define ZK_F zk_bls377_fq
#include "core/algebra/field.tmpl.h"
#define ZK_F zk_bls377_fr
#include "core/algebra/field.tmpl.h"

#define ZK_G zk_bls377_g1
#define ZK_F zk_bls377_fq
#include "core/algebra/curve.tmpl.h"

/* Our own choice. A setup file brings its own generator. */
static const zk_bls377_g1_affine zk_bls377_g1_generator = ZK_BLS377_G1_GENERATOR;
