/* The routes. docs/openapi.yaml describes each, and a test holds it to the table in routes.c. */
#pragma once

#include "pool/server/http/exchange.h"
#include "pool/server/store/ledger.h"
#include "pool/server/store/tokens.h"

/* Sets of roles. The built-in client token has the last, and those of a client and a monitor. */
enum {
    ZK_AS_CLIENT = 1 << ZK_ROLE_CLIENT,
    ZK_AS_WORKER = 1 << ZK_ROLE_WORKER,
    ZK_AS_MONITOR = 1 << ZK_ROLE_MONITOR,
    ZK_AS_ADMIN = 1 << ZK_ROLE_ADMIN,
    ZK_AS_BUILTIN = 1 << ZK_ROLES,
};

typedef void zk_route_fn(zk_exchange *exchange);

typedef struct zk_route {
    const char *method, *path; /* the path has at most one {name} */
    unsigned roles;            /* of which the caller needs one; 0 if it needs no token */
    const char *parameters;    /* of the query, with spaces between; any other is refused */
    zk_route_fn *answer;       /* once the whole request is there */
    zk_route_fn *admit;        /* for a route that takes a body: asks for it, or refuses */
} zk_route;

/* Sets the exchange's route and subject, and refuses a request that is not for it or may not use it. */
bool zk_route_request(zk_exchange *exchange, const char *method, const char *path);

/* access.c. The first sets the exchange's roles and principal, and the second its client. */
bool zk_check_access(zk_exchange *exchange);
bool zk_choose_client(zk_exchange *exchange);

/* The client whose jobs the caller sees, and the owner whose rigs it sees. NULL is all. */
const char *zk_client_scope(const zk_exchange *exchange);
const char *zk_owner_scope(const zk_exchange *exchange);

/* tokens.c */
zk_route_fn zk_list_tokens, zk_add_token, zk_revoke_token;

/* clients.c */
zk_route_fn zk_list_clients, zk_get_client, zk_change_client;

/* Refuses unless there is such a client. */
bool zk_require_client(zk_stored_client *out, zk_exchange *exchange, const char *name);

/* Reads the terms in the query. The change points into `room`. */
bool zk_query_terms(zk_client_change *out, zk_client_terms *room, zk_exchange *exchange);

/* Refuses unless the exchange's client has the key or generator that the filter names, or room for it. Gives
 * the most bytes that the file may have. */
bool zk_require_storage(uint64_t *most, zk_exchange *exchange, zk_circuit_filter file, uint64_t bytes);

/* circuits.c, and registration.c for the last two */
zk_route_fn zk_list_circuits, zk_get_circuit, zk_delete_circuit, zk_admit_circuit, zk_register_circuit;

/* The full name of the circuit in the path, or "" if none can be called so. */
zk_circuit_name zk_subject_circuit(const zk_exchange *exchange);

/* Refuses unless the client has a circuit of this name, which the caller then destroys. */
bool zk_require_circuit(zk_stored_circuit *out, zk_exchange *exchange, const char *name,
                        zk_circuit_detail detail);

/* The same for its proof system, which a later server may have registered it with. */
bool zk_require_system(const zk_system **out, zk_exchange *exchange, const zk_stored_circuit *circuit);

/* What to tell of its key, or NULL. */
const char *zk_circuit_warning(const zk_stored_circuit *circuit);

void zk_reply_with_circuit(zk_exchange *exchange, unsigned status);

/* generators.c */
zk_route_fn zk_admit_generator, zk_put_generator, zk_delete_generator;

/* jobs.c, and submission.c for the last two */
zk_route_fn zk_list_jobs, zk_get_job, zk_cancel_job, zk_delete_job, zk_admit_job, zk_submit_job;

/* batches.c */
zk_route_fn zk_admit_batch, zk_submit_batch;

/* follow.c */
zk_route_fn zk_admit_follower, zk_follow_jobs;

#define ZK_MAX_POLL_SECONDS 3600

#define ZK_UNKNOWN_JOB "the id is wrong, or the job was deleted, or ended so long ago that it has expired"

void zk_put_job(zk_json_writer *json, const char *name, const zk_exchange *exchange,
                const zk_stored_job *job);
void zk_reply_with_record(zk_exchange *exchange, unsigned status, const zk_stored_job *job);

/* Waits up to so many seconds for the job to end first. */
void zk_reply_with_job(zk_exchange *exchange, unsigned status, const char *id, double seconds);

/* workers.c */
zk_route_fn zk_list_workers, zk_list_accounts;

void zk_put_earnings(zk_json_writer *json, const zk_earnings *earned);

/* benches.c */
zk_route_fn zk_list_benches, zk_add_bench, zk_lift_bench;

/* ledger.c */
zk_route_fn zk_export_ledger, zk_roll_up_ledger;

/* totals.c */
zk_route_fn zk_get_totals, zk_export_totals;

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

/* lists.c. Lists come a page at a time. */
#define ZK_MAX_PAGE 1000

/* Reads `limit`, and gives zeroed room for as many items, to be freed. NULL if the request was refused. */
void *zk_page_new(size_t *limit, zk_exchange *exchange, size_t item_size);

/* The parameter `after`, or "". */
const char *zk_page_start(const zk_exchange *exchange);

/* Bracket the items of a reply. `next` is the `after` of the following page, or NULL if there is none. */
zk_json_writer *zk_page_begin(zk_exchange *exchange, const char *name);
void zk_page_end(zk_exchange *exchange, const char *next);

/* A serial as callers see it: enciphered, since it counts what all clients and owners have done. */
typedef struct {
    char text[33];
} zk_cursor;

/* As an id, which is the same for all callers. */
zk_cursor zk_cursor_of(const zk_exchange *exchange, int64_t serial);

/* Gives 0 unless the text is one of those. */
int64_t zk_cursor_serial(const zk_exchange *exchange, const char *text);

/* As a page's `next`, which only this principal can use, and only for this list. */
zk_cursor zk_page_next(const zk_exchange *exchange, int64_t serial);

/* Reads `after` as one, and leaves *out as it is if that is absent. */
bool zk_page_serial(int64_t *out, zk_exchange *exchange);

bool zk_refuse_page_start(zk_exchange *exchange);
