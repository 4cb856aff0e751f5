/* The server's connections: each logs in, and then mines, takes proof jobs or does both. */
#pragma once

#include "net/tls.h"
#include "pool/server/checkers.h"
#include "pool/server/keyring.h"

/* A connection is not read while this many of its shares are being checked. */
#define ZK_SESSION_MAX_CHECKS 16

typedef struct zk_session zk_session;

/* The sessions, and what they share. */
typedef struct {
    struct event_base *base;
    zk_server_settings settings;
    zk_tls *tls;           /* or NULL */
    zk_keyring *keyring;   /* NULL without proof jobs */
    zk_checkers *checkers; /* these two are NULL without a puzzle */
    zk_epoch *epoch;
    pthread_mutex_t totals_lock; /* the loop takes it to write them, and other threads to read */
    zk_server_totals totals;
    LIST_HEAD(, zk_session) all;
    unsigned count;   /* with closed ones that still have checks, so that max_clients bounds the checks too */
    unsigned surplus; /* not in the count */
} zk_sessions;

/* Takes the socket. A failure is logged. A surplus client is only told that the pool is full. */
void zk_sessions_add(zk_sessions *sessions, int fd, const zk_endpoint *peer, bool is_surplus);

/* Sends every worker the present epoch's job. */
void zk_sessions_notify(zk_sessions *sessions);

/* Lets the targets of quiet workers fall. */
void zk_sessions_review(zk_sessions *sessions);

/* Hangs up on all. Each is freed when its last check has been handed back. */
void zk_sessions_close(zk_sessions *sessions);

/* For zk_keyring_new: answers the logins that have waited, and sees off the workers that have lost their
 * token. */
void zk_sessions_check_tokens(void *sessions);

/* For zk_checkers_new. */
void zk_session_check_done(zk_check *check);
