#include "runtime/column.h"

#include "core/algebra/scalar.h"

zk_status zk_extent_read(void *out, zk_extent extent, uint64_t at, uint64_t size, zk_error *err)
{
    if (!extent.file) {
        if (size > 0) memcpy(out, (const uint8_t *)extent.memory + extent.offset + at, size);
        return ZK_OK;
    }
    const zk_status status = zk_source_read(out, extent.file, extent.offset + at, size, err);
    if (status != ZK_OK) zk_error_context(err, "%s", extent.file->name);
    return status;
}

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
