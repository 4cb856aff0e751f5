/* The AleoStratum/2.0.0 client: works for the first of its pools that has work, and sends it shares and
 * proofs. docs/links.md gives the rules for leaving a pool and for coming back.
 *
 * It runs on the caller's event loop, and every call but submit and totals belongs to that loop's thread.
 * The loop needs no locking (evthread_use_pthreads). The client logs what happens to its links, so its
 * callbacks need not. SIGPIPE is ignored from the first connection on, unless the program handles it. */
#pragma once

#include <time.h>

#include "pool/client/settings.h"
#include "pool/jobs.h"
#include "proofs/aleo/puzzle.h"

#define ZK_MAX_RECENT_FAILURES 8

struct event_base;
typedef struct zk_client zk_client;

typedef enum { ZK_ANSWER_ACCEPTED, ZK_ANSWER_STALE, ZK_ANSWER_REJECTED } zk_answer;

typedef struct {
    size_t origin; /* as given to zk_client_submit */
    zk_answer answer;
    uint64_t target;  /* in force when it was sent, and so its credit */
    uint64_t reached; /* the highest that it would have met */
} zk_share_answer;

/* Without `opened`, the extension for proof jobs is not announced. A caller that makes an offer needs all. */
typedef struct {
    /* The pool has proof jobs, and awaits an offer. It comes just before link_up. */
    void (*opened)(void *context, const zk_pool_access *http, bool has_puzzle);
    /* The lease is renewed until it is reported, failed or cancelled, or the jobs are closed. */
    void (*lease)(void *context, const zk_jobs_lease *lease);
    void (*cancel)(void *context, const char *lease, const char *reason);
    void (*recall)(void *context, const char *lease);
    void (*answer)(void *context, const char *lease, zk_answer answer, const char *refusal); /* to a report */
    void (*bench)(void *context, double seconds); /* 0 lifts it, and INFINITY has no end */
    void (*credit)(void *context, const zk_jobs_credit *credit);
    void (*forget)(void *context, const uint8_t sha256[ZK_SHA256_BYTES]);
    /* The link has ended, or the pool has refused the offer. A later link may be given the same leases. */
    void (*closed)(void *context);
} zk_job_callbacks;

/* Any of these may be NULL. They may make any call but free.
 * One link is up at a time, from when its pool has work. Its callbacks come in this order: up, target, job
 * (of the puzzle), then more targets and jobs as they change, and down. */
typedef struct {
    void (*link_up)(void *context);
    void (*target)(void *context, uint64_t target);
    /* Not called for a repeated job, except that each link reports its first. */
    void (*job)(void *context, const zk_aleo_challenge *challenge, const zk_aleo_address *address);
    void (*link_down)(void *context, const char *cause);
    /* No link has come up in the coast_seconds since one went down. Until now, its job was worth mining. */
    void (*outage)(void *context);
    /* It may come after its link's down. */
    void (*answered)(void *context, const zk_share_answer *share);
    void *context;
    zk_job_callbacks jobs;
    void *jobs_context;
} zk_client_callbacks;

/* Over all pools, since the client was made. */
typedef struct {
    uint64_t accepted, stale, rejected;
    uint64_t unanswered; /* sent, but the link ended first */
    uint64_t withheld;   /* never sent: outdated, below the target, or more than could wait */
    uint64_t waiting;    /* now queued or in flight */
    double credited;     /* the sum of the targets of accepted shares, which estimates attempts */
    uint64_t failures;   /* connections that failed or were lost */
    uint64_t links;      /* that have come up; all but the first are reconnections */
    bool is_up;
    uint64_t target; /* the latest; 0 before the first */
} zk_client_totals;

/* In the order of progress. */
typedef enum {
    ZK_CLIENT_PAUSING, /* before another try */
    ZK_CLIENT_CONNECTING,
    ZK_CLIENT_LOGGING_IN,
    ZK_CLIENT_AWAITING_WORK,
    ZK_CLIENT_WORKING,
} zk_client_state;

typedef struct {
    time_t when;
    zk_endpoint pool;
    zk_error cause; /* it may quote the pool */
} zk_link_failure;

/* Of the pool that is being worked for, or else of the one that is nearest to it. It holds no pointers. */
typedef struct {
    zk_client_state state;
    size_t pool_index, pool_count;
    zk_endpoint pool;
    bool is_pinned, has_proxy;
    char cause[sizeof(zk_error)]; /* of this pool's last failure; empty once it has work */
    double retry_seconds;         /* left of the pause */

    /* Zero or empty until they are known on this connection. */
    char address[64];     /* numeric; with a proxy, the proxy's */
    char tls_version[16]; /* such as "TLSv1.3" */
    zk_fingerprint fingerprint;
    double uptime_seconds;
    double ping_seconds;   /* the latest request's round trip */
    char job_id[24];       /* escaped, and cut short */
    char jobs_refusal[96]; /* why it only gives puzzles, if it has said; escaped */
    double job_seconds;    /* since the job last changed */

    zk_link_failure recent[ZK_MAX_RECENT_FAILURES]; /* of any pool, the newest first */
    size_t recent_count;
} zk_client_status;

/* Copies the settings, with their strings, and the callbacks. Connects once the loop runs, and again whenever
 * the link is lost.
 * Fails:  ZK_E_SETTING, before anything is sent anywhere; ZK_E_NOMEM. */
zk_status zk_client_new(zk_client **out, struct event_base *base, const zk_client_settings *settings,
                        const zk_client_callbacks *callbacks, zk_error *err);

/* Queues a copy of a share, from any thread, without blocking. It is sent as soon as a link allows, if its
 * job is then current and it meets the target then in force. The origin comes back with the answer. */
void zk_client_submit(zk_client *client, const zk_aleo_share *share, size_t origin);

/* These do nothing unless proof jobs are open, and the last two nothing for a lease that is over. */
void zk_client_offer(zk_client *client, const zk_jobs_offer *offer);
void zk_client_report(zk_client *client, const zk_jobs_result *result);
void zk_client_fail(zk_client *client, const zk_jobs_failure *failure);

/* Safe from any thread. */
zk_client_totals zk_client_get_totals(zk_client *client);

void zk_client_get_status(zk_client_status *out, const zk_client *client);

/* Sends what is queued, waits up to stop_seconds for the replies, and hangs up for good. Then calls
 * `stopped` from the loop, never from within this call; it may free the client. Call it once. */
void zk_client_stop(zk_client *client, void (*stopped)(void *context), void *context);

/* Hangs up at once, with no callback. Needs no submit in progress, and the event base still alive. NULL is
 * allowed. */
void zk_client_free(zk_client *client);
