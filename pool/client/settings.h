/* A client's pools, its deadlines, and its rules for moving between pools (docs/links.md). */
#pragma once

#include "pool/client/account.h"

#define ZK_MAX_POOLS 16

typedef struct {
    zk_upstream pools[ZK_MAX_POOLS]; /* the most wanted first */
    size_t pool_count;

    double connect_seconds; /* for each of: the name, an address, the proxy's answers, the TLS handshake */
    double reply_seconds;   /* for the answer to any request */
    double job_seconds;     /* from logging in to the first job, at a pool without proof jobs */
    double silence_seconds; /* between any two messages from the pool */

    unsigned retries;           /* that a pool gets before the next is called as well */
    double first_retry_seconds; /* the pause before reconnecting, which doubles with each failure... */
    double max_retry_seconds;   /* ...up to this */
    double slack_seconds;       /* that those retries may take, beyond their pauses */
    double return_seconds;      /* that a pool which has failed must hold a link to be preferred again */

    double coast_seconds; /* from losing a link to the callback `outage` */
    double stop_seconds;  /* how long a link that we end waits for its replies */
} zk_client_settings;

/* Everything but the pools. */
zk_client_settings zk_client_defaults(void);

/* Fails:  ZK_E_SETTING, as zk_client_new would. Touches no network. */
zk_status zk_client_settings_check(const zk_client_settings *settings, zk_error *err);
