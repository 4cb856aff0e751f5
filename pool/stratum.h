/* The messages of AleoStratum/2.0.0 and of its extension for proof jobs, for both sides (docs/protocol.md).
 * Which may come when is for them to say. */
#pragma once

#include "pool/jobs.h"
#include "proofs/aleo/puzzle.h"

#define ZK_STRATUM_VERSION "AleoStratum/2.0.0"
#define ZK_STRATUM_MAX_LINE 65536 /* bytes that we read, without the line's end */
#define ZK_STRATUM_MAX_ID 36      /* bytes in a request id that is a string */
#define ZK_STRATUM_MAX_JOB_ID 128
#define ZK_STRATUM_MAX_LOGIN 256 /* bytes in a user or a password that we write */

enum {
    ZK_STRATUM_INVALID = 20,
    ZK_STRATUM_STALE = 21,
    ZK_STRATUM_DUPLICATE = 22,
    ZK_STRATUM_WEAK = 23,
    ZK_STRATUM_UNAUTHORIZED = 24,
    ZK_STRATUM_UNAVAILABLE = 26, /* the pool is full, or has no work of the kind */
};

typedef enum {
    ZK_MESSAGE_REPLY,
    ZK_MESSAGE_SUBSCRIBE,
    ZK_MESSAGE_AUTHORIZE,
    ZK_MESSAGE_SUBMIT,
    ZK_MESSAGE_SET_TARGET,
    ZK_MESSAGE_NOTIFY,
    ZK_MESSAGE_OFFER, /* from here on, the extension's: first the worker's */
    ZK_MESSAGE_HEARTBEAT,
    ZK_MESSAGE_RESULT,
    ZK_MESSAGE_FAIL,
    ZK_MESSAGE_LEASE, /* then the pool's */
    ZK_MESSAGE_CANCEL,
    ZK_MESSAGE_RECALL,
    ZK_MESSAGE_BENCH,
    ZK_MESSAGE_STRIKE,
    ZK_MESSAGE_CREDIT,
    ZK_MESSAGE_FORGET,
    ZK_MESSAGE_UNKNOWN, /* some other method, whose parameters are not read */
} zk_message_kind;

/* A null or absent id is the number 0. */
typedef struct {
    bool is_text;
    uint64_t number;
    char text[ZK_STRATUM_MAX_ID + 1];
} zk_request_id;

typedef struct {
    char id[ZK_STRATUM_MAX_JOB_ID + 1];
    zk_aleo_challenge challenge;
    bool has_address;
    zk_aleo_address address;
} zk_stratum_job;

/* A share as it was sent. Its points have not been decoded. */
typedef struct {
    uint32_t epoch;
    uint64_t nonce;
    uint8_t commitment[ZK_ALEO_POINT_BYTES];
    uint8_t witness[ZK_ALEO_POINT_BYTES];
    bool is_hiding; /* the proof has a hiding value, which the puzzle forbids */
} zk_submission;

typedef struct {
    bool is_error;
    json_object *result;
    int64_t code;
    const char *text;
} zk_reply;

typedef struct {
    const char *user, *password;
} zk_login;

/* Its pointers point into `json`, and its strings are the peer's. */
typedef struct {
    zk_message_kind kind;
    const char *method; /* NULL in a reply */
    zk_request_id id;
    union {
        zk_reply reply;
        const char *agent; /* subscribe */
        zk_login login;    /* authorize */
        zk_submission submission;
        uint64_t target;
        zk_stratum_job job;
        zk_jobs_offer *offer;
        zk_jobs_heartbeat heartbeat;
        zk_jobs_result result;
        zk_jobs_failure failure;
        zk_jobs_lease lease;
        zk_jobs_withdrawal withdrawal; /* cancel and recall */
        zk_jobs_benching benching;     /* bench and strike */
        zk_jobs_credit credit;
        uint8_t forgotten[ZK_SHA256_BYTES]; /* a key or a generator */
    };
    zk_json json;
} zk_message;

/* Reads one untrusted line, without its end.
 * Fails:  ZK_E_INPUT, saying what arrived and what was expected; there is then nothing to release. */
zk_status zk_message_read(zk_message *out, const char *line, size_t length, zk_error *err);
void zk_message_release(zk_message *message);

/* "mining.notify", "a reply to request 7"... for a complaint that it came at the wrong time. */
zk_short_text zk_message_name(const zk_message *message);

/* The start of a line that cannot be read, for the log. A login is not quoted, as it may hold a token. */
zk_short_text zk_line_excerpt(const char *line, size_t length);

/* Reads a login of the form ADDRESS or ADDRESS.WORKER. Gives false for any other. */
bool zk_login_address(zk_aleo_address *out, const char *login);

/* Whether an agent string announces the extension. */
bool zk_agent_takes_jobs(const char *agent);

typedef struct {
    bool has_nonce_prefix;
    bool has_address; /* with terms, false means that the pool has no puzzle */
    zk_aleo_address address;
    bool has_terms; /* the pool knows the extension */
    zk_jobs_terms terms;
} zk_subscription;

/* Reads the result of mining.subscribe. Fails: ZK_E_INPUT. */
zk_status zk_subscription_read(zk_subscription *out, json_object *result, zk_error *err);

/* A line to send, with its end. Strings within the limits above always fit, and so a stock pool, which
 * reads 4096 bytes a line, can take it. */
typedef struct {
    char text[4096];
    size_t length;
} zk_line;

void zk_write_subscribe(zk_line *out, uint64_t id);
void zk_write_subscribe_for_jobs(zk_line *out, uint64_t id);
void zk_write_authorize(zk_line *out, uint64_t id, const char *user, const char *password);
void zk_write_submit(zk_line *out, uint64_t id, const char *user, const char *job_id,
                     const zk_aleo_share *share);

void zk_write_subscription(zk_line *out, const zk_request_id *id, const zk_aleo_address *pool);
/* The address is NULL without a puzzle. A refusal in the terms is a text of our own. */
void zk_write_terms(zk_line *out, const zk_request_id *id, const zk_aleo_address *pool,
                    const zk_jobs_terms *terms);
void zk_write_success(zk_line *out, const zk_request_id *id);
/* The text is one of our own, with nothing to escape. */
void zk_write_refusal(zk_line *out, const zk_request_id *id, int code, const char *text);
void zk_write_set_target(zk_line *out, uint64_t target);
void zk_write_notify(zk_line *out, const zk_aleo_challenge *challenge);

/* The extension's lines may be long. Each writer gives a C string that ends in a newline, for
 * zk_link_send_text, or NULL if memory or the limit on its length does not allow it. Names and reasons are
 * cut to their limits, and what is not printable in them is escaped. */
char *zk_write_offer(uint64_t id, const zk_jobs_offer *offer);
char *zk_write_heartbeat(uint64_t id, const zk_jobs_heartbeat *heartbeat);
char *zk_write_result(uint64_t id, const zk_jobs_result *result);
char *zk_write_fail(uint64_t id, const zk_jobs_failure *failure);

char *zk_write_lease(const zk_jobs_lease *lease);
char *zk_write_cancel(const char *lease, const char *reason);
char *zk_write_recall(const char *lease);
/* A longer bench than ZK_JOBS_LONGEST_BENCH_SECONDS is cut to that. */
char *zk_write_bench(const zk_jobs_benching *benching);
char *zk_write_strike(const char *reason);
/* These two, and a bench of 0 seconds, are only for a worker whose offer has takes_notices. */
char *zk_write_credit(const zk_jobs_credit *credit);
char *zk_write_forget(const uint8_t sha256[ZK_SHA256_BYTES]);
