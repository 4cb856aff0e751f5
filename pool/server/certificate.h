/* Certificates and their keys, in PEM. */
#pragma once

#include "core/hash/digest.h"

/* Makes a key and a self-signed certificate for this machine's name and addresses, and for localhost. It
 * does not expire, since it is trusted by its fingerprint.
 * Gives:  both in one C string, which the caller wipes and frees.
 * Fails:  ZK_E_SYSTEM; ZK_E_NOMEM. *out is then NULL. */
zk_status zk_certificate_make(char **out, zk_error *err);

/* Gives the SHA-256 of the first certificate, in hex.
 * Fails:  ZK_E_SETTING if either is missing, the key is encrypted, or the two do not belong together. */
zk_status zk_certificate_examine(char fingerprint[2 * ZK_SHA256_BYTES + 1], const char *certificate,
                                 const char *key, zk_error *err);
