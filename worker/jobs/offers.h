/* What a rig tells its pool that it can do, and what it holds. All calls belong to the rig's loop. */
#pragma once

#include "worker/jobs/job.h"
#include "worker/rig.h"

/* The most recently used files of the key cache, as many as an offer can name. */
typedef struct {
    size_t key_count, generator_count;
    zk_key_hash keys[ZK_JOBS_MAX_KEYS], generators[ZK_JOBS_MAX_GENERATORS];
} zk_cache_listing;

typedef struct {
    /* The owner sets these before the first offer. */
    const zk_rig *rig;
    zk_client *client;
    const zk_key_cache *cache;
    zk_jobs_identity identity;
    size_t most_jobs; /* that the limit on descriptors has room for */
    const char *formats[ZK_MAX_GENERATOR_FORMATS];
    size_t format_count;

    /* As last offered. */
    zk_cache_listing listing;
    size_t device_count; /* that could work */
    bool is_withdrawn;
} zk_offers;

/* The most jobs that any of its offers asks for. */
size_t zk_offers_most_jobs(const zk_offers *offers);

void zk_offers_send(zk_offers *offers);

/* Sends an offer with no devices, as all later ones are. */
void zk_offers_withdraw(zk_offers *offers);

/* Each sends an offer if the last is out of date: in its devices, in its files, or in what a job that has
 * ended may have changed. Only the second always reads the cache's folder. */
void zk_offers_check_devices(zk_offers *offers);
void zk_offers_check_cache(zk_offers *offers);
void zk_offers_check_after(zk_offers *offers, const zk_rig_job *job);
