/* BLS12-381: the pairing and the subgroup tests. */
#pragma once

#include "core/algebra/bls381_tower.h"

#define ZK_C zk_bls381
#include "core/algebra/pairing.tmpl.h"

/* As zk_bls381_g1_mul_many. A point outside G2 gives a meaningless sum. */
zk_bls381_g2 zk_bls381_g2_mul_many(const zk_bls381_g2_affine *points, const zk_bls381_fr *factors,
                                   size_t count);
