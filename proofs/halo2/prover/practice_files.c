/* With the secret s known, a column's commitment is its polynomial's value at s, times the generator. */
#include "proofs/halo2/prover/practice_files.h"

#include <stdlib.h>

#include "proofs/halo2/domain.h"
#include "proofs/halo2/fr.h"
#include "proofs/halo2/key_file.h"
#include "proofs/halo2/witness_file.h"
#include "proofs/known_setup.h"
#include "runtime/selftest/reference.h"

#define SECRET_SEQUENCE 1818
#define ROWS_AN_ITEM 4096
#define POINTS_A_STEP (1U << 16)
#define KEY_COLUMNS (ZK_HALO2_PRACTICE_FIXED + ZK_HALO2_PRACTICE_PERMUTED)
#define VKEY_BYTES (128 << 10) /* at most */

typedef struct {
    const zk_halo2_circuit *circuit;
    const zk_host *host;
    zk_canceller canceller;
    zk_scalar secret;
    zk_bn254_g1_affine *g_lagrange;
    zk_scalar *lagrange; /* each row's polynomial at the secret */
    uint8_t *values;

    /* The column at hand. Sigmas follow the fixed ones. */
    zk_halo2_column_kind kind;
    uint32_t index;
    zk_column column;
    bool is_summed;
    pthread_mutex_t lock;
    zk_scalar at_secret;
} maker;

static uint32_t rows_of(const maker *it)
{
    return 1U << it->circuit->log_n;
}

static zk_status go_on(const maker *it, zk_error *err)
{
    return zk_is_cancelled(it->canceller)
               ? zk_fail(err, ZK_E_CANCELLED, "making the practice key was stopped")
               : ZK_OK;
}

/* The setup */

static void fill_lagrange(void *context, uint64_t item, unsigned runner)
{
    (void)runner;
    const maker *it = context;
    const uint64_t first = item * ROWS_AN_ITEM;
    zk_lagrange_at(it->lagrange + first, zk_field_of(ZK_FIELD_BN254_FR), it->secret,
                   zk_halo2_root(it->circuit->log_n), it->circuit->log_n, first, 1,
                   zk_min(ROWS_AN_ITEM, rows_of(it) - first), fr_one());
}

static zk_status make_setup(maker *it, zk_error *err)
{
    zk_threads *threads = it->host->threads;
    zk_generator_table table;
    zk_threads_enter(threads);
    zk_parallel_for(threads, zk_div_ceil(rows_of(it), ROWS_AN_ITEM), fill_lagrange, it);
    zk_status status = zk_generator_table_make(&table, ZK_GROUP_BN254_G1, it->circuit->log_n, it->host, err);
    zk_threads_leave(threads);
    for (uint32_t first = 0; first < rows_of(it) && status == ZK_OK; first += POINTS_A_STEP) {
        zk_threads_enter(threads);
        zk_generator_multiples(it->g_lagrange + first, &table, it->lagrange + first,
                               zk_min(POINTS_A_STEP, rows_of(it) - first));
        zk_threads_leave(threads);
        status = go_on(it, err);
    }
    zk_generator_table_free(&table);
    return status;
}

/* Columns */

static bool is_sigma(zk_halo2_column_kind kind, uint32_t index)
{
    return kind == ZK_HALO2_FIXED && index >= ZK_HALO2_PRACTICE_FIXED;
}

static zk_column shape_of(const zk_halo2_circuit *circuit, zk_halo2_column_kind kind, uint32_t index)
{
    return is_sigma(kind, index) ? (zk_column){.rows = 1U << circuit->log_n, ZK_WIDTH_PACKED}
                                 : zk_halo2_practice_column(circuit, kind, index);
}

static void fill_rows(void *context, uint64_t item, unsigned runner)
{
    (void)runner;
    maker *it = context;
    const uint32_t first = (uint32_t)item * ROWS_AN_ITEM,
                   count = (uint32_t)zk_min(ROWS_AN_ITEM, it->column.rows - first);
    void *out = it->values + first * zk_column_value_bytes(&it->column);
    if (is_sigma(it->kind, it->index))
        zk_halo2_practice_sigma(out, it->circuit, it->index - ZK_HALO2_PRACTICE_FIXED, first, count);
    else
        zk_halo2_practice_values(out, it->circuit, it->kind, it->index, first, count);
    if (!it->is_summed) return;

    zk_scalar sum = fr_zero(), value;
    for (uint32_t row = first; row < first + count; row++) {
        zk_column_value(&value, &it->column, row, &zk_bn254_fr_modulus, NULL);
        sum = fr_add(sum, fr_mul(value, it->lagrange[row]));
    }
    pthread_mutex_lock(&it->lock);
    it->at_secret = fr_add(it->at_secret, sum);
    pthread_mutex_unlock(&it->lock);
}

static void make_column(maker *it, zk_halo2_column_kind kind, uint32_t index, bool is_summed)
{
    it->kind = kind;
    it->index = index;
    it->is_summed = is_summed;
    it->at_secret = fr_zero();
    it->column = shape_of(it->circuit, kind, index);
    it->column.values.memory = it->values;
    zk_threads_enter(it->host->threads);
    zk_parallel_for(it->host->threads, zk_div_ceil(it->column.rows, ROWS_AN_ITEM), fill_rows, it);
    zk_threads_leave(it->host->threads);
}

