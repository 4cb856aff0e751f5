/* The small files that `zkrig verify` reads. A path may name a pipe, or be "-" for standard input. */
#pragma once

#include "core/sys/error.h"

#define ZK_PEEK_BYTES 256

/* Gives how much of a regular file's start it has read. A pipe is not looked into, as that would take from
 * it.
 */
size_t zk_peek(char start[ZK_PEEK_BYTES], const char *path);

/* As zk_file_read. The second takes a file of bytes, or of those in a pool's JSON (proofs/wrapping.h). */
zk_status zk_input_read(uint8_t **bytes, size_t *size, const char *path, size_t most, zk_error *err);
zk_status zk_input_unwrap(uint8_t **bytes, size_t *size, const char *protocol, const char *path, size_t most,
                          zk_error *err);

/* Gives the status, with the file's name before the message of ZK_E_INPUT. */
zk_status zk_input_named(const char *path, zk_status status, zk_error *err);
