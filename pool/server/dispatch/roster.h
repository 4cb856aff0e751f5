/* The dispatcher's record of its workers and leases.
 *
 * One lock guards all of it, and is never held during a call to the store. Only the dispatcher's own thread
 * frees a worker or a lease, reorders the workers or changes a worker's `offer`, so it may keep pointers to
 * them while it has let go of the lock. Every function here needs the lock. */
#pragma once

#include <sys/queue.h>

#include "pool/loop.h"
#include "pool/server/dispatch/dispatcher.h"
#include "pool/server/dispatch/offer.h"
#include "pool/server/dispatch/outage.h"
#include "pool/server/dispatch/service.h"

#define ZK_MOST_AT_A_TURN 64 /* calls to the store for one chore, before the others get their turn */
#define ZK_REST_SECONDS 1.0  /* before a worker that is benched, or gave a job back, is tried again */
#define ZK_LEASE_IS_OVER "The lease is over"

typedef enum {
    ZK_LEASE_HELD,      /* the worker is at it */
    ZK_LEASE_DELIVERED, /* in `delivered`, or being verified */
    ZK_LEASE_DECIDED,   /* in `decided` or `postponed`: the store has yet to hear how it ended */
} zk_lease_stage;

typedef struct zk_lease {
    zk_stored_lease stored; /* never changes */
    zk_worker *worker;
    TAILQ_ENTRY(zk_lease) of_all, of_worker, in_line;
    zk_lease_stage stage;
    double given_at, heard_at;
    double share; /* of its worker's capacity */
    bool is_recalled;

    bool is_asked; /* the worker waits for the answer to `request` */
    zk_request_id request;
    zk_proof_claim *claim; /* once it is delivered; one block with the texts that came */
    zk_job_times times;

    bool is_void;           /* the store need not hear of it: it has ended there, or is left to be resumed */
    zk_lease_ending ending; /* unless it is void, or the claim is valid */
    char *reason;           /* may be NULL */
    bool goes_alone;        /* the store has refused a transaction that held it */
    uint64_t settled_at_refusal; /* the dispatcher's `settled`, when it last did */
} zk_lease;

typedef TAILQ_HEAD(zk_lease_list, zk_lease) zk_lease_list;

typedef struct zk_outgoing zk_outgoing;

struct zk_worker {
    zk_dispatcher *dispatcher;
    char session[ZK_STORE_ID_SIZE];
    char *name, *agent, *peer, *owner, *token;
    char *rig; /* NAME@HOST, for one that gives no identity */

    /* Fixed by its first offer. A named owner's rigs and processes have its name added, so that none is taken
     * for another owner's. */
    zk_worker_origin origin;
    char own_rig[ZK_STORE_WORKER_SIZE], own_process[ZK_JOBS_MAX_ID + sizeof " of " + ZK_PRINCIPAL_SIZE];

    TAILQ_ENTRY(zk_worker) of_all, of_changed, of_addressed;

    zk_link *link; /* NULL once it has left; used on the loop only */
    STAILQ_HEAD(, zk_outgoing) outgoing;
    bool is_addressed;
    double slow_until; /* its leases have no attachments before then */

    zk_offer *offer, *next_offer; /* the one in force, and a later one; either may be NULL */
    bool is_changed;              /* the store has yet to hear of its offer, or that it left */
    bool has_offered, has_resumed;
    bool is_dismissed;
    bool has_earned; /* since it was last told its credit */
    bool is_listed;  /* the store may have its session */

    zk_lease_list leases; /* oldest first, of every stage */
    unsigned lease_count, held;
    double load;           /* the shares of those that are held */
    double resting_until;  /* it is given no job before then */
    double promised_until; /* a job is being recalled for it */
    uint64_t missed_pass;  /* the last in which the store had nothing for it */
    bool has_missed;       /* in its latest claim */
};

typedef TAILQ_HEAD(zk_worker_list, zk_worker) zk_worker_list;

struct zk_dispatcher {
    zk_dispatcher_settings settings;
    zk_wakeup *flush;
    zk_service service;            /* has the lock */
    pthread_cond_t has_deliveries; /* for the verifiers */
    bool is_woken, is_winding_down;
    bool has_results; /* that came since the last flush */
    zk_dispatcher_totals totals;

