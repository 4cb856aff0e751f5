/* TLS 1.2 and later, and the one rule by which stratum and HTTP clients trust a pool: by the SHA-256 of its
 * certificate if that is pinned, and otherwise by the roots of trust.h and the host's name. */
#pragma once

#include <curl/curl.h>

#include "core/hash/digest.h"

/* Of the whole leaf certificate, in DER. All zero is none. */
typedef struct {
    bool is_set;
    uint8_t sha256[ZK_SHA256_BYTES];
} zk_fingerprint;

typedef struct {
    char text[2 * ZK_SHA256_BYTES + 1];
} zk_fingerprint_text;

/* Reads 64 hex digits of either case, with or without the colons that openssl prints.
 * Fails:  ZK_E_SETTING; out is then unchanged. */
zk_status zk_fingerprint_parse(zk_fingerprint *out, const char *text, zk_error *err);
zk_fingerprint_text zk_fingerprint_format(const zk_fingerprint *fingerprint);

/* What all of one side's links share. It may be freed before them. */
typedef struct zk_tls zk_tls;

/* Both are PEM text; a chain may follow the certificate. Fails: ZK_E_SETTING; ZK_E_NOMEM. */
zk_status zk_tls_server_new(zk_tls **out, const char *certificate, const char *key, zk_error *err);

/* The pin may be NULL or unset. Fails: ZK_E_SETTING if it needs roots and they are unusable; ZK_E_NOMEM. */
zk_status zk_tls_client_new(zk_tls **out, const zk_fingerprint *pin, zk_error *err);

/* A client that takes any certificate, and so is safe from listeners but not from impostors. */
zk_status zk_tls_trusting_client_new(zk_tls **out, zk_error *err);

/* NULL is allowed. */
void zk_tls_free(zk_tls *tls);

/* One connection's judgement of a certificate. */
typedef struct {
    zk_fingerprint pin, seen;
    int fault; /* OpenSSL's X509_V_ERR_..., or 0 */
} zk_tls_check;

/* Makes a libcurl handle trust as a link does. The pin may be NULL or unset. `check` must outlive the
 * handle's transfers, and a pinned handle serves that pool alone: fetch other URLs with another. If the roots
 * cannot be loaded, a transfer that needs them fails with CURLE_SSL_CACERT_BADFILE.
 * Fails:  ZK_E_SYSTEM if there is a pin and libcurl was built without OpenSSL. */
zk_status zk_tls_apply_to_curl(CURL *curl, zk_tls_check *check, const zk_fingerprint *pin, zk_error *err);

/* After a failed transfer: true if the certificate was refused, which no retry will mend. The error is then
 * ZK_E_SETTING, with the fingerprint that was seen and the one that was expected, or how to pin it. */
bool zk_tls_was_refused(const zk_tls_check *check, zk_error *err);

/* For links. A client names the host that it dialled, and a server gives NULL. Gives NULL without memory. */
struct ssl_st *zk_tls_connection(zk_tls *tls, const char *host, zk_tls_check *check);
