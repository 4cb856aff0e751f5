/* The threads that do a rig's jobs, one job each. A device batches the
 * proofs that wait for it, so every job in progress needs one. They are started as jobs need them, and then
 * kept. All calls belong to one loop. */
#pragma once

#include "pool/loop.h"
#include "worker/jobs/job.h"

typedef struct zk_job_threads zk_job_threads;

typedef struct {
    zk_job_resources *resources;
    size_t most;                                  /* from 1 to ZK_JOBS_MAX_LEASES */
    void (*done)(void *context, zk_rig_job *job); /* called from the loop */
    void *context;
} zk_job_threads_settings;

/* Starts the first. If the system refuses a later one, jobs wait for those that there are. */
zk_status zk_job_threads_new(zk_job_threads **out, struct event_base *base,
                             const zk_job_threads_settings *settings, zk_error *err);

/* The job is theirs until it is done. Jobs are begun in order. */
void zk_job_threads_give(zk_job_threads *threads, zk_rig_job *job);

/* Calls `done` now for the jobs that have ended. */
void zk_job_threads_collect(zk_job_threads *threads);

/* Needs every job to have been cancelled, and calls `done` no more. NULL is allowed. False if one is still at
 * work after `seconds`: nothing has then been freed, and nor may the jobs or their resources be. */
bool zk_job_threads_free(zk_job_threads *threads, double seconds);
