/* Each of gnark's readers gets the same bytes. What opens claims no more than it holds, and can be read
 * whole. */
#include "proofs/groth16/gnark/key.h"
#include "proofs/groth16/gnark/solution.h"
#include "tests/fuzz/fuzz.h"

static void read_key(zk_source source)
{
    zk_error err = {0};
    zk_groth16_key *key;
    if (!accepted(zk_gnark_key_open(&key, source, NULL, &err), &err)) return;
    const zk_groth16_header *header = zk_groth16_header_of(key);
    REQUIRE(header->signals < header->wires && header->wires < source.size && header->rows < source.size);
    for (zk_groth16_array array = 0; array < ZK_GROTH16_ARRAYS; array++) {
        const uint64_t count = zk_groth16_key_point_count(key, array), half = count / 2;
        accepted(zk_groth16_key_check_on_curve(key, array, 0, half, &err), &err);
        accepted(zk_groth16_key_check_on_curve(key, array, half, count - half, &err), &err);
    }
    for (size_t basis = 0; basis < 2 * header->commitments; basis++) {
        const uint64_t count = zk_gnark_key_basis_count(key, basis);
        REQUIRE(count < source.size);
        void *points = malloc(zk_max(count, 1) * zk_g1_bytes(header->curve));
        accepted(zk_gnark_key_read_basis(points, key, basis, 0, count, &err), &err);
        free(points);
    }
    zk_groth16_key_close(key);
}

static void read_solution(zk_source source)
{
    zk_error err = {0};
    zk_gnark_solution solution = {.source = source};
    zk_wtns *witness;
    accepted(zk_gnark_solution_read(&solution, true, &err), &err);
    if (!accepted(zk_gnark_solution_read(&solution, false, &err), &err)) return;
    const zk_wtns_parts *parts = &solution.parts;
    REQUIRE((parts->wires + 2 * parts->rows) * sizeof(zk_scalar) < source.size);
    REQUIRE(zk_wtns_open_parts(&witness, parts, "it", &err) == ZK_OK);
    zk_scalar *values = malloc(source.size);
    accepted(zk_wtns_read(values, witness, 0, parts->wires, &err), &err);
    REQUIRE(zk_wtns_read_view(values, (zk_wtns_view){witness, ZK_WTNS_B, true}, 0, parts->rows, &err) ==
            ZK_OK);
    free(values);
    zk_wtns_close(witness);
}

/* One that is read is written so that it reads the same again. */
static void read_proof(const uint8_t *data, size_t size, const zk_curve *curve)
{
    zk_error err = {0};
    zk_gnark_proof proof, again;
    uint8_t bytes[ZK_GNARK_MAX_PROOF_BYTES];
    if (!accepted(zk_gnark_proof_read(&proof, curve, data, size, &err), &err)) return;
    REQUIRE(zk_gnark_proof_read(&again, curve, bytes, zk_gnark_proof_write(bytes, curve, &proof), &err) ==
            ZK_OK);
    REQUIRE(memcmp(&proof, &again, sizeof proof) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    zk_error err = {0};
    read_key(zk_source_of_memory(data, size, "it"));
    read_solution(zk_source_of_memory(data, size, "it"));
    for (zk_curve_id id = 0; id < ZK_CURVE_IDS; id++) read_proof(data, size, zk_curve_of(id));
    zk_gnark_vkey vkey;
    accepted(zk_gnark_vkey_read(&vkey, data, size, &err), &err);
    for (uint32_t i = 0; i < vkey.commitment_count; i++)
        for (uint32_t j = 0; j < vkey.commitments[i].hashed_count; j++)
            REQUIRE(vkey.commitments[i].hashed[j] < vkey.input_count + i);
    zk_gnark_vkey_free(&vkey);
    zk_scalar *inputs;
    uint64_t count;
    if (accepted(zk_gnark_inputs_read(&inputs, &count, data, size, &err), &err)) free(inputs);
    return 0;
}
