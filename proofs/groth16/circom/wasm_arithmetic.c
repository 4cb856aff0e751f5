#include "proofs/groth16/circom/wasm_arithmetic.h"

#include "core/algebra/bn254.h"
#include "proofs/groth16/circom/format.h"

#define LIBRARY_FUNCTIONS 81

/* Where a request's three pointers go: the scratch of Fr_F1m_fromMontgomery, which no longer needs it. */
#define ARGUMENTS_ADDRESS 1504

/* circom's own codes are below 8. */
typedef enum { MULTIPLY = 32, FROM_MONTGOMERY, INVERT } request;

/* The place of each function in the library, and which of its parameters point to the operands and the
 * result. */
static const struct replacement {
    uint8_t function, request, pointers[3];
} replacements[] = {
    {15, INVERT, {0, 0, 2}},          /* Fr_int_inverseMod, whose modulus is always the prime */
    {20, MULTIPLY, {0, 1, 2}},        /* Fr_F1m_mul */
    {21, MULTIPLY, {0, 0, 1}},        /* Fr_F1m_square */
    {24, FROM_MONTGOMERY, {0, 0, 1}}, /* Fr_F1m_fromMontgomery */
};

/* The library's calls depend on the number of imports, which was two in the first releases of circom 2.0. */
static bool has_known_library(const uint8_t *file, const zk_wasm_module *module)
{
    if (module->body_count < LIBRARY_FUNCTIONS) return false;
    const zk_wasm_range first = module->bodies[0], last = module->bodies[LIBRARY_FUNCTIONS - 1];
    const uint64_t hash = zk_circom_hash((const char *)file + first.at, last.at + last.bytes - first.at);
    return (module->import_count == 4 && hash == UINT64_C(0x9abf1debdd2069a8)) ||
           (module->import_count == 2 && hash == UINT64_C(0xa536398f14251d2c));
}

#define PADDED_LEB_BYTES 5

/* Always of the same length, so that a size can be filled in afterwards. */
static uint8_t *put_padded_leb(uint8_t *out, uint64_t value)
{
    for (int i = 0; i < PADDED_LEB_BYTES; i++)
        *out++ = (uint8_t)((value >> 7 * i & 0x7f) | (i + 1 < PADDED_LEB_BYTES ? 0x80 : 0));
    return out;
}

#define PUT(out, ...) mempcpy(out, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

static uint8_t *put_request(uint8_t *out, const struct replacement *replacement, uint32_t handler)
{
    *out++ = 0; /* locals */
    for (uint8_t i = 0; i < 3; i++) {
        out = PUT(out, OP_I32_CONST, 0, OP_LOCAL_GET, replacement->pointers[i], OP_I32_STORE, 2);
        out = put_padded_leb(out, ARGUMENTS_ADDRESS + i * sizeof(uint32_t));
    }
    return PUT(out, OP_I32_CONST, replacement->request, OP_CALL, (uint8_t)handler, OP_END);
}

static uint8_t *put_body(uint8_t *out, const uint8_t *file, const zk_wasm_module *module, uint32_t function)
{
    for (size_t i = 0; i < ZK_COUNT_OF(replacements); i++)
        if (replacements[i].function == function)
            return put_request(out, &replacements[i], module->exception_handler);
    return mempcpy(out, file + module->bodies[function].at, module->bodies[function].bytes);
}

static uint8_t *put_code(uint8_t *out, const uint8_t *file, const zk_wasm_module *module)
{
    out = put_padded_leb(out, module->body_count);
    for (uint32_t i = 0; i < LIBRARY_FUNCTIONS; i++) {
        uint8_t *body = out + PADDED_LEB_BYTES, *end = put_body(body, file, module, i);
        put_padded_leb(out, (uint64_t)(end - body));
        out = end;
    }
    const zk_wasm_range code = module->sections[SECTION_CODE], last = module->bodies[LIBRARY_FUNCTIONS - 1];
    const uint64_t rest = last.at + last.bytes;
    return mempcpy(out, file + rest, code.at + code.bytes - rest);
}

size_t zk_wasm_rewrite(uint8_t *out, const uint8_t *file, const zk_wasm_module *module)
{
    uint8_t *end = mempcpy(out, file, ZK_WASM_HEADER_BYTES);
    for (unsigned id = SECTION_TYPE; id < SECTION_COUNT; id++) {
        const zk_wasm_range section = module->sections[id];
        if (section.bytes == 0) continue;
        *end++ = (uint8_t)id;
        uint8_t *size = end, *contents = size + PADDED_LEB_BYTES;
        end = id == SECTION_CODE && has_known_library(file, module)
                  ? put_code(contents, file, module)
                  : mempcpy(contents, file + section.at, section.bytes);
        put_padded_leb(size, (uint64_t)(end - contents));
    }
    return (size_t)(end - out);
}

bool zk_wasm_compute(uint8_t *memory, uint64_t size, uint32_t code)
{
    uint32_t pointers[3];
    if (size < ARGUMENTS_ADDRESS + sizeof pointers) return false;
    for (size_t i = 0; i < ZK_COUNT_OF(pointers); i++) {
        memcpy(&pointers[i], memory + ARGUMENTS_ADDRESS + i * sizeof *pointers, sizeof *pointers);
        if (pointers[i] > size - sizeof(zk_scalar)) return false;
    }
    zk_scalar a, b, result;
    memcpy(&a, memory + pointers[0], sizeof a);
    memcpy(&b, memory + pointers[1], sizeof b);
    switch (code) {
    case MULTIPLY:
        result = zk_bn254_fr_mul(a, b);
        break;
    case FROM_MONTGOMERY:
        result = zk_bn254_fr_to_integer(a);
        break;
    case INVERT:
        result = zk_bn254_fr_to_integer(zk_bn254_fr_invert(zk_bn254_fr_from_integer(a)));
        break;
    default:
        return false;
    }
    memcpy(memory + pointers[2], &result, sizeof result);
    return true;
}
