#include "worker/jobs/removals.h"

#include <string.h>

#include "core/sys/clock.h"

#define POLL_SECONDS 0.01

void zk_removals_add(zk_removals *removals, const uint8_t sha256[ZK_SHA256_BYTES])
{
    zk_removal_list *waiting = &removals->waiting;
    zk_key_hash hash;
    memcpy(hash.bytes, sha256, sizeof hash.bytes);
    for (size_t i = 0; i < waiting->count; i++)
        if (zk_key_hash_equal(&waiting->hashes[i], &hash)) return;
    if (waiting->count < ZK_COUNT_OF(waiting->hashes)) waiting->hashes[waiting->count++] = hash;
}

/* A job may begin meanwhile. Each step leaves what that holds, and it downloads what has gone. */
static void *remove_begun(void *argument)
{
    zk_removals *removals = argument;
    const zk_job_resources *resources = removals->resources;
    for (size_t i = 0; i < removals->begun.count; i++) {
        const zk_key_hash *hash = &removals->begun.hashes[i];
        zk_provers_forget(resources->provers, hash); /* first, as a prover holds its key's file */
        zk_generators_forget(resources->generators, hash, removals->system,
                             resources->generating.cache_folder);
        zk_key_cache_remove(resources->keys, hash);
    }
    atomic_store(&removals->is_busy, false);
    return NULL;
}

/* If the system refuses a thread, they go on waiting. */
static void begin(zk_removals *removals)
{
    zk_removal_list *waiting = &removals->waiting, *begun = &removals->begun;
    size_t kept = 0;
    for (size_t i = 0; i < waiting->count; i++) {
        if (removals->is_in_use(removals->context, &waiting->hashes[i]))
            waiting->hashes[kept++] = waiting->hashes[i];
        else
            begun->hashes[begun->count++] = waiting->hashes[i];
    }
    waiting->count = kept;
    if (begun->count == 0) return;
    atomic_store(&removals->is_busy, true);
    if (zk_thread_start(&removals->thread, "zk-remove", remove_begun, removals, NULL) == ZK_OK) return;
    atomic_store(&removals->is_busy, false);
    while (begun->count > 0) waiting->hashes[waiting->count++] = begun->hashes[--begun->count];
}

/* Needs the thread not to be busy. Gives whether there was one. */
static bool join(zk_removals *removals)
{
    if (removals->begun.count == 0) return false;
    pthread_join(removals->thread, NULL);
    removals->begun.count = 0;
    return true;
}

bool zk_removals_advance(zk_removals *removals)
{
    if (atomic_load(&removals->is_busy)) return false;
    const bool has_ended = join(removals);
    begin(removals);
    return has_ended;
}

bool zk_removals_finish(zk_removals *removals, double seconds)
{
    for (const double deadline = zk_now() + seconds; atomic_load(&removals->is_busy);) {
        if (zk_now() >= deadline) return false;
        zk_pause(POLL_SECONDS, (zk_canceller){0}, NULL);
    }
    join(removals);
    return true;
}
