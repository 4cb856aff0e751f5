#include "runtime/column.h"

#include "core/algebra/scalar.h"

zk_status zk_column_value(zk_scalar *out, const zk_column *column, uint32_t row, const zk_modulus *field,
                          zk_error *err)
{
    *out = (zk_scalar){{0}};
    if (row >= column->rows) return ZK_OK;
    const size_t bytes = zk_column_value_bytes(column);
    const zk_status status = zk_extent_read(out, column->values, (uint64_t)row * bytes, bytes, err);
    if (column->width != ZK_WIDTH_PACKED) *out = zk_scalar_from_integer(*out, field);
    return status;
}
