/* A request's body, on its way to a file. Functions that give false have refused the request. */
#pragma once

#include "core/sys/json.h"
#include "pool/server/http/exchange.h"

#define ZK_NO_BODY_LIMIT UINT64_MAX

/* For a route, before the body: asks for it, unless it is known to be too large for the limit or the disk. */
bool zk_body_expect(zk_exchange *exchange, uint64_t limit);

/* Drops any body so far, and begins another in its place, of which nothing is known. */
bool zk_body_restart(zk_exchange *exchange, uint64_t limit);

/* After a refusal the file is gone, and pieces are only counted. */
bool zk_body_add(zk_exchange *exchange, const void *piece, size_t size);

bool zk_body_seal(zk_exchange *exchange);

/* For a sealed body, which the message calls `what`. */
bool zk_body_require_hash(zk_exchange *exchange, const uint8_t expected[ZK_SHA256_BYTES], const char *what);

/* Reads a sealed body that is to be a JSON object. The caller puts out->root either way. */
bool zk_body_read_object(zk_json *out, zk_exchange *exchange);

/* Removes the file, unless the store has taken it. */
void zk_body_drop(zk_exchange *exchange);
