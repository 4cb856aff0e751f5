/* The curve of Aleo's accounts: -x^2 + y^2 = 1 + 3021 x^2 y^2 over BLS12-377's scalar field. */
#pragma once

#include "core/algebra/bls377.h"

typedef enum {
    ZK_ALEO_X_IN_SUBGROUP, /* of prime order; the identity counts, as it does in snarkVM */
    ZK_ALEO_X_OUTSIDE_SUBGROUP,
    ZK_ALEO_X_OFF_CURVE,
} zk_aleo_x_kind;

/* What the better of the two points with this x is. */
zk_aleo_x_kind zk_aleo_edwards_classify(zk_bls377_fr x);
