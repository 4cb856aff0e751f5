#include "proofs/halo2/witness_file.h"

#include <inttypes.h>
#include <stdlib.h>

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

static zk_status check_instances(const zk_halo2_instances *instances, const zk_halo2_vkey *vkey,
                                 zk_error *err)
{
    uint64_t room = vkey ? zk_halo2_usable_rows(&vkey->circuit) : UINT64_MAX, total = 0;
    if (vkey && vkey->circuit.dialect == ZK_HALO2_ZKWASM) room = zk_min(room, vkey->instance_base_count);
    for (size_t i = 0; i < instances->column_count; i++) {
        const zk_halo2_instance_column *column = &instances->columns[i];
        if (column->count > room)
            return zk_fail(err, ZK_E_INPUT,
                           "instance column %zu has %zu values, and the key has room for %" PRIu64, i,
                           column->count, room);
        for (size_t row = 0; row < column->count; row++)
            if (!zk_bn254_fr_from_bytes(&(zk_scalar){{0}}, (const uint8_t *)&column->values[row]))
                return zk_fail(err, ZK_E_INPUT,
                               "instance column %zu, row %zu is not below the modulus" EXPORT_AGAIN, i, row);
        total += column->count;
    }
    return check_total(total, err);
}

static witness_head head_for(const zk_halo2_vkey *vkey)
{
    witness_head head = {.start = {ZK_HALO2_WITNESS_MAGIC, ZK_HALO2_FILE_VERSION},
                         .instance_columns = vkey->circuit.column_counts[ZK_HALO2_INSTANCE],
                         .advice_columns = vkey->circuit.column_counts[ZK_HALO2_ADVICE]};
    const zk_scalar digest = zk_bn254_fr_to_integer(vkey->digest);
    memcpy(head.digest, &digest, sizeof digest);
    return head;
}

/* Reading */

static zk_status check_head(const witness_head *head, const zk_halo2_vkey *vkey, zk_error *err)
{
    if (zk_max(head->instance_columns, head->advice_columns) > ZK_HALO2_MAX_COLUMNS)
        return zk_fail(err, ZK_E_INPUT,
                       "it claims %u instance and %u advice columns, and the limit is %d" EXPORT_AGAIN,
                       head->instance_columns, head->advice_columns, ZK_HALO2_MAX_COLUMNS);
    if (!vkey) return ZK_OK;
    const witness_head expected = head_for(vkey);
    if (memcmp(head->digest, expected.digest, sizeof head->digest) != 0)
        return zk_fail(err, ZK_E_INPUT,
                       "it was made for another key: export the key and the witness from one circuit");
    if (head->instance_columns != expected.instance_columns ||
        head->advice_columns != expected.advice_columns)
        return zk_fail(err, ZK_E_INPUT,
                       "it has %u instance and %u advice columns, but the key has %u and %u" EXPORT_AGAIN,
                       head->instance_columns, head->advice_columns, expected.instance_columns,
                       expected.advice_columns);
    return zk_halo2_check_one_phase(&vkey->circuit, err);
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
    if (status == ZK_OK) status = check_head(&head, vkey, err);
    if (status == ZK_OK)
        status = zk_halo2_read_directory(&it->columns, &file->source, sizeof head,
                                         head.instance_columns + head.advice_columns, 0, err);
    if (status != ZK_OK) return status;
    memcpy(&file->digest, head.digest, sizeof file->digest);
    file->advice = it->columns + head.instance_columns;
    file->advice_count = head.advice_columns;
    if (vkey)
        status =
            zk_halo2_check_rows(file->advice, file->advice_count, 1U << vkey->circuit.log_n, "advice", err);
    if (status == ZK_OK) status = read_instances(&file->instances, it->columns, head.instance_columns, err);
    return status == ZK_OK ? check_instances(&file->instances, vkey, err) : status;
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
    const witness_head head = head_for(vkey);
    if (instances->column_count != head.instance_columns)
        return zk_fail(err, ZK_E_INPUT, "there are %zu instance columns, but the key has %u",
                       instances->column_count, head.instance_columns);
    const zk_halo2_file_plan plan = {
        .head = {{.memory = &head}, sizeof head},
        .column_count = head.instance_columns + head.advice_columns,
        .most_rows = 1U << vkey->circuit.log_n,
        .untrimmed = head.instance_columns,
    };
    zk_halo2_writer *writer = NULL;
    zk_status status = zk_halo2_check_one_phase(&vkey->circuit, err);
    if (status == ZK_OK) status = check_instances(instances, vkey, err);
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

zk_status zk_halo2_witness_write(const char *path, const zk_halo2_vkey *vkey,
                                 const zk_halo2_instances *instances, const zk_column *advice, zk_error *err)
{
    zk_halo2_writer *writer;
    zk_status status = zk_halo2_witness_begin(&writer, path, vkey, instances, err);
    if (status == ZK_OK)
        status = zk_halo2_writer_add(writer, advice, vkey->circuit.column_counts[ZK_HALO2_ADVICE], err);
    return zk_halo2_writer_close(writer, status, err);
}
