/* BN254: the pairing and the subgroup tests. */
#pragma once

#include "core/algebra/bn254_tower.h"

#define ZK_C zk_bn254
#include "core/algebra/pairing.tmpl.h"

/* As zk_bn254_g1_mul_many. A point outside G2 gives a meaningless sum. */
zk_bn254_g2 zk_bn254_g2_mul_many(const zk_bn254_g2_affine *points, const zk_bn254_fr *factors, size_t count);
