#include "proofs/groth16/circom/interface.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/sys/json.h"
#include "proofs/groth16/curve_names.h"

enum { HASH, FIRST, COUNT, NAME };

static int by_hash(const void *one, const void *other)
{
    const zk_circom_signal *a = one, *b = other;
    return (a->hash > b->hash) - (a->hash < b->hash);
}

zk_status zk_circom_interface_index(zk_circom_interface *interface, zk_error *err)
{
    zk_circom_signal *signals = interface->signals;
    if (signals) qsort(signals, interface->signal_count, sizeof *signals, by_hash);
    bool is_sound = interface->inputs <= ZK_CIRCOM_MAX_INPUTS;
    for (uint32_t i = 0; signals && i < interface->signal_count; i++)
        is_sound &= (i == 0 || signals[i].hash != signals[i - 1].hash) &&
                    (uint64_t)signals[i].first + signals[i].count <= interface->inputs;
    return is_sound ? ZK_OK : zk_fail(err, ZK_E_INPUT, "it is damaged: its list of inputs is inconsistent");
}

const zk_circom_signal *zk_circom_signal_named(const zk_circom_interface *interface, const char *name,
                                               size_t length)
{
    const zk_circom_signal wanted = {.hash = zk_circom_hash(name, length)};
    if (interface->signal_count == 0) return NULL;
    return bsearch(&wanted, interface->signals, interface->signal_count, sizeof wanted, by_hash);
}

void zk_circom_interface_destroy(zk_circom_interface *interface)
{
    for (uint32_t i = 0; interface->signals && i < interface->signal_count; i++)
        free(interface->signals[i].name);
    free(interface->signals);
    free(interface->public_inputs);
    *interface = (zk_circom_interface){0};
}

/* As text */

/* Any other is left out, since a name serves only in messages. */
static bool is_circom_name(const char *name)
{
    return name && !name[strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$.[]")];
}

zk_status zk_circom_interface_to_json(char **out, const zk_circom_interface *interface, zk_error *err)
{
    size_t size;
    *out = NULL;
    FILE *text = open_memstream(out, &size);
    if (!text) return zk_fail(err, ZK_E_NOMEM, "no memory for the generator's interface");
    fprintf(text, "{\"wires\":%" PRIu64 ",\"inputs\":%" PRIu32 ",\"signals\":[", interface->wires,
            interface->inputs);
    for (uint32_t i = 0; i < interface->signal_count; i++) {
        const zk_circom_signal *signal = &interface->signals[i];
        fprintf(text, "%s[%" PRIu64 ",%" PRIu32 ",%" PRIu32 ",", i ? "," : "", signal->hash, signal->first,
                signal->count);
        if (is_circom_name(signal->name))
            fprintf(text, "\"%s\"]", signal->name);
        else
            fputs("null]", text);
    }
    fputs("],\"public\":[", text);
    for (uint32_t i = 0; i < interface->public_count; i++) {
        if (i) fputc(',', text);
        if (interface->public_inputs[i] == ZK_CIRCOM_NO_INPUT)
            fputs("null", text);
        else
            fprintf(text, "%" PRIu32, interface->public_inputs[i]);
    }
    fputc(']', text);
    if (interface->curve != ZK_CURVE_BN254)
        fprintf(text, ",\"curve\":\"%s\"", zk_circom_curve_name(zk_curve_of(interface->curve)));
    fputc('}', text);
    const bool is_whole = !ferror(text);
    if (fclose(text) == 0 && is_whole) return ZK_OK;
    free(*out);
    *out = NULL;
    return zk_fail(err, ZK_E_NOMEM, "no memory for the generator's interface");
}

static uint32_t length_of(json_object *value)
{
    return json_object_is_type(value, json_type_array) ? (uint32_t)json_object_array_length(value) : 0;
}

static json_object *item(json_object *array, size_t index)
{
    return index < length_of(array) ? json_object_array_get_idx(array, index) : NULL;
}

static bool read_lists(zk_circom_interface *out, json_object *signals, json_object *public)
{
    out->signal_count = length_of(signals);
    out->public_count = length_of(public);
    out->signals = calloc(out->signal_count + 1, sizeof *out->signals);
    out->public_inputs = calloc(out->public_count + 1, sizeof *out->public_inputs);
    if (!out->signals || !out->public_inputs) return false;
    for (uint32_t i = 0; i < out->public_count; i++)
        out->public_inputs[i] =
            item(public, i) ? (uint32_t)json_object_get_uint64(item(public, i)) : ZK_CIRCOM_NO_INPUT;
    for (uint32_t i = 0; i < out->signal_count; i++) {
        json_object *signal = item(signals, i), *name = item(signal, NAME);
        out->signals[i] = (zk_circom_signal){
            .hash = json_object_get_uint64(item(signal, HASH)),
            .name = name ? strdup(json_object_get_string(name)) : NULL,
            .first = (uint32_t)json_object_get_uint64(item(signal, FIRST)),
            .count = (uint32_t)json_object_get_uint64(item(signal, COUNT)),
        };
        if (name && !out->signals[i].name) return false;
    }
    return true;
}

static zk_status read_curve(zk_curve_id *out, json_object *name, zk_error *err)
{
    const zk_curve *curve =
        name ? zk_circom_curve_named(json_object_get_string(name)) : zk_curve_of(ZK_CURVE_BN254);
    if (!curve) return zk_fail(err, ZK_E_INPUT, "it is damaged: its curve is unknown");
    *out = curve->id;
    return ZK_OK;
}

zk_status zk_circom_interface_from_json(zk_circom_interface *out, const char *text, zk_error *err)
{
    *out = (zk_circom_interface){0};
    zk_json json;
    zk_status status = zk_json_parse(&json, json_type_object, text, strlen(text), SIZE_MAX, err);
    if (status != ZK_OK) return status;
    out->wires = json_object_get_uint64(json_object_object_get(json.root, "wires"));
    out->inputs = (uint32_t)json_object_get_uint64(json_object_object_get(json.root, "inputs"));
    status = read_lists(out, json_object_object_get(json.root, "signals"),
                        json_object_object_get(json.root, "public"))
                 ? zk_circom_interface_index(out, err)
                 : zk_fail(err, ZK_E_NOMEM, "no memory for the generator's interface");
    if (status == ZK_OK) status = read_curve(&out->curve, json_object_object_get(json.root, "curve"), err);
    json_object_put(json.root);
    return status;
}
