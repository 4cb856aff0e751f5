#include "proofs/groth16/circom/wasm/rewrite.h"

#include "proofs/groth16/circom/format.h"
#include "proofs/groth16/circom/wasm/edits.h"

/* The library is the same from circom 2.0 to 2.2, but its constants depend on the field, and its calls on the
 * number of imports. The hash need not be a strong one, since a forger spoils only its own witness. */
static bool has_known_library(const uint8_t *file, const zk_wasm_module *module, zk_curve_id curve)
{
    static const struct {
        zk_curve_id curve;
        uint32_t imports;
        uint64_t hash;
    } known[] = {
        {ZK_CURVE_BN254, 4, 0x9abf1debdd2069a8},
        {ZK_CURVE_BN254, 2, 0xa536398f14251d2c},
        {ZK_CURVE_BLS381, 4, 0x0c1e81d002506902},
    };
    if (module->body_count < ZK_WASM_LIBRARY_FUNCTIONS || module->exception_handler != 0) return false;
    const zk_wasm_range first = module->bodies[0], last = module->bodies[ZK_WASM_LIBRARY_FUNCTIONS - 1];
    const uint64_t hash = zk_circom_hash((const char *)file + first.at, last.at + last.bytes - first.at);
    for (size_t i = 0; i < ZK_COUNT_OF(known); i++)
        if (known[i].curve == curve && known[i].imports == module->import_count && known[i].hash == hash)
            return true;
    return false;
}

static uint8_t *put_number(uint8_t *out, uint64_t number)
{
    return zk_wasm_put(out, (zk_wasm_code)CODE(PADDED_LEB(number)));
}

/* Fills in the length that was left out at `start`, and gives `end`. */
static uint8_t *put_length(uint8_t *start, uint8_t *end)
{
    put_number(start, (uint64_t)(end - start) - PADDED_LEB_BYTES);
    return end;
}

static uint8_t *put_bodies(uint8_t *out, uint64_t *largest, zk_wasm_sources *sources, const uint8_t *file,
                           const zk_wasm_module *module, bool is_known)
{
    out = put_number(out, module->body_count);
    for (uint32_t i = 0; i < module->body_count; i++) {
        const zk_wasm_code body = {file + module->bodies[i].at, module->bodies[i].bytes};
        uint8_t *start = out + PADDED_LEB_BYTES, *end;
        if (!is_known)
            end = zk_wasm_put(start, body);
        else if (i < ZK_WASM_LIBRARY_FUNCTIONS)
            end = zk_wasm_edit_library(start, body, i);
        else
            end = zk_wasm_edit_arrays(start, body, module->import_count + ZK_WASM_FR_COPY, sources);
        *largest = zk_max(*largest, (uint64_t)(end - start));
        out = put_length(out, end);
    }
    return out;
}

uint64_t zk_wasm_rewritten_bytes(const zk_wasm_module *module)
{
    uint64_t bytes =
        ZK_WASM_HEADER_BYTES + ZK_WASM_LIBRARY_GROWTH + PADDED_LEB_BYTES * (module->body_count + 1ULL);
    for (unsigned id = SECTION_TYPE; id < SECTION_DATA; id++)
        bytes += 1 + PADDED_LEB_BYTES + module->sections[id].bytes;
    return bytes;
}

uint64_t zk_wasm_most_sources(const zk_wasm_module *module)
{
    return module->sections[SECTION_CODE].bytes / ZK_WASM_BYTES_PER_SOURCE;
}

zk_wasm_sizes zk_wasm_rewrite(uint8_t *out, zk_wasm_sources *sources, const uint8_t *file,
                              const zk_wasm_module *module, zk_curve_id curve)
{
    const bool is_known = has_known_library(file, module, curve);
    uint64_t largest_body = 0;
    uint8_t *end = mempcpy(out, file, ZK_WASM_HEADER_BYTES);
    for (unsigned id = SECTION_TYPE; id < SECTION_DATA; id++) {
        const zk_wasm_range section = module->sections[id];
        if (section.bytes == 0) continue;
        *end++ = (uint8_t)id;
        uint8_t *start = end + PADDED_LEB_BYTES;
        end = put_length(end, id == SECTION_CODE
                                  ? put_bodies(start, &largest_body, sources, file, module, is_known)
                                  : mempcpy(start, file + section.at, section.bytes));
    }
    return (zk_wasm_sizes){(uint64_t)(end - out), largest_body};
}
