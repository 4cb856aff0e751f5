/* What claiming, ending and sweeping leases share. */
#pragma once

#include "pool/server/store/state.h"

/* Starts a subquery for the sessions `s` that could prove the job `j`: seen since $2, not benched at $1, and
 * with a witness program if it needs one. */
#define ZK_ABLE_SESSIONS                                                                  \
    "SELECT 1 FROM sessions s WHERE s.seen_at > $2"                                       \
    " AND NOT EXISTS (SELECT 1 FROM rigs r WHERE r.rig = s.rig AND r.benched_until > $1)" \
    " AND (j.is_input = 0"                                                                \
    " OR EXISTS (SELECT 1 FROM programs p WHERE p.session = s.session AND p.circuit = j.circuit))"

/* Whether a rig that has not called the job `j` bad could still try it. $2 is zk_store_jury_horizon. */
#define ZK_HAS_JURY                                                                                \
    "EXISTS (" ZK_ABLE_SESSIONS " AND NOT EXISTS (SELECT 1 FROM attempts a WHERE a.job = j.serial" \
    " AND a.rig = s.rig AND a.has_accused = 1))"

/* A rig seen since then is waited for, even if it has left, as it may only be restarting. */
int64_t zk_store_jury_horizon(const zk_store *store, int64_t now);

/* Fills `out` from the job that runs, or has run, under the lease. Gives the outcome of zk_store_get_lease.
 */
zk_store_outcome zk_store_read_lease(zk_stored_lease *out, zk_transaction *tx, const char *lease);

/* The body of zk_store_end_lease. If the job has failed, its witness is to be removed after the commit. */
zk_store_outcome zk_store_settle(zk_lease_aftermath *out, zk_transaction *tx, const zk_store *store,
                                 const char *lease, zk_lease_ending ending, const char *reason);
