/* Bytes that are read a range at a time: from a file, a pipe or the caller's memory. A file is never mapped
 * or read whole, since mapped pages count as resident and a key may be larger than memory. */
#pragma once

#include "core/sys/error.h"

typedef struct {
    char name[200]; /* for messages: the end of the path, or what the caller called its memory */
    int file;       /* or -1 */
    const uint8_t *memory;
    bool is_stream;    /* a pipe or the like: it has no size, and is read once, in order, by one thread */
    uint64_t size;     /* UINT64_MAX for a stream */
    uint64_t position; /* of a stream */
} zk_source;

/* The path "-" is standard input. Fails: ZK_E_SYSTEM; out is then closed. */
zk_status zk_source_open(zk_source *out, const char *path, zk_error *err);

/* For a look at a file's start. False unless it is a regular file, since even opening a pipe affects its
 * writer. */
bool zk_source_open_regular(zk_source *out, const char *path);

/* Borrows the memory, which need not be aligned. */
zk_source zk_source_of_memory(const void *memory, uint64_t size, const char *name);

/* Closing twice is allowed. */
void zk_source_close(zk_source *source);

/* Reads exactly `size` bytes of a source that is not a stream. Safe from many threads at once.
 * Fails:  ZK_E_INPUT if the source ends first; ZK_E_SYSTEM. The caller adds the name to the message. */
zk_status zk_source_read(void *out, const zk_source *source, uint64_t offset, uint64_t size, zk_error *err);

/* The same for any source, from one thread. Needs an offset at or after the end of the last such read. */
zk_status zk_source_read_on(void *out, zk_source *source, uint64_t offset, uint64_t size, zk_error *err);

/* Where some bytes begin. */
typedef struct {
    const zk_source *file; /* not a stream; NULL if they are in memory */
    uint64_t offset;       /* in the file, or from `memory` */
    const void *memory;
} zk_extent;

/* Reads `size` bytes, from `at` bytes on. Safe from many threads at once.
 * Fails:  as zk_source_read does, naming the file. */
zk_status zk_extent_read(void *out, zk_extent extent, uint64_t at, uint64_t size, zk_error *err);
