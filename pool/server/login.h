/* Who may log in, and for which work: the pool's answers to mining.subscribe and mining.authorize. */
#pragma once

#include "pool/link.h"
#include "pool/server/keyring.h"
#include "pool/server/server.h"

#define ZK_WRONG_TOKEN \
    "Wrong or missing worker token: give the one that the pool prints, or one from its operator, with -p"

/* Starts as all zero but for the first two. The text is the peer's. */
typedef struct {
    char host[64];
    bool is_surplus; /* the pool is full */

    zk_short_text agent;
    bool has_terms; /* both sides speak the extension */
    char name[ZK_JOBS_MAX_NAME + 1];
    bool takes_jobs; /* and it has shown a token */
    zk_grant grant;  /* a miner's has the default owner */
} zk_login_state;

/* Each sends the answer. After a failure, which says why, the connection is to be closed. */
zk_status zk_login_subscribe(zk_login_state *login, zk_link *link, const zk_server_settings *settings,
                             const zk_message *message, zk_error *err);
zk_status zk_login_authorize(zk_login_state *login, zk_link *link, const zk_server_settings *settings,
                             zk_keyring *keyring, const zk_message *message, zk_error *err);
