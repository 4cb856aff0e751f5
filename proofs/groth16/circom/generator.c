#include "proofs/groth16/circom/generator.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/sys/log.h"
#include "proofs/file_kind.h"
#include "proofs/groth16/circom/input.h"
#include "proofs/groth16/curve_names.h"
#include "proofs/groth16/wtns.h"

/* Before a witness's header, so that its values are as well aligned as its memory. */
#define PADDING_BYTES (128 - ZK_WTNS_HEADER_BYTES)

/* Mapping a smaller witness's pages anew takes as long as computing it, so it comes from the heap, which
 * reuses them.
 */
#define MAPPED_FROM (1 << 20)

static const zk_circom_format *const formats[] = {&zk_circom_wasm, &zk_circom_graph};

struct zk_generator {
    const zk_circom_format *format;
    zk_circom_interface interface;
    zk_generator_settings settings;
    zk_circom_program *program;
};

size_t zk_circom_list_formats(const char *out[ZK_MAX_GENERATOR_FORMATS])
{
    size_t count = 0;
    for (size_t i = 0; i < ZK_COUNT_OF(formats); i++) {
        zk_error why;
        if (!formats[i]->check_runnable || formats[i]->check_runnable(&why) == ZK_OK)
            out[count++] = formats[i]->name;
        else
            zk_log(ZK_LOG_DEBUG, "%s", why.message);
    }
    return count;
}

/* Opening */

static zk_status find_format(const zk_circom_format **out, const zk_source *file, zk_error *err)
{
    if (file->is_stream) return zk_fail(err, ZK_E_INPUT, "a witness generator must be a file, not a pipe");
    char head[ZK_FILE_HEAD_BYTES];
    const size_t size = zk_clamp(file->size, 1, sizeof head);
    const zk_status status = zk_source_read(head, file, 0, size, err);
    if (status != ZK_OK) return status;
    for (size_t i = 0; i < ZK_COUNT_OF(formats); i++) {
        *out = formats[i];
        if (size >= formats[i]->magic_bytes && memcmp(head, formats[i]->magic, formats[i]->magic_bytes) == 0)
            return ZK_OK;
    }
    const char *kind = zk_foreign_kind(head, size);
    if (!kind && zk_json_kind(head, size)) kind = "JSON: check the order of the arguments";
    return zk_fail(err, ZK_E_INPUT, "expected circom's .wasm or a graph of circom-witnesscalc's, found %s",
                   kind ? kind : "neither: compile the circuit with circom --wasm");
}

/* Sets the format, and the interface, which is to be destroyed either way. */
static zk_status examine(zk_generator *self, const zk_source *file, zk_circuit_shape shape, zk_error *err)
{
    zk_status status = find_format(&self->format, file, err);
    if (status == ZK_OK)
        status = self->format->describe(&self->interface, file, (uint32_t)shape.signals, err);
    if (status != ZK_OK) return status;
    const zk_curve *curve = zk_curve_of(shape.curve);
    if (shape.wires > 0 && shape.curve != self->interface.curve)
        return zk_fail(
            err, ZK_E_INPUT,
            "it makes witnesses for %s, but the key is for %s; compile the circuit with --prime %s",
            zk_curve_of(self->interface.curve)->name, curve->name, zk_circom_curve_name(curve));
    if (shape.wires > 0 && shape.wires != self->interface.wires)
        return zk_fail(err, ZK_E_INPUT,
                       "it makes witnesses of %" PRIu64 " values, but the key's circuit has %" PRIu64
                       " wires; make the generator and the key from the same compiled circuit",
                       self->interface.wires, shape.wires);
    if (self->interface.wires == 0 || self->interface.wires > UINT32_MAX)
        return zk_fail(err, ZK_E_INPUT, "it is damaged: it has %" PRIu64 " wires", self->interface.wires);
    return zk_circom_interface_index(&self->interface, err);
}

zk_status zk_circom_describe(char **interface, const char **format, const char *path, zk_circuit_shape shape,
                             zk_error *err)
{
    *interface = NULL;
    zk_generator self = {0};
    zk_source file;
    zk_status status = zk_source_open(&file, path, err);
    if (status == ZK_OK) status = examine(&self, &file, shape, err);
    if (status == ZK_OK) status = zk_circom_interface_to_json(interface, &self.interface, err);
    *format = status == ZK_OK ? self.format->name : NULL;
    zk_circom_interface_destroy(&self.interface);
    zk_source_close(&file);
    return status;
}

zk_status zk_circom_open(zk_generator **out, const char *path, zk_circuit_shape shape,
                         const zk_generator_settings *settings, zk_canceller canceller, zk_error *err)
{
    zk_generator *self = calloc(1, sizeof *self);
    *out = NULL;
    if (!self) return zk_fail(err, ZK_E_NOMEM, "no memory for a witness generator");
    self->settings = *settings;
    zk_source file;
    zk_status status = zk_source_open(&file, path, err);
    if (status == ZK_OK) status = examine(self, &file, shape, err);
    if (status == ZK_OK)
        status =
            self->format->compile(&self->program, &file, &self->interface, &self->settings, canceller, err);
    zk_source_close(&file);
    if (status == ZK_OK)
        *out = self;
    else
        zk_circom_close(self);
    return status;
}

