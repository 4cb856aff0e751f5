#include "lib/api/columns.h"

#include "lib/api/inputs.h"

_Static_assert(ZKRIG_WIDTH_MONTGOMERY == ZK_WIDTH_PACKED, "a width is passed on as it is");

zk_status zk_api_check_entries(const void *array, size_t count, size_t expected, const char *name,
                               zk_error *err)
{
    if (count != expected)
        return zk_fail(err, ZK_E_MISUSE, "%s has %zu entries, and the key's circuit needs %zu", name, count,
                       expected);
    return count > 0 ? zk_api_check_pointer(array, name, err) : ZK_OK;
}

static zk_status check_column(const zkrig_engine *engine, zkrig_column column, uint32_t most_rows,
                              zk_error *err)
{
    const bool is_packed = column.width == ZKRIG_WIDTH_MONTGOMERY;
    if (!is_packed && !zk_is_integer_width(column.width))
        return zk_fail(err, ZK_E_MISUSE, "width is %u, expected 1, 2, 4, 8, 16, 32 or ZKRIG_WIDTH_MONTGOMERY",
                       column.width);
    if (column.rows > most_rows)
        return zk_fail(err, ZK_E_MISUSE, "rows is %u, and the key's circuit has room for %u", column.rows,
                       most_rows);
    if (column.rows == 0) return ZK_OK;
    if (!is_packed) return zk_api_check_given(column.values, "values", err);
    const zk_status status = zk_api_check_pointer(column.values, "values", err);
    if (status != ZK_OK) return status;
    return zk_check_scalars(zk_api_devices(engine)->host.threads, ZK_FIELD_BN254_FR, column.values,
                            column.rows, "values", err);
}

zk_status zk_api_read_column(zk_column *out, const zkrig_engine *engine, const zkrig_column *columns,
                             size_t index, uint32_t most_rows, const char *name, zk_error *err)
{
    const zkrig_column column = columns[index];
    *out = (zk_column){{.memory = column.values}, column.rows, column.width};
    const zk_status status = check_column(engine, column, most_rows, err);
    if (status != ZK_OK) zk_error_context(err, "%s[%zu]", name, index);
    return status;
}
