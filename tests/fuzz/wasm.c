/* A module that is accepted has an interface and a layout that a run can rely on, and can be rewritten. */
#include "proofs/groth16/circom/wasm/edits.h"
#include "proofs/groth16/circom/wasm/layout.h"
#include "proofs/groth16/circom/wasm/rewrite.h"
#include "tests/fuzz/fuzz.h"

static void check_interface(const zk_circom_interface *interface)
{
    uint64_t covered = 0;
    for (uint32_t i = 0; i < interface->signal_count; i++) {
        REQUIRE(interface->signals[i].first <= covered);
        covered = zk_max(covered, (uint64_t)interface->signals[i].first + interface->signals[i].count);
    }
    REQUIRE(covered == interface->inputs && interface->public_count < interface->wires);
    for (uint32_t i = 0; i < interface->public_count; i++)
        REQUIRE(interface->public_inputs[i] < interface->inputs ||
                interface->public_inputs[i] == ZK_CIRCOM_NO_INPUT);
}

/* Any change in the library keeps zk_wasm_rewrite from editing, so the bodies are also edited one by one. */
static void rewrite(const uint8_t *file, const zk_wasm_module *module, zk_curve_id curve)
{
    uint8_t *out = malloc(zk_wasm_rewritten_bytes(module));
    zk_wasm_sources sources = {.addresses = malloc(zk_wasm_most_sources(module) * sizeof(uint32_t) + 1)};
    REQUIRE(zk_wasm_rewrite(out, &sources, file, module, curve).bytes <= zk_wasm_rewritten_bytes(module));
    sources.count = 0;
    size_t growth = 0;
    for (uint32_t i = 0; i < module->body_count; i++) {
        const zk_wasm_code body = {file + module->bodies[i].at, module->bodies[i].bytes};
        if (i >= ZK_WASM_LIBRARY_FUNCTIONS)
            REQUIRE(zk_wasm_edit_arrays(out, body, module->import_count + ZK_WASM_FR_COPY, &sources) <=
                    out + body.size);
        else
            growth += zk_max((size_t)(zk_wasm_edit_library(out, body, i) - out), body.size) - body.size;
    }
    REQUIRE(growth < ZK_WASM_LIBRARY_GROWTH);
    free(sources.addresses);
    free(out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const zk_source file = zk_source_of_memory(data, size, "fuzzed");
    zk_error err = {0};
    zk_circom_interface interface = {0};
    zk_wasm_module module;
    zk_wasm_layout layout;
    if (accepted(zk_wasm_examine(&interface, &module, &layout, &file, UINT32_MAX, &err), &err)) {
        check_interface(&interface);
        REQUIRE(layout.shared_buffer + sizeof(zk_scalar) <= module.memory_bytes);
        REQUIRE(layout.wire_signals.at + interface.wires * sizeof(uint32_t) <= size);
        for (const zk_wasm_segment *it = module.segments; it < module.segments + module.segment_count; it++)
            REQUIRE(it->data.at + it->data.bytes <= size &&
                    it->address + it->data.bytes <= module.memory_bytes);
        rewrite(data, &module, interface.curve);
    }
    zk_wasm_module_destroy(&module);
    free(interface.signals);
    free(interface.public_inputs);
    return 0;
}
