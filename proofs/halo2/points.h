/* The two ways in which halo2 stores a point. */
#pragma once

#include "core/algebra/bn254_tower.h"

#define ZK_HALO2_COMPRESSED_BYTES 32
#define ZK_HALO2_COMPRESSED_G2_BYTES 64

/* Gives NULL, or what is wrong with the point, to follow its name: "is not on the curve". Infinity is
 * refused: a setup has it only if its secret is 0 or a root of unity, so it marks a damaged file. */
typedef const char *zk_halo2_point_reader(zk_bn254_g1_affine *out, const uint8_t *bytes);

/* x and y in Montgomery form. */
zk_halo2_point_reader zk_halo2_read_raw;

/* x as an integer, and the low bit of y in one of its two spare bits. Costs a square root. */
zk_halo2_point_reader zk_halo2_read_compressed;

/* zkWasm's form of a point of G2: both halves of x, and in the top bit the low bit of y's first half. Gives
 * NULL, or what is wrong. */
const char *zk_halo2_read_compressed_g2(zk_bn254_g2_affine *out, const uint8_t *bytes);
