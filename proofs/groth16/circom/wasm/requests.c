#include "proofs/groth16/circom/wasm/requests.h"

#include "core/algebra/scalar.h"
#include "proofs/groth16/circom/wasm/layout.h"

static bool compute(uint8_t *memory, uint64_t size, uint32_t code, const zk_modulus *field, uint32_t a_at,
                    uint32_t b_at, uint32_t result_at)
{
    zk_scalar a, b, result;
    if (zk_max(zk_max(a_at, b_at), result_at) + sizeof result > size) return false;
    memcpy(&a, memory + a_at, sizeof a);
    memcpy(&b, memory + b_at, sizeof b);
    switch (code) {
    case ZK_WASM_MULTIPLY:
        zk_mod_mul(result.word, a.word, b.word, field);
        break;
    case ZK_WASM_FROM_MONTGOMERY:
        result = zk_scalar_to_integer(a, field);
        break;
    case ZK_WASM_INVERT:
        result = zk_scalar_to_integer(zk_scalar_invert(zk_scalar_from_integer(a, field), field), field);
        break;
    case ZK_WASM_POWER:
        zk_mod_pow(result.word, a.word, b.word, ZK_SCALAR_WORDS, field);
        break;
    default:
        return false;
    }
    memcpy(memory + result_at, &result, sizeof result);
    return true;
}

typedef struct __attribute__((packed, may_alias)) {
    uint64_t words[sizeof(zk_wasm_element) / 8];
} element;

static bool fill_array(uint8_t *memory, uint64_t size, const zk_wasm_sources *sources, uint64_t array,
                       uint64_t first, uint64_t count)
{
    if (count > ZK_WASM_MAX_COPIES || first + count > sources->count ||
        array + count * sizeof(element) > size)
        return false;
    const uint32_t *addresses = sources->addresses + first;
    for (uint64_t i = 0; i < count; i++) {
        if (addresses[i] + sizeof(element) > size) return false;
        const element value = *(const element *)(memory + addresses[i]);
        ((element *)(memory + array))[i] = value;
    }
    return true;
}

bool zk_wasm_serve(uint8_t *memory, uint64_t size, uint32_t code, const zk_modulus *field,
                   const zk_wasm_sources *sources)
{
    uint32_t words[ZK_WASM_REQUEST_WORDS];
    if (size < ZK_WASM_REQUEST_ADDRESS + sizeof words) return false;
    /* One at a time, as they were stored, so that they are forwarded. */
    ZK_UNROLL
    for (size_t i = 0; i < ZK_WASM_REQUEST_WORDS; i++)
        memcpy(&words[i], memory + ZK_WASM_REQUEST_ADDRESS + i * sizeof *words, sizeof *words);
    return code == ZK_WASM_FILL_ARRAY ? fill_array(memory, size, sources, words[0], words[1], words[2])
                                      : compute(memory, size, code, field, words[0], words[1], words[2]);
}
