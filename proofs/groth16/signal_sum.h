/* The verifier's sum over the public signals: an MSM that is small, and needs no device or memory. */
#pragma once

#include "core/algebra/bn254.h"

/* The sum of signals[i] * points[i]. Needs points of the curve, and plain integers below r. */
zk_bn254_g1 zk_groth16_signal_sum(const zk_bn254_g1_affine *points, const zk_scalar *signals, uint64_t count);

/* That sum for each of several rows of signals, times the row's weight, all added up. The weights are in
 * Montgomery form. */
zk_bn254_g1 zk_groth16_weighted_signal_sum(const zk_bn254_g1_affine *points, uint64_t count,
                                           const zk_scalar *const *rows, const zk_bn254_fr *weights,
                                           size_t row_count);
