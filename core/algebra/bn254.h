/* BN254: its two prime fields and G1. */
#pragma once

#include "core/algebra/catalog.h"

typedef struct {
    uint64_t word[4];
} zk_bn254_fq;
typedef zk_scalar zk_bn254_fr;

#include "core/algebra/bn254_constants.h"

#define ZK_F zk_bn254_fq
#include "core/algebra/field.tmpl.h"
#define ZK_F zk_bn254_fr
#include "core/algebra/field.tmpl.h"

#define ZK_G zk_bn254_g1
#define ZK_F zk_bn254_fq
#include "core/algebra/curve.tmpl.h"

/* (1, 2) */
static const zk_bn254_g1_affine zk_bn254_g1_generator = ZK_BN254_G1_GENERATOR;
