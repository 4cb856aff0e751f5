/* Names the files that users give in place of the right one. */
#pragma once

#include "core/sys/compiler.h"

#define ZK_FILE_HEAD_BYTES 64

#define ZK_CHUNKED_KEY \
    "a chunked key (.zkeyb to .zkeyk, as zk-email serves them): give the whole key, as one .zkey file"

/* Both look at a file's first bytes, of which ZK_FILE_HEAD_BYTES are enough. They give words that complete
 * "found ...", or NULL if they cannot tell. The first knows all but JSON. */
const char *zk_foreign_kind(const char *head, size_t size);
const char *zk_json_kind(const char *head, size_t size);
