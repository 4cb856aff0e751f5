/* A client, a miner that always has a share for it, and pools for it to call. */
#pragma once

#include "pool/client/client.h"
#include "tests/links/relay.h"
#include "tests/links/stand_in.h"
#include "tests/pool/transcript.h"

#define ZK_SCENE_POOLS 4
#define ZK_SOON 0.2 /* for a deadline that is meant to pass */

typedef struct {
    /* Its list has only the first pool, its pauses are short, and no deadline passes unless it is changed. */
    zk_client_settings settings;
    zk_stand_in pools[ZK_SCENE_POOLS]; /* open, and each with its entry in the settings */
    zk_relay relay;
    bool takes_jobs;
    zk_client *client;

    zk_aleo_share share; /* for the latest job */
    char events[1024];   /* "up down outage opened closed ", as far as they fit */
    zk_share_answer answer;
    zk_pool_access http; /* of the last pool that had proof jobs */
} zk_links_scene;

extern zk_links_scene zk_scene;

/* A test case whose tests each get a fresh scene. */
TCase *zk_scene_case(const char *name);

void zk_scene_start(void);

/* Puts the relay before the first pool. */
void zk_scene_use_relay(zk_relay_fault fault, size_t lines_before);

/* Submits a share unless one is waiting. Gives true, so that it can stand in the condition of ZK_AWAIT. */
bool zk_scene_mine(void);

/* Starts the client if need be, and mines until that pool has accepted another share. */
void zk_scene_earn_at(size_t pool);

zk_client_totals zk_scene_totals(void);
zk_client_status zk_scene_status(void);
