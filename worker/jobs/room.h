/* Decides what a job does when memory or disk is short: whether others hold the room, so that it should wait
 * for them, or it has had the rig to itself. A job that waits holds nothing, so there is no deadlock. Safe
 * from any thread. */
#pragma once

#include <pthread.h>

#include "pool/client/fetch.h"

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    unsigned inside, hungry;
    uint64_t entries, departures;
} zk_room;

/* One job's standing. It starts as all zero. */
typedef struct {
    bool is_hungry; /* it has lacked room, and new jobs wait until it has some */
    bool entered_alone;
    uint64_t entry, departures_seen;
} zk_room_pass;

void zk_room_init(zk_room *room);
void zk_room_destroy(zk_room *room);

/* Begins a try, which is to be ended even if it was cancelled meanwhile. A hungry job first waits until
 * another has departed, or none is inside. */
void zk_room_enter(zk_room *room, zk_room_pass *pass, zk_canceller canceller);

/* The job has all that it needs. */
void zk_room_satisfy(zk_room *room, zk_room_pass *pass);

/* Whether no other job has been inside at any time during this try. */
bool zk_room_was_alone(zk_room *room, const zk_room_pass *pass);

/* End a try, once it holds nothing: for want of room, to enter again, or for good. */
void zk_room_step_out(zk_room *room, zk_room_pass *pass);
void zk_room_depart(zk_room *room, zk_room_pass *pass);
