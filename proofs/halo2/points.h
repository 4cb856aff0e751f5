/* The two ways in which halo2 stores a point of G1. */
#pragma once

#include "core/algebra/bn254.h"

#define ZK_HALO2_COMPRESSED_BYTES 32

/* Gives NULL, or what is wrong with the point, to follow its name: "is not on the curve". Infinity is
 * refused: a setup has it only if its secret is 0 or a root of unity, so it marks a damaged file. */
typedef const char *zk_halo2_point_reader(zk_bn254_g1_affine *out, const uint8_t *bytes);

/* x and y in Montgomery form. */
zk_halo2_point_reader zk_halo2_read_raw;

/* x as an integer, and the low bit of y in one of its two spare bits. Costs a square root. */
zk_halo2_point_reader zk_halo2_read_compressed;
