/* A worker that only talks: it logs in over TLS, and notes what it hears. Any refusal ends the benchmark. */
#pragma once

#include "pool/link.h"
#include "tests/load/child.h"

/* What many have heard, together. */
typedef struct {
    struct event_base *base;
    const zk_load_pool *pool;
    zk_subscription subscription;
    unsigned logins, confirmations;
    zk_aleo_challenge challenge; /* the newest */
    unsigned on_challenge;       /* how many have it */
    double last_heard;           /* when the last of those got it */

    void (*leased)(void *context, const zk_jobs_lease *lease); /* needed once one makes an offer */
    void *context;
} zk_crowd;

typedef struct {
    zk_crowd *crowd;
    zk_link *link;
    uint32_t epoch;
} zk_load_peer;

/* The id for requests whose `true` counts among the confirmations. */
#define ZK_LOAD_COUNTED_ID 3

void zk_load_peer_connect(zk_load_peer *peer, zk_crowd *crowd, const char *name);

/* Runs the loop until something has happened, or for a tenth of a second. */
void zk_crowd_turn(zk_crowd *crowd);
