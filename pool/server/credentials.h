/* What a pool proves itself with, and what it asks of others: one certificate for both ports, and the
 * built-in tokens for workers and for clients. The store has the named ones. */
#pragma once

#include "core/hash/digest.h"
#include "core/sys/error.h"

#define ZK_MAX_TOKEN_BYTES 256
#define ZK_OWN_KEY_FILE "tls-key.pem"
#define ZK_OWN_CERTIFICATE_FILE "tls-cert.pem"

/* What the operator gave. All may be zero. */
typedef struct {
    const char *folder; /* that exists, for those that the pool makes; NULL to make none */
    bool is_exposed;    /* it listens on more than loopback, so that what is missing is made */
    bool no_tls;
    const char *certificate_path, *key_path; /* PEM; both or neither */
    const char *worker_token, *client_token; /* both or neither, unless the pool is exposed */
} zk_credentials_settings;

/* Immutable, so any thread may read them. */
typedef struct {
    char *certificate, *key;                   /* PEM, the leaf first; both NULL without TLS */
    char fingerprint[2 * ZK_SHA256_BYTES + 1]; /* the leaf's SHA-256, in hex; empty without TLS */
    char *worker_token, *client_token;         /* both or neither */
    bool made_worker_token, made_client_token; /* by the pool, at this start or before */
} zk_credentials;

/* Reads the operator's, and for an exposed pool makes the others or reads those made before. Servers that
 * start at once on one folder end up with the same.
 * Fails:  ZK_E_SETTING, never showing a token; ZK_E_SYSTEM; ZK_E_NOMEM. There is then nothing to free. */
zk_status zk_credentials_load(zk_credentials *out, const zk_credentials_settings *settings, zk_error *err);

/* The same, without the tokens. */
zk_status zk_credentials_load_certificate(zk_credentials *out, const zk_credentials_settings *settings,
                                          zk_error *err);

/* Wipes the secrets. All zero is allowed. */
void zk_credentials_free(zk_credentials *credentials);

/* Takes a time that tells nothing of `token`, not even its length. NULL matches nothing. */
bool zk_token_matches(const char *token, const char *offered);

/* Fails:  ZK_E_SETTING unless the token can be sent in an HTTP header. The message does not show it. */
zk_status zk_token_check(const char *token, zk_error *err);

/* Whether every address of the host is a loopback one. False also if it has none. May ask the resolver. */
bool zk_host_is_loopback(const char *host);
