/* The witness generators that a rig's jobs have used of late, each downloaded and compiled once however many
 * jobs want it. All but new and free is safe from any thread that holds no compute slot.
 *
 * Up to 64 stay open. Beyond that, or when memory is short, the idle one that was used longest ago is closed.
 * One that is refused gives the same answer for 10 minutes, without another try. */
#pragma once

#include "pool/client/key_cache.h"
#include "pool/jobs.h"

#define ZK_MOST_GENERATORS 64 /* beyond these, any that no job is using is closed */

typedef struct zk_generators zk_generators;

/* Fails: ZK_E_NOMEM. */
zk_status zk_generators_new(zk_generators **out, zk_error *err);

/* Needs no call to be under way. NULL is allowed. */
void zk_generators_free(zk_generators *generators);

typedef struct {
    const zk_system *system;
    zk_key_hash hash;
    uint64_t bytes;
    zk_circuit_shape shape; /* of the job's key */
    const zk_pool_access *pool;
    const zk_key_cache *cache;
    const zk_generator_settings *settings; /* what they point to outlives the generator */

    const void *input;
    uint64_t input_bytes;
    zk_canceller canceller;
} zk_generator_request;

/* Makes a witness, which the system's free_witness frees. Jobs that wait for the same generator share the
 * outcome of opening it, and a refusal is given again for ten minutes without another try.
 * Needs:  err is not NULL.
 * Fails:  as zk_key_cache_get_generator, open_generator and generate do, and *fault then says what the pool
 *         is to be told. */
zk_status zk_generators_run(zk_generated_witness *out, zk_jobs_fault *fault, zk_generators *generators,
                            const zk_generator_request *request, zk_error *err);

/* Closes the least recently used that no job is using, but not one whose hash is `spared`, which may be NULL.
 * False if there is none. */
bool zk_generators_shed(zk_generators *generators, const zk_key_hash *spared);

/* Closes a generator unless a job is using it, and removes the code that was compiled from it. */
void zk_generators_forget(zk_generators *generators, const zk_key_hash *hash, const zk_system *system,
                          const char *cache_folder);
