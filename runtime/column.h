/* Columns of field elements that lie outside any device, in memory or in a file, with small values kept
 * small. */
#pragma once

#include "core/ranges.h"
#include "core/sys/source.h"

/* The width of packed elements, which are reduced and in Montgomery form. */
#define ZK_WIDTH_PACKED 0

/* All zero is a column of zeros. */
typedef struct {
    zk_extent values;
    uint32_t rows;  /* that are stored; all later ones are 0 */
    uint32_t width; /* ZK_WIDTH_PACKED, or the bytes of a little-endian integer, which is taken mod p */
} zk_column;

static inline size_t zk_column_value_bytes(const zk_column *column)
{
    return column->width == ZK_WIDTH_PACKED ? sizeof(zk_scalar) : column->width;
}

/* Any one row, as a packed element. Fails: as zk_extent_read. */
zk_status zk_column_value(zk_scalar *out, const zk_column *column, uint32_t row, const zk_modulus *field,
                          zk_error *err);
