/* A client's shares, from when they are found until they are answered, and the count of each fate.
 * It outlasts links. Only push and totals are safe from other threads than the loop's. */
#pragma once

#include <pthread.h>

#include "pool/client/client.h"

#define ZK_OUTBOX_MAX_QUEUED 1024
#define ZK_OUTBOX_MAX_IN_FLIGHT 128

typedef struct {
    zk_aleo_share share;
    size_t origin;
} zk_found_share;

typedef struct {
    uint64_t id;
    double sent_at;
    zk_share_answer share; /* but for the answer */
} zk_flight;

/* One link's shares that await an answer. */
typedef struct {
    zk_flight list[ZK_OUTBOX_MAX_IN_FLIGHT]; /* oldest first */
    size_t count;
} zk_flights;

typedef struct {
    pthread_mutex_t lock; /* guards the rest */
    zk_found_share queue[ZK_OUTBOX_MAX_QUEUED];
    size_t queue_start, queue_count;
    zk_client_totals totals;
} zk_outbox;

/* Needs zeroed memory. */
void zk_outbox_init(zk_outbox *outbox);
void zk_outbox_destroy(zk_outbox *outbox);

/* Gives false if the oldest share had to be withheld to make room. */
bool zk_outbox_push(zk_outbox *outbox, const zk_found_share *share);

/* Takes the oldest queued share. The caller then withholds it, or adds it to a link's flights. */
bool zk_outbox_pop(zk_outbox *outbox, zk_found_share *share);
void zk_outbox_withhold(zk_outbox *outbox);

/* Takes a share out of the flights, and counts it. Gives false if none has that id. */
bool zk_outbox_answer(zk_flight *out, zk_outbox *outbox, zk_flights *flights, uint64_t id, zk_answer answer);

/* Counts them all as unanswered. */
void zk_outbox_abandon(zk_outbox *outbox, zk_flights *flights);

void zk_outbox_link_up(zk_outbox *outbox);
void zk_outbox_link_down(zk_outbox *outbox);
void zk_outbox_count_failure(zk_outbox *outbox);
void zk_outbox_set_target(zk_outbox *outbox, uint64_t target);

zk_client_totals zk_outbox_totals(zk_outbox *outbox);
