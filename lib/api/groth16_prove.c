#include <stdlib.h>

#include "core/algebra/scalar.h"
#include "lib/api/groth16_key.h"

#define FIRST_WITNESS_SIZE (offsetof(zkrig_groth16_witness, context) + sizeof(void *))

typedef struct {
    zkrig_groth16_witness given;
    zk_any_g1 commitments[ZK_GNARK_MAX_COMMITMENTS];
    zk_scalar hashes[ZK_GNARK_MAX_COMMITMENTS];
} call;

static zk_status check_arrays(const zkrig_groth16_witness *given, zk_error *err)
{
    const struct {
        const void *array;
        const char *name;
        bool is_needed;
    } arrays[] = {
        {given->wires, "wires", true},
        {given->a, "a", given->row_count > 0},
        {given->b, "b", given->row_count > 0},
        {given->commitments, "commitments", given->commitment_count > 0},
        {given->commitment_hashes, "commitment_hashes", given->commitment_count > 0},
    };
    zk_status status = ZK_OK;
    for (size_t i = 0; i < ZK_COUNT_OF(arrays) && status == ZK_OK; i++)
        if (arrays[i].is_needed) status = zk_api_check_pointer(arrays[i].array, arrays[i].name, err);
    return status;
}

/* The prover checks the counts, and then reads no further than the key's. */
static zk_status open_witness(zk_wtns **out, call *it, const zkrig_groth16_key *key, uint32_t flags,
                              zk_error *err)
{
    const zkrig_groth16_witness *given = &it->given;
    const zk_groth16_header *header = zk_groth16_header_of(key->key);
    const zk_modulus *field = zk_field_of(header->curve->fr);
    const bool is_montgomery = !(flags & ZKRIG_GROTH16_INTEGERS);
    for (size_t i = 0; i < zk_min(given->commitment_count, header->commitments); i++) {
        const zk_scalar hash = ((const zk_scalar *)given->commitment_hashes)[i];
        it->commitments[i] = zk_g1_at(header->curve, given->commitments, i);
        it->hashes[i] = zk_scalar_mul(is_montgomery ? (zk_scalar){{1}} : zk_scalar_one(field), hash, field);
    }
    const zk_wtns_parts parts = {
        header->curve,     {{.memory = given->wires}, {.memory = given->a}, {.memory = given->b}},
        given->wire_count, given->row_count,
        is_montgomery,     given->commitment_count,
        it->commitments,   it->hashes};
    return zk_wtns_open_parts(out, &parts, ZK_WTNS_IN_MEMORY, err);
}

static bool is_cancelled(void *context)
{
    const zkrig_groth16_witness *given = context;
    return given->is_cancelled(given->context) != 0;
}

static zk_status prove(call *it, zkrig_groth16_key *key, void *proof, const zkrig_groth16_witness *theirs,
                       uint32_t flags, zk_error *err)
{
    zk_wtns *witness;
    zk_status status = zk_api_check_groth16_key(key, err);
    if (status == ZK_OK) status = zk_api_check_pointer(proof, "proof", err);
    if (status == ZK_OK) status = zk_api_check_flags(flags, ZKRIG_GROTH16_INTEGERS, err);
    if (status == ZK_OK)
        status = zk_api_read_struct(&it->given, sizeof it->given, FIRST_WITNESS_SIZE, theirs, "witness", err);
    if (status == ZK_OK) status = check_arrays(&it->given, err);
    if (status == ZK_OK) status = open_witness(&witness, it, key, flags, err);
    if (status != ZK_OK) return status;

    const zk_prove_watcher watcher = {.cancelled = it->given.is_cancelled ? is_cancelled : NULL, &it->given};
    zk_prove_result result;
    status = zk_prove(&result, key->prover, witness, &watcher, err);
    if (status != ZK_OK) return status;
    free(result.signals);
    proof = mempcpy(proof, &result.proof.a, zk_g1_bytes(result.curve));
    proof = mempcpy(proof, &result.proof.b, zk_g2_bytes(result.curve));
    memcpy(proof, &result.proof.c, zk_g1_bytes(result.curve));
    return ZK_OK;
}

zkrig_status zkrig_groth16_prove(zkrig_groth16_key *key, void *proof, const zkrig_groth16_witness *witness,
                                 uint32_t flags, zkrig_error *err)
{
    zk_error reason;
    call *it = malloc(sizeof *it);
    const zk_status status = it ? prove(it, key, proof, witness, flags, &reason)
                                : zk_fail(&reason, ZK_E_NOMEM, "the system has no memory left for a proof");
    free(it);
    return zk_api_answer(status, &reason, err);
}