    zk_worker_list workers;   /* the one that has gone longest without a turn is first */
    zk_worker_list changed;   /* those with is_changed */
    zk_worker_list addressed; /* those with new messages to send */
    zk_lease_list leases, delivered, decided;
    zk_lease_list postponed; /* decided, but refused by a store that takes others; until next_retry */
    LIST_HEAD(, zk_verification) verifying;
    uint64_t attached_bytes; /* of the witnesses that wait to be sent */

    bool wants_match;
    double next_match, next_renewal, next_touch, next_sweep, next_review, next_telling, next_retry;
    double steady_since; /* when the store last failed or stalled */
    uint64_t pass;
    double queued_since; /* since when the queue has never been seen empty; INFINITY if it was last time */
    uint64_t settled;    /* transactions that have stored how leases ended */
    zk_outage outage;
    zk_error fault; /* the store's, until a whole turn has succeeded */
};

/* Has the dispatcher's thread take a turn, in which it also looks for jobs if `to_match`. */
void zk_roster_wake(zk_dispatcher *dispatcher, bool to_match);

/* Bracket a call to the store on the dispatcher's thread. The second logs a failure, and gives false for it.
 */
zk_store *zk_roster_release(zk_dispatcher *dispatcher);
bool zk_roster_resume(zk_dispatcher *dispatcher, zk_status status, const char *action, const zk_error *err);

/* Has the loop send the text, as zk_link_send_text would. From any thread. */
void zk_worker_send(zk_worker *worker, char *text);

/* The same for a lease. Takes its witness, which may be NULL, and is sent with it if the link keeps up. */
void zk_lease_announce(const zk_lease *lease, uint8_t *witness);

/* How much of witnesses may be given to that now. Needs an offer. */
uint64_t zk_worker_attachable_bytes(const zk_worker *worker);

/* On the loop: sends what the link has room for, or drops all if the worker has left. */
void zk_worker_flush(zk_worker *worker);

void zk_worker_mark_changed(zk_worker *worker);

/* Whether its leases outlive its connection. */
static inline bool zk_worker_can_resume(const zk_worker *worker)
{
    return worker->has_offered && !worker->origin.is_anonymous;
}

/* Only tells it, since the store may lift the bench at any time. */
void zk_worker_tell_bench(zk_worker *worker, double seconds, const char *reason);

/* Frees a worker that has left, unless the store has yet to hear of that or of a lease. */
void zk_worker_free_if_finished(zk_worker *worker);

/* Needs an offer. Takes the stored lease's strings. Gives NULL without memory, and the lease then expires in
 * the store. */
zk_lease *zk_lease_begin(zk_worker *worker, zk_stored_lease *stored);

/* Each moves a lease on. The reason is copied. */
void zk_lease_deliver(zk_lease *lease, zk_proof_claim *claim);
void zk_lease_decide(zk_lease *lease, zk_lease_ending ending, const char *reason);

/* For a held lease whose worker has no connection. */
void zk_lease_lose(zk_lease *lease);

/* Tells the worker to drop a held lease that the store has ended. */
void zk_lease_void(zk_lease *lease, const char *reason);

/* Needs it to be decided. */
void zk_lease_free(zk_lease *lease);

/* The chores of the dispatcher's thread, which let go of the lock meanwhile. Each does what is due, and gives
 * false if the store failed. */
bool zk_roster_report_workers(zk_dispatcher *dispatcher);
bool zk_roster_touch_workers(zk_dispatcher *dispatcher);
bool zk_roster_settle_leases(zk_dispatcher *dispatcher);
bool zk_roster_renew_leases(zk_dispatcher *dispatcher);
bool zk_roster_tell_news(zk_dispatcher *dispatcher);
bool zk_roster_match(zk_dispatcher *dispatcher);

/* A verifying thread, which takes the lock itself; and what wakes one if there is work for it. */
void *zk_roster_run_verifier(void *argument);
void zk_roster_prompt_verifier(zk_dispatcher *dispatcher);
