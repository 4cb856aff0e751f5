#include "proofs/groth16/circom/wasm/layout.h"

#include <stdlib.h>

#include "proofs/groth16/curve_names.h"

#define FLAG_BYTES offsetof(zk_wasm_element, long_value)
#define LEAST_TABLE_ENTRIES 256
#define ENTRY_BYTES 16
#define EARLY_ENTRY_BYTES 12 /* the first releases of circom 2.0 leave out the length */

enum { PRIME, SHARED_FLAGS, INPUT_TABLE, WIRE_SIGNALS, FIRST_SIGNAL, KNOWN_SEGMENTS };

static void require_layout(zk_wasm_reader *reader, bool condition, const char *part)
{
    if (!condition)
        zk_wasm_fail(
            reader, ZK_E_INPUT,
            "the module does not have %s as circom 2.0 to 2.2 write it; use the .wasm that circom made, "
            "unchanged",
            part);
}

static void require_field(zk_wasm_reader *reader, bool condition)
{
    if (!condition)
        zk_wasm_fail(reader, ZK_E_INPUT,
                     "the module is over another field than that of %s; compile the circuit with --prime %s",
                     zk_curve_names().text, zk_circom_curve_names().text);
}

static const zk_wasm_segment *find_segments(const zk_wasm_module *module)
{
    for (uint32_t i = 0; i + KNOWN_SEGMENTS <= module->segment_count; i++) {
        const zk_wasm_segment *known = &module->segments[i];
        const uint64_t shared = known[SHARED_FLAGS].address;
        if (shared + FLAG_BYTES == module->constants[ZK_WASM_SHARED_BUFFER] &&
            shared + sizeof(zk_wasm_element) <= known[INPUT_TABLE].address &&
            known[PRIME].data.bytes == sizeof(zk_scalar) &&
            known[FIRST_SIGNAL].data.bytes == sizeof(zk_wasm_element))
            return known;
    }
    return NULL;
}

static void find_layout(zk_wasm_layout *out, const zk_wasm_module *module, zk_wasm_reader *reader)
{
    *out = (zk_wasm_layout){0};
    const uint32_t *constants = module->constants;
    if (constants[ZK_WASM_VERSION] != 2)
        zk_wasm_fail(reader, ZK_E_INPUT, "the module is from circom %u; expected circom 2",
                     constants[ZK_WASM_VERSION]);
    require_field(reader, constants[ZK_WASM_FIELD_WORDS] == sizeof(zk_scalar) / sizeof(uint32_t));
    const zk_wasm_segment *known = find_segments(module);
    require_layout(reader, known, "its data");
    if (!known) return;

    zk_wasm_enter(reader, known[PRIME].data);
    zk_scalar prime;
    zk_curve_id curve = ZK_CURVE_BN254;
    for (size_t i = 0; i < ZK_SCALAR_WORDS; i++) prime.word[i] = zk_wasm_read_fixed(reader, 8);
    require_field(reader, zk_curve_of_scalars(&curve, &prime));
    const uint64_t wires = constants[ZK_WASM_WIRE_COUNT];
    require_layout(reader, wires > 0 && known[WIRE_SIGNALS].data.bytes == wires * sizeof(uint32_t),
                   "the list of its wires");
    *out = (zk_wasm_layout){constants[ZK_WASM_SHARED_BUFFER], known[FIRST_SIGNAL].address,
                            known[INPUT_TABLE].data, known[WIRE_SIGNALS].data, curve};
}

static int compare_signals(const void *a, const void *b)
{
    const uint32_t left = ((const zk_circom_signal *)a)->first, right = ((const zk_circom_signal *)b)->first;
    return (left > right) - (left < right);
}

