/* Takes the keys and generators that a pool has deleted off the rig: out of the devices, the host's memory
 * and the cache. That can take seconds, so a thread does it. All calls belong to the rig's loop. */
#pragma once

#include "worker/jobs/job.h"

typedef struct {
    size_t count;
    zk_key_hash hashes[ZK_JOBS_MAX_KEYS + ZK_JOBS_MAX_GENERATORS]; /* all that an offer can name */
} zk_removal_list;

/* The owner sets the first four, and zeroes the rest. */
typedef struct {
    const zk_job_resources *resources;
    const zk_system *system; /* whose generators the rig runs */
    bool (*is_in_use)(void *context, const zk_key_hash *hash);
    void *context;

    zk_removal_list waiting;
    zk_removal_list begun; /* the thread's, which is to be joined unless this is empty */
    pthread_t thread;
    atomic_bool is_busy;
} zk_removals;

/* Does nothing if the hash is waiting already, or the list is full. */
void zk_removals_add(zk_removals *removals, const uint8_t sha256[ZK_SHA256_BYTES]);

/* Begins to remove what is not in use, and never waits. True if a removal has ended since the last call. */
bool zk_removals_advance(zk_removals *removals);

/* Waits for those that have begun. False if they go on after `seconds`, and so still use the resources. */
bool zk_removals_finish(zk_removals *removals, double seconds);