void zk_circom_close(zk_generator *generator)
{
    if (!generator) return;
    if (generator->program) generator->format->free(generator->program);
    zk_circom_interface_destroy(&generator->interface);
    free(generator);
}

void zk_circom_discard_compiled(const char *cache_folder, const char *cache_label)
{
    for (size_t i = 0; i < ZK_COUNT_OF(formats); i++)
        if (formats[i]->discard_compiled) formats[i]->discard_compiled(cache_folder, cache_label);
}

/* Witnesses */

static void store_input(void *inputs, uint32_t index, const zk_scalar *value)
{
    ((zk_scalar *)inputs)[index] = *value;
}

static zk_status new_witness(zk_generated_witness *out, zk_budget *budget,
                             const zk_circom_interface *interface, zk_error *err)
{
    const uint64_t bytes = ZK_WTNS_HEADER_BYTES + interface->wires * sizeof(zk_scalar);
    zk_status status = zk_budget_take(budget, PADDING_BYTES + bytes, "the witness", err);
    if (status != ZK_OK) return status;
    void *memory = bytes < MAPPED_FROM ? malloc(PADDING_BYTES + bytes) : NULL;
    if (bytes >= MAPPED_FROM)
        status = zk_allocate(&memory, PADDING_BYTES + bytes, "the witness", err);
    else if (!memory)
        status = zk_fail(err, ZK_E_NOMEM, "the system has no memory left for a witness");
    if (status != ZK_OK) {
        zk_budget_give(budget, PADDING_BYTES + bytes);
        return status;
    }
    *out = (zk_generated_witness){(char *)memory + PADDING_BYTES, bytes, budget};
    zk_wtns_write_header(out->data, zk_curve_of(interface->curve), (uint32_t)interface->wires);
    return ZK_OK;
}

void zk_circom_free_witness(zk_generated_witness *witness)
{
    if (!witness->data) return;
    explicit_bzero(witness->data, witness->bytes);
    void *memory = (char *)witness->data - PADDING_BYTES;
    if (witness->bytes < MAPPED_FROM)
        free(memory);
    else
        zk_deallocate(memory, PADDING_BYTES + witness->bytes);
    zk_budget_give(witness->budget, PADDING_BYTES + witness->bytes);
    *witness = (zk_generated_witness){0};
}

/* A pool takes the interface's word for these, and would blame the rig for a proof of others. */
static zk_status check_public_inputs(const zk_circom_interface *interface, const zk_scalar *wires,
                                     const zk_scalar *inputs, zk_error *err)
{
    for (uint32_t i = 0; i < interface->public_count; i++) {
        const uint32_t input = interface->public_inputs[i];
        if (input != ZK_CIRCOM_NO_INPUT &&
            (input >= interface->inputs || memcmp(&wires[1 + i], &inputs[input], sizeof *wires) != 0))
            return zk_fail(err, ZK_E_SYSTEM,
                           "the generator is faulty: it changed public signal %" PRIu32 ", which is an input",
                           i);
    }
    return ZK_OK;
}

zk_status zk_circom_generate_from(zk_generated_witness *out, zk_generator *generator, const zk_source *input,
                                  zk_canceller canceller, zk_error *err)
{
    *out = (zk_generated_witness){0};
    const zk_circom_interface *interface = &generator->interface;
    zk_budget *budget = zk_device_describe(zk_executor_host(generator->settings.executor)->cpu)->memory;
    const uint64_t input_bytes = interface->inputs * sizeof(zk_scalar);
    void *inputs;
    zk_status status = zk_budget_alloc(&inputs, budget, input_bytes, "the input", err);
    if (status != ZK_OK) return status;
    status = zk_circom_input_read(input, interface, store_input, inputs, err);
    if (status == ZK_OK) status = new_witness(out, budget, interface, err);
    if (status == ZK_OK) {
        void *wires = (char *)out->data + ZK_WTNS_HEADER_BYTES;
        status = generator->format->run(wires, generator->program, inputs, canceller, err);
        if (status == ZK_OK) status = check_public_inputs(interface, wires, inputs, err);
    }
    if (status != ZK_OK) zk_circom_free_witness(out);
    if (inputs) explicit_bzero(inputs, input_bytes);
    zk_budget_free(budget, inputs, input_bytes);
    return status;
}

zk_status zk_circom_generate(zk_generated_witness *out, zk_generator *generator, const void *input,
                             uint64_t input_bytes, zk_canceller canceller, zk_error *err)
{
    const zk_source source = zk_source_of_memory(input, input_bytes, "the input");
    return zk_circom_generate_from(out, generator, &source, canceller, err);
}
