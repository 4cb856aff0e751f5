#include "proofs/groth16/circom/public_inputs.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/sys/json.h"
#include "proofs/groth16/circom/input.h"
#include "proofs/groth16/json.h"

typedef struct {
    uint32_t input;
    zk_scalar value;
} public_value;

/* Sorted by input. Signals that are the same input share one of its entries. */
typedef struct {
    public_value *values;
    uint32_t count;
} public_values;

static int by_input(const void *one, const void *other)
{
    const public_value *a = one, *b = other;
    return (a->input > b->input) - (a->input < b->input);
}

static public_value *find(const public_values *list, uint32_t input)
{
    return bsearch(&(public_value){.input = input}, list->values, list->count, sizeof *list->values,
                   by_input);
}

static void keep_if_public(void *list, uint32_t index, const zk_scalar *value)
{
    public_value *public = find(list, index);
    if (public) public->value = *value;
}

static void write_fixed(char *out, const zk_circom_interface *interface, const public_values *list)
{
    out = stpcpy(out, "[");
    for (uint32_t i = 0; i < interface->public_count; i++) {
        const uint32_t input = interface->public_inputs[i];
        char decimal[ZK_DECIMAL_SIZE];
        if (i) out = stpcpy(out, ",");
        if (input == ZK_CIRCOM_NO_INPUT)
            out = stpcpy(out, "null");
        else
            out = stpcpy(stpcpy(stpcpy(out, "\""), zk_decimal(decimal, find(list, input)->value.word)), "\"");
    }
    stpcpy(out, "]");
}

static zk_status read_fixed(char **out, const zk_source *input, const zk_circom_interface *interface,
                            zk_error *err)
{
    const uint32_t count = interface->public_count;
    public_values list = {calloc(count + 1, sizeof *list.values), count};
    *out = malloc(count * (ZK_DECIMAL_SIZE + sizeof "\"\"") + sizeof "[]");
    zk_status status =
        list.values && *out ? ZK_OK : zk_fail(err, ZK_E_NOMEM, "no memory for the public signals");
    if (status == ZK_OK) {
        for (uint32_t i = 0; i < count; i++) list.values[i].input = interface->public_inputs[i];
        qsort(list.values, count, sizeof *list.values, by_input);
        status = zk_circom_input_read(input, interface, keep_if_public, &list, err);
    }
    if (status == ZK_OK) write_fixed(*out, interface, &list);
    free(list.values);
    return status;
}

static zk_status check_expected(const char *fixed, const char *expected, zk_error *err)
{
    zk_scalar *signals;
    uint64_t count, departure = UINT64_MAX;
    zk_status status = zk_groth16_signals_from_json(&signals, &count, expected, strlen(expected), err);
    if (status != ZK_OK) return status;
    status = zk_circom_find_departure(&departure, fixed, signals, count, err);
    free(signals);
    if (status != ZK_OK || departure == UINT64_MAX) return status;
    return zk_fail(err, ZK_E_INPUT, "it makes public signal %" PRIu64 " other than the expected one",
                   departure);
}

zk_status zk_circom_check_input(char **fixed, const char *path, const char *interface, const char *expected,
                                zk_error *err)
{
    *fixed = NULL;
    zk_circom_interface parsed;
    zk_source input = {.file = -1};
    zk_status status = zk_circom_interface_from_json(&parsed, interface, err);
    if (status == ZK_E_INPUT)
        status = zk_fail(err, ZK_E_SYSTEM, "the generator's stored interface is damaged");
    if (status == ZK_OK) status = zk_source_open(&input, path, err);
    if (status == ZK_OK) status = read_fixed(fixed, &input, &parsed, err);
    if (status == ZK_OK && expected) status = check_expected(*fixed, expected, err);
    zk_source_close(&input);
    zk_circom_interface_destroy(&parsed);
    if (status == ZK_OK) return ZK_OK;
    free(*fixed);
    *fixed = NULL;
    return status;
}

zk_status zk_circom_find_departure(uint64_t *out, const char *fixed, const zk_scalar *signals, uint64_t count,
                                   zk_error *err)
{
    *out = UINT64_MAX;
    zk_json json;
    zk_status status = zk_json_parse(&json, json_type_array, fixed, strlen(fixed), SIZE_MAX, err);
    if (status != ZK_OK) return status;
    if (json_object_array_length(json.root) != count)
        status = zk_fail(err, ZK_E_INPUT, "the input was checked for %zu public signals, not %" PRIu64,
                         json_object_array_length(json.root), count);
    for (uint64_t i = 0; status == ZK_OK && i < count && *out == UINT64_MAX; i++) {
        json_object *value = json_object_array_get_idx(json.root, i);
        char decimal[ZK_DECIMAL_SIZE];
        if (value && strcmp(json_object_get_string(value), zk_decimal(decimal, signals[i].word)) != 0)
            *out = i;
    }
    json_object_put(json.root);
    return status;
}
