/* A pool passes proofs and verifying keys as JSON, so halo2's bytes travel as
 * {"protocol":"halo2","bytes":HEX}. */
#pragma once

#include "core/sys/error.h"

/* The text is on one line, and the caller's to free. Fails: ZK_E_NOMEM; *out is then NULL. */
zk_status zk_halo2_wrap(char **out, const uint8_t *bytes, size_t size, zk_error *err);

/* Takes the text as zk_json_read does. The caller frees *bytes.
 * Fails:  ZK_E_INPUT; ZK_E_NOMEM. *bytes is then NULL. */
zk_status zk_halo2_unwrap(uint8_t **bytes, size_t *size, const void *text, size_t length, zk_error *err);

/* Whether a file starts as text, which the bytes of a proof or a key do not. */
bool zk_halo2_is_text(const void *file, size_t size);

/* Whether it is text, and holds a verifying key. 256 bytes are enough to tell. */
bool zk_halo2_starts_wrapped_vkey(const void *start, size_t size);
