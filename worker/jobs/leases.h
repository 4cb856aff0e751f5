/* Where a rig meets a pool's proof jobs: it offers the devices, takes leases and answers for each. All calls
 * belong to the rig's loop, and none of them waits for a job.
 *
 * When a link is lost its jobs go on, and their proofs are kept for a while. A pool that still holds their
 * leases gives them again, and one that does not may lease the same jobs anew: either way none is proved
 * twice. They are dropped when other work comes instead. */
#pragma once

#include "worker/jobs/generators.h"
#include "worker/jobs/provers.h"
#include "worker/rig.h"
#include "worker/status/report.h"

typedef struct zk_rig_leases zk_rig_leases;

typedef struct {
    const char *key_cache; /* NULL for the user's cache; outlives the leases */
    uint64_t key_cache_bytes;
} zk_rig_leases_settings;

/* The callbacks for a client whose jobs_context is one of these. */
extern const zk_job_callbacks zk_rig_leases_callbacks;

/* Starts no thread and touches no file until a pool has proof jobs. Keeps the report's jobs and proofs up to
 * date. */
zk_status zk_rig_leases_new(zk_rig_leases **out, zk_rig *rig, zk_provers *provers, zk_generators *generators,
                            zk_report *report, const zk_rig_leases_settings *settings, zk_error *err);

/* Needed before the loop runs. */
void zk_rig_leases_serve(zk_rig_leases *leases, zk_client *client);

/* For between turns of the loop. Fails:  if jobs cannot be taken at all. */
zk_status zk_rig_leases_check(zk_rig_leases *leases, zk_error *err);

/* Reports the proofs that are finished, and hands back the other jobs and any that come later. */
void zk_rig_leases_stop(zk_rig_leases *leases);

/* NULL is allowed. False if a job or a removal has not ended in `seconds`, so that the provers, the
 * generators and the rig are still in use. */
bool zk_rig_leases_free(zk_rig_leases *leases, double seconds);
