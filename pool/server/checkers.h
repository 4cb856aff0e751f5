/* The threads that examine claims, first come, first served. Callers bound how many they queue. */
#pragma once

#include <sys/queue.h>

#include "pool/loop.h"
#include "pool/server/server.h"
#include "pool/server/shares.h"

typedef struct zk_checkers zk_checkers;

typedef struct zk_check {
    zk_claim claim;
    zk_request_id id;
    void *owner;
    STAILQ_ENTRY(zk_check) next;
} zk_check;

/* Hands a check back, on the loop's thread. */
typedef void zk_check_done(zk_check *check);

/* Uses the settings' setup, device, threads and number of checkers. */
zk_status zk_checkers_new(zk_checkers **out, struct event_base *base, const zk_server_settings *settings,
                          zk_check_done *done, zk_error *err);

/* The check is not the caller's to touch until it is handed back. */
void zk_checkers_add(zk_checkers *checkers, zk_check *check);

/* Finishes the checks that have begun, and hands the rest back as ZK_SHARE_UNCHECKED. `done` must then add
 * none. NULL is allowed. */
void zk_checkers_free(zk_checkers *checkers);
