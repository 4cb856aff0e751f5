/* Reads a user's JSON object as zk_json_read does, but from a file of any size, and builds nothing. It takes
 * linear time and about 200 KiB, which it wipes. No message quotes the text. */
#pragma once

#include "core/sys/json_scan.h"
#include "core/sys/source.h"

/* Takes the next bytes of a copy. A failure ends the copy, and is passed on. */
typedef zk_status zk_writer(void *context, const void *bytes, size_t size, zk_error *err);

#define ZK_JSON_RESPELT_SIZE (ZK_JSON_MAX_NUMBER + sizeof "\"\"")

/* Given a well-formed bare number, writes the C string to put in its place, or nothing to keep it.
 * `rules` is the caller's own.
 * Fails:  ZK_E_INPUT, and the line is then put before its message. */
typedef zk_status zk_json_respeller(char out[ZK_JSON_RESPELT_SIZE], const char *number, size_t length,
                                    const void *rules, zk_error *err);

typedef struct {
    uint64_t bytes;
    bool is_same; /* as the file, byte for byte */
} zk_json_copy;

/* Copies the object as UTF-8, with no mark or padding, and its numbers respelt. `write` is given large
 * pieces; if it is NULL, the copy is only described. The file may be a pipe. Fails:  ZK_E_INPUT, naming the
 * line; ZK_E_SYSTEM; ZK_E_NOMEM. A part may have been written by then. */
zk_status zk_json_stream(zk_json_copy *out, const char *path, zk_json_respeller *respell, const void *rules,
                         zk_writer *write, void *context, zk_error *err);

/* Takes a token that is neither space nor padding. A string comes as a quote, its parts and a quote.
 * Fails:  ZK_E_INPUT, and the line is then put before its message. */
typedef zk_status zk_json_visitor(void *context, const char *token, size_t length, zk_error *err);

/* Shows the object's tokens in order, each once it is known to be in its place. A file is read from where it
 * stands. Fails: as zk_json_stream does. */
zk_status zk_json_walk(const zk_source *source, zk_json_visitor *visit, void *context, zk_error *err);
