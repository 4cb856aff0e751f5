/* The verifier's sum over the public signals: an MSM that is small, and needs no device or memory. */
#pragma once

#include "core/algebra/pairing_curve.h"

/* The sum of signals[i] * points[i]. Needs packed points of G1, and plain integers below r. */
zk_any_point zk_groth16_signal_sum(const zk_curve *curve, const void *points, const zk_scalar *signals,
                                   uint64_t count);

/* That sum for each of several rows of signals, times the row's weight, all added up. The weights are in
 * Montgomery form. */
zk_any_point zk_groth16_weighted_signal_sum(const zk_curve *curve, const void *points, uint64_t count,
                                            const zk_scalar *const *rows, const zk_scalar *weights,
                                            size_t row_count);
