#include "pool/server/dispatch/offer.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WITNESS_SHARE 0.25 /* of a worker's memory, for the witnesses of its leases */

static void put_text(FILE *stream, const char *before, const char *text)
{
    char printable[ZK_JOBS_MAX_NAME + 1], quoted[ZK_JSON_QUOTED_SIZE(ZK_JOBS_MAX_NAME)];
    fprintf(stream, "%s%s", before,
            zk_json_quote(quoted, zk_escape(printable, sizeof printable, text, strlen(text))));
}

static char *write_details(const zk_jobs_offer *offered, const char *peer, const char *agent)
{
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    if (!stream) return NULL;
    put_text(stream, "{\"address\":", peer);
    put_text(stream, ",\"agent\":", agent);
    fputs(",\"systems\":[", stream);
    if (offered->system_count == 0) put_text(stream, "", ZK_DEFAULT_SYSTEM);
    for (size_t i = 0; i < offered->system_count; i++) put_text(stream, i ? "," : "", offered->systems[i]);
    fputs("],\"generators\":[", stream);
    for (size_t i = 0; i < offered->format_count; i++) put_text(stream, i ? "," : "", offered->formats[i]);
    fprintf(stream, "],\"memory\":%" PRIu64 ",\"devices\":[", offered->memory);
    for (size_t i = 0; i < offered->device_count; i++) {
        put_text(stream, i ? ",{\"id\":" : "{\"id\":", offered->devices[i].id);
        put_text(stream, ",\"name\":", offered->devices[i].name);
        fprintf(stream, ",\"memory\":%" PRIu64 "}", offered->devices[i].memory);
    }
    fputs("]}", stream);
    bool is_whole = !ferror(stream);
    /* A copy, as the stream's buffer is shrunk in place and would leave holes of 8 KiB in the heap. */
    char *details = fclose(stream) == 0 && is_whole && text ? strdup(text) : NULL;
    free(text);
    return details;
}

/* Counts the copies, which are all of them unless memory runs out. */
static bool copy_names(char **out, size_t *copies, const char *const *names, size_t count)
{
    while (*copies < count && (out[*copies] = strdup(names[*copies]))) ++*copies;
    return *copies == count;
}

static bool has_name(char *const *names, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(names[i], name) == 0) return true;
    return false;
}

static void list_systems(zk_offer *offer, const zk_jobs_offer *offered)
{
    char *end = stpcpy(offer->systems, offered->system_count ? "" : ZK_DEFAULT_SYSTEM);
    const zk_system *system;
    for (size_t i = 0; i < offered->system_count; i++)
        if (zk_system_find(&system, offered->systems[i], NULL) == ZK_OK)
            end = stpcpy(stpcpy(end, end > offer->systems ? "," : ""), system->name);
}

zk_offer *zk_offer_new(const zk_jobs_offer *offered, const char *peer, const char *agent)
{
    size_t name_bytes = (offered->program_count + offered->format_count) * sizeof(char *);
    size_t key_bytes = offered->key_count * ZK_SHA256_BYTES;
    size_t generator_bytes = offered->generator_count * ZK_SHA256_BYTES;
    zk_offer *offer = malloc(sizeof *offer + name_bytes + key_bytes + generator_bytes);
    if (!offer) return NULL;
    *offer = (zk_offer){
        .devices = (unsigned)offered->device_count,
        .memory.host_bytes = offered->memory,
        .batches = offered->batches,
        .takes_attached = offered->takes_attached,
        .takes_notices = offered->takes_notices,
        .key_count = offered->key_count,
        .generator_count = offered->generator_count,
        .programs = (void *)(offer + 1),
        .formats = (char **)(offer + 1) + offered->program_count,
        .keys = (void *)((uint8_t *)(offer + 1) + name_bytes),
        .generators = (void *)((uint8_t *)(offer + 1) + name_bytes + key_bytes),
        .details = write_details(offered, peer, agent),
    };
    for (size_t i = 0; i < offered->device_count; i++)
        offer->memory.device_bytes = zk_max(offer->memory.device_bytes, offered->devices[i].memory);
    if (offer->batches.count == 0)
        offer->batches = (zk_jobs_batches){ZK_JOBS_LEASES_PER_DEVICE * offer->devices, 1, 1};
    list_systems(offer, offered);
    memcpy(offer->keys, offered->keys, key_bytes);
    memcpy(offer->generators, offered->generators, generator_bytes);
    if (offer->details &&
        copy_names(offer->programs, &offer->program_count, offered->programs, offered->program_count) &&
        copy_names(offer->formats, &offer->format_count, offered->formats, offered->format_count))
        return offer;
    zk_offer_free(offer);
    return NULL;
}

void zk_offer_free(zk_offer *offer)
{
    if (!offer) return;
    for (size_t i = 0; i < offer->program_count; i++) free(offer->programs[i]);
    for (size_t i = 0; i < offer->format_count; i++) free(offer->formats[i]);
    free(offer->details);
    free(offer);
}

bool zk_offer_has_key(const zk_offer *offer, const uint8_t key[ZK_SHA256_BYTES])
{
    for (size_t i = 0; i < offer->key_count; i++)
        if (memcmp(offer->keys[i], key, ZK_SHA256_BYTES) == 0) return true;
    return false;
}

bool zk_offer_uses_program(const zk_offer *offer, const char *circuit, bool is_input)
{
    return is_input && has_name(offer->programs, offer->program_count, circuit);
}

bool zk_offer_can_prove(const zk_offer *offer, const char *system, const char *circuit, bool is_input,
                        const char *format, zk_proving_memory needs)
{
    return zk_is_listed(system, offer->systems) && zk_memory_suffices(offer->memory, needs) &&
           (!is_input || zk_offer_uses_program(offer, circuit, is_input) ||
            (*format && has_name(offer->formats, offer->format_count, format)));
}

double zk_offer_share(const zk_offer *offer, zk_proving_memory needs, bool uses_program)
{
    /* Such a job is bound by the program, and not by a device. */
    if (uses_program) return 1.0 / fmax(ZK_JOBS_LEASES_PER_DEVICE * offer->devices, 1);
    const zk_jobs_batches *batches = &offer->batches;
    const double bytes = (double)needs.host_bytes;
    const double batch_jobs = fmin(fmax(floor((double)batches->bytes / bytes), 1), batches->jobs);
    return fmax(1 / (batch_jobs * fmax(batches->count, 1)),
                fmin(bytes / (WITNESS_SHARE * (double)offer->memory.host_bytes), 1));
}
