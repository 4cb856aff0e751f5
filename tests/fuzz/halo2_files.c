/* An input is a halo2 proving key, a witness, or both with SEPARATOR between them. Whatever a reader accepts
 * must lie within the input. */
#include "proofs/halo2/key_file.h"
#include "proofs/halo2/witness_file.h"
#include "tests/fuzz/fuzz.h"

#define SEPARATOR "\n--\n"

static void read_last_rows(const zk_column *columns, uint32_t count)
{
    zk_scalar value;
    for (uint32_t i = 0; i < count; i++)
        if (columns[i].rows > 0)
            REQUIRE(zk_column_value(&value, &columns[i], columns[i].rows - 1, &zk_bn254_fr_modulus, NULL) ==
                    ZK_OK);
}

static void read_key(const zk_halo2_key *key)
{
    const zk_halo2_circuit *circuit = &key->vkey->circuit;
    zk_bn254_g1_affine last;
    REQUIRE(zk_extent_read(&last, key->g_lagrange, (sizeof last << circuit->log_n) - sizeof last, sizeof last,
                           NULL) == ZK_OK);
    read_last_rows(key->fixed, circuit->column_counts[ZK_HALO2_FIXED]);
    read_last_rows(key->sigmas, circuit->permuted_count);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *end = memmem(data, size, SEPARATOR, strlen(SEPARATOR)),
                  *rest = end ? end + strlen(SEPARATOR) : data;
    zk_error err = {0};
    zk_halo2_key_file *key;
    zk_halo2_witness_file *witness;
    if (accepted(zk_halo2_key_open_memory(&key, data, end ? (size_t)(end - data) : size, &err), &err))
        read_key(&key->key);
    const zk_halo2_vkey *vkey = key ? key->key.vkey : NULL;
    if (accepted(zk_halo2_witness_open_memory(&witness, rest, size - (size_t)(rest - data), vkey, &err),
                 &err)) {
        REQUIRE(!vkey || witness->advice_count == vkey->circuit.column_counts[ZK_HALO2_ADVICE]);
        read_last_rows(witness->advice, witness->advice_count);
    }
    zk_halo2_witness_close(witness);
    zk_halo2_key_close(key);
    return 0;
}
