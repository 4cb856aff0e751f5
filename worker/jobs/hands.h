/* The threads that do a rig's jobs, one job each and with connections of their own. There are more of them
 * than devices, so that the next job is fetched while the last is proved. All calls belong to one loop. */
#pragma once

#include "pool/loop.h"
#include "worker/jobs/job.h"

typedef struct zk_hands zk_hands;

typedef struct {
    zk_workshop *shop;
    size_t count;                                 /* at most ZK_JOBS_MAX_LEASES */
    double patience;                              /* for a download that makes no progress, in seconds */
    void (*done)(void *context, zk_rig_job *job); /* called from the loop */
    void *context;
} zk_hands_settings;

zk_status zk_hands_new(zk_hands **out, struct event_base *base, const zk_hands_settings *settings,
                       zk_error *err);

/* The job is theirs until it is done. Jobs are begun in order. */
void zk_hands_give(zk_hands *hands, zk_rig_job *job);

/* Calls `done` now for the jobs that have ended. */
void zk_hands_collect(zk_hands *hands);

/* Needs every job to have been cancelled, and calls `done` no more. NULL is allowed. False if one is still at
 * work after `seconds`: nothing has then been freed, and nor may the jobs or the workshop be. */
bool zk_hands_free(zk_hands *hands, double seconds);
