/* The file of a halo2 proving key. docs/formats.md gives its layout. */
#pragma once

#include "proofs/halo2/column_file.h"
#include "proofs/halo2/key.h"

#define ZK_HALO2_KEY_MAGIC "halo2 pk"

typedef struct {
    zk_halo2_key key; /* its points and columns lie in the source */
    zk_source source;
    zk_halo2_file_part vkey_bytes; /* as a verifying key's own file has them */
} zk_halo2_key_file;

/* Both read the verifying key and the directory, and nothing else. The memory is borrowed.
 * Fails:  ZK_E_INPUT, naming the file, if it is foreign, cut short or at odds with its verifying key;
 *         ZK_E_SYSTEM; ZK_E_NOMEM. *out is then NULL. */
zk_status zk_halo2_key_open(zk_halo2_key_file **out, const char *path, zk_error *err);
zk_status zk_halo2_key_open_memory(zk_halo2_key_file **out, const void *bytes, uint64_t size, zk_error *err);

/* NULL is allowed. */
void zk_halo2_key_close(zk_halo2_key_file *file);

/* Starts a key's file from its verifying key's bytes and n packed points. The caller adds the fixed columns
 * and then the sigmas, and closes the writer.
 * Fails:  as zk_halo2_vkey_read and zk_halo2_writer_open do. */
zk_status zk_halo2_key_begin(zk_halo2_writer **out, const char *path, const uint8_t *vkey_bytes,
                             size_t vkey_size, zk_extent g_lagrange, zk_error *err);
