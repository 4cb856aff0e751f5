/* What a worker has offered, kept in little memory. */
#pragma once

#include "pool/jobs.h"
#include "pool/server/store/store.h"

typedef struct {
    unsigned devices;
    zk_proving_memory memory; /* of its largest device */
    zk_jobs_batches batches;  /* of one job each, if it gave none */
    bool takes_attached, takes_notices;
    size_t key_count, generator_count, program_count, format_count;
    uint8_t (*keys)[ZK_SHA256_BYTES], (*generators)[ZK_SHA256_BYTES];
    char **programs, **formats;
    char systems[ZK_JOBS_MAX_SYSTEMS *
                 ZK_SYSTEM_NAME_SIZE]; /* those that the pool has too, with commas between */
    char *details;                     /* JSON, for the store */
} zk_offer;

/* Gives NULL without memory. */
zk_offer *zk_offer_new(const zk_jobs_offer *offered, const char *peer, const char *agent);

/* NULL is allowed. */
void zk_offer_free(zk_offer *offer);

bool zk_offer_has_key(const zk_offer *offer, const uint8_t key[ZK_SHA256_BYTES]);

/* `format` is that of the circuit's generator, or "". */
bool zk_offer_can_prove(const zk_offer *offer, const char *system, const char *circuit, bool is_input,
                        const char *format, zk_proving_memory needs);

/* Whether such a job would go to the worker's own witness program. */
bool zk_offer_uses_program(const zk_offer *offer, const char *circuit, bool is_input);

/* How much of the worker's capacity one such job takes: at most one batch, unless its memory is shorter. */
double zk_offer_share(const zk_offer *offer, zk_proving_memory needs, bool uses_program);
