/* The AleoStratum/2.0.0 client: keeps one pool logged in, reports its work, and sends it shares and proofs.
 *
 * It runs on the caller's event loop, and every call but submit and totals belongs to that loop's thread.
 * The loop needs no locking (evthread_use_pthreads). The client logs what happens to its link, so its
 * callbacks need not. SIGPIPE is ignored from the first connection on, unless the program handles it. */
#pragma once

#include "pool/jobs.h"
#include "pool/tls.h"
#include "pool/url.h"
#include "proofs/aleo/puzzle.h"

#define ZK_MAX_LOGIN_BYTES 256 /* for the user, and again for the password */

struct event_base;
typedef struct zk_client zk_client;

typedef struct {
    zk_endpoint pool;
    zk_fingerprint pin; /* of its certificate, if the link has TLS */
    const char *user;
    const char *password;       /* NULL for an empty one */
    double connect_seconds;     /* to look up the name, and then for each of its addresses */
    double reply_seconds;       /* for the answer to any request */
    double job_seconds;         /* from logging in to the first job, at a pool without proof jobs */
    double silence_seconds;     /* between any two messages from the pool */
    double first_retry_seconds; /* the pause before reconnecting, which doubles with each failure... */
    double max_retry_seconds;   /* ...up to this */
    double stop_seconds;        /* how long a clean stop waits for replies */
} zk_client_settings;

typedef enum { ZK_ANSWER_ACCEPTED, ZK_ANSWER_STALE, ZK_ANSWER_REJECTED } zk_answer;

/* All or none. With none, the extension for proof jobs is not announced. */
typedef struct {
    /* The pool has proof jobs, and awaits an offer. It comes just before link_up. */
    void (*opened)(void *context, const zk_endpoint *http, bool has_puzzle);
    /* The lease is renewed until it is reported, failed or cancelled, or the jobs are closed. */
    void (*lease)(void *context, const zk_jobs_lease *lease);
    void (*cancel)(void *context, const char *lease, const char *reason);
    void (*recall)(void *context, const char *lease);
    void (*answer)(void *context, const char *lease, zk_answer answer, const char *refusal); /* to a report */
    void (*bench)(void *context, double seconds);
    /* Every lease is over: the link has ended, or the pool has refused the offer. */
    void (*closed)(void *context);
} zk_job_callbacks;

/* Any of these may be NULL. They may make any call but free. On each link they come in this order: up,
 * target, job (of the puzzle), then more targets and jobs as they change, and down. */
typedef struct {
    void (*link_up)(void *context);
    void (*target)(void *context, uint64_t target);
    /* Not called for a repeated job, except that each link reports its first. */
    void (*job)(void *context, const zk_aleo_challenge *challenge, const zk_aleo_address *address);
    void (*link_down)(void *context, const char *cause);
    void *context;
    zk_job_callbacks jobs;
    void *jobs_context;
} zk_client_callbacks;

typedef struct {
    uint64_t accepted, stale, rejected;
    uint64_t unanswered; /* sent, but the link ended first */
    uint64_t withheld;   /* never sent: outdated, below the target, or more than could wait */
    uint64_t waiting;    /* now queued or in flight */
    double credited;     /* the sum of the targets of accepted shares, which estimates attempts */
    uint64_t failures;   /* connections that failed or were lost */
    bool is_up;
    uint64_t target; /* the latest; 0 before the first */
} zk_client_totals;

/* Everything but the pool and the user. */
zk_client_settings zk_client_defaults(void);

/* Copies the settings and callbacks. Connects once the loop runs, and again whenever the link is lost.
 * Fails:  ZK_E_SETTING, before anything is sent anywhere. */
zk_status zk_client_new(zk_client **out, struct event_base *base, const zk_client_settings *settings,
                        const zk_client_callbacks *callbacks, zk_error *err);

/* Queues a copy of a share, from any thread, without blocking. It is sent as soon as the link allows, if its
 * job is then current and it meets the target then in force. */
void zk_client_submit(zk_client *client, const zk_aleo_share *share);

/* These do nothing unless proof jobs are open, and the last two nothing for a lease that is over. */
void zk_client_offer(zk_client *client, const zk_jobs_offer *offer);
void zk_client_report(zk_client *client, const zk_jobs_result *result);
void zk_client_fail(zk_client *client, const zk_jobs_failure *failure);

/* Safe from any thread. */
zk_client_totals zk_client_get_totals(zk_client *client);

/* Sends what is queued, waits up to stop_seconds for the replies, and hangs up for good. Then calls
 * `stopped` from the loop, never from within this call; it may free the client. Call it once. */
void zk_client_stop(zk_client *client, void (*stopped)(void *context), void *context);

/* Hangs up at once, with no callback. Needs no submit in progress, and the event base still alive. NULL is
 * allowed. */
void zk_client_free(zk_client *client);
