/* The routes. docs/openapi.yaml describes each, and a test holds it to the table in routes.c. */
#pragma once

#include "pool/server/http/exchange.h"

typedef enum { ZK_FOR_ANYONE, ZK_FOR_CLIENTS, ZK_FOR_WORKERS } zk_audience;

typedef void zk_route_fn(zk_exchange *exchange);

typedef struct zk_route {
    const char *method, *path; /* the path has at most one {name} */
    zk_audience audience;
    const char *parameters; /* of the query, with spaces between; any other is refused */
    zk_route_fn *answer;    /* once the whole request is there */
    zk_route_fn *admit;     /* for a route that takes a body: asks for it, or refuses */
} zk_route;

/* Sets the exchange's route and subject, and refuses a request that is not for it or may not use it. */
bool zk_route_request(zk_exchange *exchange, const char *method, const char *path);

/* access.c */
bool zk_check_access(zk_exchange *exchange);

/* circuits.c, and registration.c for the last two */
zk_route_fn zk_list_circuits, zk_get_circuit, zk_delete_circuit, zk_admit_circuit, zk_register_circuit;

/* Refuses unless there is a circuit of this name, which the caller then destroys. */
bool zk_require_circuit(zk_stored_circuit *out, zk_exchange *exchange, const char *name,
                        zk_circuit_detail detail);

/* The same for its proof system, which a later server may have registered it with. */
bool zk_require_system(const zk_system **out, zk_exchange *exchange, const zk_stored_circuit *circuit);

/* Leaves out->name empty if no circuit has the key. The caller destroys it. */
bool zk_find_circuit_of_key(zk_stored_circuit *out, zk_exchange *exchange, const uint8_t key[ZK_SHA256_BYTES],
                            zk_circuit_detail detail);

/* What to tell of its key, or NULL. */
const char *zk_circuit_warning(const zk_stored_circuit *circuit);

void zk_reply_with_circuit(zk_exchange *exchange, unsigned status);

/* generators.c */
zk_route_fn zk_admit_generator, zk_put_generator, zk_delete_generator;

/* jobs.c, and submission.c for the last two */
zk_route_fn zk_list_jobs, zk_get_job, zk_cancel_job, zk_admit_job, zk_submit_job;

#define ZK_MAX_POLL_SECONDS 3600

void zk_reply_with_record(zk_exchange *exchange, unsigned status, const zk_stored_job *job);

/* Waits up to so many seconds for the job to end first. */
void zk_reply_with_job(zk_exchange *exchange, unsigned status, const char *id, double seconds);

/* workers.c */
zk_route_fn zk_list_workers, zk_list_accounts;

/* ledger.c */
zk_route_fn zk_export_ledger;

/* downloads.c */
zk_route_fn zk_download_key, zk_download_generator, zk_download_witness;

/* status.c */
zk_route_fn zk_get_status, zk_get_health;

/* Writes `waiting`: the reason, unless there is a queue and the pool's own trouble holds up all of it. */
void zk_put_waiting(zk_json_writer *json, const zk_exchange *exchange, bool is_queued, const char *reason);

/* metrics.c */
zk_route_fn zk_get_metrics;

/* page.c */
zk_route_fn zk_get_page, zk_get_page_script, zk_get_page_style;

/* Lists come a page at a time. */
#define ZK_MAX_PAGE 1000

/* Reads `limit`, and gives zeroed room for as many items, to be freed. NULL if the request was refused. */
void *zk_page_new(size_t *limit, zk_exchange *exchange, size_t item_size);

/* The parameter `after`, or "". */
const char *zk_page_start(const zk_exchange *exchange);

/* Bracket the items of a reply. `next` is the `after` of the following page, or NULL if there is none. */
zk_json_writer *zk_page_begin(zk_exchange *exchange, const char *name);
void zk_page_end(zk_exchange *exchange, const char *next);
