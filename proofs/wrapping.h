/* A pool passes proofs and verifying keys as JSON, so the bytes of a system that has no JSON of its own
 * travel as {"protocol":NAME,"bytes":HEX}. */
#pragma once

#include "core/sys/error.h"

/* The text is on one line, and the caller's to free. Fails: ZK_E_NOMEM; *out is then NULL. */
zk_status zk_wrap(char **out, const char *protocol, const void *bytes, size_t size, zk_error *err);

/* Takes the text as zk_json_read does. The caller frees *bytes.
 * Fails:  ZK_E_INPUT; ZK_E_NOMEM. *bytes is then NULL. */
zk_status zk_unwrap(uint8_t **bytes, size_t *size, const char *protocol, const void *text, size_t length,
                    zk_error *err);

/* Whether a file starts as text, which the bytes of a proof or a key do not. */
bool zk_is_text(const void *file, size_t size);

/* Whether the text is such an object, with this name and some "bytes". */
bool zk_is_wrapped(const char *protocol, const void *text, size_t length);
