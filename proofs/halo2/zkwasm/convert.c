#include "proofs/halo2/zkwasm/convert.h"

#include <stdlib.h>

#include "proofs/halo2/key_file.h"
#include "proofs/halo2/params.h"
#include "proofs/halo2/zkwasm/circuit_file.h"

/* Writes all that comes before the columns. */
static zk_status begin_key(zk_halo2_writer **out, const char *path, zk_halo2_vkey *vkey,
                           zk_bn254_g1_affine *g_lagrange, const zk_zkwasm_setup *setup, zk_error *err)
{
    zk_bn254_g2_affine s_g2;
    zk_status status = zk_halo2_params_read_zkwasm_setup(&vkey->kzg.g1, &s_g2, setup->params_path, err);
    if (status != ZK_OK) return status;
    vkey->digest = setup->digest;
    vkey->transcript = setup->transcript;
    vkey->opening = setup->opening;
    vkey->instance_bases = g_lagrange;
    vkey->instance_base_count =
        (uint32_t)zk_min(zk_halo2_usable_rows(&vkey->circuit), ZK_ZKWASM_MAX_INSTANCES);

    uint8_t *bytes;
    size_t size;
    status = zk_halo2_vkey_write(&bytes, &size, vkey, zk_bn254_g2_generator, s_g2, err);
    if (status == ZK_OK)
        status = zk_halo2_key_begin(out, path, bytes, size, (zk_extent){.memory = g_lagrange}, err);
    free(bytes);
    return status;
}

static zk_status add_columns(zk_halo2_writer *writer, const zk_zkwasm_circuit *file, zk_scalar *values,
                             zk_error *err)
{
    const zk_halo2_circuit *circuit = &file->vkey.circuit;
    const zk_column column = {{.memory = values}, 1U << circuit->log_n, ZK_WIDTH_PACKED};
    zk_status status = ZK_OK;
    for (uint32_t i = 0;
         status == ZK_OK && i < circuit->column_counts[ZK_HALO2_FIXED] + circuit->permuted_count; i++) {
        status = zk_zkwasm_circuit_column(values, file, i, err);
        if (status == ZK_OK)
            status = zk_halo2_writer_add(writer, &column, 1, err);
        else
            zk_error_context(err, "%s", file->source->name);
    }
    return status;
}

static zk_status write_key(const char *path, zk_zkwasm_circuit *file, const zk_zkwasm_setup *setup,
                           zk_threads *threads, zk_budget *budget, zk_error *err)
{
    const unsigned k = file->vkey.circuit.log_n;
    const uint64_t bytes = (uint64_t)sizeof(zk_bn254_g1_affine) << k;
    void *buffer; /* for g_lagrange, and then for each column */
    zk_halo2_writer *writer = NULL;
    zk_status status = zk_budget_alloc(&buffer, budget, bytes, "converting zkWasm's files", err);
    if (status == ZK_OK) status = zk_halo2_params_read(NULL, buffer, k, setup->params_path, threads, err);
    if (status == ZK_OK) status = begin_key(&writer, path, &file->vkey, buffer, setup, err);
    if (status == ZK_OK) status = add_columns(writer, file, buffer, err);
    zk_budget_free(budget, buffer, bytes);
    return zk_halo2_writer_close(writer, status, err);
}

zk_status zk_zkwasm_convert(const char *key_path, const zk_zkwasm_setup *setup, zk_threads *threads,
                            zk_budget *budget, zk_error *err)
{
    zk_source source;
    zk_status status = zk_source_open(&source, setup->circuit_path, err);
    if (status != ZK_OK) return status;
    zk_zkwasm_circuit file;
    status = zk_zkwasm_circuit_read(&file, &source, err);
    if (status == ZK_OK)
        status = write_key(key_path, &file, setup, threads, budget, err);
    else
        zk_error_context(err, "%s", source.name);
    zk_zkwasm_circuit_free(&file);
    zk_source_close(&source);
    return status;
}
