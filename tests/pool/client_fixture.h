/* A client, and the scripted pool that it calls. */
#pragma once

#include "pool/client/client.h"
#include "tests/pool/peer.h"
#include "tests/pool/transcript.h"

typedef struct {
    zk_client_settings settings; /* may be changed before the start; no time-out is short unless it is */
    zk_client *client;
    int listener;
    zk_peer pool;
    zk_aleo_share share; /* the transcript's */

    char events[1024];       /* the callbacks so far: "up target=512 job=288 down stopped " */
    zk_aleo_address address; /* of the last job */
} zk_client_fixture;

extern zk_client_fixture zk_rig;

/* A test case whose tests each get a fresh fixture. */
TCase *zk_rig_case(const char *name);

void zk_rig_start(void);

/* The pool's part of the transcript, up to but not including a step. */
typedef enum { ZK_AT_SUBSCRIBE, ZK_AT_AUTHORIZE, ZK_AT_FIRST_JOB, ZK_AT_WORK } zk_rig_step;

/* Starts the client if need be, takes its next connection and plays the transcript. */
void zk_rig_play(zk_rig_step until);

/* Submits the share, and has the pool hear it with that id. */
void zk_rig_submit(int id);

void zk_rig_stop(void);
void zk_rig_await_events(const char *events);
zk_client_totals zk_rig_totals(void);

TCase *zk_client_fault_tests(void);
TCase *zk_dial_tests(void);
