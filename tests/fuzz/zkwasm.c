/* An input is one of zkWasm's circuit files. Its last bytes also stand for a compressed point of G2. */
#include "proofs/halo2/points.h"
#include "proofs/halo2/zkwasm/circuit_file.h"
#include "tests/fuzz/fuzz.h"

/* The file has each column's rows, so it bounds their size. */
static void read_columns(const zk_zkwasm_circuit *file)
{
    const zk_halo2_circuit *circuit = &file->vkey.circuit;
    zk_error err = {0};
    for (uint32_t i = 0; i < circuit->column_counts[ZK_HALO2_FIXED] + circuit->permuted_count; i++) {
        zk_scalar *values = malloc(sizeof *values << circuit->log_n);
        accepted(zk_zkwasm_circuit_column(values, file, i, &err), &err);
        free(values);
    }
}

static void check_verifying_key(zk_halo2_vkey *vkey)
{
    uint8_t *bytes;
    size_t size;
    zk_halo2_vkey *copy;
    vkey->kzg.g1 = zk_bn254_g1_generator;
    REQUIRE(zk_halo2_vkey_write(&bytes, &size, vkey, zk_bn254_g2_generator, zk_bn254_g2_generator, NULL) ==
            ZK_OK);
    REQUIRE(zk_halo2_vkey_read(&copy, bytes, size, NULL) == ZK_OK);
    zk_halo2_vkey_free(copy);
    free(bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const zk_source source = zk_source_of_memory(data, size, "circuit");
    zk_error err = {0};
    zk_zkwasm_circuit file;
    if (accepted(zk_zkwasm_circuit_read(&file, &source, &err), &err)) {
        read_columns(&file);
        check_verifying_key(&file.vkey);
    }
    zk_zkwasm_circuit_free(&file);

    zk_bn254_g2_affine point;
    if (size >= ZK_HALO2_COMPRESSED_G2_BYTES &&
        !zk_halo2_read_compressed_g2(&point, data + size - ZK_HALO2_COMPRESSED_G2_BYTES))
        REQUIRE((zk_bn254_fq_to_integer(point.y.c0).word[0] & 1) == data[size - 1] >> 7);
    return 0;
}
