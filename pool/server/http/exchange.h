/* One request and its reply, as a route sees them. An exchange belongs to its connection's thread.
 *
 * The first reply or refusal stands. Functions that give false have refused the request. */
#pragma once

#include <microhttpd.h>

#include "pool/server/http/http.h"
#include "pool/server/http/json_writer.h"
#include "pool/server/store/store.h"

#define ZK_SUBJECT_SIZE 129
#define ZK_MAX_EXACT_INTEGER ((INT64_C(1) << 53) - 1) /* for every reader of JSON */

/* What routes share. */
typedef struct {
    zk_http_settings settings;
    struct zk_waiters *waiters;
    struct zk_history *history;
    struct zk_acceptor *acceptor;
    uint8_t cursor_key[16];
    _Atomic bool was_open; /* to all, without a token, when the store last answered */
    _Atomic uint64_t refusals;
    _Atomic int spare_descriptors; /* for the parts of batches */
} zk_http_shared;

typedef struct {
    zk_http_shared *shared;
    zk_store *store;
    struct MHD_Connection *connection;
    const struct zk_route *route;  /* NULL if there is none */
    char subject[ZK_SUBJECT_SIZE]; /* what stood for the {name} in the route's path */

    unsigned roles;         /* the caller's, as in zk_route */
    zk_principal principal; /* its token's */
    zk_principal client;    /* whose circuits it names: its own, or for an admin any */

    zk_upload *body; /* NULL unless the route takes one; sealed by the time of its answer */
    uint64_t body_limit, received, dropped;

    struct zk_job_submission *submission; /* what was read of a job's request before its body, or NULL */

    unsigned status; /* 0 until there is a reply */
    struct MHD_Response *response;
    bool is_reply_sent;
    const char *refusal_code; /* NULL unless the reply is a refusal */
    char refusal_message[1024];

    zk_json_writer text; /* of the reply that is being written, which need not be JSON */
    char *buffer;
    size_t buffer_size;
} zk_exchange;

/* The request */

/* Whether the caller is neither a named client nor a named owner, and so may see the pool's own troubles. */
bool zk_is_operator(const zk_exchange *exchange);

/* These two give NULL if it is absent. */
const char *zk_header(const zk_exchange *exchange, const char *name);
const char *zk_query(const zk_exchange *exchange, const char *name);

/* These leave *out as it is if the parameter is absent. */
bool zk_query_integer(int64_t *out, zk_exchange *exchange, const char *name, int64_t least, int64_t most);
bool zk_query_seconds(double *out, zk_exchange *exchange, const char *name, double most);
bool zk_query_sha256(uint8_t out[ZK_SHA256_BYTES], zk_exchange *exchange, const char *name);
bool zk_query_flag(bool *out, zk_exchange *exchange, const char *name);

/* The same for a time as RFC 3339 has it, or a date, which means its start in UTC. Gives Unix milliseconds,
 * from 0 to the end of the year 9999. */
bool zk_query_time(int64_t *out, zk_exchange *exchange, const char *name);

/* Refuses if the parameter is absent. */
bool zk_query_required(zk_exchange *exchange, const char *name);

/* Whether it has the form of a job's or a lease's. */
bool zk_is_id(const char *text);

/* Whether a Content-Type, which may be NULL, names this type. */
bool zk_is_media_type(const char *header, const char *type);

bool zk_body_is_json(const zk_exchange *exchange);

/* What Content-Length promises: 0 without one, and UINT64_MAX for a body in chunks. */
uint64_t zk_body_length(const zk_exchange *exchange);

/* Whether the client has hung up or the server is stopping, so that no reply would be read. */
bool zk_client_is_gone(const zk_exchange *exchange);

/* The same, for work that takes long. */
zk_canceller zk_exchange_canceller(zk_exchange *exchange);

/* The reply */

/* Takes the response, which is NULL if there was no memory for it. The type may be NULL. */
void zk_reply(zk_exchange *exchange, unsigned status, const char *type, struct MHD_Response *response);
void zk_reply_empty(zk_exchange *exchange, unsigned status);
void zk_reply_add_header(zk_exchange *exchange, const char *name, const char *value);

/* Starts exchange->text afresh. NULL if that refused the request. */
zk_json_writer *zk_reply_begin(zk_exchange *exchange);

/* Makes the reply of what was written there. */
void zk_reply_end(zk_exchange *exchange, unsigned status, const char *type);
void zk_reply_end_json(zk_exchange *exchange, unsigned status);

/* Each has an HTTP status, and a code in docs/openapi.yaml. */
typedef enum {
    ZK_REFUSE_BAD_REQUEST,
    ZK_REFUSE_CUT_OFF,
    ZK_REFUSE_NO_TOKEN,
    ZK_REFUSE_WRONG_TOKEN,
    ZK_REFUSE_CROSS_ORIGIN,
    ZK_REFUSE_NOT_ALLOWED,
    ZK_REFUSE_NOT_FOUND,
    ZK_REFUSE_UNKNOWN_KEY,
    ZK_REFUSE_UNKNOWN_GENERATOR,
    ZK_REFUSE_WRONG_METHOD,
    ZK_REFUSE_STALLED,
    ZK_REFUSE_CONFLICT,
    ZK_REFUSE_TOO_LARGE,
    ZK_REFUSE_BAD_RANGE,
    ZK_REFUSE_WRONG_HASH,
    ZK_REFUSE_BAD_KEY,
    ZK_REFUSE_KEY_UNREACHABLE,
    ZK_REFUSE_BAD_GENERATOR,
    ZK_REFUSE_BAD_WITNESS,
    ZK_REFUSE_OVER_QUOTA,
    ZK_REFUSE_BUSY,
    ZK_REFUSE_UNAVAILABLE,
    ZK_REFUSE_DISK_FULL,
} zk_refusal;

/* Writes the member `error`. */
void zk_put_error(zk_json_writer *json, const char *code, const char *message);

/* These all give false. */
bool zk_refuse(zk_exchange *exchange, zk_refusal refusal, const char *format, ...) ZK_PRINTF(3, 4);

/* For a call that failed. ZK_E_INPUT is the client's fault. The rest is the pool's, and is logged too. */
bool zk_refuse_for_error(zk_exchange *exchange, const zk_error *err);

/* For a reader that failed on the body, which the message then calls `what` and not by its path. */
bool zk_refuse_body(zk_exchange *exchange, zk_refusal refusal, const char *what, const zk_error *err);

/* Refuses unless the data folder has room for so many more bytes, and then still some for the database. */
bool zk_require_room(zk_exchange *exchange, uint64_t bytes);

/* NULL is allowed. */
void zk_job_submission_free(struct zk_job_submission *order);

/* Frees all that it holds but itself. */
void zk_exchange_destroy(zk_exchange *exchange);
