/* A graph's operators on OpenSSL's integers, sharing no arithmetic with the product. scripts/interop holds
 * the product to the crate itself. */
#pragma once

#include "proofs/groth16/circom/graph/operators.h"

/* For any kind with operands. A remainder by zero gives 0. */
zk_scalar zk_test_graph_operator(zk_graph_kind kind, zk_scalar a, zk_scalar b, zk_scalar c,
                                 const zk_modulus *field);
