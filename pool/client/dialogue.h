/* What a client says and hears on one link: the login, then targets, jobs, shares and their answers.
 * It leaves proof jobs to leases.h. */
#pragma once

#include "pool/client/leases.h"
#include "pool/client/outbox.h"
#include "pool/link.h"

#define ZK_MAX_UNKNOWN_METHODS 8

/* What all of a client's dialogues share. */
typedef struct {
    zk_client_settings settings;
    zk_client_callbacks callbacks;
    zk_endpoint_text pool_name;
    zk_outbox outbox;
    zk_short_text unknown_methods[ZK_MAX_UNKNOWN_METHODS]; /* those that have been logged */
    size_t unknown_count;
} zk_miner;

typedef enum { ZK_AWAIT_SUBSCRIPTION, ZK_AWAIT_AUTHORIZATION, ZK_AWAIT_WORK, ZK_MINING } zk_dialogue_stage;

typedef struct {
    zk_miner *miner;
    zk_link *link; /* NULL when there is no dialogue */
    zk_dialogue_stage stage;
    uint64_t last_id;
    double stage_began, heard_at, spoke_at;
    zk_subscription subscription; /* its terms are kept only if they are for us, and have no refusal */
    zk_leases leases;

    /* The pool's latest, which is held back until the login is over and there is both a target and a job. */
    uint64_t target;
    zk_stratum_job job; /* none until it has an address */
    bool is_target_new, is_job_new;

    bool was_credited;
    int64_t refusal_code; /* of the last refusal that was logged */
    double refusal_logged_at;
} zk_dialogue;

/* Takes the link, and subscribes. */
void zk_dialogue_begin(zk_dialogue *dialogue, zk_miner *miner, zk_link *link);

/* Handles what has arrived, sends the shares that can go, and gives the time by which to call again.
 * Fails:  with the reason why the link must end. */
zk_status zk_dialogue_advance(zk_dialogue *dialogue, double *deadline, zk_error *err);

/* Whether the pool has shown itself worth coming back to at once: it accepted some work or kept us at it. */
bool zk_dialogue_was_useful(const zk_dialogue *dialogue);

/* Hangs up, with no callback. Does nothing if there is no dialogue. */
void zk_dialogue_end(zk_dialogue *dialogue);