static zk_status add_columns_and_close(zk_halo2_writer *writer, maker *it, zk_halo2_column_kind kind,
                                       uint32_t count, zk_error *err)
{
    zk_status status = ZK_OK;
    for (uint32_t i = 0; i < count && status == ZK_OK; i++) {
        make_column(it, kind, i, false);
        status = zk_halo2_writer_add(writer, &it->column, 1, err);
        if (status == ZK_OK) status = go_on(it, err);
    }
    return zk_halo2_writer_close(writer, status, err);
}

/* The files */

static zk_status write_key(const char *path, maker *it, const zk_halo2_vkey *vkey, zk_error *err)
{
    const zk_scalar secret = zk_bn254_fr_to_integer(it->secret);
    const zk_bn254_g2_affine s_g2 =
        zk_bn254_g2_to_affine(zk_bn254_g2_mul(zk_bn254_g2_generator, secret.word, ZK_SCALAR_WORDS));
    uint8_t *bytes;
    size_t size;
    zk_halo2_writer *writer;
    zk_status status = zk_halo2_vkey_write(&bytes, &size, vkey, zk_bn254_g2_generator, s_g2, err);
    if (status == ZK_OK)
        status = zk_halo2_key_begin(&writer, path, bytes, size, (zk_extent){.memory = it->g_lagrange}, err);
    free(bytes);
    return status == ZK_OK ? add_columns_and_close(writer, it, ZK_HALO2_FIXED, KEY_COLUMNS, err) : status;
}

static zk_status write_witness(const char *path, maker *it, const zk_halo2_vkey *vkey, zk_error *err)
{
    zk_scalar values[ZK_HALO2_PRACTICE_INSTANCES];
    zk_halo2_practice_values(values, it->circuit, ZK_HALO2_INSTANCE, 0, 0, ZK_COUNT_OF(values));
    const zk_halo2_instances instances = {&(zk_halo2_instance_column){values, ZK_COUNT_OF(values)}, 1};
    zk_halo2_writer *writer;
    const zk_status status = zk_halo2_witness_begin(&writer, path, vkey, &instances, err);
    return status == ZK_OK ? add_columns_and_close(writer, it, ZK_HALO2_ADVICE, ZK_HALO2_PRACTICE_ADVICE, err)
                           : status;
}

static zk_status write_both(const char *key_path, const char *witness_path, maker *it,
                            zk_halo2_opening_kind opening, zk_error *err)
{
    zk_bn254_g1_affine commitments[KEY_COLUMNS];
    zk_status status = make_setup(it, err);
    for (uint32_t i = 0; i < KEY_COLUMNS && status == ZK_OK; i++) {
        make_column(it, ZK_HALO2_FIXED, i, true);
        commitments[i] =
            zk_bn254_g1_to_affine(zk_bn254_g1_mul_many(&zk_bn254_g1_generator, &it->at_secret, 1));
        status = go_on(it, err);
    }
    const zk_halo2_vkey vkey = {
        .circuit = *it->circuit,
        .transcript = ZK_HALO2_BLAKE2B,
        .opening = opening,
        .digest = zk_sample_scalar(&zk_bn254_fr_modulus, SECRET_SEQUENCE, it->circuit->log_n),
        .kzg.g1 = zk_bn254_g1_generator,
        .fixed_commitments = commitments,
        .sigma_commitments = commitments + ZK_HALO2_PRACTICE_FIXED,
        .instance_bases = it->g_lagrange,
        .instance_base_count = ZK_HALO2_PRACTICE_INSTANCES,
    };
    if (status == ZK_OK) status = write_key(key_path, it, &vkey, err);
    return status == ZK_OK ? write_witness(witness_path, it, &vkey, err) : status;
}

zk_status zk_halo2_practice_write(const char *key_path, const char *witness_path,
                                  const zk_halo2_circuit *circuit, zk_halo2_opening_kind opening,
                                  const zk_host *host, zk_canceller canceller, zk_error *err)
{
    maker it = {circuit, host, canceller, zk_sample_scalar(&zk_bn254_fr_modulus, SECRET_SEQUENCE, 0),
                .lock = PTHREAD_MUTEX_INITIALIZER};
    zk_budget *budget = zk_device_describe(host->cpu)->memory;
    const uint64_t bytes = rows_of(&it) * (sizeof *it.g_lagrange + 2 * sizeof(zk_scalar));
    void *memory;
    zk_status status = zk_budget_alloc(&memory, budget, bytes, "making a practice key", err);
    if (status != ZK_OK) return status;
    it.g_lagrange = memory;
    it.lagrange = (zk_scalar *)(it.g_lagrange + rows_of(&it));
    it.values = (uint8_t *)(it.lagrange + rows_of(&it));
    status = write_both(key_path, witness_path, &it, opening, err);
    zk_budget_free(budget, memory, bytes);
    return status;
}

uint64_t zk_halo2_practice_file_bytes(const zk_halo2_circuit *circuit)
{
    uint64_t bytes = VKEY_BYTES + (sizeof(zk_bn254_g1_affine) << circuit->log_n);
    for (uint32_t i = 0; i < KEY_COLUMNS + ZK_HALO2_PRACTICE_ADVICE; i++) {
        const zk_column column = i < KEY_COLUMNS ? shape_of(circuit, ZK_HALO2_FIXED, i)
                                                 : shape_of(circuit, ZK_HALO2_ADVICE, i - KEY_COLUMNS);
        bytes += column.rows * zk_column_value_bytes(&column);
    }
    return bytes;
}

const zk_workload zk_halo2_workload = {
    .name = "halo2",
    .summary = "a whole, verified proof of a circuit with zkWasm's shape",
    .least_log_n = ZK_HALO2_PRACTICE_LEAST_LOG_N,
    .default_log_n = 16,
    .most_log_n = ZK_MAX_LOG_DOMAIN,
};
