/* One proof job on a rig: its key, its witness, a device, and the verdict. */
#pragma once

#include <sys/queue.h>

#include "pool/client/leases.h"
#include "worker/jobs/admission.h"
#include "worker/jobs/fetchers.h"
#include "worker/jobs/generators.h"
#include "worker/jobs/provers.h"
#include "worker/jobs/secret.h"
#include "worker/jobs/semaphore.h"
#include "worker/settings/settings.h"

/* What all of a rig's jobs share. */
typedef struct {
    const zk_settings *settings;
    zk_budget *memory;
    zk_key_cache *keys;
    zk_fetchers *fetchers;
    zk_provers *provers;
    zk_generators *generators;
    zk_generator_settings generating; /* its limits are those of witness programs too */
    zk_semaphore program_jobs;        /* held by each job that needs a witness program, from start to end */
    zk_admission admission;
} zk_job_resources;

typedef struct zk_rig_job {
    /* Fixed before the work begins. */
    char id[ZK_JOBS_MAX_ID + 1], circuit[ZK_JOBS_MAX_NAME + 1];
    zk_lease_id first_lease; /* under which its data is fetched */
    zk_pool_access http;
    const zk_system *system;
    zk_key_hash key;
    uint64_t key_bytes, data_bytes;
    bool is_input;
    zk_secret attached; /* the data, if it came with the lease; the work takes it */
    zk_key_hash generator;
    uint64_t generator_bytes; /* 0 unless the witness is to be made by that */

    /* Safe at any time. */
    atomic_bool is_cancelled;
    atomic_bool has_data, has_begun; /* it needs its first lease no more; it is on a device */

    /* What the work gives. */
    zk_error error; /* its status is ZK_OK if there is a proof */
    zk_jobs_fault fault;
    zk_proof_text result; /* with signals only for an input */
    double download_seconds, witness_seconds, prove_seconds;

    STAILQ_ENTRY(zk_rig_job) in_queue;

    /* For leases.c alone. */
    zk_lease_id lease; /* empty while it has none */
    double keep_until; /* for a lease, while it has none */
    double ended_at;   /* 0 until its thread gives it back */
    TAILQ_ENTRY(zk_rig_job) of_all;
} zk_rig_job;

/* Blocks until the job has its proof or its fault, and leaves no copy of its witness. */
void zk_rig_job_do(zk_rig_job *job, zk_job_resources *resources);
