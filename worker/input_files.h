/* The small files that `zkrig verify` reads. A path may name a pipe, or be "-" for standard input. */
#pragma once

#include "core/sys/error.h"

/* The key, which is read before its proof system is known. A proving key is left in its file. */
typedef struct {
    const char *path;
    uint8_t *bytes; /* or NULL; its owner frees them */
    size_t size;
} zk_key_input;

/* As zk_file_read. */
zk_status zk_input_read(uint8_t **bytes, size_t *size, const char *path, size_t most, zk_error *err);

/* If what was read is text, replaces it by the bytes that it holds as a pool's JSON (proofs/wrapping.h). */
zk_status zk_input_unwrap(uint8_t **bytes, size_t *size, const char *protocol, const char *path,
                          zk_error *err);

/* What a message calls the file. */
const char *zk_input_name(const char *path);

/* Gives the status, with the file's name before the message of ZK_E_INPUT. */
zk_status zk_input_named(const char *path, zk_status status, zk_error *err);
