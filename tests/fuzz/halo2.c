/* An input is a halo2 verifying key, instances and a proof, with SEPARATOR between them. */
#include "proofs/halo2/verifier.h"
#include "tests/fuzz/fuzz.h"

#define SEPARATOR "\n--\n"

typedef struct {
    uint8_t *bytes;
    size_t size;
} part;

/* A copy, so that a read past its end is caught. */
static part next_part(const uint8_t **data, size_t *size)
{
    const uint8_t *end = memmem(*data, *size, SEPARATOR, strlen(SEPARATOR));
    const size_t length = end ? (size_t)(end - *data) : *size,
                 used = end ? length + strlen(SEPARATOR) : length;
    const part copy = {malloc(zk_max(length, 1)), length};
    memcpy(copy.bytes, *data, length);
    *data += used;
    *size -= used;
    return copy;
}

static bool is_valid(const zk_halo2_vkey *vkey, const zk_halo2_instances *instances, part proof)
{
    zk_error err = {0};
    zk_halo2_verdict verdict;
    if (accepted(zk_halo2_verify(&verdict, vkey, instances, proof.bytes, proof.size, &err), &err))
        REQUIRE(verdict.is_valid == !verdict.reason[0]);
    return verdict.is_valid;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const part key = next_part(&data, &size), json = next_part(&data, &size), proof = next_part(&data, &size);
    zk_error err = {0};
    zk_halo2_vkey *vkey;
    zk_halo2_instances instances;
    const bool has_key = accepted(zk_halo2_vkey_read(&vkey, key.bytes, key.size, &err), &err);
    const bool has_instances =
        accepted(zk_halo2_instances_from_json(&instances, json.bytes, json.size, &err), &err);
    if (has_key && has_instances && is_valid(vkey, &instances, proof)) {
        REQUIRE(proof.size > 0);
        proof.bytes[proof.size - 1] ^= 0x40; /* negates the last point */
        REQUIRE(!is_valid(vkey, &instances, proof));
    }
    zk_halo2_instances_free(&instances);
    zk_halo2_vkey_free(vkey);
    free(key.bytes);
    free(json.bytes);
    free(proof.bytes);
    return 0;
}
