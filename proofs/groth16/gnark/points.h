/* gnark's encoding of points. Coordinates are plain big-endian integers, and in G2 the imaginary half comes
 * first. A raw point is x and y; a compressed one is x alone. The top bits of x say which, and which y. */
#pragma once

#include "core/algebra/pairing_curve.h"

typedef struct {
    const zk_curve *curve;
    zk_group_id group; /* one of the curve's two */
    bool is_compressed;
} zk_gnark_encoding;

size_t zk_gnark_point_bytes(zk_gnark_encoding encoding);

/* By a point's first byte. */
bool zk_gnark_is_compressed(const zk_curve *curve, uint8_t first_byte);

/* Gives NULL, or words that say what is wrong with the point. A raw one is not checked to be on the curve,
 * and none to be in its group. A compressed one costs a square root, and in G2 about three. `out` may overlap
 * the bytes. */
const char *zk_gnark_decode_point(void *out, zk_gnark_encoding encoding, const uint8_t *bytes);

/* Gives the end of what it wrote. */
uint8_t *zk_gnark_encode_point(uint8_t *out, zk_gnark_encoding encoding, const void *point);

/* A plain integer of so many words. */
void zk_gnark_decode_integer(uint64_t *out, const uint8_t *bytes, unsigned words);
uint8_t *zk_gnark_encode_integer(uint8_t *out, const uint64_t *integer, unsigned words);
