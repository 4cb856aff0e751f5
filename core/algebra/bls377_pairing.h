/* BLS12-377: the pairing and the subgroup tests. */
#pragma once

#include "core/algebra/bls377_tower.h"

#define ZK_C zk_bls377
#include "core/algebra/pairing.tmpl.h"
