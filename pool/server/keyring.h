/* The worker tokens, in memory, so that a login waits for no store. A thread reads them again whenever they
 * have changed. Every call belongs to the loop's thread. */
#pragma once

#include "pool/loop.h"
#include "pool/server/credentials.h"
#include "pool/server/store/tokens.h"

typedef struct zk_keyring zk_keyring;

/* What a password opens. */
typedef struct {
    uint8_t sha256[ZK_SHA256_BYTES]; /* of the password */
    char token[ZK_PRINCIPAL_SIZE];   /* its name, or "" in a pool that asks for none */
    char owner[ZK_PRINCIPAL_SIZE];
} zk_grant;

/* `reviewed` is called on the loop about twice a second, and soon after zk_keyring_request, for as long as
 * the store answers. The store and the credentials outlive the keyring. */
zk_status zk_keyring_new(zk_keyring **out, struct event_base *base, zk_store *store,
                         const zk_credentials *credentials, void (*reviewed)(void *context), void *context,
                         zk_error *err);

/* NULL is allowed. */
void zk_keyring_free(zk_keyring *keyring);

/* Gives whether the password, which may be NULL, opens proof jobs. */
bool zk_keyring_open(zk_grant *out, zk_keyring *keyring, const char *password);

bool zk_keyring_honours(zk_keyring *keyring, const zk_grant *grant);

/* For a password that may be a token too new to be known: has the tokens read again, and gives a ticket for
 * that. Gives 0 for any other. */
uint64_t zk_keyring_request(zk_keyring *keyring, const char *password);

bool zk_keyring_has_served(zk_keyring *keyring, uint64_t ticket);
