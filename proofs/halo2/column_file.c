#include "proofs/halo2/column_file.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/sys/file.h"
#include "proofs/file_kind.h"
#include "proofs/halo2/fr.h"

#define CHUNK_ROWS 8192
#define MAKE_AGAIN "; fetch or export it again"

typedef struct {
    uint32_t rows, width;
} directory_entry;

/* Reading */

static zk_status check_magic(const zk_source *source, const char *magic, const char *kind, zk_error *err)
{
    char start[ZK_FILE_HEAD_BYTES];
    const size_t size = zk_min(source->size, sizeof start);
    const zk_status status = zk_source_read(start, source, 0, size, err);
    if (status != ZK_OK || memcmp(start, magic, zk_min(size, strlen(magic))) == 0) return status;
    const char *found = zk_foreign_kind(start, size);
    if (!found && zk_json_kind(start, size)) found = "JSON: check the order of the arguments";
    explicit_bzero(start, size);
    return zk_fail(err, ZK_E_INPUT, "expected a halo2 %s, found %s", kind,
                   found ? found : "another kind of file: export one with zkrig's Rust crate");
}

zk_status zk_halo2_read_head(void *out, size_t size, const zk_source *source, const char *magic,
                             const char *kind, zk_error *err)
{
    if (source->is_stream)
        return zk_fail(err, ZK_E_INPUT,
                       "a halo2 %s is read more than once, so it cannot be a pipe: save it as a file", kind);
    zk_status status = check_magic(source, magic, kind, err);
    if (status == ZK_OK) status = zk_source_read(out, source, 0, size, err);
    const zk_halo2_file_head *head = out;
    if (status != ZK_OK || head->version == ZK_HALO2_FILE_VERSION) return status;
    return zk_fail(err, ZK_E_INPUT,
                   "its version is %u, expected %d: the %s is damaged, or needs a newer zkrig", head->version,
                   ZK_HALO2_FILE_VERSION, kind);
}

static zk_status place_columns(zk_column *columns, const directory_entry *entries, uint32_t count,
                               zk_extent next, zk_error *err)
{
    for (uint32_t i = 0; i < count; i++) {
        if (!zk_is_integer_width(entries[i].width))
            return zk_fail(
                err, ZK_E_INPUT,
                "column %u of its directory has values of %u bytes, expected 1, 2, 4, 8, 16 or 32" MAKE_AGAIN,
                i, entries[i].width);
        columns[i] = (zk_column){next, entries[i].rows, entries[i].width};
        next.offset += (uint64_t)entries[i].rows * entries[i].width;
    }
    if (next.offset == next.file->size) return ZK_OK;
    return zk_fail(err, ZK_E_INPUT,
                   "it is %s: it has %" PRIu64 " bytes, and its columns end at %" PRIu64 MAKE_AGAIN,
                   next.offset > next.file->size ? "cut short" : "too long", next.file->size, next.offset);
}

zk_status zk_halo2_read_directory(zk_column **out, const zk_source *source, uint64_t offset, uint32_t count,
                                  uint64_t gap, zk_error *err)
{
    const size_t size = count * sizeof(directory_entry);
    directory_entry *entries = calloc(zk_max(count, 1), sizeof *entries);
    *out = calloc(zk_max(count, 1), sizeof **out);
    zk_status status = entries && *out ? zk_source_read(entries, source, offset, size, err)
                                       : zk_fail(err, ZK_E_NOMEM, "out of memory for %u columns", count);
    if (status == ZK_OK)
        status = place_columns(*out, entries, count, (zk_extent){source, offset + size + gap, NULL}, err);
    free(entries);
    if (status != ZK_OK) {
        free(*out);
        *out = NULL;
    }
    return status;
}

zk_status zk_halo2_check_rows(const zk_column *columns, uint32_t count, uint32_t most, const char *kind,
                              zk_error *err)
{
    for (uint32_t i = 0; i < count; i++)
        if (columns[i].rows > most)
            return zk_fail(err, ZK_E_INPUT, "%s column %u has %u rows, and the circuit has room for %u", kind,
                           i, columns[i].rows, most);
    return ZK_OK;
}

/* Writing */

struct zk_halo2_writer {
    zk_replacement draft;
    uint32_t column_count, most_rows, untrimmed, written;
    uint64_t directory_offset;
    zk_scalar chunk[CHUNK_ROWS];
    directory_entry directory[];
};

static zk_status put(zk_halo2_writer *writer, const void *bytes, size_t size, zk_error *err)
{
    return zk_write_all(writer->draft.file, bytes, size) ? ZK_OK
                                                         : zk_fail_on_path(err, "write", writer->draft.path);
}

static zk_status put_part(zk_halo2_writer *writer, zk_halo2_file_part part, zk_error *err)
{
    zk_status status = ZK_OK;
    for (uint64_t at = 0; status == ZK_OK && at < part.size; at += sizeof writer->chunk) {
        const size_t size = zk_min(part.size - at, sizeof writer->chunk);
        status = zk_extent_read(writer->chunk, part.bytes, at, size, err);
        if (status == ZK_OK) status = put(writer, writer->chunk, size, err);
    }
    return status;
}

static zk_status put_directory(zk_halo2_writer *writer, zk_error *err)
{
    if (lseek(writer->draft.file, (off_t)writer->directory_offset, SEEK_SET) < 0)
        return zk_fail_on_path(err, "write", writer->draft.path);
    return put(writer, writer->directory, writer->column_count * sizeof *writer->directory, err);
}

