/* BN254: the pairing and the subgroup tests. */
#pragma once

#include "core/algebra/bn254_tower.h"

#define ZK_C zk_bn254
#define ZK_CLOSING_LINES 2
#include "core/algebra/pairing.tmpl.h"
