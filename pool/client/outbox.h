/* A client's shares, from when they are found until they are answered, and the count of each fate.
 * It outlasts links. Only push and totals are safe from other threads than the loop's. */
#pragma once

#include <pthread.h>

#include "pool/client/client.h"

#define ZK_OUTBOX_MAX_QUEUED 1024
#define ZK_OUTBOX_MAX_IN_FLIGHT 128

typedef struct {
    uint64_t id;
    uint64_t target; /* in force when it was sent */
    double sent_at;
} zk_flight;

typedef struct {
    zk_flight flights[ZK_OUTBOX_MAX_IN_FLIGHT]; /* oldest first */
    size_t flight_count;

    pthread_mutex_t lock; /* guards the rest */
    zk_aleo_share queue[ZK_OUTBOX_MAX_QUEUED];
    size_t queue_start, queue_count;
    zk_client_totals totals;
} zk_outbox;

/* Needs zeroed memory. */
void zk_outbox_init(zk_outbox *outbox);
void zk_outbox_destroy(zk_outbox *outbox);

/* Gives false if the oldest share had to be withheld to make room. */
bool zk_outbox_push(zk_outbox *outbox, const zk_aleo_share *share);

/* Takes the oldest queued share, unless too many are in flight. The caller then withholds or launches it. */
bool zk_outbox_pop(zk_outbox *outbox, zk_aleo_share *share);
void zk_outbox_withhold(zk_outbox *outbox);
void zk_outbox_launch(zk_outbox *outbox, zk_flight flight);

/* Gives false if no share with that id is in flight. */
bool zk_outbox_answer(zk_outbox *outbox, uint64_t id, zk_answer answer);

void zk_outbox_link_up(zk_outbox *outbox);
void zk_outbox_set_target(zk_outbox *outbox, uint64_t target);

/* Counts the shares in flight as unanswered. Queued ones wait for the next link. */
void zk_outbox_link_down(zk_outbox *outbox, bool is_failure);

zk_client_totals zk_outbox_totals(zk_outbox *outbox);