zk_status zk_halo2_writer_open(zk_halo2_writer **out, const char *path, const zk_halo2_file_plan *plan,
                               zk_error *err)
{
    *out = NULL;
    zk_halo2_writer *writer = calloc(1, sizeof *writer + plan->column_count * sizeof *writer->directory);
    if (!writer) return zk_fail(err, ZK_E_NOMEM, "out of memory for writing %s", path);
    writer->column_count = plan->column_count;
    writer->most_rows = plan->most_rows;
    writer->untrimmed = plan->untrimmed;
    writer->directory_offset = plan->head.size + plan->before_directory.size;
    zk_status status = zk_replacement_begin(&writer->draft, path, err);
    if (status != ZK_OK) {
        free(writer);
        return status;
    }
    status = put_part(writer, plan->head, err);
    if (status == ZK_OK) status = put_part(writer, plan->before_directory, err);
    if (status == ZK_OK) status = put_directory(writer, err); /* as zeros, for now */
    if (status == ZK_OK) status = put_part(writer, plan->after_directory, err);
    if (status != ZK_OK) return zk_halo2_writer_close(writer, status, err);
    *out = writer;
    return ZK_OK;
}

/* Leaves integers of zk_column_value_bytes each in the chunk. */
static zk_status read_chunk(zk_halo2_writer *writer, const zk_column *column, uint32_t first, uint32_t rows,
                            zk_error *err)
{
    const uint64_t bytes = zk_column_value_bytes(column);
    const zk_status status = zk_extent_read(writer->chunk, column->values, first * bytes, rows * bytes, err);
    for (uint32_t i = 0; status == ZK_OK && column->width == ZK_WIDTH_PACKED && i < rows; i++)
        writer->chunk[i] = zk_bn254_fr_to_integer(writer->chunk[i]);
    return status;
}

static bool is_zero(const uint8_t *bytes, size_t size)
{
    static const zk_scalar zero;
    return memcmp(bytes, &zero, size) == 0;
}

/* Finds the last row that is not 0, and the least width. It reads from the end, so that it can stop at the
 * first value that needs the column's whole width. */
static zk_status measure(directory_entry *out, zk_halo2_writer *writer, const zk_column *column,
                         zk_error *err)
{
    const size_t bytes = zk_column_value_bytes(column);
    *out = (directory_entry){0, 1};
    for (uint32_t end = column->rows; end > 0 && (out->rows == 0 || out->width < bytes);) {
        const uint32_t rows = (uint32_t)zk_min(end, CHUNK_ROWS);
        end -= rows;
        const zk_status status = read_chunk(writer, column, end, rows, err);
        if (status != ZK_OK) return status;
        for (uint32_t i = rows; i-- > 0;) {
            const uint8_t *value = (const uint8_t *)writer->chunk + i * bytes;
            if (out->rows == 0 && !is_zero(value, bytes)) out->rows = end + i + 1;
            while (!is_zero(value + out->width, bytes - out->width)) out->width *= 2;
        }
    }
    return ZK_OK;
}

static zk_status add_column(zk_halo2_writer *writer, const zk_column *column, zk_error *err)
{
    const uint32_t index = writer->written;
    if (index == writer->column_count)
        return zk_fail(err, ZK_E_MISUSE, "%s takes only %u columns", writer->draft.path, index);
    if (column->width != ZK_WIDTH_PACKED && !zk_is_integer_width(column->width))
        return zk_fail(err, ZK_E_MISUSE, "column %u has a width of %u bytes", index, column->width);
    if (column->rows > writer->most_rows)
        return zk_fail(err, ZK_E_INPUT, "column %u has %u rows, and the circuit has room for %u", index,
                       column->rows, writer->most_rows);

    directory_entry *entry = &writer->directory[writer->written++];
    zk_status status = measure(entry, writer, column, err);
    if (index < writer->untrimmed) entry->rows = column->rows;
    const size_t bytes = zk_column_value_bytes(column), width = entry->width;
    uint8_t *chunk = (uint8_t *)writer->chunk;
    for (uint32_t first = 0; status == ZK_OK && first < entry->rows; first += CHUNK_ROWS) {
        const uint32_t rows = (uint32_t)zk_min(entry->rows - first, CHUNK_ROWS);
        status = read_chunk(writer, column, first, rows, err);
        for (size_t i = 1; width < bytes && i < rows; i++)
            memcpy(chunk + i * width, chunk + i * bytes, width);
        if (status == ZK_OK) status = put(writer, chunk, rows * width, err);
    }
    return status;
}

zk_status zk_halo2_writer_add(zk_halo2_writer *writer, const zk_column *columns, uint32_t count,
                              zk_error *err)
{
    zk_status status = ZK_OK;
    for (uint32_t i = 0; status == ZK_OK && i < count; i++) status = add_column(writer, &columns[i], err);
    return status;
}

zk_status zk_halo2_writer_close(zk_halo2_writer *writer, zk_status status, zk_error *err)
{
    if (!writer) return status;
    if (status == ZK_OK && writer->written < writer->column_count)
        status = zk_fail(err, ZK_E_MISUSE, "%s was given %u of its %u columns", writer->draft.path,
                         writer->written, writer->column_count);
    if (status == ZK_OK) status = put_directory(writer, err);
    status = zk_replacement_end(&writer->draft, status, err);
    explicit_bzero(writer->chunk, sizeof writer->chunk);
    free(writer);
    return status;
}
