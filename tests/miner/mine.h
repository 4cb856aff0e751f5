/* A miner on a test rig, with the practice setup, and a record of the shares that it delivers. */
#pragma once

#include "proofs/aleo/miner.h"
#include "tests/scheduler/rig.h"

#define ZK_TEST_MAX_SHARES 16384

typedef struct {
    zk_test_rig *rig;
    zk_aleo_setup *setup;
    zk_aleo_miner *miner;
    zk_scheduler_settings settings; /* may be changed before the start */
    zk_scheduler *scheduler;
    zk_aleo_challenge challenge; /* the last job */
    zk_aleo_address address;

    pthread_mutex_t lock; /* for the rest, which may be read without it while the rig is frozen */
    size_t share_count;
    zk_aleo_share shares[ZK_TEST_MAX_SHARES];
    size_t finders[ZK_TEST_MAX_SHARES];
} zk_test_mine;

/* Starts capturing the log. Batches are fixed at 3 and the target is 1, unless the test changes them. */
zk_test_mine *zk_test_mine_open(size_t cards, bool cpu_works, uint32_t max_degree);
void zk_test_mine_start(zk_test_mine *mine);

/* Fails the test if a nonce came twice, or a sample of the shares is not what the setup's secret gives. */
void zk_test_mine_close(zk_test_mine *mine);

void zk_test_mine_set_job(zk_test_mine *mine, uint32_t epoch, uint32_t degree);
zk_device_stats zk_test_mine_stats(const zk_test_mine *mine, size_t device);

/* Waits until the device has delivered `count` more shares of the last job. */
void zk_test_mine_await_shares(zk_test_mine *mine, size_t device, size_t count);

/* Waits until the device has finished some more attempts. */
void zk_test_mine_await_attempts(const zk_test_mine *mine, size_t device);
