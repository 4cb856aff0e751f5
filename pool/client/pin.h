/* Has libcurl trust one certificate, named by its SHA-256, in place of the system's roots and the host's
 * name. libcurl's own pin is of the public key, and miners' fingerprints are of the whole certificate. */
#pragma once

#include <curl/curl.h>

#include "core/hash/digest.h"

typedef struct {
    uint8_t expected[ZK_SHA256_BYTES], found[ZK_SHA256_BYTES];
    bool has_refused; /* the last handshake */
} zk_pin;

/* The check is part of the handshake, so nothing is sent to another server. It holds for redirects too.
 * Needs:  the pin outlives the handle's transfers.
 * Fails:  ZK_E_SETTING unless it is 64 hex digits; ZK_E_SYSTEM if libcurl is not built on OpenSSL. */
zk_status zk_pin_set(zk_pin *pin, CURL *easy, const char *fingerprint, zk_error *err);

/* For after a failed transfer. Fails: ZK_E_SETTING, with both fingerprints, if the pin was the cause. */
zk_status zk_pin_check(const zk_pin *pin, zk_error *err);
