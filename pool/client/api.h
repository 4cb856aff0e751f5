/* A client of the pool's HTTP API (docs/openapi.yaml). Calls block, and one object serves one thread.
 *
 * Every request may be repeated without harm, and is, while the pool cannot be reached or says that it is
 * busy. So a restart of the pool only makes a call take longer. */
#pragma once

#include "core/hash/digest.h"
#include "core/sys/source.h"

#define ZK_API_NAME_SIZE 129 /* of a circuit's name or a job's id, with the terminator */
#define ZK_API_MAX_IDEMPOTENCY_KEY 255

typedef struct zk_api zk_api;

/* The strings outlive the client. */
typedef struct {
    const char *url;   /* http://HOST:PORT or https://HOST:PORT, with the path of a proxy if any */
    const char *token; /* or NULL */
    const char
        *fingerprint; /* the SHA-256 of the pool's certificate, in hex; NULL to trust the system's roots */
    double patience;  /* seconds for which a pool that has answered before may be away */
    bool (*cancelled)(void *context); /* if set, asked several times a second */
    void *context;
} zk_api_settings;

/* Fails: ZK_E_SETTING. */
zk_status zk_api_url_check(const char *url, zk_error *err);

/* Whether a valid URL has TLS, or stays on this machine. */
bool zk_api_url_is_private(const char *url);

/* Opens no connection yet. Fails: ZK_E_SETTING; ZK_E_NOMEM. */
zk_status zk_api_new(zk_api **out, const zk_api_settings *settings, zk_error *err);

/* NULL is allowed. */
void zk_api_free(zk_api *api);

/* The calls below fail with ZK_E_SETTING if the token or the certificate is refused, ZK_E_INPUT if the
 * request is, ZK_E_SYSTEM if the pool is away or cannot serve it, ZK_E_CANCELLED or ZK_E_NOMEM. Their sources
 * are files or memory, and not streams. */

typedef struct {
    char name[ZK_API_NAME_SIZE];
} zk_api_circuit;

/* Sees to it that the pool has the key under this name, and sends it only if the pool lacks a good copy.
 * Without a name, any circuit that has the key will do, and a new one is named after its hash. */
zk_status zk_api_register(zk_api_circuit *out, zk_api *api, const char *name, const zk_source *key,
                          zk_error *err);

/* The same for a key and its witness generator. Without a name, any circuit that has both will do, and a new
 * one is named after both hashes, so no circuit of another client's is changed.
 * Fails also with ZK_E_INPUT if the pool is too old for generators, before it has been sent anything. */
zk_status zk_api_register_with_generator(zk_api_circuit *out, zk_api *api, const char *name,
                                         const zk_source *key, const zk_source *generator, zk_error *err);

typedef struct {
    const char *circuit;
    const zk_source *witness;
    bool is_input;                    /* `witness` is a generator's input */
    const zk_source *key, *generator; /* the circuit's, to send again if the pool loses them; or NULL */
    int priority;                     /* higher goes first */
    double deadline_seconds;          /* from now; 0 for none */
    const char *idempotency_key;      /* NULL for a random one */
} zk_api_job;

/* A job that the pool has made durable. Its sources and circuit's name are still the caller's. */
typedef struct {
    char id[ZK_API_NAME_SIZE];
    zk_api_job order;
    char idempotency_key[ZK_API_MAX_IDEMPOTENCY_KEY + 1];
} zk_api_ticket;

/* Waits, as for a busy pool, while the client's queue is at its limit. */
zk_status zk_api_submit(zk_api_ticket *out, zk_api *api, const zk_api_job *job, zk_error *err);

typedef struct {
    char *proof,
        *signals; /* JSON, as the pool sent it: it is for the caller to verify. NULL after a failure */
    char worker[ZK_API_NAME_SIZE];
    double queue_seconds, prove_seconds; /* until its last lease began, and from then to the end */
} zk_api_proof;

void zk_api_proof_destroy(zk_api_proof *proof);

/* Waits until the job ends. Logs what holds it up, and sends again any file of it that the pool lacks.
 * Fails also with ZK_E_INPUT, and the pool's reason, if it ends with no proof. */
zk_status zk_api_wait(zk_api_proof *out, zk_api *api, const zk_api_ticket *ticket, zk_error *err);

/* Tries once, for a few seconds, whatever `cancelled` says. */
zk_status zk_api_cancel(zk_api *api, const char *id, zk_error *err);
