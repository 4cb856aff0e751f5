/* The miner on every simulated card, within the test's process, where the driver's counters can be read. The
 * cards skip their known answers. */
#pragma once

#include "proofs/aleo/miner.h"
#include "runtime/devices.h"
#include "runtime/scheduler.h"
#include "tests/scheduler/rig.h"

typedef struct {
    zk_devices *devices;
    zk_aleo_setup *setup;
    zk_aleo_miner *miner;
    zk_scheduler *scheduler;
} zk_test_cards;

/* Mines with one compute thread and no share wanted, and returns at the full rate. The workload is
 * zk_aleo_workload, or wraps it. A batch of 0 sizes itself. */
zk_test_cards zk_test_cards_start(const zk_workload *workload, uint32_t degree, uint64_t batch);

/* Also returns at the full rate. */
void zk_test_cards_set_epoch(const zk_test_cards *cards, uint32_t epoch);

/* Fails the test if the card has failed or been wrong. */
zk_device_stats zk_test_cards_stats(const zk_test_cards *cards, size_t card);

/* Waits until the card has delivered `count` more shares. */
void zk_test_cards_await_shares(const zk_test_cards *cards, size_t card, uint64_t count);

/* Fails the test if the driver has seen a mistake or a leak. */
void zk_test_cards_stop(const zk_test_cards *cards);