/* Leaves the signals in order, with `first` counted from signal 0. */
static void read_input_table(zk_circom_interface *out, zk_wasm_reader *reader, zk_wasm_range table)
{
    const bool has_lengths = table.bytes != (uint64_t)LEAST_TABLE_ENTRIES * EARLY_ENTRY_BYTES;
    const uint64_t entries = has_lengths ? table.bytes / ENTRY_BYTES : LEAST_TABLE_ENTRIES;
    if (entries > ZK_CIRCOM_MAX_SIGNALS)
        zk_wasm_fail(reader, ZK_E_INPUT, "the module has room for %ju names of inputs; the limit is %u",
                     (uintmax_t)entries, ZK_CIRCOM_MAX_SIGNALS);
    if (reader->status != ZK_OK) return;
    out->signals = calloc(entries + 1, sizeof *out->signals);
    if (!out->signals) {
        zk_wasm_fail(reader, ZK_E_NOMEM, "the system has no memory for the module's inputs");
        return;
    }

    zk_wasm_enter(reader, table);
    for (uint64_t i = 0; i < entries; i++) {
        zk_circom_signal signal = {.hash = zk_wasm_read_fixed(reader, 8)};
        signal.first = (uint32_t)zk_wasm_read_fixed(reader, 4);
        if (has_lengths) signal.count = (uint32_t)zk_wasm_read_fixed(reader, 4);
        if (signal.hash != 0) out->signals[out->signal_count++] = signal;
    }
    qsort(out->signals, out->signal_count, sizeof *out->signals, compare_signals);
    for (uint32_t i = 0; i < out->signal_count && !has_lengths; i++) {
        const uint32_t end =
            i + 1 < out->signal_count ? out->signals[i + 1].first : out->signals[0].first + out->inputs;
        out->signals[i].count = end - out->signals[i].first;
    }
}

/* Counts `first` from the first input instead, and gives the index of that signal. */
static uint32_t number_inputs(zk_circom_interface *out, zk_wasm_reader *reader)
{
    const uint32_t first_input = out->signal_count ? out->signals[0].first : 0;
    uint64_t covered = 0;
    for (uint32_t i = 0; i < out->signal_count; i++) {
        zk_circom_signal *signal = &out->signals[i];
        signal->first -= first_input;
        require_layout(reader, signal->first <= covered, "the table of its inputs");
        covered = zk_max(covered, (uint64_t)signal->first + signal->count);
    }
    require_layout(reader, covered == out->inputs, "the table of its inputs");
    return first_input;
}

static void find_public_inputs(zk_circom_interface *out, zk_wasm_reader *reader, zk_wasm_range wire_signals,
                               uint32_t first_input, uint32_t count)
{
    if (reader->status != ZK_OK) return;
    out->public_inputs = calloc((size_t)count + 1, sizeof *out->public_inputs);
    if (!out->public_inputs) {
        zk_wasm_fail(reader, ZK_E_NOMEM, "the system has no memory for the module's public wires");
        return;
    }
    zk_wasm_enter(reader, wire_signals);
    require_layout(reader, zk_wasm_read_fixed(reader, 4) == 0, "the list of its wires");
    while (out->public_count < count) {
        const uint64_t input = zk_wasm_read_fixed(reader, 4) - first_input;
        out->public_inputs[out->public_count++] = input < out->inputs ? (uint32_t)input : ZK_CIRCOM_NO_INPUT;
    }
}

zk_status zk_wasm_examine(zk_circom_interface *out, zk_wasm_module *module, zk_wasm_layout *layout,
                          const zk_source *file, uint32_t public_count, zk_error *err)
{
    zk_wasm_reader reader = {.file = file, .err = err};
    zk_wasm_module_read(module, &reader);
    find_layout(layout, module, &reader);
    out->curve = layout->curve;
    out->wires = module->constants[ZK_WASM_WIRE_COUNT];
    out->inputs = module->constants[ZK_WASM_INPUT_COUNT];
    if (out->inputs > ZK_CIRCOM_MAX_INPUTS)
        zk_wasm_fail(&reader, ZK_E_INPUT, "the module has %u inputs; the limit is %u", out->inputs,
                     ZK_CIRCOM_MAX_INPUTS);

    read_input_table(out, &reader, layout->input_table);
    const uint32_t first_input = number_inputs(out, &reader);
    find_public_inputs(out, &reader, layout->wire_signals, first_input,
                       (uint32_t)zk_min(public_count, out->wires - 1));
    return reader.status;
}
