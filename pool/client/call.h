/* One connection to one pool, from the lookup of a name, through any proxy, to the end of its dialogue. */
#pragma once

#include "pool/client/dial.h"
#include "pool/client/dialogue.h"
#include "pool/client/lookup.h"
#include "pool/client/socks.h"

typedef struct {
    zk_dialogue dialogue; /* it has a link once the pool is reached */
    zk_endpoint peer;     /* the address that answered, which may be the proxy's; empty until then */

    /* The rest is the call's own. */
    zk_miner *miner;
    const zk_account *account;
    zk_tls *tls;
    zk_lookup *lookup;
    zk_dial *dial;
    zk_socks socks;
    struct event *proxy_spoke; /* holds the socket while the proxy is being asked */
    double deadline;           /* of the lookup or of the proxy */
    zk_error failure;
} zk_call;

/* The account and `tls`, which is NULL for plain TCP, outlive the call. The miner's `has_news` is called from
 * the loop whenever the call should be advanced. */
zk_status zk_call_start(zk_call **out, zk_miner *miner, const zk_account *account, zk_tls *tls,
                        zk_error *err);

/* As zk_dialogue_advance, at any stage. */
zk_status zk_call_advance(zk_call *call, double *deadline, zk_error *err);

/* Hangs up, with no callback. NULL is allowed. */
void zk_call_free(zk_call *call);
