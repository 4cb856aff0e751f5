/* One pool of a client's list, and what its past says about when to call it, give it up and trust it again.
 */
#pragma once

#include "pool/client/call.h"

typedef struct {
    zk_account account;
    zk_tls *tls;   /* NULL for plain TCP */
    zk_call *call; /* NULL during a pause, and while the pool is not wanted */

    bool is_wanted;
    double wanted_since; /* or since it last lost its work */
    double call_at;
    unsigned failures; /* since a link was last useful */
    unsigned letdowns; /* those of them on links that were being worked for */
    zk_error last_failure;
} zk_candidate;

/* Fails:  ZK_E_SETTING; ZK_E_NOMEM. */
zk_status zk_candidate_new(zk_candidate **out, const zk_upstream *entry, zk_error *err);

/* Ends the call, if one was begun, and gives the pause before the next. */
double zk_candidate_fail(zk_candidate *pool, const zk_client_settings *settings, const zk_error *cause);

/* Ends any call and forgets the failures, for a pool that is no longer wanted. */
void zk_candidate_rest(zk_candidate *pool);

/* When a pool that has no work stops holding back the next. It may be in the past. */
double zk_candidate_given_up_at(const zk_candidate *pool, const zk_client_settings *settings);

/* When a pool that has work may take over from one that is less wanted. */
double zk_candidate_trusted_at(const zk_candidate *pool, const zk_client_settings *settings);

/* NULL is allowed. */
void zk_candidate_free(zk_candidate *pool);
