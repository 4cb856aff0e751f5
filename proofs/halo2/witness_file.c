#include "proofs/halo2/witness_file.h"

#include <inttypes.h>
#include <stdlib.h>

#include "core/ranges.h"
#include "proofs/halo2/fr.h"

#define EXPORT_AGAIN "; export it again"

typedef struct {
    zk_halo2_file_head start;
    uint8_t digest[sizeof(zk_scalar)];
    uint32_t instance_columns, advice_columns;
} witness_head;

/* The file, and what its advice points to. */
typedef struct {
    zk_halo2_witness_file file;
    zk_column *columns;
} open_witness;

zk_status zk_halo2_check_one_phase(const zk_halo2_circuit *circuit, zk_error *err)
{
    if (zk_halo2_phase_count(circuit) == 1) return ZK_OK;
    return zk_fail(
        err, ZK_E_INPUT,
        "the circuit has %u phases, and its later advice depends on the proof's challenges, so no file can "
        "hold its witness: prove it with the library (docs/library.md)",
        zk_halo2_phase_count(circuit));
}

static zk_status check_total(uint64_t values, zk_error *err)
{
    if (values <= ZK_HALO2_MAX_WITNESS_INSTANCES) return ZK_OK;
    return zk_fail(err, ZK_E_INPUT,
                   "it has %" PRIu64 " instances, and the limit is %u: hash them in the circuit", values,
                   ZK_HALO2_MAX_WITNESS_INSTANCES);
}

static zk_status check_reduced(const zk_halo2_instances *instances, zk_error *err)
{
    for (size_t i = 0; i < instances->column_count; i++)
        for (size_t row = 0; row < instances->columns[i].count; row++)
            if (!zk_is_reduced(&instances->columns[i].values[row], &zk_bn254_fr_modulus))
                return zk_fail(err, ZK_E_INPUT,
                               "instance column %zu, row %zu is not below the modulus" EXPORT_AGAIN, i, row);
    return ZK_OK;
}

static zk_status check_instance_rows(const zk_halo2_instances *instances, uint32_t most, zk_error *err)
{
    for (size_t i = 0; i < instances->column_count; i++)
        if (instances->columns[i].count > most)
            return zk_fail(err, ZK_E_INPUT, "instance column %zu has %zu values, and the key has room for %u",
                           i, instances->columns[i].count, most);
    return ZK_OK;
}

zk_halo2_witness_form zk_halo2_witness_form_of(const zk_halo2_vkey *vkey)
{
    const zk_halo2_circuit *circuit = &vkey->circuit;
    const uint32_t bases = circuit->dialect == ZK_HALO2_ZKWASM ? vkey->instance_base_count : UINT32_MAX;
    return (zk_halo2_witness_form){
        .digest = zk_bn254_fr_to_integer(vkey->digest),
        .instance_columns = circuit->column_counts[ZK_HALO2_INSTANCE],
        .advice_columns = circuit->column_counts[ZK_HALO2_ADVICE],
        .instance_rows = (uint32_t)zk_min(zk_halo2_usable_rows(circuit), bases),
        .advice_rows = 1U << circuit->log_n,
    };
}

zk_status zk_halo2_witness_check(const zk_halo2_witness_file *file, const zk_halo2_witness_form *form,
                                 zk_error *err)
{
    if (memcmp(&file->digest, &form->digest, sizeof form->digest) != 0)
        return zk_fail(err, ZK_E_INPUT,
                       "it was made for another key: export the key and the witness from one circuit");
    if (file->instances.column_count != form->instance_columns || file->advice_count != form->advice_columns)
        return zk_fail(err, ZK_E_INPUT,
                       "it has %zu instance and %u advice columns, but the key has %u and %u" EXPORT_AGAIN,
                       file->instances.column_count, file->advice_count, form->instance_columns,
                       form->advice_columns);
    const zk_status status = check_instance_rows(&file->instances, form->instance_rows, err);
    return status == ZK_OK
               ? zk_halo2_check_rows(file->advice, file->advice_count, form->advice_rows, "advice", err)
               : status;
}

/* Reading */

static zk_status check_counts(const witness_head *head, zk_error *err)
{
    if (zk_max(head->instance_columns, head->advice_columns) <= ZK_HALO2_MAX_COLUMNS) return ZK_OK;
    return zk_fail(err, ZK_E_INPUT,
                   "it claims %u instance and %u advice columns, and the limit is %d" EXPORT_AGAIN,
                   head->instance_columns, head->advice_columns, ZK_HALO2_MAX_COLUMNS);
}

/* The values are read to the start of their array, and widened from the last. */
static zk_status read_instance_column(zk_halo2_instance_column *out, const zk_column *column, zk_error *err)
{
    *out = (zk_halo2_instance_column){malloc(zk_max(column->rows, 1) * sizeof *out->values), column->rows};
    if (!out->values) return zk_fail(err, ZK_E_NOMEM, "out of memory for %u instances", column->rows);
    const zk_status status = zk_source_read(out->values, column->values.file, column->values.offset,
                                            out->count * column->width, err);
    for (size_t row = out->count; status == ZK_OK && row-- > 0;) {
        zk_scalar value = {{0}};
        memcpy(&value, (const uint8_t *)out->values + row * column->width, column->width);
        out->values[row] = value;
    }
    return status;
}

