#include "proofs/halo2/key_file.h"

#include <stdlib.h>

typedef struct {
    zk_halo2_file_head start;
    uint32_t vkey_size;
} key_head;

/* The file, and what its key points to. */
typedef struct {
    zk_halo2_key_file file;
    zk_halo2_vkey *vkey;
    zk_column *columns;
} open_key;

static uint32_t column_count(const zk_halo2_circuit *circuit)
{
    return circuit->column_counts[ZK_HALO2_FIXED] + circuit->permuted_count;
}

static uint64_t points_size(const zk_halo2_circuit *circuit)
{
    return (uint64_t)sizeof(zk_bn254_g1_affine) << circuit->log_n;
}

static zk_status read_vkey(open_key *it, zk_error *err)
{
    const zk_source *source = &it->file.source;
    key_head head;
    zk_status status = zk_halo2_read_head(&head, sizeof head, source, ZK_HALO2_KEY_MAGIC, "proving key", err);
    if (status != ZK_OK) return status;
    if (head.vkey_size > source->size - sizeof head)
        return zk_fail(err, ZK_E_INPUT, "it is cut short within its verifying key; fetch or export it again");
    if (head.vkey_size > ZK_HALO2_MAX_VKEY_BYTES)
        return zk_fail(err, ZK_E_INPUT,
                       "its verifying key has %u bytes, and the limit is %zu; export it again",
                       head.vkey_size, ZK_HALO2_MAX_VKEY_BYTES);
    it->file.vkey_bytes = (zk_halo2_file_part){{source, sizeof head, NULL}, head.vkey_size};
    uint8_t *bytes = malloc(zk_max(head.vkey_size, 1));
    if (!bytes)
        return zk_fail(err, ZK_E_NOMEM, "out of memory for a verifying key of %u bytes", head.vkey_size);
    status = zk_source_read(bytes, source, sizeof head, head.vkey_size, err);
    if (status == ZK_OK) status = zk_halo2_vkey_read(&it->vkey, bytes, head.vkey_size, err);
    free(bytes);
    return status;
}

static zk_status read_columns(open_key *it, zk_error *err)
{
    const zk_source *source = &it->file.source;
    const zk_halo2_circuit *circuit = &it->vkey->circuit;
    const uint32_t count = column_count(circuit), fixed = circuit->column_counts[ZK_HALO2_FIXED],
                   n = 1U << circuit->log_n;
    const uint64_t directory = sizeof(key_head) + it->file.vkey_bytes.size;
    zk_status status =
        zk_halo2_read_directory(&it->columns, source, directory, count, points_size(circuit), err);
    if (status != ZK_OK) return status;
    const uint64_t points_end = count > 0 ? it->columns[0].values.offset : source->size;
    it->file.key = (zk_halo2_key){
        it->vkey, {source, points_end - points_size(circuit), NULL}, it->columns, it->columns + fixed};
    status = zk_halo2_check_rows(it->file.key.fixed, fixed, n, "fixed", err);
    return status == ZK_OK ? zk_halo2_check_rows(it->file.key.sigmas, count - fixed, n, "sigma", err)
                           : status;
}

/* Takes the source. */
static zk_status open_source(zk_halo2_key_file **out, zk_source source, zk_error *err)
{
    *out = NULL;
    open_key *it = calloc(1, sizeof *it);
    if (!it) {
        zk_source_close(&source);
        return zk_fail(err, ZK_E_NOMEM, "out of memory for a key");
    }
    it->file.source = source;
    zk_status status = read_vkey(it, err);
    if (status == ZK_OK) status = read_columns(it, err);
    if (status == ZK_OK) {
        *out = &it->file;
    } else {
        zk_error_context(err, "%s", source.name);
        zk_halo2_key_close(&it->file);
    }
    return status;
}

zk_status zk_halo2_key_open(zk_halo2_key_file **out, const char *path, zk_error *err)
{
    *out = NULL;
    zk_source source;
    const zk_status status = zk_source_open(&source, path, err);
    return status == ZK_OK ? open_source(out, source, err) : status;
}

zk_status zk_halo2_key_open_memory(zk_halo2_key_file **out, const void *bytes, uint64_t size, zk_error *err)
{
    return open_source(out, zk_source_of_memory(bytes, size, "the key"), err);
}

void zk_halo2_key_close(zk_halo2_key_file *file)
{
    open_key *it = (open_key *)file;
    if (!it) return;
    zk_source_close(&it->file.source);
    zk_halo2_vkey_free(it->vkey);
    free(it->columns);
    free(it);
}

zk_status zk_halo2_key_begin(zk_halo2_writer **out, const char *path, const uint8_t *vkey_bytes,
                             size_t vkey_size, zk_extent g_lagrange, zk_error *err)
{
    *out = NULL;
    zk_halo2_vkey *vkey;
    zk_status status = zk_halo2_vkey_read(&vkey, vkey_bytes, vkey_size, err);
    if (status != ZK_OK) return status;
    const key_head head = {{ZK_HALO2_KEY_MAGIC, ZK_HALO2_FILE_VERSION}, (uint32_t)vkey_size};
    const zk_halo2_file_plan plan = {
        .head = {{.memory = &head}, sizeof head},
        .before_directory = {{.memory = vkey_bytes}, vkey_size},
        .after_directory = {g_lagrange, points_size(&vkey->circuit)},
        .column_count = column_count(&vkey->circuit),
        .most_rows = 1U << vkey->circuit.log_n,
    };
    zk_halo2_vkey_free(vkey);
    return zk_halo2_writer_open(out, path, &plan, err);
}
