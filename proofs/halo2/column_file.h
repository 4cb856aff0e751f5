/* What halo2's key and witness files have in common: eight bytes that name the kind, a version, a directory
 * of columns, and at the end those columns' values. docs/formats.md gives both layouts. */
#pragma once

#include "runtime/column.h"

#define ZK_HALO2_FILE_VERSION 1

typedef struct {
    char magic[8];
    uint32_t version;
} zk_halo2_file_head;

/* Reading. The caller puts the source's name before a message. */

/* Reads the first `size` bytes, which start with a zk_halo2_file_head. `kind` is "proving key" or "witness".
 * Fails:  ZK_E_INPUT, naming what the file is instead, or if it is a stream; ZK_E_SYSTEM. */
zk_status zk_halo2_read_head(void *out, size_t size, const zk_source *source, const char *magic,
                             const char *kind, zk_error *err);

/* Describes the `count` columns of the directory at `offset`, whose values start `gap` bytes after it and end
 * with the source. Reads no values. The caller frees *out, which points to the source.
 * Fails:  ZK_E_INPUT; ZK_E_NOMEM; ZK_E_SYSTEM. *out is then NULL. */
zk_status zk_halo2_read_directory(zk_column **out, const zk_source *source, uint64_t offset, uint32_t count,
                                  uint64_t gap, zk_error *err);

/* `kind` is as in "advice column 3". Fails: ZK_E_INPUT if one has more than `most` rows. */
zk_status zk_halo2_check_rows(const zk_column *columns, uint32_t count, uint32_t most, const char *kind,
                              zk_error *err);

/* Writing, in under a MiB of memory. key_file.h and witness_file.h open a writer. */

typedef struct zk_halo2_writer zk_halo2_writer;

typedef struct {
    zk_extent bytes;
    uint64_t size;
} zk_halo2_file_part;

typedef struct {
    zk_halo2_file_part head, before_directory, after_directory;
    uint32_t column_count, most_rows;
    uint32_t untrimmed; /* the first columns, which keep their last zeros */
} zk_halo2_file_plan;

/* Writes the plan's parts. Fails: ZK_E_SYSTEM; ZK_E_NOMEM; as zk_extent_read. *out is then NULL. */
zk_status zk_halo2_writer_open(zk_halo2_writer **out, const char *path, const zk_halo2_file_plan *plan,
                               zk_error *err);

/* Writes the next columns, each at the least width that holds it and without its last zeros. They may be
 * packed, and need not outlast the call.
 * Fails:  ZK_E_INPUT for too many rows; ZK_E_MISUSE for a column too many, or a wrong width; ZK_E_SYSTEM. */
zk_status zk_halo2_writer_add(zk_halo2_writer *writer, const zk_column *columns, uint32_t count,
                              zk_error *err);

/* Puts the file in place if `status` is ZK_OK, and otherwise leaves what was there. Frees the writer, which
 * may be NULL after a failure.
 * Fails:  with `status`; ZK_E_MISUSE if columns are missing; ZK_E_SYSTEM. */
zk_status zk_halo2_writer_close(zk_halo2_writer *writer, zk_status status, zk_error *err);