static zk_status read_instances(zk_halo2_instances *out, const zk_column *columns, uint32_t count,
                                zk_error *err)
{
    uint64_t total = 0;
    for (uint32_t i = 0; i < count; i++) total += columns[i].rows;
    zk_status status = check_total(total, err);
    if (status != ZK_OK) return status;
    out->columns = calloc(zk_max(count, 1), sizeof *out->columns);
    if (!out->columns) return zk_fail(err, ZK_E_NOMEM, "out of memory for %u instance columns", count);
    out->column_count = count;
    for (uint32_t i = 0; status == ZK_OK && i < count; i++)
        status = read_instance_column(&out->columns[i], &columns[i], err);
    return status;
}

static zk_status read_witness(open_witness *it, const zk_halo2_vkey *vkey, zk_error *err)
{
    zk_halo2_witness_file *file = &it->file;
    witness_head head;
    zk_status status =
        zk_halo2_read_head(&head, sizeof head, &file->source, ZK_HALO2_WITNESS_MAGIC, "witness", err);
    if (status == ZK_OK) status = check_counts(&head, err);
    if (status == ZK_OK)
        status = zk_halo2_read_directory(&it->columns, &file->source, sizeof head,
                                         head.instance_columns + head.advice_columns, 0, err);
    if (status != ZK_OK) return status;
    memcpy(&file->digest, head.digest, sizeof file->digest);
    file->advice = it->columns + head.instance_columns;
    file->advice_count = head.advice_columns;
    status = read_instances(&file->instances, it->columns, head.instance_columns, err);
    if (status == ZK_OK) status = check_reduced(&file->instances, err);
    if (status != ZK_OK || !vkey) return status;
    const zk_halo2_witness_form form = zk_halo2_witness_form_of(vkey);
    status = zk_halo2_check_one_phase(&vkey->circuit, err);
    return status == ZK_OK ? zk_halo2_witness_check(file, &form, err) : status;
}

/* Takes the source. */
static zk_status open_source(zk_halo2_witness_file **out, zk_source source, const zk_halo2_vkey *vkey,
                             zk_error *err)
{
    *out = NULL;
    open_witness *it = calloc(1, sizeof *it);
    if (!it) {
        zk_source_close(&source);
        return zk_fail(err, ZK_E_NOMEM, "out of memory for a witness");
    }
    it->file.source = source;
    const zk_status status = read_witness(it, vkey, err);
    if (status == ZK_OK) {
        *out = &it->file;
    } else {
        zk_error_context(err, "%s", source.name);
        zk_halo2_witness_close(&it->file);
    }
    return status;
}

zk_status zk_halo2_witness_open(zk_halo2_witness_file **out, const char *path, const zk_halo2_vkey *vkey,
                                zk_error *err)
{
    *out = NULL;
    zk_source source;
    const zk_status status = zk_source_open(&source, path, err);
    return status == ZK_OK ? open_source(out, source, vkey, err) : status;
}

zk_status zk_halo2_witness_open_memory(zk_halo2_witness_file **out, const void *bytes, uint64_t size,
                                       const zk_halo2_vkey *vkey, zk_error *err)
{
    return open_source(out, zk_source_of_memory(bytes, size, "the witness"), vkey, err);
}

void zk_halo2_witness_close(zk_halo2_witness_file *file)
{
    open_witness *it = (open_witness *)file;
    if (!it) return;
    zk_source_close(&it->file.source);
    zk_halo2_instances_free(&it->file.instances);
    free(it->columns);
    free(it);
}

/* Writing */

zk_status zk_halo2_witness_begin(zk_halo2_writer **out, const char *path, const zk_halo2_vkey *vkey,
                                 const zk_halo2_instances *instances, zk_error *err)
{
    *out = NULL;
    const zk_halo2_witness_form form = zk_halo2_witness_form_of(vkey);
    witness_head head = {.start = {ZK_HALO2_WITNESS_MAGIC, ZK_HALO2_FILE_VERSION},
                         .instance_columns = form.instance_columns,
                         .advice_columns = form.advice_columns};
    memcpy(head.digest, &form.digest, sizeof head.digest);
    if (instances->column_count != head.instance_columns)
        return zk_fail(err, ZK_E_INPUT, "there are %zu instance columns, but the key has %u",
                       instances->column_count, head.instance_columns);
    const zk_halo2_file_plan plan = {
        .head = {{.memory = &head}, sizeof head},
        .column_count = head.instance_columns + head.advice_columns,
        .most_rows = form.advice_rows,
        .untrimmed = head.instance_columns,
    };
    zk_halo2_writer *writer = NULL;
    zk_status status = zk_halo2_check_one_phase(&vkey->circuit, err);
    if (status == ZK_OK) status = check_instance_rows(instances, form.instance_rows, err);
    if (status == ZK_OK) status = check_total(zk_halo2_count_instances(instances), err);
    if (status == ZK_OK) status = check_reduced(instances, err);
    if (status == ZK_OK) status = zk_halo2_writer_open(&writer, path, &plan, err);
    for (size_t i = 0; status == ZK_OK && i < instances->column_count; i++) {
        const zk_halo2_instance_column *given = &instances->columns[i];
        const zk_column column = {{.memory = given->values}, (uint32_t)given->count, sizeof(zk_scalar)};
        status = zk_halo2_writer_add(writer, &column, 1, err);
    }
    if (status != ZK_OK) return zk_halo2_writer_close(writer, status, err);
    *out = writer;
    return ZK_OK;
}
