#include "proofs/halo2/instances.h"

#include <stdlib.h>
#include <string.h>

#include "proofs/json_integer.h"

#define MAX_JSON_VALUES ((size_t)1 << 21)

static zk_status read_column(zk_halo2_instance_column *out, size_t index, json_object *list, zk_error *err)
{
    if (!json_object_is_type(list, json_type_array))
        return zk_fail(err, ZK_E_INPUT,
                       "expected an array for instance column %zu, found %s: write even a single column as "
                       "[[\"1\", \"2\"]]",
                       index, list ? zk_json_excerpt(list).text : "null");
    out->count = json_object_array_length(list);
    out->values = malloc(zk_max(out->count, 1) * sizeof *out->values);
    if (!out->values) return zk_fail(err, ZK_E_NOMEM, "out of memory for %zu instances", out->count);
    zk_status status = ZK_OK;
    for (size_t row = 0; status == ZK_OK && row < out->count; row++) {
        status = zk_json_read_integer(out->values[row].word, json_object_array_get_idx(list, row), err);
        if (status != ZK_OK) zk_error_context(err, "instance column %zu, row %zu", index, row);
    }
    return status;
}

static zk_status read_columns(zk_halo2_instances *out, json_object *list, zk_error *err)
{
    const size_t count = json_object_array_length(list);
    out->columns = calloc(zk_max(count, 1), sizeof *out->columns);
    if (!out->columns) return zk_fail(err, ZK_E_NOMEM, "out of memory for %zu instance columns", count);
    out->column_count = count;
    zk_status status = ZK_OK;
    for (size_t i = 0; status == ZK_OK && i < count; i++)
        status = read_column(&out->columns[i], i, json_object_array_get_idx(list, i), err);
    return status;
}

zk_status zk_halo2_instances_from_json(zk_halo2_instances *out, const void *bytes, size_t size, zk_error *err)
{
    *out = (zk_halo2_instances){0};
    zk_json json;
    zk_status status = zk_json_read(&json, ZK_JSON_ARRAY, bytes, size, MAX_JSON_VALUES, err);
    if (status == ZK_OK) status = read_columns(out, json.root, err);
    json_object_put(json.root);
    if (status != ZK_OK) zk_halo2_instances_free(out);
    return status;
}

size_t zk_halo2_count_instances(const zk_halo2_instances *instances)
{
    size_t count = 0;
    for (size_t i = 0; i < instances->column_count; i++) count += instances->columns[i].count;
    return count;
}

zk_status zk_halo2_instances_to_json(char **out, const zk_halo2_instances *instances, zk_error *err)
{
    const size_t count = zk_halo2_count_instances(instances);
    *out = malloc(count * (ZK_DECIMAL_SIZE + sizeof ",\"\"") + (instances->column_count + 1) * sizeof ",[]");
    if (!*out) return zk_fail(err, ZK_E_NOMEM, "out of memory for %zu instances", count);
    char *end = stpcpy(*out, "["), digits[ZK_DECIMAL_SIZE];
    for (size_t i = 0; i < instances->column_count; i++) {
        end = stpcpy(end, i ? ",[" : "[");
        for (size_t row = 0; row < instances->columns[i].count; row++) {
            zk_decimal(digits, instances->columns[i].values[row].word);
            end = stpcpy(stpcpy(stpcpy(end, row ? ",\"" : "\""), digits), "\"");
        }
        end = stpcpy(end, "]");
    }
    stpcpy(end, "]");
    return ZK_OK;
}

void zk_halo2_instances_free(zk_halo2_instances *instances)
{
    for (size_t i = 0; i < instances->column_count; i++) free(instances->columns[i].values);
    free(instances->columns);
    *instances = (zk_halo2_instances){0};
}
