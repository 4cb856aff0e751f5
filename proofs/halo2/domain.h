/* halo2's evaluation domains over BN254. Its roots of unity are powers of 7, where Groth16's are powers of 5,
 * so the two order a domain differently. */
#pragma once

#include "core/algebra/bn254.h"

#define ZK_HALO2_MAX_LOG_EXTENDED 28 /* the field has no larger domain */

/* omega, of order 2^log_n. */
zk_scalar zk_halo2_root(unsigned log_n);

/* The extended domain is the coset of ZETA, a cube root of 1. Row i of this part of it is the point
 * shift * omega^i, and has the index i * 2^log_extension + part in the whole. */
zk_scalar zk_halo2_part_shift(unsigned log_n, unsigned log_extension, uint64_t part);

/* Its powers times the domain are disjoint cosets, which label the permuted columns' cells. */
zk_scalar zk_halo2_delta(void);
