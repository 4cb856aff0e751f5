#include "tests/gnark/fixture.h"

#include <stdlib.h>

#include "proofs/groth16/gnark/verifier.h"

const char *const zk_key_forms[ZK_KEY_FORMS] = {"pk.dump", "pk.raw", "pk.compressed"};

const char *zk_gnark_path(int folder, const char *name)
{
    static const char *const folders[] = {"bn254", "bls12-381", "bls12-377"};
    return zk_test_path(zk_test_path(ZK_FIXTURES, folders[folder]), name);
}

zk_blob zk_gnark_file(int folder, const char *name)
{
    return zk_blob_of_file(zk_gnark_path(folder, name));
}

zk_gnark_key_extras zk_gnark_extras(int curve)
{
    const char *key = zk_gnark_file(curve, "key.zkrig").data;
    uint32_t head[5];
    memcpy(head, key, sizeof head);
    const zk_blob wires = zk_blob_new(head[4] * sizeof(uint32_t));
    memcpy(wires.data, key + sizeof head + head[3], wires.size);
    return (zk_gnark_key_extras){key + sizeof head, head[3], (const uint32_t *)wires.data, head[4]};
}

bool zk_gnark_accepts(int curve, zk_blob proof)
{
    zk_error err;
    const zk_blob vkey = zk_gnark_file(curve, "vk.compressed"), witness = zk_gnark_file(curve, "public.bin");
    zk_gnark_verifier verifier;
    zk_gnark_proof points;
    zk_groth16_verdict verdict = {0};
    zk_scalar *inputs;
    uint64_t count;
    ZK_ASSERT_OK(zk_gnark_verifier_open(&verifier, vkey.data, vkey.size, &err));
    ZK_ASSERT_OK(zk_gnark_inputs_read(&inputs, &count, witness.data, witness.size, &err));
    if (zk_gnark_proof_read(&points, zk_curve_of(curve), proof.data, proof.size, NULL) == ZK_OK)
        ZK_ASSERT_OK(zk_gnark_verify(&verdict, &verifier, &points, inputs, count, NULL, &err));
    free(inputs);
    zk_gnark_verifier_close(&verifier);
    return verdict.is_valid;
}
