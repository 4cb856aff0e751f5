/* A server on a practice setup, and a scripted miner. */
#pragma once

#include "pool/server/server.h"
#include "tests/pool/peer.h"
#include "tests/pool/transcript.h"

#define ZK_HOST_DEGREE 7

typedef struct {
    /* May be changed before the start. The target is 1, no time-out is short, and there is one compute slot:
     * a test that takes it holds every share in flight. */
    zk_server_settings settings;
    zk_server *server;
    zk_peer miner;
    zk_aleo_challenge challenge; /* of the last job heard */
} zk_server_fixture;

extern zk_server_fixture zk_server_host;

/* A test case whose tests each get a fresh fixture. */
TCase *zk_host_case(const char *name);

void zk_host_start(void);

/* Both start the server if need be. */
void zk_host_connect(zk_peer *miner);
void zk_host_log_in(zk_peer *miner);

void zk_host_hear_job(zk_peer *miner);
zk_server_totals zk_host_totals(void);

/* A new valid share of the last job, which meets the target `least` and no target above `most`. */
zk_aleo_share zk_host_mine(uint64_t least, uint64_t most);

void zk_host_submit(zk_peer *miner, const zk_aleo_share *share, int id);

TCase *zk_server_share_tests(void);
