#include "worker/jobs/offers.h"

#include <string.h>

/* Devices */

static size_t list_devices(zk_jobs_device out[ZK_JOBS_MAX_DEVICES], const zk_offers *offers)
{
    const zk_devices *devices = offers->rig->devices;
    size_t count = 0;
    for (size_t i = 0; i < devices->count && count < ZK_JOBS_MAX_DEVICES; i++) {
        const zk_device_info *info = zk_device_describe(devices->workers[i]);
        const zk_device_status status = zk_executor_status(devices->executor, i);
        if (!status.fault && !status.is_resting)
            out[count++] = (zk_jobs_device){info->id, info->name, info->memory->limit};
    }
    return count;
}

/* The cards set the size of a batch, if there are any. Each has one more than is in flight, to be fetched. */
static zk_jobs_batches count_batches(const zk_offers *offers, size_t device_count)
{
    const zk_devices *devices = offers->rig->devices;
    const zk_settings *settings = offers->rig->settings;
    size_t hosts = 0;
    for (size_t i = 0; i < devices->count; i++) hosts += zk_device_describe(devices->workers[i])->is_host;
    hosts = zk_min(hosts, device_count);
    const size_t cards = device_count - hosts;
    const size_t count = cards * (zk_proving_depth(ZK_CARD_DEPTH, settings->streams) + 1) +
                         hosts * zk_proving_depth(ZK_CPU_DEPTH, settings->streams);
    const unsigned fitting = zk_proving_batch(
        cards ? ZK_MAX_PROOF_BATCH : zk_threads_count(devices->host.threads), settings->batch);
    const unsigned jobs = (unsigned)zk_clamp(offers->most_jobs / zk_max(count, 1), 1, fitting);
    return (zk_jobs_batches){(unsigned)zk_min(count, offers->most_jobs), jobs,
                             cards ? ZK_CARD_BATCH_BYTES : fitting * ZK_CPU_SMALL_BYTES};
}

size_t zk_offers_most_jobs(const zk_offers *offers)
{
    const size_t device_count = offers->rig->devices->count;
    const zk_jobs_batches batches = count_batches(offers, device_count);
    const size_t most =
        zk_max((size_t)batches.count * batches.jobs, device_count * ZK_JOBS_LEASES_PER_DEVICE);
    return zk_min(most, ZK_JOBS_MAX_LEASES);
}

/* Files */

static void list_cache(zk_cache_listing *out, const zk_key_cache *cache)
{
    out->key_count = zk_key_cache_list(out->keys, ZK_JOBS_MAX_KEYS, cache, ZK_CACHED_KEY);
    out->generator_count =
        zk_key_cache_list(out->generators, ZK_JOBS_MAX_GENERATORS, cache, ZK_CACHED_GENERATOR);
}

static bool contains(const zk_key_hash *hashes, size_t count, const zk_key_hash *hash)
{
    for (size_t i = 0; i < count; i++)
        if (zk_key_hash_equal(&hashes[i], hash)) return true;
    return false;
}

/* In any order. */
static bool are_same_files(const zk_cache_listing *one, const zk_cache_listing *other)
{
    bool are_same = one->key_count == other->key_count && one->generator_count == other->generator_count;
    for (size_t i = 0; are_same && i < one->key_count; i++)
        are_same = contains(other->keys, other->key_count, &one->keys[i]);
    for (size_t i = 0; are_same && i < one->generator_count; i++)
        are_same = contains(other->generators, other->generator_count, &one->generators[i]);
    return are_same;
}

/* Offers */

void zk_offers_send(zk_offers *offers)
{
    const zk_witness_programs *programs = &offers->rig->settings->witness_programs;
    zk_cache_listing *listing = &offers->listing;
    list_cache(listing, offers->cache);
    zk_jobs_offer offer = {
        .identity = offers->identity,
        .memory = offers->rig->devices->memory.limit,
        .takes_attached = true,
        .takes_notices = true,
        .key_count = listing->key_count,
        .generator_count = listing->generator_count,
        .program_count = programs->count,
        .format_count = offers->format_count,
    };
    offers->device_count = list_devices(offer.devices, offers);
    offer.device_count = offers->is_withdrawn ? 0 : offers->device_count;
    offer.batches = count_batches(offers, offer.device_count);
    memcpy(offer.keys, listing->keys, sizeof listing->keys);
    memcpy(offer.generators, listing->generators, sizeof listing->generators);
    for (size_t i = 0; i < programs->count; i++) offer.programs[i] = programs->entries[i].circuit;
    memcpy(offer.formats, offers->formats, sizeof offers->formats);
    for (const zk_system *system; (system = zk_system_at(offer.system_count));)
        offer.systems[offer.system_count++] = system->name;
    zk_client_offer(offers->client, &offer);
}

void zk_offers_withdraw(zk_offers *offers)
{
    offers->is_withdrawn = true;
    zk_offers_send(offers);
}

void zk_offers_check_devices(zk_offers *offers)
{
    zk_jobs_device devices[ZK_JOBS_MAX_DEVICES];
    if (list_devices(devices, offers) != offers->device_count) zk_offers_send(offers);
}

void zk_offers_check_cache(zk_offers *offers)
{
    zk_cache_listing now;
    list_cache(&now, offers->cache);
    if (!are_same_files(&now, &offers->listing)) zk_offers_send(offers);
}

void zk_offers_check_after(zk_offers *offers, const zk_rig_job *job)
{
    const zk_cache_listing *listing = &offers->listing;
    if (!contains(listing->keys, listing->key_count, &job->key) ||
        (job->generator_bytes > 0 &&
         !contains(listing->generators, listing->generator_count, &job->generator)))
        zk_offers_check_cache(offers);
    zk_offers_check_devices(offers);
}
