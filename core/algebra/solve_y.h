/* Finds a point from its x, as a compressed point needs. Coordinates are packed, and in Montgomery form. */
#pragma once

#include "core/algebra/pairing_curve.h"

/* Each gives one of the two values of y, or false if no point has this x. The second needs Fq2 = Fq(i). */
bool zk_g1_solve_y(uint64_t *y, const zk_curve *curve, const uint64_t *x);
bool zk_g2_solve_y(uint64_t *y, const zk_curve *curve, const uint64_t *x);
