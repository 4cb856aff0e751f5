/* What claiming, ending, resuming and sweeping leases share. */
#pragma once

#include "pool/server/store/benches.h"
#include "pool/server/store/lanes.h"

/* Its strings last until the transaction ends. */
typedef struct {
    int64_t serial; /* 0 if there is no such job */
    zk_stored_state state;
    const char *id, *circuit;
    int64_t circuit_serial, work;
    bool is_input, is_alone, uses_generator;
    int64_t accusations, deaths, charges;
    const char *lease, *worker; /* these and the origin are empty while it is queued */
    zk_worker_origin origin;
} zk_locked_job;

zk_locked_job zk_store_lock_job(zk_transaction *tx, int64_t serial);

/* Fills `out` from the job that runs under the lease. Gives false if there is none. */
bool zk_store_read_lease(zk_stored_lease *out, zk_transaction *tx, const char *lease);

/* blame.c. Each takes a locked job, takes the books, and gives the job's new state. */

/* The running job has come back unproved. */
zk_stored_state zk_blame_ending(zk_transaction *tx, const zk_store *store, const zk_locked_job *job,
                                const zk_lease_report *report);

/* A worker held the unfinished job until it died, or for longer than any lease may last. */
typedef struct {
    const char *lease, *rig, *worker;
    bool was_alone;
    const char *how; /* completes "its worker ..." */
} zk_death;

zk_stored_state zk_blame_death(zk_transaction *tx, const zk_store *store, const zk_locked_job *job,
                               const zk_death *death);

/* Nobody has renewed the running job's lease. */
void zk_blame_expiry(zk_transaction *tx, const zk_store *store, const zk_locked_job *job);

/* The running job has been proved, which clears its worker and strikes those who called it bad. */
void zk_blame_proof(zk_transaction *tx, const zk_store *store, const zk_locked_job *job);

/* benches.c. Needs the books. `reason` completes "it ...". */
void zk_store_strike(zk_transaction *tx, const zk_store *store, const zk_worker_origin *origin,
                     const char *worker, const char *reason);

/* Leaves a notice for a rig, or with "" for each of the owner's that is present. */
void zk_store_notify(zk_transaction *tx, zk_notice_kind kind, const char *owner, const char *rig,
                     const char *detail, int64_t benched_until);

static inline double zk_doubled(double seconds, int64_t times, int most_times)
{
    return ldexp(seconds, times < most_times ? (int)times : most_times);
}
